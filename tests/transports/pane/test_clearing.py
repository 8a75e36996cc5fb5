"""A peer that crossagent started begins afresh for other work, and no other conversation is cleared."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from crossagent import calling, pairing
from crossagent.pairing.asking import Ask
from crossagent.transports.pane import launching
from crossagent.transports.pane.tmux import Tmux
from crossagent.waiting import Wait
from tests.rig import STAND_IN, review, until
from tests.rig.human import Human

pytestmark = pytest.mark.slow


@pytest.fixture
def opened_by_hand(rig):
    return Human(rig, rig.start(STAND_IN))


@pytest.fixture
def human(opened_by_hand):
    """Return the human, with a stand-in whose pane is marked as `crossagent start` marks one."""
    tmux = Tmux(str(opened_by_hand.rig.socket))
    launching.remember(tmux, opened_by_hand.peer.pane, launching.Started("claude"))
    return opened_by_hand


def git(human, *arguments):
    human.rig.run("git", *arguments)


def work_on(human, name, verdict="AGREE"):
    """Commit a file on a new branch from main, and have it reviewed."""
    git(human, "switch", "-qc", name, "main")
    (human.rig.repo / f"{name}.py").write_text(f"{name} = 1\n")
    git(human, "add", ".")
    git(human, "commit", "-qm", name)
    human.peer.model.will(review(verdict))
    assert human.discuss(f"Work on {name}.", diff="main").verdict == verdict


def remembers(human, words):
    """Return whether these words were in the conversation that the model last got."""
    return words in json.dumps(human.peer.model.asks[-1].body)


def chat(human, words):
    count = len(human.peer.model.asks)
    human.peer.enter(words)
    until(lambda: human.peer.model.asks[count:])
    human.sees("idle")


def begin_on_another_branch(human):
    """Ask for a review on a second branch, and return its clearing, which is not finished."""
    work_on(human, "one")
    git(human, "switch", "-qc", "two", "main")
    human.discuss("Work on two.", seconds=0)
    human.wait_until(lambda result: "being cleared" in result.reason)
    return human.caller.store.requests.all()[-1]


@pytest.mark.parametrize("verdict", ["AGREE", "ADJUST"])
def test_another_branch_gets_a_new_conversation_at_the_cost_of_no_turn(human, peer, verdict):
    work_on(human, "one", verdict)
    work_on(human, "two")
    assert not remembers(human, "Work on one.")
    assert (len(peer.model.asks), "## Your role" in peer.model.asks[-1].text) == (2, True)
    human.discuss("More on two.")
    assert remembers(human, "Work on two.")
    work_on(human, "three")
    assert not remembers(human, "Work on two.")


def test_a_pane_that_a_person_opened_is_never_cleared(opened_by_hand):
    work_on(opened_by_hand, "one")
    work_on(opened_by_hand, "two")
    assert remembers(opened_by_hand, "Work on one.")


def test_the_same_work_under_another_name_keeps_its_conversation(human):
    (human.rig.repo / "app.py").write_text("changed = 1\n")
    human.discuss("Begun on main.", diff=True)
    for command in (("switch", "-qc", "one"), ("branch", "-m", "renamed")):
        git(human, *command)
        human.discuss(f"After {command[0]}.", diff=True)
        assert remembers(human, "Begun on main.")


def test_on_main_it_begins_afresh_once_the_work_has_landed(human):
    (human.rig.repo / "app.py").write_text("first = 1\n")
    human.discuss("The first work.", diff=True)
    git(human, "commit", "-qam", "First")
    (human.rig.repo / "other.py").write_text("second = 2\n")
    human.discuss("The second work.", diff=True)
    assert not remembers(human, "The first work.")


def test_two_worktrees_take_turns_in_mid_topic(human, peer):
    side = human.rig.root / "side"
    git(human, "worktree", "add", "-qb", "side", str(side))
    work_on(human, "one", "ADJUST")
    pairing.discuss.discuss(calling.as_human(side), Ask("From the side.", pane=peer.pane), Wait(60))
    assert human.discuss("Fixed.").round == 2
    assert (remembers(human, "Work on one."), remembers(human, "From the side.")) == (True, True)


@pytest.mark.parametrize("chats_before", ["one", "two"])
def test_a_persons_chat_is_kept_until_they_clear_it(human, peer, chats_before):
    for name in ("one", "two", "three"):
        if name == chats_before:
            chat(human, "mind the walrus")
        work_on(human, name)
    assert remembers(human, "mind the walrus")
    peer.enter("/clear")
    until(lambda: not human.listed().briefed)
    work_on(human, "four")
    work_on(human, "five")
    assert not remembers(human, "Work on four.")


def test_a_draft_holds_the_clearing_back_and_once_sent_prevents_it(human, peer):
    work_on(human, "one")
    git(human, "switch", "-qc", "two", "main")
    peer.type("mind the walrus")
    assert "unsent text" in human.discuss("Work on two.", seconds=1).reason
    peer.submit("mind the walrus")
    assert human.wait().verdict == "AGREE"
    assert (remembers(human, "Work on one."), remembers(human, "mind the walrus")) == (True, True)


def test_other_processes_finish_the_clearing_and_the_review_once(human, peer):
    assert begin_on_another_branch(human).unfinished
    with ThreadPoolExecutor() as pool:
        assert [run.returncode for run in pool.map(human.rig.crossagent, ["wait"] * 3)] == [0, 0, 0]
    assert [request.purpose for request in human.caller.store.requests.all()] == ["review", "review", "reset"]
    assert (len(peer.model.asks), remembers(human, "Work on one.")) == (2, False)


def test_the_clearing_of_a_cancelled_review_is_not_sent(human, monkeypatch):
    work_on(human, "one")
    git(human, "switch", "-qc", "two", "main")
    with monkeypatch.context() as stopped:  # as if the process had died once the clearing was stored
        stopped.setattr(pairing.requests, "_await_clearing", lambda *_: False)
        human.discuss("Work on two.", seconds=0)
        until(lambda: human.wait(0) and human.caller.store.requests.all()[-1].purpose == "reset")
    pairing.cancel.cancel(human.caller, None)
    assert human.finish(human.caller.store.requests.all()[-1]).state == "cancelled"
    assert human.listed().briefed


def test_an_agent_with_no_reset_command_just_gets_the_request(human, monkeypatch):
    monkeypatch.setattr("crossagent.agents.claude.Claude.reset_command", None)
    work_on(human, "one")
    work_on(human, "two")
    assert remembers(human, "Work on one.")
