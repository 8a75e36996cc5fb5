"""A piece of work ends when it has landed or is thrown away, and not because other work has."""

import pytest

from crossagent import pairing
from crossagent.errors import CrossagentError
from crossagent.pairing.check import check
from tests.rig import review
from tests.rig.branches import (
    PLAN,
    TASK,
    changed_lines,
    edit,
    next_request,
    open_ids,
    publish_main,
    replace,
)

pytestmark = pytest.mark.usefixtures("on_a_branch")


@pytest.mark.parametrize("then", ["a line is dropped", "an old commit is reviewed"])
def test_work_does_not_look_landed_because_main_agrees_with_its_last_review(room, repo, then):
    room.discuss(PLAN, kind="plan", task=TASK)
    edit(repo, 10, "mine\ndebug()")
    room.discuss(diff=True)
    repo.commit()
    if then == "a line is dropped":
        replace(repo, "debug()\n", "")
    room.discuss("And this?", diff=True if then == "a line is dropped" else "main^!")
    repo.commit()
    assert PLAN in next_request(room, repo)


def test_a_review_of_some_lines_does_not_hide_a_landing(room, repo):
    repo.git("switch", "-q", "main")
    room.discuss(PLAN, kind="plan")
    edit(repo, 10, "mine")
    room.discuss(diff=True)
    room.discuss("This too?", refs=["b.py:3-5"])
    repo.commit()
    assert PLAN not in next_request(room, repo)


@pytest.mark.parametrize("how", ["pushed", "discarded"])
def test_an_unagreed_topic_does_not_take_in_next_month_s_task(room, repo, peer, sleep, how):
    repo.git("switch", "-q", "main")
    peer.script = lambda _: review("ADJUST", "- [warning] a.py:10 Hm.")
    edit(repo, 10, "mine")
    for attempt in (1, 2):
        room.discuss(f"Try {attempt}.", by=room.call("a"), diff=True, task=TASK)
    repo.commit() if how == "pushed" else repo.git("checkout", "--", ".")
    publish_main(repo)
    sleep(24 * 30)
    edit(repo, 50, "login")
    result = room.discuss("New.", by=room.call("a"), diff=True, task="Add a login page")
    assert (result.round, result.status) == (1, "answered")


@pytest.mark.parametrize("kind", ["plan", "implementation"])
def test_a_side_fix_gives_a_dispute_no_fresh_rounds(room, repo, peer, kind):
    repo.git("switch", "-q", "main")
    agent = room.call("a")
    ask = {"kind": "plan", "task": TASK} if kind == "plan" else {"diff": True}
    edit(repo, 10, "disputed")
    peer.will(review("OBJECT"), review("OBJECT"), review(), review("OBJECT"))
    for attempt in (1, 2):
        room.discuss(f"Try {attempt}.", by=agent, **ask)
    edit(repo, 3, "typo", "b.py")
    repo.git("add", "b.py")
    room.discuss("Typo.", by=agent, kind="implementation", diff="staged", task="Fix a typo")
    repo.git("commit", "-qm", "typo")
    assert room.discuss("Try 3.", by=agent, **ask).round == 3


def test_a_side_fix_neither_gets_the_plan_nor_ends_it(room, repo, peer):
    repo.git("switch", "-q", "main")
    peer.will(review("AGREE", "- [warning] a.py:3 Mind the order."))
    room.discuss(PLAN, kind="plan", task=TASK)
    assert PLAN not in next_request(room, repo, task="Fix a typo")
    repo.commit()
    assert open_ids(room) == ["f1"] and PLAN in next_request(room, repo)
    repo.commit()
    assert open_ids(room) == [] and PLAN not in next_request(room, repo)


def test_the_human_s_accept_of_the_implementation_ends_the_plan_s_notes(room, repo, peer):
    peer.will(review("AGREE", "- [note] b.py:3 Mind the order."), review("ESCALATE"))
    room.discuss(PLAN, kind="plan", by=room.call("a"))
    edit(repo, 10, "mine")
    room.discuss(diff=True, by=room.call("a"))
    pairing.escalations.decide(room.call(), "e1", "accept", None, "cli")
    assert open_ids(room) == []


