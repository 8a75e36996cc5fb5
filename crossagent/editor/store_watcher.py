"""Polls the stores and tells Neovim what changed. lua/crossagent/host/events.lua is the other end."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from crossagent import calling, pairing
from crossagent.editor import messages, review_page
from crossagent.editor.agreement import AgreementMonitor, ShownReview
from crossagent.editor.change_watcher import ChangeWatcher, Visit
from crossagent.editor.other_worktrees import cards_elsewhere
from crossagent.editor.request_runner import POLL_SECONDS, RETRY_SECONDS, RequestRunner
from crossagent.editor.unsaved_buffers import UnsavedBuffers
from crossagent.editor.worktree_state import WorktreeState
from crossagent.pairing.call import Call

STAT_SECONDS = 1.0  # git and agents change files with no event in Neovim


class WindowSubject(BaseModel, defer_build=True):
    """The worktree, topic and round that the review window or the log is to show."""

    cwd: str
    topic: str | None = None
    round: str | None = None
    all_branches: bool = False  # for the log


class Subscription(BaseModel, defer_build=True):
    """What Neovim wants to be kept up to date about."""

    folders: list[str]  # that of the current buffer comes first
    log: WindowSubject | None = None
    review: WindowSubject | None = None
    changes: Visit | None = None
    status: bool = False  # whether anything shows `status()`


class StoreWatcher:
    """Scans the subscribed stores in a thread whenever one changes, and sends Neovim what is new."""

    def __init__(self, send: Callable[[str, object], None]) -> None:
        self._send = send
        self._subscription: Subscription | None = None
        self._due = threading.Event()
        self._last_sent: dict[str, object] = {}
        self._latest_round: object = None
        self._next_stat = 0.0
        self._shown_round: object = None
        self._states: defaultdict[Path, WorktreeState] = defaultdict(WorktreeState)
        self._runner = RequestRunner(send)
        self.agreement = AgreementMonitor(self.rescan)
        self.changes = ChangeWatcher(send)
        self.unsaved = UnsavedBuffers()
        threading.Thread(target=self._run, daemon=True).start()

    def subscribe(self, subscription: Subscription) -> None:
        self._subscription = subscription
        self.changes.follow(subscription.changes)
        self.rescan()

    def rescan(self) -> None:
        """Scan soon, even if no store has changed."""
        self._due.set()

    def state_of(self, call: Call) -> WorktreeState:
        """Return what the host remembers about the call's worktree."""
        return self._states[call.workspace.worktree]

    def _run(self) -> None:
        calls: dict[str, Call] = {}
        revisions = None
        self._due.wait()
        while subscription := self._subscription:
            pause = POLL_SECONDS
            try:
                is_due = self._due.is_set() or not calls
                if is_due or _revisions(calls) != revisions or self._files_have_changed(calls):
                    self._due.clear()
                    subscription = self._subscription or subscription  # it may have come with that signal
                    calls = _calls_by_folder(subscription)
                    revisions = _revisions(calls)
                    self._scan(subscription, calls)
                    self._last_sent.pop("error", None)
            except Exception as error:  # noqa: BLE001 - it is shown once, and tried until it passes
                calls = {}
                pause = RETRY_SECONDS
                self._send_if_changed("error", messages.error_message(error))
            self._send_if_changed("ready", True)
            self._due.wait(pause)

    def _files_have_changed(self, calls: dict[str, Call]) -> bool:
        """Return whether a worktree's branch or reviewed code has changed. It looks only now and then."""
        if time.monotonic() < self._next_stat:
            return False
        self._next_stat = time.monotonic() + STAT_SECONDS
        return any(self.state_of(call).has_changed_on_disk() for call in calls.values())

    def _send_if_changed(self, kind: str, value: object) -> bool:
        """Send the value unless it is the last one sent of its kind, and return whether it was sent."""
        is_new = self._last_sent.get(kind) != value
        if is_new:
            self._last_sent[kind] = value
            self._send(kind, value)
        return is_new

    def _scan(self, subscription: Subscription, by_folder: dict[str, Call]) -> None:
        """Bring all that Neovim shows up to date."""
        calls = _one_per_worktree(by_folder)
        self.unsaved.follow(calls)
        has_news = self._report_worktrees(calls)
        for call in calls:
            self._runner.wake(call.workspace.worktree)

        shown_review = None
        if review := subscription.review:
            shown_review = self._report_review(by_folder[review.cwd], review)
        else:
            self._last_sent.pop("page", None)
            self._shown_round = None
        if log := subscription.log:
            self._send_if_changed("log", log_of(by_folder[log.cwd], log.topic, log.all_branches))
        else:
            self._last_sent.pop("log", None)

        current = calls[0]
        self.agreement.follow(current.workspace.worktree if subscription.status else None, shown_review)
        latest_round = current.store.rounds.latest_in(current.worktree)
        if has_news or latest_round != self._latest_round:
            self._latest_round = latest_round
            self.agreement.recheck()
        self._send_if_changed("agreement", {"agreed": self.agreement.agreed})

    def _report_worktrees(self, calls: list[Call]) -> bool:
        """Send the escalations, findings, requests and events. Return whether agreement may have changed."""
        scans = [self.state_of(call).scan(call) for call in calls]
        findings = [finding for scan in scans for finding in scan.findings]
        events = [event for scan in scans for event in scan.events]
        cards = [card for scan in scans for card in scan.escalations]
        self._send_if_changed("escalations", {"visible": cards, "elsewhere": cards_elsewhere(calls)})
        findings_changed = self._send_if_changed("findings", findings)
        self._send_if_changed("requests", [request for scan in scans for request in scan.requests])
        self._send_if_changed("unread", sum(scan.unread for scan in scans))
        for event in events:
            self._send(*event)
        return findings_changed or bool(events)

    def _report_review(self, call: Call, subject: WindowSubject) -> ShownReview | None:
        """Send the review window's page, and return which review it is if that can go stale."""
        worktree = call.workspace.worktree
        round_ = review_page.find_round(call, subject.topic, subject.round)
        changed = self.agreement.changed_since(worktree, round_.id) if round_ else []
        state = self.state_of(call)
        if round_ and self._shown_round != (worktree, round_.id, call.workspace.branch()):
            self._shown_round = (worktree, round_.id, call.workspace.branch())
            state.visit(call, round_)
            self.rescan()
        page = review_page.page(call, state.locator(call), round_, changed)
        card = page.get("escalation")
        # One that opened during this scan is not yet among those that Neovim can decide.
        if card and card["worktree"] == call.worktree and card["id"] not in state.open_escalations:
            page["escalation"] = None
        self._send_if_changed("page", page)
        for unread in pairing.unread.left_to_human(call):
            if round_ and unread.topic == round_.topic:
                pairing.unread.mark_seen(call, unread.id)
        return (worktree, round_.id) if round_ and round_.finished else None


def _calls_by_folder(subscription: Subscription) -> dict[str, Call]:
    subjects = [subject for subject in (subscription.review, subscription.log) if subject]
    folders = dict.fromkeys([*subscription.folders, *(subject.cwd for subject in subjects)])
    return {folder: calling.as_human(Path(folder)) for folder in folders}


def _one_per_worktree(by_folder: dict[str, Call]) -> list[Call]:
    return list({call.worktree: call for call in by_folder.values()}.values())


def _revisions(by_folder: dict[str, Call]) -> list[object]:
    return [call.store.revision() for call in _one_per_worktree(by_folder)]


def log_of(call: Call, topic: str | None, all_branches: bool) -> dict[str, Any]:
    """Return what :PairLog shows: a topic's conversation, or the latest of this branch or of every branch."""
    text = pairing.export.conversations(call, topic, all_branches).strip()
    other_branches = "" if all_branches else ", and :PairLog! shows every branch"
    lines = messages.lines_of(
        text or f"Nothing has been discussed here. :PairDiscuss begins{other_branches}."
    )
    return {"lines": lines, "worktree": call.worktree}
