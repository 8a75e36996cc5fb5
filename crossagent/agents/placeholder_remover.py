"""Removes the empty files and folders that an agent's sandbox leaves in a project.

An agent runs this as a hook, with no packages: `note RECORD PATH...` before, and `remove RECORD` after.
What was there before stays, as the user's own agent may be using it.
"""

import contextlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path


def note(record: Path, paths: Iterable[str]) -> None:
    """Add those of these paths that do not exist to the record."""
    with record.open("ab") as file:
        file.writelines(os.fsencode(path) + b"\0" for path in paths if not os.path.lexists(path))


def remove(record: Path) -> None:
    """Remove the recorded paths that are empty, innermost first, and then the record."""
    with contextlib.suppress(FileNotFoundError):
        for name in sorted(record.read_bytes().split(b"\0")[:-1], reverse=True):
            path = Path(os.fsdecode(name))
            with contextlib.suppress(OSError):
                if path.is_dir():
                    path.rmdir()
                elif not path.stat().st_size:
                    path.unlink()
        record.unlink()


if __name__ == "__main__":
    if sys.argv[1] == "note":
        note(Path(sys.argv[2]), sys.argv[3:])
    else:
        remove(Path(sys.argv[2]))
