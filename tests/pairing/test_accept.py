"""An escalation says which files an accept would let be committed, and the gate holds to that."""

import pytest

from crossagent import pairing
from crossagent.model.records import Positions
from crossagent.pairing.check import check
from crossagent.server.paging import fitted
from crossagent.server.sizes import as_json, room_beside
from tests.rig import Fail, review
from tests.rig.repository import numbered

FLAG = Positions(question="May I name the flag --fast?")


@pytest.fixture
def agent(room, repo):
    repo.write("a.py", "1\n")
    repo.write("b.py", numbered(400))
    return room.call("a")


def card(room):
    [escalation] = pairing.escalations.open_escalations(room.call())
    return escalation


def test_a_driver_s_question_after_an_objection_says_that_an_accept_overrules_the_peer(room, peer, agent):
    peer.will(review("OBJECT"))
    room.discuss(by=agent, diff=True)
    raised = pairing.escalations.escalate(agent, FLAG)
    assert raised.covers == ["a.py", "b.py"]
    for told in (raised.next, room.discuss("Again.", by=agent).next):
        assert "overrules the peer's verdict, and lets 2 files (a.py, b.py) be committed" in told
        assert "`answer` decides the question alone" in told


@pytest.mark.parametrize(
    ("arguments", "step", "ref", "covers"),
    [
        ({"diff": True}, review("ESCALATE"), None, ["a.py", "b.py"]),
        ({"diff": True}, review("OBJECT"), "a.py:1", ["a.py", "b.py"]),
        ({"refs": ["a.py"]}, review("OBJECT"), None, ["a.py"]),
        ({"diff": True}, review("OBJECT"), "app.py:1", []),
        ({"diff": True}, Fail(), None, []),
        ({"diff": True, "kind": "plan"}, review("ESCALATE"), None, []),
        ({"diff": True, "kind": "question"}, review("OBJECT"), None, []),
        ({"refs": ["b.py:1"]}, review("OBJECT"), None, []),
        ({"diff": True, "refs": ["app.py"]}, review("OBJECT"), None, ["a.py", "b.py"]),
        ({}, review("OBJECT"), None, []),
    ],
)
def test_the_human_s_accept_covers_exactly_what_the_card_named(
    room, peer, agent, arguments, step, ref, covers
):
    peer.will(step)
    room.discuss(by=agent, **arguments)
    pairing.escalations.escalate(agent, FLAG, ref)
    assert card(room).covers == covers
    pairing.escalations.decide(room.call(), "e1", "accept", None, "cli")
    assert check(room.call()).covered == covers


def test_the_card_names_both_halves_of_a_rename_and_a_commit_that_is_undone_on_disk(room, repo, peer):
    repo.commit({"old.py": numbered(20)})
    repo.git("switch", "-qc", "work")
    repo.commit({"guard.py": "check_auth()\n"})
    repo.git("rm", "-q", "guard.py")
    repo.git("mv", "old.py", "new.py")
    peer.will(review("ESCALATE"))
    covers = room.discuss(diff="main").escalation.covers
    pairing.escalations.decide(room.call(), "e1", "accept", None, "cli")
    assert covers == check(room.call()).covered == ["guard.py", "new.py", "old.py"]


def test_rewording_a_deadlock_hides_neither_the_files_nor_the_objection(room, peer, agent):
    peer.script = lambda ask: review("OBJECT", "It drops the auth check.")
    for attempt in range(3):
        room.discuss(f"Try {attempt}.", by=agent, diff=True)
    pairing.escalations.escalate(agent, FLAG.model_copy(update={"peer": "No opinion."}), "app.py:1")
    reworded = card(room)
    assert (reworded.question, reworded.peer) == (FLAG.question, "It drops the auth check.")
    assert reworded.covers == ["a.py", "b.py"]
    assert "overrules the peer's verdict" in reworded.next


def test_rewording_cannot_bring_code_under_a_card_that_named_none(room, peer, agent):
    peer.will(review("OBJECT"))
    room.discuss(by=agent, diff=True)
    pairing.escalations.escalate(agent, FLAG, "app.py:1")
    assert pairing.escalations.escalate(agent, Positions(question="Commit it?"), "a.py:1").covers == []
    pairing.escalations.decide(room.call(), "e1", "accept", None, "cli")
    assert check(room.call()).covered == []


def test_an_escalation_that_was_stored_without_its_files_names_them(room, peer, agent):
    peer.will(review("ESCALATE"))
    room.discuss(by=agent, diff=True)
    with room.store.transaction():
        room.store._database.query("UPDATE escalations SET data = json_remove(data, '$.escalation.covers')")
    assert card(room).covers == ["a.py", "b.py"]
    assert pairing.history.history(agent, "t1", None, 0).decisions[0].covers == ["a.py", "b.py"]


def test_a_relayed_accept_says_that_it_covers_no_code(room, peer, agent):
    peer.will(review("OBJECT"))
    room.discuss(by=agent, diff=True)
    pairing.escalations.escalate(agent, FLAG)
    relayed = pairing.escalations.decide(agent, None, "accept", None, "cli")
    assert relayed.decided_via == "relayed"
    assert "covers no code" in relayed.next and "`crossagent approve`" in relayed.next
    assert check(agent).covered == []


def test_a_card_on_many_files_fits_in_a_tool_s_result_and_counts_them(room, repo, peer, agent):
    for number in range(300):
        repo.write(f"{'deep/' * 20}{number}.py", "1\n")
    peer.will(review("OBJECT"))
    room.discuss(by=agent, diff=True)
    longest = Positions(**dict.fromkeys(Positions.model_fields, "word " * 800))
    raised = pairing.escalations.escalate(agent, longest)
    for result in (fitted(raised), fitted(room.discuss("Again.", by=agent))):
        assert room_beside(result) >= 0
        assert "of 302 files" in as_json(result) and "lets 302 files" in result["next"]
    assert len(card(room).covers) == 302
