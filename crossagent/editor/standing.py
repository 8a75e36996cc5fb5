"""Whether the present change is agreed, and the review on show still fresh. Both take git, hence a thread."""

import contextlib
import math
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

from crossagent import calling, pairing
from crossagent.errors import CrossagentError

STAT_SECONDS = 2.0  # an agent edits files with no event in Neovim
_MAX_WATCHED = 200
_REST = 100  # times the CPU time of a check, so that checking unasked costs at most 1% of a core


class Standing:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self.agreed: bool | None = None  # None: there is no change, or that cannot be told
        self._on_change, self._due = on_change, threading.Event()
        self._checked: Path | None = None
        self._review: tuple[Path, str] | None = None
        self._changed: dict[tuple[Path, str], list[str]] = {}
        threading.Thread(target=self._run, daemon=True).start()

    def follow(self, checked: Path | None, review: tuple[Path, str] | None) -> None:
        """The worktree whose change is checked, and the worktree and id of the review."""
        if (checked, review) != (self._checked, self._review):
            self._checked, self._review = checked, review
            self.renew()

    def renew(self) -> None:
        self._due.set()

    def changed_since(self, worktree: Path, review: str) -> list[str]:
        return self._changed.get((worktree, review), [])

    def _run(self) -> None:
        stamps: dict[Path, int | None] = {}
        trusted_until = math.inf
        while True:
            is_due = self._due.wait(STAT_SECONDS if stamps else None) or time.monotonic() > trusted_until
            if is_due or any(_stamp(file) != stamp for file, stamp in stamps.items()):
                self._due.clear()
                before, used = (self.agreed, self._changed), _cpu_seconds()
                files = [*self._compare(), *self._check()]
                stamps = {file: _stamp(file) for file in files[:_MAX_WATCHED]}
                # An edit to any other file ends an agreement too, and only git sees that.
                rest = _REST * (_cpu_seconds() - used) if self.agreed else math.inf
                trusted_until = time.monotonic() + rest
                if (self.agreed, self._changed) != before:
                    self._on_change()

    def _compare(self) -> list[Path]:
        """Returns the files on which the answer depends, as `_check` does."""
        if shown := self._review:
            with contextlib.suppress(CrossagentError, OSError):
                call = calling.as_human(shown[0])
                review = pairing.reviews.review(call, shown[1])
                self._changed = {shown: review.changed}
                topic = call.store.topics.get(review.topic)
                return [shown[0] / path for path in (topic.files if topic else [])]
        return []

    def _check(self) -> list[Path]:
        if worktree := self._checked:
            with contextlib.suppress(CrossagentError, OSError):
                call = calling.as_human(worktree)
                check = pairing.check.check(call)
                paths = [*check.covered, *(each.path for each in (*check.unseen, *check.uncovered))]
                self.agreed = check.passed if paths else None
                commits = [call.workspace.git_dir / "logs/HEAD"] if call.workspace.git_dir else []
                return commits + [worktree / path for path in paths]
        self.agreed = None
        return []


def _stamp(file: Path) -> int | None:
    with contextlib.suppress(OSError):
        return file.lstat().st_mtime_ns
    return None


def _cpu_seconds() -> float:
    """This thread's, and git's."""
    used = os.times()
    return time.thread_time() + used.children_user + used.children_system
