"""Finds the files of rules that an agent reads as it starts: in its folder, and above it in its worktree."""

import os
from collections.abc import Iterable
from pathlib import Path

from crossagent.debug import passed_over

_NAMES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "REVIEW.md")


def folders_down_to(folder: Path | None) -> list[Path]:
    """From the top of the worktree. Outside git, the folder alone."""
    upwards = [folder, *folder.parents] if folder else []
    with passed_over(OSError):
        top = next((n for n, each in enumerate(upwards) if (each / ".git").exists()), 0)
        return upwards[top::-1]
    return []


def present(folders: Iterable[Path], *names: str) -> list[Path]:
    with passed_over(OSError):
        return [folder / name for folder in folders for name in names if (folder / name).is_file()]
    return []


def imported_by(files: Iterable[Path]) -> list[Path]:
    """A line such as `@AGENTS.md` brings that file in."""
    found = []
    for file in files:
        with passed_over(OSError):
            lines = {line.strip() for line in file.read_text("utf-8-sig", "replace").splitlines()}
            found += [file.with_name(name) for name in _NAMES if lines & {f"@{name}", f"@./{name}"}]
    return found


def named_from_top(files: Iterable[Path], folders: list[Path]) -> list[str]:
    """A file that is a link to a loaded one, or its target, is loaded too."""
    loaded = {os.path.realpath(file) for file in files}
    known = (file for file in present(folders, *_NAMES) if os.path.realpath(file) in loaded)
    return [str(file.relative_to(folders[0])) for file in known]
