"""Lists the files that a peer's shell must not read."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.workspace import Workspace
from crossagent.redaction.redactor import Redactor

_IN_THE_HOME = (".ssh", ".gnupg", ".aws", ".netrc", ".config/gh")


class Hidden(NamedTuple):
    paths: list[Path]
    has_history: bool


def hidden_paths(workspace: Workspace, redactor: Redactor) -> Hidden:
    """Return the withheld files of a worktree, the store, and the user's credentials."""
    paths = [*_withheld_in(workspace.worktree, redactor), *(Path.home() / name for name in _IN_THE_HOME)]
    if workspace.common_dir:
        paths.append(workspace.common_dir / "crossagent")
    return Hidden(_outermost(paths), False)


def _withheld_in(worktree: Path, redactor: Redactor) -> Iterator[Path]:
    for folder, folders, files in os.walk(worktree):
        folders[:] = [name for name in folders if name not in (".git", "node_modules", ".venv")]
        yield from (Path(folder, name) for name in files if redactor.withholds(name))


def _outermost(paths: Iterable[Path]) -> list[Path]:
    real = {Path(os.path.realpath(path)) for path in paths if os.path.exists(path)}  # noqa: PTH110
    return sorted(path for path in real if real.isdisjoint(path.parents))
