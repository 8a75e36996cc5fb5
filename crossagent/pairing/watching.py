"""Judges a request by the peer's screen, for as long as its transcript shows no end."""

import hashlib
import re
import time
from dataclasses import dataclass, replace
from typing import Literal

from crossagent.agents.base import INTERRUPTED, Turn
from crossagent.pairing.claims import claim_on
from crossagent.pairing.seats import Observation
from crossagent.pairing.sending import is_in_input
from crossagent.panes.tmux import Tmux
from crossagent.protocol.reply import has_verdict
from crossagent.protocol.scraping import Scraped, scrape
from crossagent.protocol.state import Request, Watched

# A screen that is not busy and does not change has finished: with a verdict; with other text; with nothing.
QUIET_VERDICT, QUIET_TEXT, QUIET_NOTHING = 1, 4, 15
STALL_SECONDS = 60  # a stalled agent may yet read the keys that wait for it
LONGEST_SECONDS = 600
_SCROLLBACK = 5000
_STATUS_ROWS = 8
_UNSENT = (
    "did not take Enter, and the request is still in its input box, where its keymap may bind Enter "
    "to a new line and your own submit key would send it"
)
_RETRYING = re.compile(r"[Rr]etrying in \d|Reconnecting\.\.\. \d")


@dataclass(frozen=True)
class Waiting:
    reason: str | None = None
    stuck: bool = False


@dataclass(frozen=True)
class Ended:
    turn: Turn
    source: Literal["transcript", "screen"] = "transcript"


def watched_now(request: Request, seen: Observation, turn: Turn | None) -> Watched:
    """This look, added to the earlier ones."""
    before, screen, now = request.watched, seen.sight.screen, time.time()
    claim = claim_on(seen.sight.pane)
    is_entered = bool(claim and claim.nonce == request.nonce and claim.entered)
    # A status line below the input box may tick while the agent rests.
    shown = "\n".join(screen.rows[: screen.cursor_y + 1])
    # A turn that begins or wakes is in the transcript before it is on the screen, and ends the rest too.
    shown += repr(turn and (turn.ended, bool(turn.tasks)))
    is_active = seen.reading.state in ("busy", "blocked")
    # Where the agent shows no input box, a clock is its sign of work.
    no_clock = shown if seen.reading.state == "unknown" else re.sub(r"\d+", "", shown)
    exact, words = ("", "") if is_active else (_digest(shown), _digest(no_clock))
    return Watched(
        worked=before.worked or seen.reading.state == "busy",
        left_input=before.left_input or (is_entered and not is_in_input(request, seen)),
        screen=exact,
        screen_since=before.screen_since if exact == before.screen else now,
        words=words,
        words_since=before.words_since if words == before.words else now,
    )


def quiet(request: Request) -> float:
    """Seconds for which the agent has rested, though a clock on its screen may have run."""
    return time.time() - request.watched.words_since if request.watched.words else 0


def judge(request: Request, seen: Observation, turn: Turn | None, has_transcript: bool) -> Waiting | Ended:
    state, rested, screen = seen.reading.state, quiet(request), seen.sight.screen
    if state == "blocked":
        return Waiting(seen.reading.reason)
    if state == "busy":
        is_retrying = _RETRYING.search("\n".join(screen.rows[max(screen.cursor_y - _STATUS_ROWS, 0) :]))
        return Waiting("it had an API error, and is trying again" if is_retrying else None)
    if state == "unknown" and turn and not turn.ended and rested < LONGEST_SECONDS:
        return Waiting()
    may_lag = has_transcript and not (turn and turn.ended)
    if rested < (QUIET_TEXT if may_lag else QUIET_VERDICT):
        return Waiting()
    if turn and (turn.ends_on_verdict or (turn.ended and has_verdict(turn.text))):
        return Ended(turn)
    if is_in_input(request, seen):
        if turn or request.watched.left_input:
            return _failed(f"{INTERRUPTED}, and the request is back in its input box", turn)
        outcome = stalled(request, _UNSENT)
        return replace(outcome, stuck=bool(outcome.reason)) if isinstance(outcome, Waiting) else outcome
    text = Tmux(request.seat.socket).scrollback(request.seat.pane, _SCROLLBACK)
    shown = scrape(text, request.nonce, request.old_reply, screen.rows[screen.cursor_y :])
    if shown and shown.failure and state != "unknown":  # with no input box, it may be about to try again
        return _failed(shown.failure, turn)
    if shown and (has_verdict(shown.text) or (not turn and _is_over(request, seen, shown, has_transcript))):
        return Ended(_as_turn(shown, turn, has_transcript), "screen")
    if turn:
        return Ended(turn) if turn.ended else _failed(INTERRUPTED, turn)
    if request.watched.worked:
        return stalled(request, "ended its turn with no answer on its screen", QUIET_NOTHING)
    return (
        stalled(request, "showed the request but no answer", LONGEST_SECONDS) if shown else stalled(request)
    )


def stalled(
    request: Request, what: str = "did not take the request", limit: float = STALL_SECONDS
) -> Waiting | Ended:
    """The caller hears of it at once, but the request fails only when no answer is likely any more."""
    if _still(request) > limit or quiet(request) > LONGEST_SECONDS:
        return _failed(f"{what}: look at its pane")
    return Waiting(f"so far it {what}; look at its pane" if _still(request) > QUIET_TEXT else None)


def _is_over(request: Request, seen: Observation, shown: Scraped, has_transcript: bool) -> bool:
    """Whether a turn with no verdict has ended. If it has not, asking for a proper block would spoil it."""
    # An agent whose transcript lacks the request has most likely not begun, unless it was seen at work.
    has_answered = shown.text and (request.watched.worked or not has_transcript)
    needed = QUIET_NOTHING if seen.reading.state == "unknown" else QUIET_TEXT
    return bool(has_answered or request.purpose != "review") and _still(request) > needed


def _still(request: Request) -> float:
    return time.time() - request.watched.screen_since if request.watched.screen else 0


def _as_turn(shown: Scraped, turn: Turn | None, has_transcript: bool) -> Turn:
    why = (
        "its transcript was not found or understood (see `crossagent doctor`)"
        if has_transcript
        else "it has no module"
    )
    notes = [f"Read from the peer's screen, so the text may not be exact: {why}."]
    notes += ["The start of the reply had scrolled off the screen."] * shown.cut
    known = turn or Turn("", {})
    return replace(known, ended=True, messages={"screen": shown.text}, warnings=[*known.warnings, *notes])


def _failed(what: str, turn: Turn | None = None) -> Ended:
    return Ended(replace(turn or Turn("", {}), ended=True, failure=what))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
