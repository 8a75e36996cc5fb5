"""Turns an agent's rules against reading into globs from a worktree's top, so that they hold for a copy."""

import posixpath
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath


def from_top(worktree: Path, pattern: str) -> list[str]:
    """Return the glob, as in `.gitignore`, for what an absolute pattern covers in the worktree, if anything.

    A pattern that covers all of it gives none: the peer then works there by some exception.
    """
    if pattern.startswith("~/"):
        pattern = f"{Path.home().resolve()}{pattern[1:]}"
    parts = PurePosixPath(posixpath.normpath(pattern)).parts
    rest = parts[len(worktree.parts) :]
    for index, (part, folder) in enumerate(zip(parts, worktree.parts, strict=False)):
        if part == "**":
            rest = parts[index:]
            break
        if part != folder and not fnmatchcase(folder, part):
            return []
    return ["/" + "/".join(rest)] if {*rest} - {"*", "**"} else []
