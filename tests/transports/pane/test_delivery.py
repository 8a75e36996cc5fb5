"""A request's life in a pane: waiting, rejoining, queueing, and ends that are not replies."""

import pytest

from crossagent import pairing
from crossagent.agents import base
from crossagent.agents.known import AGENTS
from crossagent.errors import CrossagentError
from crossagent.transports.pane import delivery, pasting
from tests.rig import Held, Say, review, until
from tests.rig.requests import holds_back, underway

pytestmark = pytest.mark.slow


def test_a_different_message_sends_nothing_and_returns_the_earlier_request(human, peer):
    held = Held(review())
    peer.model.will(held)
    first = human.discuss("One.", seconds=0)
    other = human.discuss("Two.", kind="plan")
    assert (other.id, other.status, other.sent) == (first.id, "pending", False)
    held.release()
    until(lambda: not pairing.requests.attend(human.caller))
    unread = human.rig.crossagent("discuss", "Two.")
    assert (unread.returncode, "AGREE" in unread.stdout, "not sent" in unread.stderr) == (1, True, True)
    assert (human.discuss("Two.").sent, len(peer.model.asks)) == (True, 2)


def test_one_request_at_a_time_across_repositories_even_when_the_first_driver_is_gone(human, peer):
    other = human.rig.root / "other"
    human.rig.run("git", "init", "-q", str(other))
    held = Held(Say("No block, so it is asked again."))
    peer.model.will(held, review("OBJECT", "For the other."), review("ADJUST", "For us."))
    human.rig.crossagent("discuss", "Theirs.", "--pane", peer.pane, "--timeout-ms", "0", cwd=other)
    assert "another request" in human.discuss("Ours.", seconds=0.3).reason
    held.release()
    assert human.wait().rationale == "For us."
    assert "For the other." in human.rig.crossagent("wait", cwd=other).stdout


def test_the_same_call_never_passes_off_an_old_agreement_for_changed_code(human, peer):
    (human.rig.repo / "app.py").write_text("safe = 1\n")
    human.discuss("Check.", diff=True, seconds=0)
    (human.rig.repo / "app.py").write_text("unsafe = 1\n")
    stale = human.rig.crossagent("discuss", "Check.", "--diff")
    assert (stale.returncode, "new code was not sent" in stale.stderr) == (1, True)
    assert (human.discuss("Check.", diff=True).sent, "+unsafe" in peer.model.asks[1].text) == (True, True)


def test_the_same_call_gets_the_reply_of_a_peer_that_has_since_left(human, peer):
    peer.model.will(review("OBJECT", "Parting words."))
    human.discuss(seconds=0)
    until(lambda: not pairing.requests.attend(human.caller))
    peer.kill()
    assert human.discuss().rationale == "Parting words."


def test_cancel_frees_the_pane_and_uses_no_round(human, peer):
    held = Held(review("OBJECT", "Too late."))
    peer.model.will(held, review("ADJUST"))
    human.discuss("One.", seconds=0)
    human.wait_until(lambda _: held.reached.is_set())
    assert pairing.cancel.cancel(human.caller).status == "cancelled"
    held.release()
    answer = human.discuss("Two.")
    assert (answer.verdict, answer.round) == ("ADJUST", 1)


def test_another_process_presses_enter_for_a_sender_that_died_after_its_paste(human, peer, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(pasting, "press_enter", die)
    with pytest.raises(KeyboardInterrupt):
        human.discuss()
    assert (human.listed().state, peer.model.asks) == ("draft", [])
    assert (human.rig.crossagent("wait").returncode, len(peer.model.asks)) == (0, 1)


def test_a_peer_that_exits_during_a_send_leaves_advice_about_its_shell(human, peer, monkeypatch):
    monkeypatch.setattr(pasting, "press_enter", lambda *_: peer.kill() or True)
    failed = human.discuss()
    assert (failed.status, "exited" in failed.reason, "Ctrl-C" in failed.reason) == ("failed", True, True)


def test_forget_leaves_no_text_behind(human, peer):
    human.discuss("About the walrus.")
    assert human.rig.crossagent("forget").returncode == 2
    assert human.rig.crossagent("forget", "--yes").stdout == "Deleted 1 topic.\n"
    assert not any(b"walrus" in path.read_bytes() for path in human.caller.store.folder.iterdir())
    with pytest.raises(CrossagentError, match="no request yet"):
        human.wait()


def test_a_request_does_not_slip_in_between_a_draft_and_its_turn(human, peer, monkeypatch):
    monkeypatch.setattr(delivery, "_AFTER_DRAFT_SECONDS", 600)
    with monkeypatch.context() as screen:
        for reading in (base.DRAFT, base.IDLE, base.BUSY):
            screen.setattr(AGENTS[peer.name], "read_screen", lambda *_, shown=reading: shown)
            delivery.delivery_of.cache_clear()  # each look may be that of another process
            holds_back(human, "middle of a turn" if reading is base.BUSY else "unsent text")
    assert human.wait().verdict == "AGREE"


def test_a_screen_that_is_not_understood_gets_nothing_and_the_request_expires(human, peer, monkeypatch):
    monkeypatch.setattr(AGENTS[peer.name], "read_screen", lambda *_: base.unknown("no input box"))
    assert "not one that crossagent understands" in human.discuss(seconds=0.2).reason
    monkeypatch.setattr(pairing.requests, "UNSENT_SECONDS", 0)
    failed = human.wait()
    assert (failed.status, "understands" in failed.reason, peer.model.asks) == ("failed", True, [])


def test_a_reply_taller_than_the_pane_is_exact(human, peer):
    tall = "\n".join(f"{number}.\t漢字\tpoint  end" for number in range(120))
    peer.model.will(review("ADJUST", tall))
    answer = human.discuss()
    assert (answer.rationale, answer.source, answer.warnings) == (tall, "transcript", [])


def test_an_unparsed_reply_is_asked_for_once_more_at_no_cost_in_rounds(human, peer):
    peer.model.will(Say("Looks fine."), review("ADJUST"), Say("Hm."), Say("Still no block."), review())
    answers = [human.discuss(f"Try {n}.") for n in range(3)]
    assert [(answer.verdict, answer.round) for answer in answers] == [
        ("ADJUST", 1),
        ("UNPARSED", 2),
        ("AGREE", 2),
    ]
    assert answers[1].rationale == "Hm.\n\nStill no block."
    assert ["proper block" in ask.prompt for ask in peer.model.asks] == [False, True, False, True, False]


def test_another_process_gets_the_reply_that_nobody_waited_for(human, peer):
    held = underway(human, review("ADJUST", "Kept."))
    held.release()
    peer.shows("Kept.")
    human.sees("idle")
    assert "Kept." in human.rig.crossagent("wait").stdout


def test_a_request_that_is_lost_as_a_conversation_opens_is_sent_again(human, peer, monkeypatch):
    monkeypatch.setattr(type(AGENTS["claude"]), "drops_prompts", True)
    peer.enter("/clear late")
    human.sees("idle")
    result = human.discuss()
    [request] = human.caller.store.requests.all()
    assert (result.verdict, result.source, request.attempt, len(peer.model.asks)) == (
        "AGREE",
        "transcript",
        2,
        1,
    )
