"""Keeps the list of :PairChanges up to date with the files and the store."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from crossagent import calling
from crossagent.changes.stamps import stamps_of_files
from crossagent.editor import change_page, messages
from crossagent.pairing import walk
from crossagent.pairing.call import Call

_POLL_SECONDS = 0.2
_SURVEY_SECONDS = 1.0  # only git sees an edit to a file that is not listed yet
_REST_FACTOR = 20  # times as long as git took, so that a large repository is asked less often
_GIT_FILES = ("HEAD", "logs/HEAD", "index", "MERGE_HEAD")


class Visit(BaseModel, defer_build=True):
    """One run of :PairChanges."""

    number: int
    cwd: str
    base: str | None = None


@dataclass
class _Listed:
    """What Neovim has been sent during a visit to one branch, and what that was made from."""

    visit: Visit
    branch: str | None
    news: change_page.News | None = None  # None until the first page with marks
    facts: object = None
    files: list[Path] = field(default_factory=list)
    stamps: dict[Path, str] = field(default_factory=dict)
    revision: object = None
    next_survey: float = 0
    is_retry: bool = False


class ChangeWatcher:
    """Works out the list in a thread of its own, whenever it may have changed."""

    def __init__(self, send: Callable[[str, object], None]) -> None:
        self._send = send
        self._visit: Visit | None = None
        self._due = threading.Event()
        self._last_sent: object = None
        threading.Thread(target=self._run, daemon=True).start()

    def follow(self, visit: Visit | None) -> None:
        """Begin to report on this visit, or with None stop."""
        if visit != self._visit:
            self._visit = visit
            self.recheck()

    def recheck(self) -> None:
        """Ask git again, without waiting for the answer."""
        self._due.set()

    def _run(self) -> None:
        listed = None
        call = None
        while True:
            is_asked = self._due.wait(_POLL_SECONDS if self._visit else None)
            self._due.clear()
            if not (visit := self._visit):
                continue
            try:
                if call and listed and not is_asked and not _may_have_changed(call, listed):
                    continue
                call = calling.as_human(Path(visit.cwd))
                if not listed or (listed.visit, listed.branch) != (visit, call.workspace.branch()):
                    listed = _Listed(visit, call.workspace.branch())
                self._report(call, listed)
            except Exception as error:  # noqa: BLE001 - it is shown once, and tried until it passes
                call = None
                if listed:
                    listed.facts = None
                self._send_page(visit, {"failure": messages.error_message(error)})
                self._due.wait(_SURVEY_SECONDS)

    def _report(self, call: Call, listed: _Listed) -> None:
        """Send the list if the change or the store is not as it was. A visit first gets only the names."""
        git_dir = call.workspace.git_dir
        git_files = [git_dir / name for name in _GIT_FILES] if git_dir else []
        git_stamps = stamps_of_files(git_files)
        files_before = listed.files[len(git_files) :]
        stamps_before = stamps_of_files(files_before)
        listed.revision = call.store.revision()
        began = time.monotonic()
        found = walk.branch_change(call, listed.visit.base)
        listed.next_survey = began + max(_SURVEY_SECONDS, _REST_FACTOR * (time.monotonic() - began))
        if not listed.news:
            self._send_page(listed.visit, change_page.names_page(call, found))
        files = [call.workspace.worktree / path for path in found.change.paths]
        listed.files = git_files + files
        listed.stamps = git_stamps | stamps_of_files(files)
        facts = (found, listed.revision, git_stamps)
        if facts == listed.facts:
            return
        marked = walk.walk(call, found.change)
        # A file that was caught half written would lose the cursor its hunk. One further try is enough.
        listed.is_retry = not listed.is_retry and stamps_of_files(files_before) != stamps_before
        if listed.is_retry:
            self.recheck()
            return
        if not listed.news:
            keys = {marked_hunk.hunk.key for file in marked.files for marked_hunk in file.hunks}
            listed.news = change_page.News.of(marked.files, walk.begin_visit(call, listed.visit.base, keys))
        self._send_page(listed.visit, change_page.page(call, found, marked, listed.news))
        listed.facts = facts

    def _send_page(self, visit: Visit, page: dict[str, object]) -> None:
        page = page | {"visit": visit.number}
        if page != self._last_sent:
            self._last_sent = page
            self._send("changes", page)


def _may_have_changed(call: Call, listed: _Listed) -> bool:
    return (
        time.monotonic() >= listed.next_survey
        or call.store.revision() != listed.revision
        or stamps_of_files(listed.files) != listed.stamps
    )
