"""Remembers what Neovim has been told about one worktree, and finds what is new in its store."""

import contextlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from crossagent import pairing
from crossagent.changes.stamps import stamps_of_files
from crossagent.editor import messages
from crossagent.editor.locator import Locator
from crossagent.editor.selections import BufferSelection
from crossagent.errors import CrossagentError
from crossagent.model.attachments import CitedLines
from crossagent.model.finding_text import rank
from crossagent.model.notes import Note
from crossagent.model.records import Escalation, Review
from crossagent.model.requests import Request
from crossagent.model.text import shortened
from crossagent.model.topics import Round, TrackedFinding
from crossagent.pairing.branches import current_branch
from crossagent.pairing.call import Call
from crossagent.pairing.other_branches import other_branch
from crossagent.pairing.reviews import Outstanding
from crossagent.waiting import Wait

_FILES_ON_CARD = 5
_HANDOVER_OBSTACLES = ("awaits_save", "awaits_branch")
_HEAD_FILES = ("HEAD", "logs/HEAD", "reftable/tables.list")
_RECENT_REVIEWS = 32  # `expect` may name a review that has just been announced
EditorEvent = tuple[str, object]  # a handler in lua/crossagent/host/events.lua, and its argument


class WorktreeScan(NamedTuple):
    """What is open in a worktree now, and what has happened since the last scan."""

    escalations: list[dict[str, Any]]
    findings: list[dict[str, Any]]
    requests: list[dict[str, Any]]
    unread: int  # the reviews that did not reach their drivers
    events: list[EditorEvent]


