"""The gate in git's pre-push hook, with real pushes to a repository on disk."""

import re
import shlex

import pytest

from tests.rig.hooks import text
from tests.rig.model import review

pytestmark = pytest.mark.slow


@pytest.fixture
def repo(hooked):
    """Return a repository whose main is on origin, with the push gate, on a new branch."""
    hooked.add_remote()
    hooked.git("push", "-q", "origin", "main")
    hooked.install(at_push=True)
    hooked.git("switch", "-qc", "feature")
    return hooked


def commit_agreed(repo, files):
    repo.agree(files)
    repo.commit()


def move_main(repo, files):
    """Give origin's main a commit that no peer here has seen."""
    repo.git("switch", "-q", "main")
    repo.commit(files)
    repo.git("push", "-q", "--no-verify", "origin", "main")
    repo.git("switch", "-q", "-")


def refused(output):
    return re.findall(r"^not agreed: (\S+)", output, re.MULTILINE)


def follow_remedy(repo, output):
    """Ask for the review that the refusal names, and return what the peer was sent."""
    command = shlex.split(re.search(r"crossagent discuss --base \S+", output)[0])
    repo.agree(diff=command[-1])
    return repo.room.peers["%1"].asks[-1].text


def test_commits_are_free_and_only_their_net_change_is_judged(repo):
    repo.commit({"a.py": text(at2="first try"), "debug.py": "print(1)\n"})
    repo.git("rm", "-q", "debug.py")
    repo.commit({"a.py": text(at2="second try")})
    assert not (repo.path / ".git/hooks/pre-commit").exists()
    output = repo.fails("git push origin feature")
    assert refused(output) == ["a.py"]
    follow_remedy(repo, output)
    repo.passes("git push origin feature")


def test_a_bad_commit_that_is_fixed_only_on_disk_is_refused(repo):
    repo.commit({"a.py": text(at2="bad")})
    repo.room.peers["%1"].will(review("OBJECT"))
    repo.room.discuss(diff="main")
    repo.agree({"a.py": text(at2="good")}, diff="main")
    assert refused(repo.fails("git push origin feature")) == ["a.py"]
    repo.commit()
    repo.passes("git push origin feature")


def test_each_ref_is_judged_whatever_is_checked_out(repo):
    commit_agreed(repo, {"a.py": text(at2="agreed")})
    repo.git("switch", "-qc", "it's;other", "main")
    repo.commit({"b.py": "unreviewed\n"})
    repo.git("switch", "-q", "main")
    output = repo.fails("git push origin --all")
    assert refused(output) == ["b.py"] and "refs/heads/it's;other" in output
    assert "unreviewed" in follow_remedy(repo, output)
    repo.passes("git push origin --all")


def test_what_the_remote_has_is_not_judged_again_after_a_rebase(repo):
    repo.commit({"a.py": text(at2="a teammate's")})
    repo.git("push", "-q", "--no-verify", "origin", "feature")
    commit_agreed(repo, {"a.py": text(at2="a teammate's", at18="agreed")})
    move_main(repo, {"a.py": text(at10="main's")})
    repo.git("rebase", "-q", "main")
    repo.passes("git push --force origin feature")
    repo.write("a.py", text(at2="a teammate's", at18="agreed"))
    repo.git("commit", "-qam", "drop main's line", "--amend")
    assert refused(repo.fails("git push --force origin feature")) == ["a.py"]


@pytest.mark.parametrize("was_pushed", [False, True])
def test_a_branch_with_main_merged_in_passes_unless_it_drops_mains_work(repo, was_pushed):
    commit_agreed(repo, {"a.py": text(at2="agreed")})
    if was_pushed:
        repo.git("push", "-q", "--no-verify", "origin", "feature")
    move_main(repo, {"a.py": text(at10="main's"), "b.py": "main's\n"})
    repo.git("merge", "-q", "--strategy=ours", "main")
    assert refused(repo.fails("git push origin feature")) == ["a.py", "b.py"]
    repo.git("reset", "-q", "--hard", "HEAD^")
    repo.git("merge", "-q", "main")
    repo.passes("git push origin feature")


def test_deletions_notes_and_tags_of_published_commits_pass(repo):
    repo.git("push", "-q", "--no-verify", "origin", "feature")
    repo.git("tag", "-am", "release", "v1")
    repo.git("tag", "blob", "HEAD:a.py")
    repo.git("notes", "add", "-m", "a note")
    repo.passes("git push origin :feature v1 blob refs/notes/commits")
    repo.commit({"a.py": "unreviewed\n"})
    repo.git("tag", "-am", "release", "v2")
    assert refused(repo.fails("git push origin v2")) == ["a.py"]


def test_a_projects_own_commits_pass_on_their_way_to_a_fork(repo):
    fork = repo.path.with_name("fork.git")
    repo.git("init", "-q", "--bare", str(fork))
    commit_agreed(repo, {"a.py": text(at2="agreed")})
    repo.passes(f"git push {fork} feature")


def test_a_first_push_is_judged_from_nothing(hooked):
    hooked.add_remote()
    hooked.install(at_push=True)
    output = hooked.fails("git push origin main")
    assert refused(output) == ["a.py", "b.py", "format"]
    follow_remedy(hooked, output)
    hooked.passes("git push origin main")


def test_a_push_hook_that_is_there_gets_the_same_input_and_comes_back(hooked):
    script = 'cat >.git/input; echo "$1" >>.git/input'
    hooked.add_remote()
    hooked.git("push", "-q", "origin", "main")
    hooked.hook(script, "pre-push")
    hooked.passes("crossagent hook install --push")
    hooked.passes("git push origin main:one main:two")
    rows = (hooked.path / ".git/input").read_text().splitlines()
    assert [row.split()[2] for row in rows[:2]] == ["refs/heads/one", "refs/heads/two"]
    assert rows[2:] == ["origin"]
    hooked.uninstall()
    assert (hooked.path / ".git/hooks/pre-push").read_text() == f"#!/bin/sh\n{script}\n"
