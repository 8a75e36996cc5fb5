"""Moves a request through its life, one step at a time.

Any process may take a step, and several may at once: the store and tmux each accept a change only from one
that saw their latest state. So no process owns a request, and the death of one delays nothing.
"""

import threading
import time
from functools import lru_cache

from crossagent.agents import known_agents
from crossagent.agents.base import Follower, Turn
from crossagent.config import Config
from crossagent.pairing import ledger, receiving, sending, watching
from crossagent.pairing.claims import Claim, claim_on, closes_a_circle
from crossagent.pairing.nudging import Nudger
from crossagent.pairing.seats import Observation, observe
from crossagent.pairing.waiting import Wait
from crossagent.pairing.watching import Ended, Waiting
from crossagent.panes.processes import Process
from crossagent.protocol.reply import has_verdict
from crossagent.protocol.state import Request
from crossagent.store import Store

UNSENT_SECONDS = 600
_PASTE_SECONDS = 3  # one step waits this long to see its paste, so that it leaves none unsent
_ENTER_AGAIN_SECONDS = 0.3
_MOST_ENTERS = 3  # if each makes a new line, the key is bound to that
_SHOWS_SECONDS = 10  # the largest paste shows in this time
_EXITED = "exited, or its pane was closed"
_MAY_BE_IN_SHELL = ". If its shell now shows the request, clear that with Ctrl-C and not with Enter"


def advance(store: Store, config: Config, request: Request) -> None:
    courier = _courier(store, request.id, request.nonce)
    if courier.stepping.acquire(blocking=False):
        try:
            courier.step(config)
        finally:
            courier.stepping.release()


