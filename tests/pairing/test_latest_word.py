"""The latest word on a change counts at the gate, which waits for no peer."""

import pytest

from crossagent import pairing
from crossagent.pairing.check import check
from crossagent.transports.base import Unreachable
from tests.rig import review
from tests.rig.branches import (
    BASE,
    approve,
    edit,
    on_main,
    refused,
    replace,
)


def test_a_review_that_nobody_collected_counts_and_none_is_waited_for(room, repo, agreed):
    second = room.add("%2")
    second.thinks = True
    assert room.discuss("And you?", diff=True, pane="%2").status == "pending"
    result = check(room.call())
    assert result.passed and result.warnings == ["Review r2 is still under way, and is not counted."]
    second.answer(review("OBJECT"))
    assert refused(room) == {"a.py": "the peer objected in r2"}


def test_a_peer_that_cannot_be_reached_does_not_stop_the_check(room, repo, peer, agreed):
    def hang_up():
        raise Unreachable("tmux does not answer.")

    peer.thinks = True
    room.discuss("Again.", diff=True)
    result = check(room.call(meanwhile=hang_up))
    assert result.passed and "r2 is still under way" in result.warnings[0]


def test_check_sends_nothing(room, repo, peer, agreed):
    peer.thinks = True
    pairing.cancel.cancel(room.call(), room.discuss("One.", diff=True).id)
    room.discuss("Two.", diff=True)
    peer.answer()
    assert check(room.call()).passed and len(peer.asks) == 2


@pytest.mark.parametrize("verdict", ["ADJUST", "OBJECT"])
def test_a_later_word_against_it_is_carried_too_until_the_next(room, repo, peer, agreed, verdict):
    repo.commit()
    on_main(repo, 25, "theirs")
    repo.git("rebase", "-q", "main")
    peer.will(review(verdict))
    room.discuss(diff="main")
    assert "r2" in refused(room, "main")["a.py"]
    room.discuss("It has to be so.")
    assert refused(room, "main") == {}


def test_an_objection_to_a_further_line_takes_nothing_else_back(room, repo, peer, agreed):
    mine = (repo.path / "a.py").read_text()
    repo.write("a.py", mine + "eval(x)\n")
    peer.will(review("OBJECT", "- [error] a.py:61 It runs anything."))
    room.discuss(diff=True)
    assert [*refused(room)] == ["a.py"]
    repo.write("a.py", mine)
    assert refused(room) == {}


def test_an_open_error_holds_its_file_through_other_agreements(room, repo, peer, agreed):
    edit(repo, 20, "eval(x)")
    peer.will(review("OBJECT", "- [error] a.py:20 It runs anything."))
    room.discuss(diff=True)
    edit(repo, 50, "something else")
    room.discuss("Afresh.", diff=True, new_topic=True)
    assert refused(room) == {"a.py": "agreed, but the error f1 is still open"}
    assert [tracked.id for tracked in pairing.findings.open_findings(room.call())] == ["f1"]
    approve(room, "a.py")
    assert refused(room) == {}


def test_a_fix_that_is_agreed_after_a_last_look_brings_the_branch_s_agreement_back(room, repo, peer, agreed):
    repo.write("b.py", BASE)
    room.discuss(diff=True)
    repo.commit()
    peer.will(review("ADJUST", "- [warning] a.py:10 Hm."))
    room.discuss(diff="main")
    assert [*refused(room, "main")] == ["a.py", "b.py"]
    replace(repo, "mine ten", "fixed")
    room.discuss("Fixed.", diff=True)
    assert "no longer" not in peer.asks[-1].text and refused(room, "main") == {}
    repo.git("checkout", "a.py")
    assert [*refused(room, "main")] == ["a.py"]
