"""Lets an editor tell all of a repository's processes which files have unsaved changes.

An editor writes a list into the store's folder and holds a lock on it, so a list ends with its editor.
"""

import contextlib
import fcntl
import json
import secrets
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

_PREFIX = "unsaved-"


class UnsavedList:
    """One editor's list in one store's folder."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"{_PREFIX}{secrets.token_hex(8)}"
        self._files: Sequence[str] = []
        self._locked: IO[str] | None = None

    def write(self, files: Sequence[str]) -> None:
        """Replace the list with these absolute paths."""
        if files == self._files:
            return
        previous = self._locked
        if files:
            locked = tempfile.NamedTemporaryFile("w", dir=self._path.parent, delete=False)  # noqa: SIM115
            fcntl.flock(locked, fcntl.LOCK_EX)
            json.dump(files, locked)
            locked.flush()
            Path(locked.name).replace(self._path)
            self._locked = locked
        else:
            self._path.unlink(missing_ok=True)
        self._files = files
        if previous:
            previous.close()


def unsaved_files(folder: Path) -> list[str]:
    """Return the files that the running editors have listed."""
    files = []
    for path in folder.glob(f"{_PREFIX}*"):
        with contextlib.suppress(FileNotFoundError), path.open() as listed:
            try:
                fcntl.flock(listed, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                files += json.load(listed)
    return files