def test_unrelated_detached_checkouts_share_nothing(room, repo, peer):
    peer.script = lambda _: review("ADJUST", "- [warning] It needs tests.")
    for number, task in ((10, TASK), (40, None)):
        repo.git("switch", "-q", "--detach", "main")
        edit(repo, number, "a pull request")
        repo.commit()
        peer.clear()
        assert room.discuss(diff="main", task=task).round == 1
    assert TASK not in peer.asks[-1].text and "It needs tests" not in peer.asks[-1].text


def test_work_that_was_thrown_away_stays_behind(room, repo, peer):
    repo.git("switch", "-q", "main")
    edit(repo, 10, "mine")
    peer.will(review("ESCALATE", "QUESTION: May the flag be --fast?"))
    room.discuss(diff=True)
    pairing.escalations.decide(room.call(), "e1", "answer", "Yes.", "cli")
    repo.git("checkout", "--", ".")
    repo.git("switch", "-qc", "other")
    assert "--fast" not in next_request(room, repo)


@pytest.mark.parametrize("is_ahead", [False, True])
def test_the_work_goes_to_a_branch_that_is_made_from_origin_s_main(room, repo, is_ahead):
    repo.git("switch", "-q", "main")
    repo.commit()
    publish_main(repo)
    if is_ahead:
        repo.git("reset", "-q", "--hard", "HEAD^")
    room.discuss(PLAN, kind="plan")
    repo.git("switch", "-qc", "feature", "origin/main")
    assert PLAN in next_request(room, repo)


def test_a_reverted_error_does_not_live_on_in_a_like_line(room, repo, peer):
    old = "def old():\n    return None\n"
    repo.commit({"c.py": old})
    repo.write("c.py", f"{old}def new():\n    return None\n")
    peer.will(review("AGREE", "- [error] c.py:4 It must raise."))
    room.discuss(diff=True)
    repo.write("c.py", f"import os\n{old}")
    room.discuss("Other.", diff=True, new_topic=True)
    assert open_ids(room) == [] and check(room.call()).passed


@pytest.mark.parametrize("how", ["amend", "rebase", "pull"])
def test_round_two_finds_its_code_in_rewritten_history(room, repo, peer, how):
    if how != "pull":
        repo.commit({"earlier.py": "1\n"})
    edit(repo, 10, "wrong")
    peer.will(review("OBJECT"))
    room.discuss(diff=True)
    replace(repo, "wrong", "right")
    repo.git("commit", "-qam", "work", *(["--amend"] if how == "amend" else []))
    if how != "amend":
        repo.git("switch", "-q", "main")
        repo.commit({"theirs.py": "teammate\n"})
        repo.git("rebase", "-q", "main", "work")
    assert room.discuss("Fixed.").round == 2
    assert {"-wrong", "+right"} <= {*changed_lines(peer.asks[-1])} and "teammate" not in peer.asks[-1].text


def test_there_is_no_round_two_on_no_code(room, repo, peer):
    edit(repo, 10, "wrong")
    peer.will(review("OBJECT", "- [error] a.py:10 Wrong."))
    room.discuss(diff=True)
    repo.git("stash", "-q")
    with pytest.raises(CrossagentError, match="t1 is not in this worktree"):
        room.discuss("It is fine.")
    repo.git("stash", "pop", "-q")
    assert (open_ids(room), len(peer.asks)) == (["f1"], 1)


def test_naming_a_closed_topic_brings_its_code(room, repo, peer):
    edit(repo, 10, "mine")
    room.discuss(by=room.call("a"), diff=True)
    replace(repo, "mine", "named")
    room.discuss("Done.", by=room.call("a"), topic="t1")
    assert "+named" in changed_lines(peer.asks[-1])


def test_a_reply_about_commits_keeps_to_them_after_a_switch(room, repo, peer):
    edit(repo, 10, "wrong")
    repo.commit()
    peer.will(review("OBJECT"))
    room.discuss(diff="main..HEAD")
    repo.git("switch", "-qc", "other", "main")
    repo.commit({"other.py": "other\n"})
    peer.clear()
    room.discuss("It is fine as it is.")
    assert changed_lines(peer.asks[-1]) == ["-line 10", "+wrong"]
