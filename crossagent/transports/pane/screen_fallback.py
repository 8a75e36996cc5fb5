"""Judges a request by the peer's screen, for as long as its transcript shows no end."""

import re
import time
from dataclasses import replace

from crossagent.model.notes import Note
from crossagent.model.records import Record
from crossagent.model.requests import Request
from crossagent.model.text import digest
from crossagent.model.turns import Turn
from crossagent.replies.block import has_verdict
from crossagent.replies.scraping import Scraped, scrape
from crossagent.replies.turns import ends_on_verdict, gave_verdict
from crossagent.transports.base import Ended, Working
from crossagent.transports.pane.discovery import PeerView
from crossagent.transports.pane.pane_lock import claim_on
from crossagent.transports.pane.pasting import is_in_input

# The seconds after which a screen that is not busy and does not change counts as finished.
QUIET_VERDICT = 1  # it shows a verdict
QUIET_TEXT = 4  # it shows other text
QUIET_NOTHING = 15  # it shows no answer
STALL_SECONDS = 60  # a stalled agent may yet read the keys that wait for it
LONGEST_SECONDS = 600
_SCROLLBACK = 5000
_STATUS_ROWS = 8
_RETRYING = re.compile(r"[Rr]etrying in \d|Reconnecting\.\.\. \d")
_EDGE = re.compile(r"^ *[▀▄]{8,}[ ┃]*\n", re.MULTILINE)  # of the box in which an agent repeats a prompt
# An agent that draws markdown may join a paragraph's lines. An AGREE inside a sentence still does not count.
_RUN_IN_VERDICT = re.compile(
    r"(?:(?<=[.!?:)`])|(?<=\S)(?!\s+VERDICT:\s+AGREE))\s+VERDICT:\s+(AGREE|ADJUST|OBJECT|ESCALATE)(?=\n\n|\Z)"
)


class ScreenHistory(Record):
    """What the peer's screen has shown since the paste. It is stored so that short waits add up."""

    worked: bool = False
    left_input: bool = False
    echoed: bool = False  # it worked with the request in sight, outside its input
    screen: str = ""  # a digest; empty unless the peer is at rest
    screen_since: float = 0
    words: str = ""  # the same without digits, which a clock changes
    words_since: float = 0
    retrying_since: float | None = None  # while the agent retries an API error

    @property
    def quiet(self) -> float:
        """Seconds for which the agent has rested, though a clock on its screen may have run."""
        return time.time() - self.words_since if self.words else 0

    @property
    def still(self) -> float:
        """Seconds for which the agent has rested with no change at all on its screen."""
        return time.time() - self.screen_since if self.screen else 0

    @property
    def is_retrying_for_too_long(self) -> bool:
        """Whether we give up on an agent that retries an API error. Codex itself never would."""
        return self.retrying_since is not None and time.time() - self.retrying_since > LONGEST_SECONDS

    def updated(self, request: Request, view: PeerView, turn: Turn | None) -> "ScreenHistory":
        """Return the history with this view added."""
        screen = view.screen
        state = view.state
        claim = claim_on(view.pane)
        is_entered = bool(claim and claim.nonce == request.nonce and claim.entered)
        # A status line below the input box may tick while the agent rests.
        shown = "\n".join(screen.rows[: screen.cursor_y + 1])
        # A turn that begins or wakes is in the transcript before it is on the screen, and ends the rest too.
        shown += repr(turn and (turn.ended, bool(turn.tasks)))
        # Where the agent shows no input box, a clock is its sign of work.
        no_clock = shown if state == "unknown" else re.sub(r"\d+", "", shown)
        is_at_rest = state not in ("busy", "blocked")
        exact = digest(shown) if is_at_rest else ""
        words = digest(no_clock) if is_at_rest else ""
        retrying_since = time.time() if self.retrying_since is None else self.retrying_since
        return ScreenHistory(
            worked=self.worked or state == "busy",
            left_input=self.left_input or (is_entered and not is_in_input(request, view)),
            echoed=self.echoed or (state == "busy" and _shows_nonce(request, screen.text)),
            screen=exact,
            screen_since=self.screen_since if exact == self.screen else time.time(),
            words=words,
            words_since=self.words_since if words == self.words else time.time(),
            retrying_since=retrying_since if view.screen_state.retrying else None,
        )


