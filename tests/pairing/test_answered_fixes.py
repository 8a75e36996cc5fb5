"""A fix in several parts, in the answer to a question that was asked after the file was edited."""

import pytest

from crossagent import pairing
from tests.rig import Say, review
from tests.rig.branches import BASE, edit, read

TWO_PARTS = Say("So:\n```suggestion\nten\n```\n```suggestion a.py:14\ntwelve\n```")


@pytest.fixture
def finding(room, repo, peer):
    """A finding on line 10, above which two lines have been added since."""
    repo.write("a.py", BASE)
    peer.will(review("ADJUST", "- [warning] a.py:10 Spell it out."), TWO_PARTS)
    room.discuss(diff=True)
    repo.write("a.py", f"one\ntwo\n{read(repo)}")


def after_asking(room):
    pairing.remarks.ask(room.call(), "f1", "How?")
    for _ in range(4):
        pairing.requests.attend(room.call())
    return room.store.findings.get("f1")


def test_the_question_and_the_parts_have_the_numbers_of_the_file(room, peer, finding):
    tracked = after_asking(room)
    assert "a.py:12" in peer.asks[-1].text and "14| line 12" in peer.asks[-1].text
    replaced = [
        (excerpt.lines[part.line - excerpt.first_line], part.text)
        for part, excerpt in zip(tracked.finding.edits, tracked.edit_excerpts, strict=True)
    ]
    assert replaced == [("line 10", "ten"), ("line 12", "twelve")]


def test_there_is_no_fix_if_the_numbers_could_be_old_or_new(room, repo, finding):
    edit(repo, 10, "line 10, edited")
    tracked = after_asking(room)
    assert "twelve" in tracked.remarks[0].answer and not tracked.finding.has_fix