class Courier:
    """One process's view of one send. All that it keeps can be learnt again."""

    def __init__(self, store: Store, id_: str, nonce: str) -> None:
        self.stepping = threading.Lock()
        self._store, self._id, self._nonce = store, id_, nonce
        self._config = Config()
        self._follower: Follower | None = None
        self._began = time.monotonic()
        self._next_look = 0.0
        self._in_input_since: float | None = None
        self._nudger = Nudger()

    def step(self, config: Config) -> None:
        self._config = config
        request = self._request()
        agent = request and known_agents(config).get(request.seat.harness)
        if not request:
            return
        if agent and request.state != "queued" and not self._follower:
            self._follower = agent.follow(Process(request.seat.pid), request.nonce, request.mark)
        turn = self._follower.poll() if self._follower else None
        if turn and request.state == "sending":
            request = receiving.record_arrival(self._store, request, turn)
        ended = bool(request and turn and _has_outcome(request, turn))
        if request and turn and ended and agent and (agent.exact_end or turn.failure or turn.ended_in_menu):
            receiving.record_turn(self._store, config, request, turn)
        if (ended and turn and not turn.tasks) or time.monotonic() >= self._next_look:
            self._look()

    def _request(self) -> Request | None:
        request = self._store.requests.get(self._id)
        return request if request and request.unfinished and request.nonce == self._nonce else None

    def _look(self) -> None:
        if not (request := self._request()):
            return
        seen = self._observe(request)
        now = time.monotonic()
        self._next_look = now + min(0.1 + (now - self._began) / 20, 0.5)
        # Read after the look, so that the screen is never newer than the transcript.
        turn = self._follower.poll() if self._follower else None
        if seen and request.state != "queued":
            self._note(request, seen, turn)
        if turn and request.state == "sending":
            self._next_look = 0
        elif not seen and turn and turn.ended and has_verdict(turn.text):
            receiving.record_turn(self._store, self._config, request, turn)
        elif not seen:
            self._fail(request, _EXITED + _MAY_BE_IN_SHELL * (request.state == "sending"), turn)
        elif turn:
            self._await_turn(request, seen, turn)
        elif (claim := claim_on(seen.sight.pane)) and claim.nonce == request.nonce:
            self._await_arrival(request, seen, claim)
        elif request.state == "delivered":
            self._await_screen(request, seen, None)
        else:
            self._send(request, seen, claim)

    def _observe(self, request: Request) -> Observation | None:
        seen = observe(request.seat, known_agents(self._config))
        return seen and self._nudger.clarified(seen)

    def _note(self, request: Request, seen: Observation, turn: Turn | None) -> None:
        if (watched := watching.watched_now(request, seen, turn)) != request.watched:
            request.watched = watched
            ledger.update(self._store, request, watched=watched)

    def _send(self, request: Request, seen: Observation, claim: Claim | None) -> None:
        holder = (
            claim.holder() if claim and (claim.store, claim.request) != (self._store, request.id) else None
        )
        if claim and holder:
            advance(claim.store, self._config, holder)  # its driver may be gone
            reason: str | None = "it has another request to answer first"
            self._next_look = self._next_look if claim.holder() else 0
        elif ledger.is_held_back(self._store, request):
            reason = "an escalation is open"
        else:
            reason = None if seen.reading.state == "idle" else seen.reading.reason or seen.reading.state
        if reason and closes_a_circle(request, seen.sight.pane):
            self._fail(
                request, "is itself waiting for your review: end your turn so that its request can reach you"
            )
        elif self._has_expired(request):
            self._fail(
                request, f"could not be reached in ten minutes: {reason or request.reason or 'nobody waited'}"
            )
        elif reason and seen.reading.state == "unknown" and reason == seen.reading.reason:
            self._say_unreadable(request, seen)
        elif reason:
            receiving.say_why(self._store, request, f"not sent yet: {reason}")
        elif sending.paste(self._store, request, seen):
            self._in_input_since = None
            self._submit()

    def _submit(self) -> None:
        for _ in Wait(_PASTE_SECONDS).ticks(0.002):
            request = self._request()
            seen = request and self._observe(request)
            claim = seen and claim_on(seen.sight.pane)
            if not request or not seen or not claim or claim.entered or self._enter(request, seen):
                break
        self._next_look = time.monotonic() + _ENTER_AGAIN_SECONDS

    def _enter(self, request: Request, seen: Observation) -> bool:
        if not sending.is_in_input(request, seen):
            return False
        self._in_input_since = self._in_input_since or time.monotonic()
        is_ready = time.monotonic() - self._in_input_since >= seen.occupant.agent.enter_delay
        return is_ready and sending.press_enter(self._store, request, seen)

    def _await_arrival(self, request: Request, seen: Observation, claim: Claim) -> None:
        if not claim.entered:
            self._await_paste(request, seen, claim)
        elif (
            # Once it has left the input box, it is back only because a person took it back.
            not request.watched.left_input
            and seen.occupant.agent.enter_delay
            and claim.entered < _MOST_ENTERS
            and time.time() - claim.at < watching.QUIET_NOTHING
        ):
            # An Enter that has not shown as a new line may still be unread, and a second would send twice.
            draft = seen.reading.draft
            all_lost = len(draft) - len(draft.rstrip("\n")) >= claim.entered or request.purpose == "reset"
            if all_lost and time.time() - claim.at > _ENTER_AGAIN_SECONDS:
                sending.press_enter(self._store, request, seen)
        elif request.purpose == "reset" and seen.reading.state == "idle":
            if watching.quiet(request) > watching.QUIET_VERDICT:
                ledger.update(self._store, request, state="answered")
        else:
            self._await_screen(request, seen, None)

    def _await_paste(self, request: Request, seen: Observation, claim: Claim) -> None:
        if self._enter(request, seen):
            return
        if self._has_expired(request):
            self._fail(request, "did not take the request: look at its pane")
        elif seen.reading.state == "idle":
            self._record(request, watching.stalled(request))
        elif seen.reading.state == "unknown":
            self._say_unreadable(request, seen)
        elif not sending.is_in_input(request, seen):
            stuck = seen.reading.state == "draft" and time.time() - claim.at > _SHOWS_SECONDS
            receiving.say_why(self._store, request, f"not sent yet: {seen.reading.reason}", stuck)

    def _say_unreadable(self, request: Request, seen: Observation) -> None:
        remedy = (
            "Close what is open in its pane, or enlarge it; "
            f"`crossagent doctor --probe {request.seat.pane}` shows what was seen"
        )
        receiving.say_why(self._store, request, f"not sent yet: {seen.reading.reason}. {remedy}", stuck=True)

    def _await_turn(self, request: Request, seen: Observation, turn: Turn) -> None:
        at_rest = seen.reading.state in ("idle", "draft")
        if turn.tasks and watching.quiet(request) > watching.LONGEST_SECONDS:
            turn.tasks.clear()  # such as a server that it left running
        if (_has_outcome(request, turn) and at_rest) or (request.purpose == "notice" and not at_rest):
            receiving.record_turn(self._store, self._config, request, turn)
        elif not turn.tasks:
            self._await_screen(request, seen, turn)

    def _await_screen(self, request: Request, seen: Observation, turn: Turn | None) -> None:
        self._record(request, watching.judge(request, seen, turn, has_transcript=bool(self._follower)))

    def _record(self, request: Request, outcome: Waiting | Ended) -> None:
        if isinstance(outcome, Waiting):
            return receiving.say_why(self._store, request, outcome.reason, outcome.stuck)
        is_new = request.state == "sending" and not outcome.turn.failure
        if arrived := receiving.record_arrival(self._store, request, outcome.turn) if is_new else request:
            receiving.record_turn(self._store, self._config, arrived, outcome.turn, outcome.source)

    def _has_expired(self, request: Request) -> bool:
        # A decision waits for as long as the driver's turn takes.
        return request.purpose != "notice" and time.time() - request.queued_at > UNSENT_SECONDS

    def _fail(self, request: Request, what: str, turn: Turn | None = None) -> None:
        receiving.record_failure(self._store, self._config, request, what, turn)


def _has_outcome(request: Request, turn: Turn) -> bool:
    """A review with no text at all is more likely in a record of a new shape, so the screen is read first."""
    is_blank = request.purpose == "review" and not (turn.text or turn.failure or turn.tasks)
    return turn.ended and (not is_blank or turn.followed)


_courier = lru_cache(maxsize=64)(Courier)
