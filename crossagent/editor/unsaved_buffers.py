"""Tells the stores which of Neovim's files have unsaved changes. No finding on one is handed to an agent."""

import contextlib
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

from crossagent.pairing.call import Call
from crossagent.store.unsaved import UnsavedList


class UnsavedBuffers:
    """Keeps a list up to date for each worktree that Neovim has shown."""

    def __init__(self) -> None:
        self._files: Sequence[str] = []
        self._lists: dict[Path, UnsavedList] = {}
        self._writing = threading.Lock()

    def set_files(self, files: Sequence[str]) -> None:
        """Take Neovim's latest word on which files have unsaved changes."""
        self._files = files
        self._write()

    def follow(self, calls: Iterable[Call]) -> None:
        """Keep a list for these worktrees from now on."""
        with self._writing:
            for call in calls:
                self._lists.setdefault(call.workspace.worktree, UnsavedList(call.store.folder))
        self._write()

    def _write(self) -> None:
        with self._writing:
            for worktree, listed in self._lists.items():
                with contextlib.suppress(OSError):  # there is no store yet, or it cannot be written
                    listed.write([file for file in self._files if Path(file).is_relative_to(worktree)])
