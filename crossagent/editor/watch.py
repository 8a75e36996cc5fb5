"""Follows the store and tells Neovim what changed. lua/crossagent/events.lua is the other end."""

import contextlib
import math
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crossagent import calling, pairing
from crossagent.editor import wording
from crossagent.editor.placement import Seen
from crossagent.editor.spots import Origin, Spots
from crossagent.errors import CrossagentError
from crossagent.pairing.call import Call
from crossagent.pairing.discuss import STUCK_SECONDS
from crossagent.pairing.reviews import Outstanding
from crossagent.protocol.records import Escalation
from crossagent.protocol.text import shortened
from crossagent.waiting import Wait

POLL_SECONDS = 0.14  # an escalation shows within 200 ms, and an idle host costs under 0.5% of a core
SLOW_SECONDS = 1.0  # while only a person is waited for
RETRY_SECONDS = 2.0
_RECENT_REVIEWS = 32  # `expect` may name a review that has just been announced


@dataclass(frozen=True)
class _Aim:
    cwd: Path
    log: bool
    topic: str | None


@dataclass
class _Known:
    """What is kept about one worktree between looks, for no longer than it can be shown."""

    awaited: dict[str, bool] = field(default_factory=dict)  # reviews, and whether each is the human's own
    announced: deque[str] = field(default_factory=lambda: deque(maxlen=_RECENT_REVIEWS))
    origins: dict[str, Origin] = field(default_factory=dict)  # by review
    cards: dict[str, Seen] = field(default_factory=dict)
    escalations: set[str] = field(default_factory=set)  # the open ones


class Watch:
    def __init__(self, send: Callable[[str, object], None]) -> None:
        self._send = send
        self._aim: _Aim | None = None
        self._poked = threading.Event()
        self._sent: dict[str, object] = {}
        self._known: defaultdict[Path, _Known] = defaultdict(_Known)
        self._attending: dict[Path, threading.Event] = {}
        threading.Thread(target=self._run, daemon=True).start()

    def follow(self, cwd: Path, log: bool, topic: str | None) -> None:
        self._aim = _Aim(cwd, log, topic)
        self._poked.set()

    def expect(self, worktree: Path, review: str, origin: Origin | None) -> None:
        """Announce this review even if it ends before the next look."""
        known = self._known[worktree]
        if origin:
            known.origins[review] = origin
        known.awaited[review] = True
        self._poked.set()

    def _run(self) -> None:
        call = revision = None
        self._poked.wait()
        while aim := self._aim:
            pause = POLL_SECONDS
            try:
                if self._poked.is_set() or not call or call.store.revision() != revision:
                    self._poked.clear()
                    aim = self._aim or aim
                    call = calling.as_human(aim.cwd)
                    revision = call.store.revision()
                    self._look(call, aim)
                    self._sent.pop("fault", None)
            except Exception as error:  # noqa: BLE001 - it is said once, and tried until it passes
                call, pause = None, RETRY_SECONDS
                self._update("fault", wording.fault(error))
            self._update("ready", True)
            self._poked.wait(pause)

    def _update(self, kind: str, value: object) -> None:
        if self._sent.get(kind) != value:
            self._sent[kind] = value
            self._send(kind, value)

    def _look(self, call: Call, aim: _Aim) -> None:
        known = self._known[call.workspace.worktree]
        for review in list(known.origins):
            if not pairing.findings.may_have_findings(call, review):
                del known.origins[review]
        # Read first, so that a review that is announced has its findings on screen.
        progress = pairing.reviews.outstanding(call)
        findings, escalations = (
            pairing.findings.open_findings(call),
            pairing.escalations.open_escalations(call),
        )
        spots = Spots(call.workspace.worktree, known.origins, known.cards)
        self._update("escalations", [spots.escalation(each, findings) for each in escalations])
        known.cards = spots.cards
        self._update("findings", [spots.finding(each) for each in findings])
        self._update("requests", [_request(each) for each in progress if not each.finished])
        self._announce_reviews(call, known, progress)
        self._announce_escalations(call, known, escalations)
        self._attend(call)
        if aim.log:
            self._update("log", log_of(call, aim.topic))
        else:
            self._sent.pop("log", None)

    def _announce_reviews(self, call: Call, known: _Known, progress: list[Outstanding]) -> None:
        known.awaited.update({each.id: each.mine for each in progress})
        unfinished = {each.id for each in progress if not each.finished}
        for id_, mine in list(known.awaited.items()):
            if id_ in unfinished:
                continue
            del known.awaited[id_]
            with contextlib.suppress(CrossagentError):  # forgotten meanwhile
                review = (
                    pairing.discuss.wait_reply(call, id_, Wait(0))
                    if mine
                    else pairing.reviews.review(call, id_)
                )
                if review.status == "pending":
                    known.awaited[id_] = mine
                elif id_ not in known.announced:
                    known.announced.append(id_)
                    news = {"notice": wording.review_notice(review), "grave": wording.is_grave(review)}
                    self._send("review", {"review": review.model_dump(), "mine": mine, **news})

    def _announce_escalations(self, call: Call, known: _Known, escalations: list[Escalation]) -> None:
        before, known.escalations = known.escalations, {each.id for each in escalations}
        for id_ in sorted(before - known.escalations):
            for each in pairing.escalations.decisions(call, id_):
                self._send("escalation", {"escalation": each.model_dump()})
        for each in escalations:
            if each.id not in before:
                self._send(
                    "escalation", {"escalation": each.model_dump(), "notice": wording.escalation_notice(each)}
                )

    def _attend(self, call: Call) -> None:
        """Each worktree has its own thread: tmux may be slow, and a request goes on after a :cd."""
        worktree = call.workspace.worktree
        if worktree not in self._attending:
            due = self._attending[worktree] = threading.Event()
            threading.Thread(target=self._work, args=(worktree, due), daemon=True).start()
        self._attending[worktree].set()

    def _work(self, worktree: Path, due: threading.Event) -> None:
        said = None
        while due.wait():
            due.clear()
            try:
                call = calling.as_human(worktree)
                stuck_since: dict[str, float] = {}
                while pairing.requests.attend(call):
                    reviewing = [each for each in pairing.reviews.outstanding(call) if not each.finished]
                    stuck_since = self._announce_stuck(reviewing, stuck_since)
                    due.wait(POLL_SECONDS if reviewing else SLOW_SECONDS)
                    due.clear()
                said = None
            except Exception as error:  # noqa: BLE001 - as above
                if said != (said := wording.fault(error)):
                    self._send("fault", said)
                time.sleep(RETRY_SECONDS)
                due.set()

    def _announce_stuck(self, reviews: list[Outstanding], before: dict[str, float]) -> dict[str, float]:
        """Gives the remedy once, as the status line has the reason. Returns since when each is stuck."""
        now, since = time.monotonic(), {}
        for each in reviews:
            if each.stuck:
                since[each.id] = before.get(each.id, now)
                if now - since[each.id] > STUCK_SECONDS:
                    self._send("warning", wording.stuck_notice(each.stuck))
                    since[each.id] = math.inf
        return since


def _request(progress: Outstanding) -> dict[str, Any]:
    reason = shortened(progress.reason, 80)
    return {"id": progress.id, "peers": progress.peers, "reason": reason, "started_at": progress.started_at}


def log_of(call: Call, topic: str | None) -> dict[str, Any]:
    text = (
        pairing.history.log_markdown(call, topic).strip()
        or "Nothing has been discussed here. :PairDiscuss begins."
    )
    return {"pages": wording.pages(text), "worktree": str(call.workspace.worktree)}