@dataclass
class WorktreeState:
    """What the host remembers about a worktree between scans. It drops what can no longer be shown."""

    awaited: dict[str, bool] = field(default_factory=dict)  # reviews, and whether each is the human's own
    announced: deque[str] = field(default_factory=lambda: deque(maxlen=_RECENT_REVIEWS))
    selections: dict[str, list[BufferSelection]] = field(default_factory=dict)  # by review
    cards: dict[str, CitedLines] = field(default_factory=dict)
    open_escalations: set[str] = field(default_factory=set)
    unread: set[str] = field(default_factory=set)  # the reviews that did not reach their drivers
    finding_requests: set[str] = field(default_factory=set)  # those of :PairAsk and :PairHand
    obstacles: dict[str, Note | None] = field(default_factory=dict)  # what each of those last waited for
    # The topic that the user last opened or asked about. If it is on another branch, its findings show too.
    visited_topic: str | None = None
    file_stamps: dict[Path, str] = field(default_factory=dict)
    watched_files: list[Path] = field(default_factory=list)  # those that decide which findings are open

    def has_changed_on_disk(self) -> bool:
        """Return whether the branch, or the code of one of its findings, may have changed since the scan."""
        return stamps_of_files(self.watched_files) != self.file_stamps

    def expect(self, review: str, selections: list[BufferSelection]) -> None:
        """Make sure that this review is announced, even if it ends before the next scan."""
        if selections:
            self.selections[review] = selections
        self.awaited[review] = True

    def visit(self, call: Call, round_: Round) -> None:
        """Note that the user has turned to a review. One of this branch shows no more after a switch."""
        self.visited_topic = round_.topic if other_branch(call, round_.topic) else None

    def locator(self, call: Call) -> Locator:
        return Locator(call, self.selections, self.cards)

    def scan(self, call: Call) -> WorktreeScan:
        """Read the store once. Each event is returned by one scan only."""
        for review in list(self.selections):
            if not pairing.findings.may_have_findings(call, review):
                del self.selections[review]
        # Read first, so that no card shows before its review is announced. A reply to it would be refused.
        escalations = pairing.escalations.open_escalations(call)
        # Read before the findings, so that a review that is announced has its findings on screen.
        outstanding = pairing.reviews.outstanding(call)
        events = list(self._ended_finding_requests(call))
        unread_events = self._unread_reviews(call)
        self._watch_files(call)
        findings = sorted(pairing.findings.open_findings(call), key=lambda tracked: rank(tracked.finding))
        self._watch_renamed_files(call, findings)
        locator = self.locator(call)
        visited = self._visited_findings(call, locator, outstanding)
        answered = pairing.responses.closed_since_last_commit(call)
        cards = [
            card(call, escalation) | locator.escalation(escalation, findings) for escalation in escalations
        ]
        self.cards = locator.cards
        return WorktreeScan(
            cards,
            [locator.finding(tracked) for tracked in (*findings, *visited, *answered)],
            [_request_status(review) for review in outstanding if not review.finished],
            len(self.unread),
            [
                *events,
                *self._ended_reviews(call, outstanding),
                *unread_events,
                *self._escalation_events(call, escalations),
            ],
        )

    def _watch_files(self, call: Call) -> None:
        """Note the state of HEAD and of the findings' files. A finding whose code is gone may come back."""
        git_dir = call.workspace.git_dir
        head_files = [git_dir / name for name in _HEAD_FILES] if git_dir else []
        head_stamps = stamps_of_files(head_files)
        stored = call.store.findings.open_on(current_branch(call))
        paths = {tracked.finding.path for tracked in stored if tracked.finding.path}
        files = [call.workspace.worktree / path for path in paths]
        self.watched_files = head_files + files
        self.file_stamps = head_stamps | stamps_of_files(files)

    def _watch_renamed_files(self, call: Call, findings: list[TrackedFinding]) -> None:
        """Also watch the files to which findings have followed their code."""
        files = {
            call.workspace.worktree / tracked.finding.path for tracked in findings if tracked.finding.path
        }
        renamed = files.difference(self.watched_files)
        self.watched_files += renamed
        self.file_stamps |= stamps_of_files(renamed)

    def _visited_findings(
        self, call: Call, locator: Locator, outstanding: list[Outstanding]
    ) -> list[TrackedFinding]:
        """Return the open findings of the visited topic, if that is on another branch."""
        for review in outstanding:
            is_news = review.mine and review.id not in self.awaited and review.id not in self.announced
            if is_news and (round_ := call.store.rounds.get(review.id)):
                self.visit(call, round_)
        topic = self.visited_topic
        if not topic or not locator.other_branch(topic):
            return []
        return [tracked for tracked in call.store.findings.of_topic(topic) if tracked.finding.state == "open"]

    def _ended_reviews(self, call: Call, outstanding: list[Outstanding]) -> Iterator[EditorEvent]:
        """Yield an event for each review that has ended and has not been announced."""
        self.awaited.update({review.id: review.mine for review in outstanding})
        unfinished = {review.id for review in outstanding if not review.finished}
        for id_, mine in list(self.awaited.items()):
            if id_ in unfinished:
                continue
            del self.awaited[id_]
            if id_ in self.announced:
                continue
            with contextlib.suppress(CrossagentError):  # forgotten meanwhile
                review = _peek_at_review(call, id_, mine)
                if review.status == "pending":
                    self.awaited[id_] = mine
                else:
                    self.announced.append(id_)
                    notice = messages.review_notice(review, mine)
                    event = {"review": review.model_dump(), "mine": mine, "notice": notice}
                    yield "review", event | {"is_warning": messages.needs_attention(review)}

    def _unread_reviews(self, call: Call) -> list[EditorEvent]:
        """Return a warning for each review that has been left to the human since the last scan."""
        before = self.unread
        left = pairing.unread.left_to_human(call)
        self.unread = {round_.id for round_ in left}
        return [
            ("warning", messages.unread_notice(call.store.requests.of_round(round_.id)))
            for round_ in left
            if round_.id not in before
        ]

    def _escalation_events(self, call: Call, escalations: list[Escalation]) -> Iterator[EditorEvent]:
        """Yield an event for each escalation that was decided or opened since the last scan."""
        before = self.open_escalations
        self.open_escalations = {escalation.id for escalation in escalations}
        for id_ in sorted(before - self.open_escalations):
            for decided in pairing.escalations.decisions(call, id_):
                yield "escalation", {"escalation": decided.model_dump()}
        for escalation in escalations:
            if escalation.id not in before:
                notice = messages.escalation_notice(escalation)
                yield "escalation", {"escalation": escalation.model_dump(), "notice": notice}

    def _held_handover(self, call: Call, request: Request) -> Iterator[EditorEvent]:
        """Yield a warning when a handover begins to wait for something that only the user can do."""
        cause = request.why and request.why.cause
        if cause != self.obstacles.get(request.id) and cause and cause.kind in _HANDOVER_OBSTACLES:
            yield "warning", messages.handing_notice(call, request)
        self.obstacles[request.id] = cause

    def _ended_finding_requests(self, call: Call) -> Iterator[EditorEvent]:
        """Yield a message for each question about a finding, or handover of some, that has ended."""
        requests = call.store.requests
        self.finding_requests |= {
            request.id
            for request in requests.unfinished()
            if request.about and request.worktree == call.worktree
        }
        for id_ in sorted(self.finding_requests):
            request = requests.get(id_)
            if request and request.unfinished:
                yield from self._held_handover(call, request)
                continue
            self.finding_requests.discard(id_)
            self.obstacles.pop(id_, None)
            if not request:
                continue
            for note in request.notes:
                if note.kind in ("worktree_changed", "peer_wrote", "not_watched"):
                    yield "warning", shortened(call.say(note), 400)
            if request.why:
                yield "warning", shortened(call.say(request.why), 400)
            else:
                yield "notice", messages.finding_request_notice(call, request)


def _peek_at_review(call: Call, id_: str, mine: bool) -> Review:
    """Return a review, and leave it unread. Neovim has it marked as read once it has shown the notice."""
    if mine:
        return pairing.wait.wait_reply(call, id_, Wait(0, once_delivered=lambda _mark_read: None))
    return pairing.reviews.review(call, id_)


def card(call: Call, escalation: Escalation) -> dict[str, Any]:
    """Return the fields of an escalation that the Lua side lays out as a card."""
    return messages.printable_fields(escalation) | {
        "mine": is_own(call, escalation),
        "effect": call.say(pairing.stakes.effect_of_accept(escalation, _FILES_ON_CARD)),
    }


def is_own(call: Call, escalation: Escalation) -> bool:
    """Return whether the human is the escalation's driver."""
    tracked = call.store.escalations.get(escalation.id)
    return tracked is not None and tracked.driver.human


def _request_status(review: Outstanding) -> dict[str, Any]:
    """Return what the status line shows of a review that is under way."""
    reason = shortened(review.reason, 80)
    return {"id": review.id, "peers": review.peers, "reason": reason, "started_at": review.started_at}
