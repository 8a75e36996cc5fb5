"""Moves a request through its life, one step at a time.

Any process may take a step, and several may at once: the store and tmux each accept a change only from one
that saw their latest state. So no process owns a request, and the death of one delays nothing.
"""

import threading
import time
from functools import lru_cache

from crossagent.agents import known_agents
from crossagent.agents.base import INTERRUPTED, Follower, Turn
from crossagent.config import Config
from crossagent.pairing import ledger, receiving, sending
from crossagent.pairing.claims import Claim, claim_on, closes_a_circle
from crossagent.pairing.seats import Observation, observe
from crossagent.pairing.waiting import Wait
from crossagent.panes.processes import Process
from crossagent.panes.tmux import Tmux
from crossagent.protocol.reply import parse_reply
from crossagent.protocol.scraping import scrape
from crossagent.protocol.state import Request
from crossagent.store import Store

UNSENT_SECONDS = 600
_PASTE_SECONDS = 3  # one step waits this long to see its paste, so that it leaves none unsent
_ENTER_AGAIN_SECONDS = 0.3
# A screen that is not busy and does not change has finished: with a verdict; with other text; with nothing.
_QUIET_VERDICT, _QUIET_TEXT, _QUIET_NOTHING = 1, 4, 15
_SCROLLBACK = 5000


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
        self._began = self._quiet_since = time.monotonic()
        self._next_look = 0.0
        self._shown: list[str] = []
        self._in_input_since: float | None = None
        self._left_input = False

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
        ended = turn is not None and turn.ended and not turn.tasks
        if request and turn and turn.ended and agent and (agent.exact_end or turn.failure):
            receiving.record_turn(self._store, config, request, turn)
        if ended or time.monotonic() >= self._next_look:
            self._look()

    def _request(self) -> Request | None:
        request = self._store.requests.get(self._id)
        return request if request and request.unfinished and request.nonce == self._nonce else None

    def _look(self) -> None:
        if not (request := self._request()):
            return
        seen = observe(request.seat, known_agents(self._config))
        now = time.monotonic()
        self._next_look = now + min(0.1 + (now - self._began) / 20, 0.5)
        # Read after the look, so that the screen is never newer than the transcript.
        turn = self._follower.poll() if self._follower else None
        if turn and request.state == "sending":
            self._next_look = 0
        elif not seen and turn and turn.ended and parse_reply(turn.text).verdict != "UNPARSED":
            receiving.record_turn(self._store, self._config, request, turn)
        elif not seen:
            self._fail(request, "exited, or its pane was closed", turn)
        elif turn:
            self._await_turn(request, seen, turn)
        elif (claim := claim_on(seen.sight.pane)) and claim.nonce == request.nonce:
            self._await_arrival(request, seen, claim)
        elif request.state == "delivered":
            self._await_screen(request, seen, None)
        else:
            self._send(request, seen, claim)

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
        elif reason:
            receiving.say_why(self._store, request, f"not sent yet: {reason}")
        elif sending.paste(self._store, request, seen):
            self._in_input_since, self._quiet_since = None, time.monotonic()
            self._submit()

    def _submit(self) -> None:
        for _ in Wait(_PASTE_SECONDS).ticks(0.002):
            request = self._request()
            seen = request and observe(request.seat, known_agents(self._config))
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
        in_input = sending.is_in_input(request, seen)
        if not claim.entered:
            if self._enter(request, seen):
                return
            if self._has_expired(request) or (
                seen.reading.state == "idle" and self._quiet(seen) > _QUIET_NOTHING
            ):
                self._fail(request, "did not take the request: look at its pane")
            elif not in_input:
                receiving.say_why(
                    self._store, request, seen.reading.reason and f"not sent yet: {seen.reading.reason}"
                )
            return
        # Once it has left the input box, it is back only because a person took it back.
        self._left_input = self._left_input or not in_input
        if (
            not self._left_input
            and seen.occupant.agent.enter_delay
            and time.time() - claim.at < _QUIET_NOTHING
        ):
            # An Enter that has not shown as a new line may still be unread, and a second would send twice.
            draft = seen.reading.draft
            all_lost = len(draft) - len(draft.rstrip("\n")) >= claim.entered or request.purpose == "reset"
            if all_lost and time.time() - claim.at > _ENTER_AGAIN_SECONDS:
                sending.press_enter(self._store, request, seen)
        elif request.purpose == "reset" and seen.reading.state == "idle":
            if self._quiet(seen) > _QUIET_VERDICT:
                ledger.update(self._store, request, state="answered")
        else:
            self._await_screen(request, seen, None)

    def _await_turn(self, request: Request, seen: Observation, turn: Turn) -> None:
        at_rest = seen.reading.state in ("idle", "draft")
        if turn.tasks and self._quiet(seen) > UNSENT_SECONDS:
            turn.tasks.clear()  # such as a server that it left running
        if (turn.ended and at_rest) or (request.purpose == "notice" and not at_rest):
            receiving.record_turn(self._store, self._config, request, turn)
        elif not turn.tasks:
            self._await_screen(request, seen, turn)

    def _await_screen(self, request: Request, seen: Observation, turn: Turn | None) -> None:
        """The transcript has no end to show. That is usual while the peer works, but not once it rests."""
        state, quiet = seen.reading.state, self._quiet(seen)
        receiving.say_why(self._store, request, seen.reading.reason if state == "blocked" else None)
        if state in ("busy", "blocked") or (state == "unknown" and turn and quiet < UNSENT_SECONDS):
            return
        if quiet < (_QUIET_TEXT if self._follower else _QUIET_VERDICT):
            return
        if turn and parse_reply(turn.text).verdict != "UNPARSED":
            receiving.record_turn(self._store, self._config, request, turn)
        elif sending.is_in_input(request, seen):
            if turn or self._left_input or quiet > _QUIET_NOTHING:
                self._fail(request, f"{INTERRUPTED}, and the request is back in its input box", turn)
        else:
            self._read_screen(request, seen, turn, quiet)

    def _read_screen(self, request: Request, seen: Observation, turn: Turn | None, quiet: float) -> None:
        shown = scrape(
            Tmux(request.seat.socket).scrollback(request.seat.pane, _SCROLLBACK),
            request.nonce,
            request.old_reply,
        )
        has_verdict = shown is not None and parse_reply(shown.text).verdict != "UNPARSED"
        if not shown or (turn and not has_verdict):
            if turn or quiet > _QUIET_NOTHING:
                self._fail(
                    request, INTERRUPTED if turn else "did not take the request: look at its pane", turn
                )
        elif (
            has_verdict or (quiet > _QUIET_TEXT and seen.reading.state != "unknown") or quiet > _QUIET_NOTHING
        ):
            why = (
                "its transcript was not found or understood (see `crossagent doctor`)"
                if self._follower
                else "it has no module"
            )
            notes = [f"Read from the peer's screen, so the text may not be exact: {why}."]
            notes += ["The start of the reply had scrolled off the screen."] * shown.cut
            read = Turn(
                "", {}, ended=True, text=shown.text, warnings=notes, written=turn.written if turn else []
            )
            arrived = (
                receiving.record_arrival(self._store, request, read)
                if request.state == "sending"
                else request
            )
            if arrived:
                receiving.record_turn(self._store, self._config, arrived, read, "screen")

    def _quiet(self, seen: Observation) -> float:
        """Seconds for which the agent has rested. A status line below the input box may tick meanwhile."""
        screen = seen.sight.screen
        shown = screen.rows[: screen.cursor_y + 1]
        if shown != self._shown or seen.reading.state in ("busy", "blocked"):
            self._shown, self._quiet_since = shown, time.monotonic()
        return time.monotonic() - self._quiet_since

    def _has_expired(self, request: Request) -> bool:
        # A decision waits for as long as the driver's turn takes.
        return request.purpose != "notice" and time.time() - request.queued_at > UNSENT_SECONDS

    def _fail(self, request: Request, what: str, turn: Turn | None = None) -> None:
        receiving.record_failure(self._store, self._config, request, what, turn)


_courier = lru_cache(maxsize=64)(Courier)
