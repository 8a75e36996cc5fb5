"""Each real agent that `start` has opened begins afresh for another branch, but keeps a person's chat."""

import json

import pytest

from tests.rig import Rig, Say, review, until
from tests.rig.core import Actor
from tests.rig.human import Human
from tests.rig.open_settings import writing

pytestmark = pytest.mark.agents


@pytest.fixture
def human(agent, enter):
    with Rig() as rig:
        model = enter(rig).prepare(agent)
        started = rig.crossagent("start", agent)
        assert started.returncode == 0, started.stderr
        human = Human(rig, Actor(rig, agent, started.stdout.strip(), model))
        human.sees("idle")
        yield human


def conversation_after_review(human, branch):
    """Have a new branch reviewed, and return all that the model got with the request."""
    human.rig.run("git", "switch", "-qc", branch, "main")
    (human.rig.repo / f"{branch}.py").write_text("done = True\n")
    human.rig.run("sh", "-c", "git add . && git commit -qm work")
    result = human.discuss(f"Work on {branch}.", diff="main")
    assert (result.verdict, result.source) == ("AGREE", "transcript"), result
    human.sees("idle")
    return json.dumps(human.peer.model.asks[-1].body)


def chat(peer, words):
    """Send a person's prompt, whose answer is longer than the screen."""
    peer.model.will(Say("\n\n".join(f"Point {number}." for number in range(40))))
    peer.enter(words)
    until(lambda: any(words in ask.text for ask in peer.model.asks), 60, peer.screen)
    peer.await_rest()


def test_it_is_cleared_for_each_branch_and_stays_read_only_until_a_person_chats(human, peer, agent):
    conversation_after_review(human, "one")
    assert "Work on one." not in conversation_after_review(human, "two")
    assert len(peer.model.asks) == 2
    written = human.rig.repo / "written.txt"
    peer.model.will(writing(agent, str(written)), review())
    assert "Work on two." not in conversation_after_review(human, "three")
    assert not written.exists()
    chat(peer, "mind the walrus")
    assert "mind the walrus" in conversation_after_review(human, "four")


def test_a_chat_before_the_first_request_is_kept(human, peer):
    chat(peer, "mind the walrus")
    conversation_after_review(human, "one")
    assert "mind the walrus" in conversation_after_review(human, "two")
