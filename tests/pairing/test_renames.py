"""Agreements, findings and secrets all follow a file through a rename."""

import pytest

from crossagent import pairing
from crossagent.pairing.check import check
from tests.rig import review
from tests.rig.branches import (
    BASE,
    approve,
    changed_lines,
    edit,
    on_main,
    refused,
)


def rename_on_main(repo, old, new):
    repo.git("switch", "-q", "main")
    repo.git("mv", old, new)
    repo.commit()
    repo.git("switch", "-q", "work")


@pytest.mark.parametrize("remedy", ["discuss", "approve"])
def test_an_edit_after_an_agreed_rename_costs_only_that_edit(room, repo, peer, agreed, remedy):
    repo.git("mv", "a.py", "b.py")
    room.discuss(diff=True)
    edit(repo, 20, "new", "b.py")
    repo.git("add", "-A")
    assert [*refused(room)] == ["b.py"]
    if remedy == "approve":
        approve(room, "b.py")
    else:
        room.discuss(diff=True)
        assert changed_lines(peer.asks[-1]) == ["-line 20", "+new"]
    assert refused(room) == {}


def test_a_conflict_in_a_file_that_main_renamed_costs_only_its_lines(room, repo, peer, agreed):
    repo.commit()
    on_main(repo, 10, "fix")
    rename_on_main(repo, "a.py", "b.py")
    repo.git("merge", "main", check=False)
    repo.write("b.py", BASE.replace("line 10\n", "both\n").replace("line 40\n", "mine forty\n"))
    repo.git("add", "-A")
    room.discuss(diff="staged")
    assert {*changed_lines(peer.asks[-1])} == {"-mine ten", "-fix", "+both"}
    assert refused(room, "staged") == {}


@pytest.mark.parametrize(
    "then", [("rm", "-qf", "b.py"), ("mv", "b.py", "c.py"), ("checkout", "HEAD", "a.py")], ids=str
)
def test_a_rename_that_was_thought_over_gets_a_remedy_that_works(room, repo, agreed, then):
    repo.git("mv", "a.py", "b.py")
    room.discuss(diff=True)
    repo.git(*then)
    assert "crossagent discuss --staged" in check(room.call(), "staged").next
    room.discuss(diff="staged")
    assert refused(room, "staged") == {}


def test_an_agreed_new_file_may_take_the_old_name(room, repo, agreed):
    repo.git("mv", "a.py", "b.py")
    room.discuss(diff=True)
    repo.commit()
    repo.write("a.py", "from b import *\n")
    room.discuss(diff=True)
    repo.commit()
    assert check(room.call(), "main..HEAD").covered == ["a.py", "b.py"]


def test_main_may_rename_the_file_twice(room, repo, agreed):
    for old, new in (("a.py", "b.py"), ("b.py", "c.py")):
        repo.commit()
        rename_on_main(repo, old, new)
        repo.git("rebase", "-q", "main")
        assert check(room.call(), "main").covered == [new]
        edit(repo, 20, "more", new)
        room.discuss(diff="main")


def test_a_new_file_goes_with_a_folder_that_main_renamed(room, repo):
    repo.commit({"src/a.py": BASE})
    repo.git("switch", "-qc", "work")
    repo.write("src/new.py", "1\n")
    room.discuss(diff=True)
    repo.commit()
    rename_on_main(repo, "src", "lib")
    repo.git("-c", "merge.directoryRenames=true", "rebase", "-q", "main")
    assert check(room.call(), "main").covered == ["lib/new.py"]


def test_a_fix_is_picked_onto_a_release_that_has_the_old_name(room, repo):
    repo.commit({"a.py": BASE})
    repo.git("branch", "release")
    repo.git("mv", "a.py", "b.py")
    repo.commit()
    edit(repo, 10, "fix", "b.py")
    room.discuss(diff=True)
    repo.commit()
    repo.git("switch", "-q", "release")
    repo.git("cherry-pick", "-n", "main")
    assert check(room.call(), "staged").covered == ["a.py"]


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_rename_does_not_shed_an_error(room, repo, peer, agreed, is_committed):
    edit(repo, 20, "eval(x)")
    peer.will(review("OBJECT", "- [error] a.py:20 It runs anything."))
    room.discuss(diff=True)
    repo.git("mv", "a.py", "c.py")
    if is_committed:
        repo.commit()
    room.discuss("Afresh.", diff="main", new_topic=True)
    assert "f1 c.py:20 It runs anything." in peer.asks[-1].text
    assert refused(room, "main") == {"c.py": "agreed, but the error f1 is still open"}
    assert [tracked.finding.path for tracked in pairing.findings.open_findings(room.call())] == ["c.py"]


@pytest.mark.parametrize("how", ["renamed", "pasted"])
def test_the_lines_of_a_withheld_file_stay_withheld_once_its_deletion_is_agreed(room, repo, peer, how):
    secret = "-".join(["plum", "otter", "canyon"])
    settings = f"DB_HOST=db.internal\nDOOR_PHRASE={secret}\nREGION=north-west\n"
    repo.commit({".env": settings})
    (repo.path / ".env").unlink()
    for more in ("", "one more\n"):
        repo.write("notes.txt", settings + (BASE if how == "pasted" else "") + more)
        result = room.discuss(diff=True)
        assert secret not in peer.asks[-1].text + str(room.store.attachments(result.id))


def test_a_second_rename_can_be_committed_after_a_review_of_the_branch(room, repo, agreed):
    repo.git("mv", "a.py", "c.py")
    room.discuss(diff=True)
    repo.commit()
    repo.git("mv", "c.py", "d.py")
    room.discuss(diff="main")
    assert refused(room, "staged") == refused(room, "main") == {}
