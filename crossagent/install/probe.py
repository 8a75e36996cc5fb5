"""`doctor --probe`: a real request to one pane, and what was seen there if it fails."""

import re
import time
from pathlib import Path

from crossagent import __version__, pairing
from crossagent.errors import CrossagentError
from crossagent.pairing.seats import observe
from crossagent.panes.terminals import by_pane
from crossagent.protocol.records import Review
from crossagent.protocol.text import printable

PROBE_SECONDS = 60
_PASSING_SECONDS = 3  # a redraw may look like anything
_MESSAGE = (
    "This is a connection test from `crossagent doctor`. Do not read or run anything. Reply with AGREE."
)
_ROWS = 14
# A screen breaks a secret at any column, where no pattern knows it.
_KEY_LIKE = re.compile(r"(?=[\w+=-]*\d)[A-Za-z0-9_+=-]{16,}")
_BROKEN_OFF = re.compile(r"(\[REDACTED:[\w-]+\][^\w\n]*\n[^\w\n[]*)[\w+/=-]+")


def send(caller: pairing.Caller, pane: str) -> Review:
    """Raises at once where only a person could let the request through."""
    seat, held_since = pairing.peers.agent_in(caller, pane).seat, time.monotonic()
    for _ in pairing.Wait(PROBE_SECONDS).ticks(0.1):
        seen = observe(seat, caller.agents)
        if not seen or seen.reading.state in ("idle", "busy"):
            break
        if seen.reading.state == "starting":
            held_since = time.monotonic()
        elif time.monotonic() - held_since > _PASSING_SECONDS:
            raise CrossagentError(f"Nothing was sent: {seen.reading.reason}. Look at pane {pane}.")
    ask = pairing.Ask(_MESSAGE, kind="question", pane=pane, new_topic=True)
    review = pairing.discuss(caller, ask, pairing.Wait(PROBE_SECONDS))
    if review.status == "pending":
        pairing.cancel(caller, review.id)
        raise CrossagentError(f"No reply: {review.reason}. Look at pane {pane}.")
    if review.verdict in (None, "UNPARSED"):
        raise CrossagentError(f"{review.reason or 'The reply had no verdict'}. Look at pane {pane}.")
    return review


def what_is_seen(caller: pairing.Caller, pane: str) -> list[str]:
    """Lines for a bug report. The screen is shown only if an agent has it, and only around the input."""
    sight = caller.tmux.look(f"%{pane.removeprefix('%')}") if re.fullmatch(r"%?\d+", pane) else None
    if not sight:
        return []
    programs = dict.fromkeys(each.program for each in by_pane([sight.pane.pid])[sight.pane.pid])
    facts = (
        "display-message",
        "-pt",
        sight.pane.id,
        "tmux #{version}, #{pane_width}x#{pane_height}, #{session_attached} attached",
    )
    lines = [
        f"crossagent {__version__}, {caller.tmux.run(*facts).strip()}",
        f"programs: {', '.join(programs)}",
    ]
    if not (there := caller.occupant(sight.pane.id)):
        return [*map(printable, lines), f"failed test: none of them is one of {', '.join(caller.agents)}"]
    reading, screen = there.read(sight), sight.screen
    cursor = (
        f"column {screen.cursor_x}, row {screen.cursor_y}, {'shown' if screen.cursor_visible else 'hidden'}"
    )
    lines += [f"agent: {there.agent.name}", f"state: {reading.state}"]
    lines += [f"failed test: {reading.reason}"] if reading.reason else []
    lines += [f"title: {_masked(caller, screen.title.strip())}", f"cursor: {cursor}"]
    rows = _masked(caller, screen.text).split("\n")
    drawn = [n for n, row in enumerate(rows) if row or n == screen.cursor_y]
    for n in sorted({*drawn[-_ROWS:], *drawn[: drawn.index(screen.cursor_y) + 2][-3:]}):
        lines.append(f"{n:3}{'>' if n == screen.cursor_y else '|'}{rows[n]}")
    return [*map(printable, lines)]


def _masked(caller: pairing.Caller, text: str) -> str:
    text, _ = caller.redactor.mask(text.replace(str(Path.home()), "~"))
    return _BROKEN_OFF.sub(r"\1[REDACTED:rest]", _KEY_LIKE.sub("[REDACTED:key-like]", text))
