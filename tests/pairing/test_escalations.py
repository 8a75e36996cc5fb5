"""Escalations and decisions, on the transport in memory."""

import subprocess

import pytest

from crossagent import pairing
from crossagent.errors import CrossagentError
from crossagent.model.records import Positions
from crossagent.model.turns import Turn
from tests.rig import Say, review
from tests.rig.core import COMMAND
from tests.rig.memory import Room, Steps

ESCALATION = Say(
    "REVIEW:\n- [error] app.py:2 Can't be undone.\nQUESTION: Drop the column?\nDRIVER: Drop it.\n"
    "DRIVER COST: Old data.\nPEER: Keep it.\nPEER COST: Clutter.\nVERDICT: ESCALATE"
)


def test_a_decision_is_carried_on_its_files_or_branch_until_withdrawn(room, repo):
    def carried(**ask):
        room.discuss("Next.", **ask)
        return 'On "Drop the column?"' in peer.asks[-1].text

    peer, human = room.peers["%1"], room.call()
    peer.will(ESCALATION)
    raised = room.discuss(refs=["app.py"]).escalation
    assert (raised.question, raised.ref, raised.peer_cost) == ("Drop the column?", "app.py:2", "Clutter.")
    asked = room.discuss("Why keep it?")  # the human may ask before deciding
    assert (asked.sent, asked.verdict, asked.status, len(room.announced)) == (True, "AGREE", "needs_human", 1)
    pairing.escalations.decide(human, raised.id, "reject", "We need it.", "cli")
    assert carried()
    assert "the peer's position goes ahead: Keep it. In their words: We need it." in peer.asks[-1].text
    repo.git("branch", "other")
    repo.commit()
    repo.git("checkout", "-q", "other")
    assert (carried(), carried(refs=["app.py"])) == (False, True)
    repo.git("checkout", "-q", "main")
    assert carried()
    assert b"Drop the column?" in subprocess.check_output([COMMAND, "decisions"], cwd=repo.path)
    subprocess.check_output([COMMAND, "withdraw", raised.id], cwd=repo.path)
    assert (carried(refs=["app.py"]), pairing.escalations.decisions(human)) == (False, [])


def test_a_driver_fills_in_an_escalation_but_cannot_reword_the_peer(room):
    room.peers["%1"].will(review("ESCALATE", "QUESTION: Drop it?\nPEER: Keep it."))
    assert room.discuss(by=room.call("a")).escalation.peer_cost == "not stated"
    mine = Positions(question="Fine?", driver="Drop.", peer="Agrees.", peer_cost="Clutter.")
    filled = pairing.escalations.escalate(room.call("a"), mine, f"{room.repo}/app.py#L1-L2")
    assert (filled.question, filled.peer, filled.peer_cost) == ("Drop it?", "Keep it.", "Clutter.")
    assert (filled.driver, filled.ref) == ("Drop.", "app.py:1-2")


@pytest.mark.parametrize("waits", [False, True])
def test_a_decision_reaches_its_driver_once_and_the_first_stands(repo, waits):
    room = Room(repo.path, peers=2)
    own = room.peers["%2"]
    driver = room.call("a", own)
    id_ = pairing.escalations.escalate(driver, Positions(question="Which?")).id
    with pytest.raises(CrossagentError, match="another driver's"):
        pairing.escalations.decide(room.call("b"), id_, "accept", None, "relayed")
    own.turns["its own"] = turn = Turn()
    pairing.escalations.decide(room.call(), id_, "answer", "Neither.", "neovim")
    late = pairing.escalations.decide(room.call(), id_, "accept", None, "cli")
    assert (late.decision, late.warnings) == (
        "answer",
        ["e1 was already decided (neovim), and that decision stands."],
    )
    if waits:
        assert pairing.escalations.wait_decision(driver, None, Steps()).note == "Neither."
    turn.ended = True
    while pairing.requests.attend(driver):
        continue
    assert ["Neither." in ask.text for ask in own.asks] == ([] if waits else [True])


def test_a_peer_cannot_drive_while_it_reviews(repo):
    room = Room(repo.path, peers=2)
    reviewer = room.peers["%1"]
    reviewer.thinks = True
    room.discuss(pane="%1")
    with pytest.raises(CrossagentError, match="You are the peer"):
        room.discuss(by=room.call("a", reviewer))
    reviewer.answer()
    assert room.discuss(by=room.call("a", reviewer)).pane == "%2"


def test_a_restarted_driver_takes_up_the_topic_that_it_names_with_its_count(repo):
    room = Room(repo.path, peers=3)
    room.peers["%1"].script = lambda ask: review("OBJECT")
    first, heir = room.call("a", room.peers["%2"]), room.call("b", room.peers["%3"])
    assert [room.discuss(f"Try {n}.", by=first, pane="%1", topic="sums").round for n in (1, 2)] == [1, 2]
    room.peers["%2"].is_gone = True
    assert room.discuss("Try 3.", by=heir, pane="%1", topic="sums").status == "needs_human"
