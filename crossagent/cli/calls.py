"""What several commands share: their caller, and the change that their options name."""

import os
from pathlib import Path

from crossagent import calling
from crossagent.errors import CrossagentError
from crossagent.pairing.call import Call


def this_call() -> Call:
    return calling.as_shell_user(*_whereabouts())


def reading_call() -> Call:
    return calling.as_reader(*_whereabouts())


def diff_of(diff: bool, staged: bool, base: str | None) -> bool | str:
    if staged and base:
        raise CrossagentError("Pass either --staged or --base, not both.")
    return "staged" if staged else base or diff


def _whereabouts() -> tuple[Path, Path | None]:
    """The folder, and the index that git names to a hook."""
    cwd, index = calling.current_folder(), os.environ.get("GIT_INDEX_FILE")
    return cwd, cwd / index if index else None
