"""Chooses the variables of a peer's shell. A key may have any name, so we say what is kept, not what goes."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

# These describe the user and the locale, or tell a version manager which release of a language to run.
_PLAIN = re.compile(r"PATH|HOME|USER|LOGNAME|SHELL|TZ|LANG|LANGUAGE|LC_[A-Z]+|CI|\w+_(?:VERSION|TOOLCHAIN)")
_OF_THE_CALLER = ("PWD", "OLDPWD", "TMP", "TEMP", "TMUX_TMPDIR", "XDG_RUNTIME_DIR")
# By default these tools write in the project or the home, and fail where they cannot.
_CACHES = (
    "CARGO_TARGET_DIR",
    "GOCACHE",
    "MYPY_CACHE_DIR",
    "RUFF_CACHE_DIR",
    "UV_CACHE_DIR",
    "npm_config_cache",
)


def shell_variables(users: Mapping[str, str], tmp: Path) -> dict[str, str]:
    """Return the plain variables and those that name folders, with the tools' caches moved to `tmp`."""
    kept = {
        name: value
        for name, value in users.items()
        if _PLAIN.fullmatch(name) or (_names_folders(value) and not _is_the_callers(name))
    }
    caches = {name: str(tmp / name.lower()) for name in _CACHES}
    return kept | caches | {"TMPDIR": str(tmp), "COVERAGE_FILE": str(tmp / "coverage"), "UV_NO_SYNC": "1"}


def _names_folders(value: str) -> bool:
    """Return whether a value is one or more folders that exist, as in JAVA_HOME or PYTHONPATH."""
    folders = [folder for folder in value.split(os.pathsep) if folder]
    return bool(folders) and all(folder.startswith("/") and os.path.isdir(folder) for folder in folders)  # noqa: PTH112


def _is_the_callers(name: str) -> bool:
    """Return whether a variable is true only of the calling process, which may be a git hook."""
    return name in _OF_THE_CALLER or name.startswith("GIT_")
