"""What becomes of a handover while its agent is busy, and the human goes on working."""

import pytest

from crossagent import pairing
from crossagent.model.location import Location
from crossagent.model.turns import Turn
from crossagent.store.unsaved import UnsavedList


@pytest.fixture
def agent(room, agreed):
    """A busy agent, to which the first of two comments has been handed."""
    agent = room.add("%2")
    agent.turns["its own"] = Turn(agent.conversation)
    for line in (10, 40):
        pairing.comments.add(room.call(), "cli", Location("a.py", line, line), f"Rename line {line}.")
    pairing.remarks.hand(room.call(), ["f1"], "Be brief.")
    return agent


def messages_once_free(room, agent):
    agent.turns.pop("its own", None)
    for _ in range(4):
        pairing.requests.attend(room.call())
    return [ask.text for ask in agent.asks]


def test_a_second_handover_joins_the_first(room, agent):
    pairing.remarks.hand(room.call(), ["f1", "f2"], "And test it.")
    [message] = messages_once_free(room, agent)
    assert [message.count(part) for part in ("### f1", "### f2", "Be brief.\nAnd test it.")] == [1, 1, 1]


def test_what_is_taken_back_is_left_out(room, agent):
    pairing.remarks.hand(room.call(), ["f2"])
    pairing.findings.resolve_finding(room.call(), "f1", "dismissed", "", "cli")
    [message] = messages_once_free(room, agent)
    assert "### f1" not in message and "### f2" in message


def test_nothing_goes_if_all_is_taken_back(room, agent):
    pairing.findings.resolve_finding(room.call(), "f1", "dismissed", "", "cli")
    assert messages_once_free(room, agent) == [] and room.store.requests.unfinished() == []


def test_it_waits_for_its_branch(room, repo, agent):
    repo.commit()
    repo.git("switch", "-q", "main")
    assert messages_once_free(room, agent) == []
    repo.git("switch", "-q", "work")
    assert len(messages_once_free(room, agent)) == 1


@pytest.mark.parametrize("name", ["a.py", "é [b].py"])
def test_it_waits_until_every_editor_has_saved_its_file_or_has_ended(room, repo, agent, name):
    if name != "a.py":
        repo.git("mv", "a.py", name)
    saving, ending = UnsavedList(room.store.folder), UnsavedList(room.store.folder)
    for editor in (saving, ending):
        editor.write([str(repo.path / name)])
    del editor
    assert messages_once_free(room, agent) == []
    saving.write([str(repo.path / "app.py")])
    assert messages_once_free(room, agent) == []
    del ending
    assert len(messages_once_free(room, agent)) == 1
