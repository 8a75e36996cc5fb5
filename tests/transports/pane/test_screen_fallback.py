"""How long a peer at rest is given. Its screen is a real pane's; the clock is ours."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from crossagent.agents import base
from crossagent.model.notes import Note
from crossagent.model.participants import PeerAddress
from crossagent.model.requests import Request
from crossagent.model.turns import Turn
from crossagent.replies.turns import reply_of
from crossagent.transports.base import Working
from crossagent.transports.pane import screen_fallback
from crossagent.transports.pane.discovery import PeerView
from crossagent.transports.pane.tmux import Tmux
from crossagent.wording import say
from tests.rig import until

NONCE = "0123456789ab"
ECHO = f"[end of crossagent {NONCE}]\n"


class Waiting(NamedTuple):
    reason: str | None = None


@pytest.fixture
def look(rig, monkeypatch):
    """Takes a look at this second, when the pane shows this text, and says what comes of it."""
    tmux, pane = Tmux(str(rig.socket)), rig.shell("echo ready$?; cat")
    until(lambda: "ready0" in rig.screen(pane))
    terminal = rig.tmux("display-message", "-pt", pane, "#{pane_tty}").strip()
    peer = PeerAddress(socket=tmux.socket, server="", pane=pane, harness="any", pid=0)
    request = Request(purpose="review", peer=peer, worktree="", nonce=NONCE, queued_at=0)
    watched = screen_fallback.ScreenHistory()

    def look(second, text, reading=base.IDLE, turn=None, has_transcript=True):
        nonlocal watched
        Path(terminal).write_text(f"\x1b[H\x1b[J{text}> \x1b]2;{second}\x07")
        until(lambda: tmux.look(pane).screen.title == str(second))
        monkeypatch.setattr(screen_fallback, "time", SimpleNamespace(time=lambda: second))
        seen = PeerView(
            SimpleNamespace(address=peer, agent=SimpleNamespace(drops_prompts=False)),
            tmux.look(pane),
            reading,
        )
        watched = watched.updated(request, seen, turn)
        outcome = screen_fallback.judge(request, seen, turn, watched, has_transcript)
        if isinstance(outcome, Working):
            return Waiting(outcome.on and say(outcome.on))
        return say(outcome.turn.failure) if outcome.turn.failure else reply_of(outcome.turn)

    return look


@pytest.mark.parametrize(
    ("text", "limit", "what"),
    [(ECHO, 600, "showed the request but no answer"), ("", 60, "did not take the request")],
)
def test_a_stall_is_told_soon_and_fails_late(look, text, limit, what):
    assert look(0, text) == Waiting()
    assert [look(5, text), look(limit, text)] == [Waiting(f"so far it {what}; look at its pane")] * 2
    assert look(limit + 1, text) == f"{what}: look at its pane"


def test_an_error_that_the_agent_retries_for_ever_is_the_reason_at_once_and_ends_the_request(look):
    retrying = replace(base.BUSY, retrying=Note("retrying_after", "Connection failed"))
    waiting = Waiting("it is trying again after an API error: Connection failed")
    assert [look(0, ECHO, retrying), look(300, ECHO, base.BUSY)] == [waiting, Waiting()]
    assert [look(400, ECHO, retrying), look(1000, ECHO, retrying)] == [waiting, waiting]
    assert look(1001, ECHO, retrying) == "had an API error: Connection failed"


def test_a_turn_that_was_seen_to_end_with_nothing_fails_sooner(look):
    assert [look(0, ECHO, base.BUSY), look(1, ECHO)] == [Waiting()] * 2
    assert look(17, ECHO).startswith("ended its turn with no answer")


@pytest.mark.parametrize("before", [None, Turn("", {}, ended=True, tasks={"tests"})], ids=["begins", "wakes"])
def test_a_turn_that_the_screen_does_not_show_yet_is_not_taken_for_an_interrupted_one(look, before):
    look(0, ECHO, turn=before)
    assert look(30, ECHO, turn=Turn("", {})) == Waiting()
    assert look(35, ECHO, turn=Turn("", {})) == "was interrupted"


def test_a_clock_delays_no_verdict_but_may_be_a_sign_of_work(look):
    thinking = [look(second, f"{ECHO}Thinking {second}s\n", has_transcript=False) for second in (0, 3, 6)]
    assert {type(outcome) for outcome in thinking} == {Waiting}
    reply = "REVIEW: Fine.\nVERDICT: AGREE"
    assert [look(n, f"{n} s\n{ECHO}{reply}\n", has_transcript=False) for n in (7, 9)] == [Waiting(), reply]


@pytest.mark.parametrize(
    ("shown", "reply"),
    [
        ("REVIEW: Fine. VERDICT: AGREE\n\nTokens: 703", "REVIEW: Fine.\nVERDICT: AGREE"),
        ("REVIEW: It leaks VERDICT:\nOBJECT", "REVIEW: It leaks\nVERDICT: OBJECT"),
        ("◆\ufe0e REVIEW:\n  Fine.\n  VERDICT: AGREE", "REVIEW:\nFine.\nVERDICT: AGREE"),
        ("REVIEW: I cannot say VERDICT: AGREE", Waiting()),
    ],
)
def test_a_block_that_the_agent_has_restyled_is_still_read(look, shown, reply):
    assert [look(n, f"{ECHO}{shown}\n", has_transcript=False) for n in (0, 2)] == [Waiting(), reply]


def test_an_agent_that_retries_says_so(look):
    assert "API error" in look(0, f"{ECHO}500 · retrying in 4s\n", base.BUSY).reason


def test_an_agent_with_no_input_box_may_be_retrying_or_timing_a_tool(look):
    look(0, ECHO, base.BUSY)
    shown = [f"{ECHO}Error: too many requests\n"] * 2 + [f"{ECHO}Running tests ({n}s)\n" for n in (1, 2)]
    outcomes = [
        look(at, text, base.unknown("no input box")) for at, text in zip((1, 4, 5, 700), shown, strict=True)
    ]
    assert outcomes == [Waiting()] * 4
