"""Lists the files that a peer's shell must not read.

They are listed by name. No sandbox's globs can say that `.env.local` is hidden and `.env.example` is not.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from crossagent import environment
from crossagent.agents.sandbox.credentials import credential_places, local_settings_with_keys
from crossagent.changes.recorded_names import recently_changed_names, tracked_names
from crossagent.changes.workspace import Workspace
from crossagent.changes.worktrees import list_worktrees
from crossagent.errors import CrossagentError
from crossagent.redaction.file_names import any_matches
from crossagent.redaction.redactor import Redactor

# Installed packages hold no secret of the user's, and need their own files such as `cacert.pem`.
_NOT_SEARCHED = (".git", "node_modules", "site-packages")
_LOGIN_IN_GIT_CONFIG = re.compile(rb"https?://[^/\s@]*:[^/\s@]+@|https?://[^/\s@]{20,}@|(?i:extraheader\s*=)")


class Hidden(NamedTuple):
    """The paths to hide, and whether git then cannot show the repository's history."""

    paths: list[Path]
    has_history: bool


def hidden_paths(workspace: Workspace, redactor: Redactor, denied: Sequence[str]) -> Hidden:
    """Return the withheld files in and around a worktree, and the user's credentials."""
    with ThreadPoolExecutor() as pool:  # git lists its names while we list the disk's
        in_git = pool.submit(copy_context().run, _names_in_git, workspace)
        on_disk = {*_file_names(workspace.worktree)}
    recorded = in_git.result()
    withheld = redactor.withheld_among([*on_disk.union(recorded or ())])
    has_secret = recorded is None or not withheld.isdisjoint(recorded) or any_matches(recorded, denied)
    of_git = _git_files_to_hide(workspace, has_secret)
    own_git_configs = (Path.home() / ".gitconfig", Path.home() / ".config/git/config")
    paths = [
        *_withheld_in(workspace.worktree, on_disk, withheld & on_disk, redactor),
        *_withheld_around(workspace, redactor),
        *credential_places(environment.current()),
        *filter(_holds_login, own_git_configs),
    ]
    existing = _existing([*paths, *of_git])
    # The user may keep a project in a folder of credentials, such as ~/.config/opencode.
    hidden = {path for path in existing if not workspace.worktree.is_relative_to(path)}
    outermost = sorted(path for path in hidden if hidden.isdisjoint(path.parents))
    return Hidden(outermost, bool(of_git))


def _withheld_in(worktree: Path, names: set[str], withheld: set[str], redactor: Redactor) -> list[Path]:
    """Return the paths of a worktree's withheld files, with a wholly withheld folder as one path."""
    folders = {str(folder) for name in withheld for folder in PurePosixPath(name).parents[:-1]}
    whole = {folder for folder in folders if redactor.withholds(f"{folder}/any")}
    if whole:  # `allow_paths` may let a file of such a folder through
        shown = names - withheld
        whole = {folder for folder in whole if not any(name.startswith(f"{folder}/") for name in shown)}
    files = [name for name in withheld if whole.isdisjoint(map(str, PurePosixPath(name).parents))]
    return [*(worktree / folder for folder in whole), *_files_among(worktree / name for name in files)]


def _file_names(top: Path) -> Iterator[str]:
    """Yield the path from `top` of each file and link below it."""
    prefixes = [""]
    while prefixes:
        prefix = prefixes.pop()
        with suppress(OSError), os.scandir(top / prefix) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    yield prefix + entry.name
                elif entry.name not in _NOT_SEARCHED:
                    prefixes.append(f"{prefix}{entry.name}/")


def _withheld_around(workspace: Workspace, redactor: Redactor) -> Iterator[Path]:
    """Yield the files with secrets at the top of the home, the folders above, and the worktrees."""
    siblings = [listed.path for listed in list_worktrees(workspace)]
    yield from local_settings_with_keys({workspace.worktree, *siblings})
    for folder in {Path.home(), *workspace.worktree.parents, *siblings}:
        with suppress(OSError):
            names = redactor.withheld_among([entry.name for entry in folder.iterdir()])
            yield from _files_among(folder / name for name in names)


def _files_among(paths: Iterable[Path]) -> list[Path]:
    """Return the files, and the links to files. A folder named `.env` is a virtual environment."""
    return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113 - it never raises


def _names_in_git(workspace: Workspace) -> list[str] | None:
    """Return the files that git would show, or None if it cannot list them, as in some partial clones."""
    if not workspace.git_dir:
        return []
    with suppress(CrossagentError):
        return tracked_names(workspace.worktree) + recently_changed_names(workspace.worktree)
    return None


def _git_files_to_hide(workspace: Workspace, has_secret: bool) -> list[Path]:
    """Return git's objects if they hold a withheld or denied file, and its config if that has a login."""
    git_folder = workspace.common_dir
    if not git_folder:
        return []
    paths = [git_folder / name for name in ("objects", "modules", "lfs")] if has_secret else []
    return [*paths, *filter(_holds_login, [git_folder / "config"])]


def _holds_login(git_config: Path) -> bool:
    with suppress(OSError):
        return bool(_LOGIN_IN_GIT_CONFIG.search(git_config.read_bytes()))
    return False


def _existing(paths: Iterable[Path]) -> set[Path]:
    """Return the real paths of the files and folders among these. A link to /dev/null is neither."""
    real = map(os.path.realpath, paths)
    return {Path(path) for path in real if os.path.isfile(path) or os.path.isdir(path)}  # noqa: PTH112, PTH113
