"""What a commit hook makes of agreed content passes the gate, and nothing else passes with it.

Most tests take both looks in this process, with a shell command between them as the hook.
"""

import pytest

from crossagent.pairing.hook_changes import look_after_hooks, look_before_hooks
from tests.rig.hooks import FORMAT_AND_ADD, text
from tests.rig.model import review

AGREED = text(at2="ugly agreed")
FORMATTED = text(at2="pretty agreed")
WITH_EDIT = text(at2="ugly agreed", at18="ugly unreviewed")
STASHING = "git diff >.git/edit; git checkout -q .; ./format a.py; git add a.py; git apply .git/edit"


def run_hook(repo, script):
    look_before_hooks(repo.room.call(), "git")
    status = repo.run(f'sh -c "{script}"').returncode
    look_after_hooks(repo.room.call(), "git", status != 0)


@pytest.fixture
def staged(hooked):
    """Return a repository in which an agreed change to a.py is staged."""
    hooked.agree({"a.py": AGREED})
    hooked.git("add", "a.py")
    return hooked


@pytest.mark.parametrize(
    "script",
    [
        "./format a.py; git add a.py",
        "./format a.py; exit 1",
        "./format a.py; git add a.py; echo last >>a.py; exit 1",
        "echo 2 >VERSION; echo bump >>b.py; git add VERSION b.py",
        "echo 2 >VERSION; echo bump >>b.py; exit 1",
        "git rm -q b.py; chmod +x a.py; git add a.py",
        "sed -i 's/ugly agreed/  ugly  agreed;/' a.py",
    ],
    ids=["restages", "rewrites", "both", "generates", "generates-on-disk", "deletes", "lays-out"],
)
def test_what_a_hook_makes_of_agreed_content_is_covered(staged, script):
    run_hook(staged, script)
    assert staged.uncovered("staged") == []
    staged.git("add", "-A")
    assert staged.git("diff", "--cached", "--name-only") and staged.uncovered("staged") == []


def test_an_unstaged_edit_that_the_hook_keeps_apart_stays_uncovered(staged):
    staged.write("a.py", WITH_EDIT)
    run_hook(staged, STASHING)
    assert staged.git("show", ":a.py") == FORMATTED
    assert (staged.uncovered("staged"), staged.uncovered()) == ([], ["a.py"])


def test_an_agreed_change_can_be_formatted_and_committed_hunk_by_hunk(hooked):
    hooked.write("a.py", AGREED)
    hooked.git("add", "a.py")
    hooked.agree({"a.py": text(at2="ugly agreed", at18="also agreed")})
    run_hook(hooked, STASHING)
    assert hooked.uncovered("staged") == []
    hooked.git("commit", "-qm", "first hunk")
    assert hooked.uncovered() == []


def test_agreed_files_that_a_hook_formats_and_sweeps_in_are_covered(staged):
    staged.agree({"a.py": WITH_EDIT, "new.py": "ugly\n"})
    run_hook(staged, "./format a.py new.py; git add -A")
    assert "pretty" in staged.git("show", ":new.py") and staged.uncovered("staged") == []


@pytest.mark.parametrize("script", ["./format a.py b.py; git add -A", "./format a.py b.py; exit 1"])
def test_formatting_does_not_cover_unagreed_content(staged, script):
    staged.write("b.py", "ugly unreviewed\n")
    staged.git("add", "b.py")
    run_hook(staged, f"cat b.py b.py >bundle; {script}")
    staged.git("add", "-A")
    assert staged.uncovered("staged") == ["b.py", "bundle"]


@pytest.mark.parametrize(
    ("script", "swept"),
    [
        ("git add a.py", "a.py"),
        ("./format a.py; git add a.py", "a.py"),
        ("./format a.py; git add a.py; echo more >>a.py", "a.py"),
        ("./format b.py; git add b.py", "b.py"),
        ("./format new.py; git add new.py", "new.py"),
        ("mv new.py moved.py; git add moved.py", "moved.py"),
        ("./format ignored.py; git add -f ignored.py", "ignored.py"),
    ],
)
def test_unreviewed_work_that_a_hook_sweeps_in_is_not_covered(staged, script, swept):
    staged.write(".git/info/exclude", "ignored.py\n")
    staged.write("a.py", WITH_EDIT)
    for name in ("b.py", "new.py", "ignored.py"):
        staged.write(name, f"ugly unreviewed {name}\n")
    run_hook(staged, script)
    assert staged.uncovered("staged") == [swept]


def test_formatting_is_covered_beside_too_many_untracked_files_to_read(staged):
    for number in range(2001):
        staged.write(f"data/{number}", "")
    staged.write("new.py", "ugly unreviewed\n")
    run_hook(staged, "./format a.py new.py; git add a.py new.py")
    assert staged.uncovered("staged") == ["new.py"]


