"""Which changes are a turn's own, and that the call which a reminder names gets them through the gate."""

import json
import re

import pytest

from tests.rig.branches import BASE, edit, refused
from tests.rig.repository import Repo

pytestmark = pytest.mark.usefixtures("earlier_commits")


def named(driver):
    """End the turn, and return the files that the reminder names."""
    text = driver.end()
    return re.search(r"your change to (.*)\. Before", text)[1].split(", ") if text else []


def obey(driver):
    """End the turn, make the call that the reminder names, and return its `diff` and the peer's request."""
    diff = json.loads(re.search(r'diff (true|"[^"]+")', driver.end())[1])
    assert driver.discuss(diff=diff).verdict == "AGREE"
    assert (refused(driver.room, diff), driver.end()) == ({}, None)
    return diff, driver.room.peers["%1"].asks[-1].text


@pytest.fixture
def behind_main(earlier_commits, repo):
    """The branch `work` is checked out, and main has since got a teammate's edit of line 50."""
    repo.commit({"a.py": BASE})
    repo.git("branch", "work")
    edit(repo, 50, "theirs")
    repo.git("commit", "-qam", "theirs")
    repo.git("switch", "-q", "work")


def test_the_humans_saves_before_and_between_the_tools_are_not_the_drivers(driver, repo):
    repo.write("before.py", "human\n")
    driver.prompt()
    driver.git("status")
    repo.write("during.py", "human\n")
    driver.git("add -A", "commit -qm theirs")
    assert named(driver) == []
    repo.write("beside.py", "human\n")
    with driver.shell():
        repo.write("mïne [1].py", "driver\n")
    assert named(driver) == ["mïne [1].py"]


def test_an_edit_tool_that_failed_on_the_humans_file_wrote_nothing(driver, repo):
    driver.edit("app.py", "human\n")
    edited = driver.turn().edited
    driver.prompt()
    driver._edited = edited
    assert named(driver) == []


def test_what_an_earlier_turn_ended_with_does_not_become_an_edit_by_a_stash(driver, repo):
    repo.write("app.py", "human\n")
    driver.git("status")
    assert named(driver) == []
    driver.git("stash -q", "stash pop -q")
    assert named(driver) == []


@pytest.mark.parametrize(
    ("command", "files"),
    [("rm -rq src", ["src/deep/b.py"]), ("mv app.py new.py", ["app.py", "new.py"])],
)
def test_a_deletion_and_a_rename_are_edits(driver, repo, command, files):
    repo.commit({"src/deep/b.py": "b\n"})
    driver.git(command)
    assert named(driver) == files


def test_the_humans_deletion_is_not(driver, repo):
    (repo.path / "app.py").unlink()
    driver.git("status")
    assert named(driver) == []


def test_undone_edits_and_files_that_no_peer_can_review_need_no_reminder(driver, repo, tmp_path):
    repo.commit({".gitignore": "build/\n"})
    driver.edit("app.py", "new\n")
    driver.git("checkout app.py")
    driver.edit("build/out.py", "ignored\n")
    driver.edit(".env", "MODE=only the human approves this\n")
    driver.edit(tmp_path / "outside.py", "outside\n")
    assert named(driver) == []


def test_an_edit_through_a_link_counts_for_its_target(driver, repo):
    (repo.path / "link.py").symlink_to("app.py")
    repo.commit()
    driver.edit("link.py", "new\n")
    assert named(driver) == ["app.py"]


def test_a_formatter_counts_only_where_it_changes_what_was_agreed(driver, repo):
    driver.edit("app.py", "x=1\n")
    driver.edit("b.py", "y = 1\n")
    driver.discuss()
    with driver.shell():
        repo.write("app.py", "x = 1\n")
        repo.write("b.py", "y = 1\n")
    assert named(driver) == ["app.py"]


@pytest.mark.usefixtures("behind_main")
@pytest.mark.parametrize(
    "then", ["status", "commit -q --amend -m better", "rebase -q main", "switch -q main"]
)
def test_commits_that_no_peer_has_seen_are_sent_from_their_base(driver, then):
    driver.edit("app.py", "first\n")
    driver.git("commit -qam first")
    driver.edit("b.py", "second\n")
    driver.git("add -A", "commit -qm second", then)
    _, request = obey(driver)
    assert ("+first" in request, "+second" in request, "+theirs" in request) == (True, True, False)


def test_a_repositorys_first_commit_is_sent_too(driver, repo):
    repo.git("checkout", "-q", "--orphan", "fresh")
    driver.edit("app.py", "first\n")
    driver.git("commit -qam first")
    assert "+first" in obey(driver)[1]


def test_a_commit_that_is_thrown_away_is_no_edit(driver):
    driver.edit("app.py", "first\n")
    driver.git("commit -qam first", "reset -q --hard HEAD~")
    assert named(driver) == []


@pytest.mark.usefixtures("behind_main")
@pytest.mark.parametrize(
    "command", ["switch -q main", "rebase -q main", "pull -q --no-rebase --no-edit . main"]
)
def test_moving_between_commits_is_no_edit(driver, repo, command):
    repo.commit({"human.py": "not reviewed\n"})
    driver.edit("a.py", BASE.replace("line 10\n", "mine\n"))
    driver.discuss()
    driver.git("commit -qam agreed", command)
    assert "theirs" in (repo.path / "a.py").read_text()
    assert named(driver) == []


@pytest.mark.usefixtures("behind_main")
@pytest.mark.parametrize("command", ["merge", "rebase"])
def test_a_conflict_counts_once_the_driver_has_resolved_it(driver, repo, command):
    edit(repo, 50, "ours")
    repo.git("commit", "-qam", "ours")
    driver.git(f"{command} main")
    assert named(driver) == []
    driver.edit("a.py", BASE.replace("line 50\n", "both\n"))
    driver.git("add -A", f"-c core.editor=true {command} --continue")
    assert "+both" in obey(driver)[1]


def test_an_edit_in_another_worktree_is_to_be_discussed_from_there(driver, repo, tmp_path):
    other = Repo(tmp_path / "other tree")
    repo.git("worktree", "add", "-qb", "other", str(other.path))
    driver.edit(other.path / "app.py", "new\n")
    assert f"run `cd '{other.path}' && crossagent discuss --diff " in driver.end()
