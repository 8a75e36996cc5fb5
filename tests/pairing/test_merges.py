"""A merge passes with what its other parents bring, and is refused if it drops or hides anything."""

import pytest

from crossagent.pairing.check import check
from tests.rig import review
from tests.rig.branches import (
    BASE,
    changed_lines,
    edit,
    on_main,
    open_ids,
    publish_main,
    refused,
    replace,
)


def test_main_s_own_files_pass_in_a_merge_that_is_committed_by_hand(room, repo, agreed):
    repo.commit()
    repo.git("switch", "-q", "main")
    edit(repo, 25, "theirs")
    repo.git("rm", "-q", "app.py")
    repo.commit({"new.py": "1\n", ".env": "A=1\n", "logo.png": b"\0"})
    repo.git("switch", "-q", "work")
    repo.git("merge", "--no-commit", "main")
    for diff in ("staged", True, "main"):
        assert refused(room, diff) == {}
    repo.write("new.py", "1\nslipped in\n")
    assert [*refused(room)] == ["new.py"]


@pytest.mark.parametrize(("side", "lost"), [("--ours", "-security fix"), ("--theirs", "-mine ten")])
def test_a_merge_that_drops_one_side_is_refused(room, repo, peer, agreed, side, lost):
    repo.commit()
    on_main(repo, 10, "security fix")
    repo.git("merge", "main", check=False)
    repo.git("checkout", side, "a.py")
    repo.git("add", "a.py")
    assert [*refused(room, "staged")] == ["a.py"]
    room.discuss(diff="staged")
    assert lost in changed_lines(peer.asks[-1]) and refused(room, "staged") == {}
    repo.git("commit", "-q", "--no-edit")
    assert refused(room, "main") == {}


def test_a_merge_that_leaves_out_a_whole_file_of_main_s_is_refused(room, repo, agreed):
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.commit({"auth.py": "check_auth()\n"})
    repo.git("switch", "-q", "work")
    repo.git("merge", "--no-commit", "main")
    repo.git("rm", "-qf", "auth.py")
    assert [*refused(room, "staged")] == ["auth.py"]


@pytest.mark.parametrize("is_published", [True, False])
def test_a_range_passes_what_a_merge_brought_only_from_a_remote(room, repo, agreed, is_published):
    repo.commit()
    repo.git("tag", "pushed")
    on_main(repo, 25, "theirs")
    if is_published:
        repo.git("update-ref", "refs/remotes/origin/main", "main")
    repo.git("merge", "-q", "--no-edit", "main")
    assert check(room.call(), "pushed..HEAD").passed == is_published


def test_a_clean_merge_commit_passes_by_itself(room, repo, agreed):
    repo.commit()
    on_main(repo, 25, "theirs")
    publish_main(repo)
    repo.git("merge", "-q", "--no-edit", "main")
    assert check(room.call(), "HEAD^!").covered == ["a.py"]


def test_an_octopus_merge_may_drop_none_of_its_parents(room, repo, agreed):
    repo.commit()
    for branch, number in (("one", 20), ("two", 30)):
        repo.git("switch", "-qc", branch, "main")
        edit(repo, number, f"from {branch}")
        repo.commit()
    repo.git("switch", "-q", "work")
    repo.git("merge", "--no-commit", "one", "two")
    assert refused(room) == {}
    replace(repo, "from two", "line 30")
    assert [*refused(room)] == ["a.py"]


@pytest.mark.parametrize("diff", ["staged", "main"])
def test_the_review_of_a_conflict_does_not_cover_the_branch_s_other_lines(room, repo, agreed, diff):
    edit(repo, 50, "never seen")
    repo.commit()
    on_main(repo, 10, "fix")
    repo.git("merge", "main", check=False)
    repo.write(
        "a.py",
        BASE.replace("line 10", "both").replace("line 40", "mine forty").replace("line 50", "never seen"),
    )
    repo.git("add", "a.py")
    room.discuss(diff=diff)
    assert refused(room, "staged") == {}
    repo.git("commit", "-q", "--no-edit")
    was_seen = any("+never seen" in changed_lines(ask) for ask in room.peers["%1"].asks)
    assert check(room.call(), "main").passed == was_seen


@pytest.mark.parametrize("how", ["--ff", "--no-ff", "--squash"])
def test_a_merge_does_not_shed_an_open_error(room, repo, peer, agreed, how):
    repo.commit()
    repo.write("b.py", "1\n")
    peer.will(review("OBJECT", "- [error] a.py:10 It leaks."))
    room.discuss(diff=True)
    (repo.path / "b.py").unlink()
    repo.git("switch", "-q", "main")
    repo.git("tag", "before")
    repo.git("merge", "-q", "--no-edit", how, "work")
    assert refused(room, "before") == {"a.py": "agreed, but the error f1 is still open"}
    assert open_ids(room) == ["f1"] or how == "--squash"