def test_a_file_that_was_taken_out_of_the_index_is_not_covered_when_a_hook_adds_it_again(hooked):
    hooked.git("rm", "-q", "--cached", "b.py")
    hooked.agree(diff="staged")
    hooked.write("b.py", "unreviewed\n")
    run_hook(hooked, "git add -A")
    assert hooked.uncovered("staged") == ["b.py"]


def test_files_that_a_person_saves_while_hooks_pass_are_not_covered(staged):
    run_hook(staged, "echo typed >>a.py; echo typed >>b.py; echo typed >new.py")
    assert staged.uncovered() == ["a.py", "b.py", "new.py"]


def test_the_first_look_of_an_aborted_commit_covers_no_later_edit(staged):
    look_before_hooks(staged.room.call(), "an earlier git")
    staged.write("a.py", WITH_EDIT)
    staged.git("add", "a.py")
    look_after_hooks(staged.room.call(), "git", False)
    assert staged.uncovered("staged") == ["a.py"]


@pytest.mark.slow
def test_a_formatter_may_touch_mains_files_in_a_merge_that_is_committed_by_hand(hooked):
    hooked.git("switch", "-qc", "feature")
    hooked.commit({"a.py": text(at18="ours")})
    hooked.git("switch", "-q", "main")
    hooked.commit({"a.py": text(at2="ugly of main's"), "b.py": "ugly of main's\n"})
    hooked.git("switch", "-q", "feature")
    hooked.hook(FORMAT_AND_ADD)
    hooked.install()
    hooked.git("merge", "-q", "--no-commit", "main")
    hooked.passes("env GIT_EDITOR=true git merge --continue")
    assert hooked.git("show", "HEAD:a.py") == text(at2="pretty of main's", at18="ours")


def test_a_hook_that_bumps_a_version_passes_commit_after_commit_and_as_a_branch(hooked):
    hooked.commit({"VERSION": "1\n"})
    hooked.git("switch", "-qc", "feature")
    for number, content in enumerate((AGREED, text(at2="pretty agreed", at3="ugly too")), 2):
        hooked.agree({"a.py": content})
        hooked.git("add", "a.py")
        run_hook(hooked, f"./format a.py; echo {number} >VERSION; git add a.py VERSION")
        assert hooked.uncovered("staged") == []
        hooked.git("commit", "-qm", "work")
    assert hooked.uncovered("main") == hooked.uncovered("main..feature") == []


def test_formatting_an_unreviewed_commits_lines_does_not_cover_them_for_the_push(hooked):
    hooked.git("switch", "-qc", "feature")
    hooked.commit({"a.py": text(at18="ugly unreviewed"), "new.py": "ugly unreviewed\n"})
    hooked.agree({"a.py": WITH_EDIT})
    hooked.git("add", "a.py")
    run_hook(hooked, "./format a.py new.py; git add -A")
    assert hooked.uncovered("staged") == []
    hooked.git("commit", "-qm", "work")
    assert hooked.uncovered("main..feature") == ["a.py", "new.py"]


def test_a_later_objection_takes_the_cover_from_what_the_hook_made(staged):
    run_hook(staged, "./format a.py; git add a.py")
    staged.room.peers["%1"].will(review("OBJECT"))
    staged.room.discuss(diff=True, whole=True)
    assert staged.uncovered("staged") == ["a.py"]


@pytest.mark.slow
def test_the_two_commands_cover_nothing_outside_a_commit(staged):
    edit = "crossagent hook before; echo mine >>a.py; git add a.py; crossagent hook after"
    output = staged.fails(f"env GIT_INDEX_FILE=.git/index git -c 'alias.own=!{edit}' own")
    assert output.startswith("not agreed: a.py")


@pytest.mark.slow
def test_a_commit_that_was_killed_leaves_nothing_for_the_next(staged):
    staged.hook("crossagent hook before; exit 1")
    staged.fails("git commit -m first")
    staged.write("a.py", WITH_EDIT)
    staged.hook("crossagent hook after")
    assert staged.fails("git commit -am second").startswith("not agreed: a.py")


@pytest.mark.slow
@pytest.mark.parametrize("form", ["-a", "a.py"])
def test_a_formatter_works_on_the_index_that_git_makes_for_one_commit(hooked, form):
    hooked.hook(FORMAT_AND_ADD)
    hooked.install()
    hooked.agree({"a.py": AGREED})
    if form == "a.py":
        hooked.write("b.py", "ugly unreviewed\n")
        hooked.git("add", "b.py")
    hooked.passes(f"git commit -m work {form}")
    assert (hooked.git("show", "HEAD:a.py"), hooked.git("show", "HEAD:b.py")) == (FORMATTED, text())