def judge(
    request: Request, view: PeerView, turn: Turn | None, history: ScreenHistory, has_transcript: bool
) -> Working | Ended:
    """Decide from the screen whether the peer is still at work, has answered, or has failed."""
    state = view.state
    screen = view.screen
    if state == "blocked":
        return Working(view.screen_state.reason)
    if (error := view.screen_state.retrying) and history.is_retrying_for_too_long:
        return Ended(Turn.failed(Note("api_error", error.detail), turn))
    if state == "busy":
        is_retrying = _RETRYING.search("\n".join(screen.rows[max(screen.cursor_y - _STATUS_ROWS, 0) :]))
        return Working(view.screen_state.retrying or (Note("retrying") if is_retrying else None))
    if state == "unknown" and turn and not turn.ended and history.quiet < LONGEST_SECONDS:
        return Working()
    may_lag = has_transcript and not (turn and turn.ended)
    if history.quiet < (QUIET_TEXT if may_lag else QUIET_VERDICT):
        return Working()
    if turn and (ends_on_verdict(turn) or (turn.ended and gave_verdict(turn))):
        return Ended(turn)
    if is_in_input(request, view):
        if turn or history.left_input:
            return Ended(Turn.failed(Note("taken_back"), turn))
        return stalled(history, Note("enter_not_taken"))
    return _judge_scrollback(request, view, turn, history, has_transcript)


def _judge_scrollback(
    request: Request, view: PeerView, turn: Turn | None, history: ScreenHistory, has_transcript: bool
) -> Working | Ended:
    """Look for the reply, or an error, in the scrollback of a peer that is at rest."""
    text = view.tmux.scrollback(request.peer.pane, _SCROLLBACK)
    shown = _reply_in(text, request, view)
    if shown and shown.failure and view.state != "unknown":  # with no input box, it may be about to retry
        return Ended(Turn.failed(shown.failure, turn))
    is_over = shown and not turn and _is_over(request, view, shown, history, has_transcript)
    if shown and (has_verdict(shown.text) or is_over):
        notes = [Note("no_transcript" if has_transcript else "no_module")]
        if shown.cut:
            notes.append(Note("scrolled_off"))
        return Ended(replace(turn or Turn(), ended=True, messages={"": shown.text}, notes=notes), "screen")
    if turn:
        return Ended(turn if turn.ended else Turn.failed(Note("interrupted"), turn))
    if _was_dropped(request, view, text):
        return Ended(Turn.failed(Note("dropped")))
    if history.worked:
        return stalled(history, Note("ended_in_silence"), QUIET_NOTHING)
    if shown:
        return stalled(history, Note("no_answer"), LONGEST_SECONDS)
    return stalled(history, Note("not_taken"))


def _was_dropped(request: Request, view: PeerView, scrollback: str) -> bool:
    """Return whether a request that is in no transcript was lost as the agent opened a new conversation."""
    if not view.agent.drops_prompts or view.state != "idle" or _shows_nonce(request, scrollback):
        return False
    return not view.agent.has_prompts(view.process, view.screen)


def was_sent_by_hand(request: Request, view: PeerView, history: ScreenHistory) -> bool:
    """Return whether a person submitted our paste for us, rather than clear it and ask something else."""
    if history.echoed or view.state != "idle":
        return history.echoed and view.state != "draft"
    text = view.tmux.scrollback(request.peer.pane, _SCROLLBACK)
    shown = _shows_nonce(request, text) and _reply_in(text, request, view)
    return bool(shown and has_verdict(shown.text))


def _shows_nonce(request: Request, text: str) -> bool:
    return request.nonce in re.sub(r"\W", "", text)  # a narrow pane breaks it anywhere


def _reply_in(text: str, request: Request, view: PeerView) -> Scraped | None:
    """Return the reply to this request in a pane's text, if there is one."""
    screen = view.screen
    old_reply = request.progress.get("old_reply", "")
    shown = scrape(_EDGE.sub("", text), request.nonce, old_reply, screen.rows[screen.cursor_y :])
    if shown and "REVIEW:" in shown.text and not has_verdict(shown.text):
        return replace(shown, text=_RUN_IN_VERDICT.sub(r"\nVERDICT: \1", shown.text))
    return shown


def stalled(history: ScreenHistory, what: Note, limit: float = STALL_SECONDS) -> Working | Ended:
    """Report that the peer has stalled, and fail the request once its screen has been still for `limit`."""
    if history.still > limit or history.quiet > LONGEST_SECONDS:
        return Ended(Turn.failed(Note("gave_up", cause=what)))
    return Working(Note("stalled", cause=what) if history.still > QUIET_TEXT else None)


def _is_over(
    request: Request, view: PeerView, shown: Scraped, history: ScreenHistory, has_transcript: bool
) -> bool:
    """Return whether a turn with no verdict has ended. Asking for a block too early would spoil it."""
    # An agent whose transcript lacks the request has most likely not begun, unless it was seen at work.
    has_answered = shown.text and (history.worked or not has_transcript)
    needed = QUIET_NOTHING if view.state == "unknown" else QUIET_TEXT
    return bool(has_answered or not request.wants_reply) and history.still > needed
