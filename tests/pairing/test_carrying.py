"""The gate follows an agreed change through git's own ways of moving it, and through no others."""

import pytest

from crossagent.pairing.check import check
from tests.rig.branches import (
    BASE,
    approve,
    changed_lines,
    edit,
    on_main,
    read,
    refused,
    replace,
)
from tests.rig.repository import Repo


@pytest.mark.parametrize("name", ["work", "main"])
def test_an_older_copy_does_not_take_a_teammate_s_line_out(room, repo, peer, agreed, name):
    mine = (repo.path / "a.py").read_text()
    repo.git("switch", "-q", name)
    repo.commit()
    edit(repo, 25, "line 25\ncheck_auth()")
    repo.commit()
    repo.write("a.py", mine)
    assert [*refused(room)] == ["a.py"]
    room.discuss(diff=True)
    assert (changed_lines(peer.asks[-1]), refused(room)) == (["-check_auth()"], {})


def test_a_file_that_was_agreed_whole_does_not_either(room, repo):
    repo.commit({"a.py": BASE})
    edit(repo, 10, "mine")
    mine = (repo.path / "a.py").read_text()
    room.discuss(refs=["a.py"])
    assert refused(room) == {}
    repo.commit()
    repo.commit({"a.py": mine + "check_auth()\n"})
    repo.write("a.py", mine)
    assert [*refused(room)] == ["a.py"]


def test_a_revert_is_a_change_of_its_own(room, repo, agreed):
    repo.commit()
    repo.git("revert", "--no-commit", "HEAD")
    assert [*refused(room, "staged")] == ["a.py"]


@pytest.mark.parametrize("how", ["rebase", "merge", "squash", "cherry-pick", "autostash"])
def test_agreed_work_is_carried_over_main_s_change_to_the_same_file(room, repo, agreed, how):
    repo.git("stash", "-q") if how == "autostash" else repo.commit()
    on_main(repo, 25, "line 25\ncheck_auth()")
    if how == "rebase":
        repo.git("rebase", "-q", "main")
    elif how == "merge":
        repo.git("merge", "-q", "--no-edit", "main")
    elif how == "autostash":
        repo.git("rebase", "-q", "main")
        repo.git("stash", "pop", "-q")
    else:
        repo.git("switch", "-q", "main")
        repo.git(*(("merge", "--squash") if how == "squash" else ("cherry-pick", "-n")), "work")
    assert check(room.call(), "main").covered == ["a.py"]


@pytest.mark.parametrize("text", ["mine é\r", "\ufeffmine", "mine\x0c"], ids=ascii)
def test_it_is_carried_whatever_the_bytes_and_the_name(room, repo, text):
    name = "é b[1].py"
    repo.commit({name: BASE.replace("line 5\n", "line 5\r\n").encode() + b"\xe9"})
    repo.git("switch", "-qc", "work")
    content = (repo.path / name).read_bytes()
    repo.write(name, content.replace(b"line 10\n", f"{text}\n".encode()))
    room.discuss(diff=True)
    repo.git("stash", "-q")
    repo.commit({name: content.replace(b"line 30\n", b"theirs\n")})
    repo.git("stash", "pop", "-q")
    assert check(room.call()).covered == [name]


def test_it_is_carried_under_the_user_s_own_git_config(room, repo):
    for setting in ("core.autocrlf true", "diff.algorithm patience", "diff.noprefix true", "color.ui always"):
        repo.git("config", *setting.split())
    repo.commit({"a.py": BASE})
    crlf = BASE.replace("\n", "\r\n")
    repo.write("a.py", crlf.replace("line 10", "mine").replace("line 40", "also mine"))
    room.discuss(diff=True)
    repo.write("a.py", crlf.replace("line 10", "mine"))
    assert check(room.call()).covered == ["a.py"]


def test_agreed_commits_one_by_one_are_carried_together(room, repo, agreed):
    for number in range(20, 29):
        repo.commit()
        edit(repo, number, f"step {number}")
        repo.write("a.py", (repo.path / "a.py").read_text().replace(f"step {number - 1}\n", "again\n"))
        room.discuss(diff=True)
    repo.commit()
    on_main(repo, 55, "theirs")
    repo.git("rebase", "-q", "main")
    assert check(room.call(), "main").covered == ["a.py"]


@pytest.mark.parametrize("how", ["rebase", "merge"])
def test_it_is_carried_to_a_file_that_main_has_renamed(room, repo, agreed, how):
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("mv", "a.py", "b.py")
    repo.commit()
    repo.git("switch", "-q", "work")
    repo.git(*(("rebase", "-q") if how == "rebase" else ("merge", "--no-commit")), "main")
    result = check(room.call(), "main" if how == "rebase" else "staged")
    assert result.passed and "b.py" in result.covered


def test_an_agreed_rename_is_carried_over_main_s_edit(room, repo, agreed):
    repo.git("mv", "a.py", "b.py")
    room.discuss(diff=True)
    repo.commit()
    on_main(repo, 25, "theirs")
    repo.git("rebase", "-q", "main")
    assert check(room.call(), "main").covered == ["a.py", "b.py"]


def test_a_rebase_that_drops_main_s_fix_is_refused(room, repo, peer, agreed):
    repo.commit()
    on_main(repo, 10, "security fix")
    repo.git("rebase", "main", check=False)
    repo.git("checkout", "--theirs", "a.py")
    repo.git("add", "a.py")
    assert [*refused(room, "staged")] == ["a.py"]
    repo.git("-c", "core.editor=true", "rebase", "--continue")
    assert [*refused(room, "main")] == ["a.py"]
    room.discuss(diff="main")
    assert (changed_lines(peer.asks[-1]), refused(room, "main")) == (["-security fix", "+mine ten"], {})


def test_the_hunks_of_an_agreed_change_can_be_committed_one_by_one(room, repo, agreed):
    for keys in (b"n\ny\n", b"y\n"):
        repo.git("add", "-p", feed=keys)
        assert check(room.call(), "staged").covered == check(room.call()).covered == ["a.py"]
        repo.git("commit", "-qm", "a part")
    assert check(room.call(), "main").covered == ["a.py"]


@pytest.mark.parametrize("content", ["check()\nrun()\n ", "run()\n", "run()\ncheck()\n", " check()\nrun()\n"])
def test_nothing_passes_for_being_near_to_what_was_agreed(room, repo, content):
    repo.commit({"a.py": BASE})
    repo.write("a.py", BASE + "check()\nrun()\n")
    room.discuss(diff=True)
    repo.write("a.py", BASE + content)
    assert [*refused(room)] == ["a.py"]


def test_an_agreed_line_does_not_pass_in_another_place(room, repo, agreed):
    repo.write("a.py", BASE.replace("line 11\n", "mine ten\n"))
    assert [*refused(room)] == ["a.py"]


def test_a_new_mode_is_a_change(room, repo, peer, agreed):
    (repo.path / "a.py").chmod(0o755)
    assert [*refused(room)] == ["a.py"]
    room.discuss(diff=True)
    assert "new mode 100755" in peer.asks[-1].text and changed_lines(peer.asks[-1]) == []
    assert refused(room) == {}


@pytest.mark.parametrize("reviewed", ["before", "after"])
def test_work_in_progress_can_be_tidied_into_what_was_agreed(room, repo, agreed, reviewed):
    tidy = (repo.path / "a.py").read_text()
    repo.commit({"a.py": tidy.replace("mine ten", "print('debug')\nrough")})
    if reviewed == "after":
        repo.commit({"scratch.txt": "1\n"})
        repo.git("rm", "-q", "scratch.txt")
        tidy += "more\n"
    repo.write("a.py", tidy)
    if reviewed == "after":
        room.discuss(diff="main")
    repo.git("add", "-A")
    assert refused(room, "staged") == {}


def test_a_commit_that_is_on_a_remote_is_not_work_in_progress(room, repo, agreed):
    mine = (repo.path / "a.py").read_text()
    repo.commit({"a.py": BASE + "check_auth()\n"})
    repo.git("update-ref", "refs/remotes/origin/work", "HEAD")
    repo.write("a.py", mine)
    assert [*refused(room)] == ["a.py"]


def test_other_staged_content_is_refused_with_the_remedy(room, repo, agreed):
    mine = (repo.path / "a.py").read_text()
    repo.write("a.py", mine + "never seen\n")
    repo.write("gone.py", "never seen\n")
    repo.git("add", "-A")
    repo.write("a.py", mine)
    (repo.path / "gone.py").unlink()
    result = check(room.call())
    assert not result.passed and result.next.endswith("git add -A -- a.py gone.py")
    repo.git(*result.next.partition(": git ")[2].split())
    assert refused(room) == {}


def test_half_of_a_rename_is_refused(room, repo, agreed):
    repo.commit()
    (repo.path / "a.py").rename(repo.path / "c.py")
    room.discuss(diff=True)
    assert check(room.call()).next.endswith("git add -A -- c.py")
    repo.git("add", "-u")
    assert refused(room, "staged") == {"a.py": "it is half of an agreed rename, without c.py"}
    repo.git("reset", "-q")
    repo.git("add", "c.py")
    assert refused(room, "staged") == {"c.py": "it is half of an agreed rename, without a.py"}
    repo.git("add", "-A")
    assert refused(room) == refused(room, "staged") == {}


def test_agreed_files_that_stay_behind_are_named(room, repo, agreed):
    repo.write("new.py", "1\n")
    room.discuss(diff=True)
    repo.write("unrelated.txt", "1\n")
    repo.git("add", "-u")
    assert check(room.call(), "staged").warnings == [
        "These agreed files are not staged, so they stay behind: new.py."
    ]
    (repo.path / "unrelated.txt").unlink()
    assert "would leave them behind: new.py" in check(room.call()).warnings[0]


def test_an_approval_is_carried_as_an_agreement_is(room, repo, agreed):
    edit(repo, 20, "by hand")
    repo.write(".env", "A=1\n")
    assert "must approve" in refused(room)[".env"]
    approve(room, "a.py", ".env")
    repo.commit()
    on_main(repo, 55, "theirs")
    repo.git("rebase", "-q", "main")
    assert check(room.call(), "main").covered == [".env", "a.py"]


def test_an_agreed_secret_that_changes_needs_the_human_and_is_kept_nowhere(room, repo, peer):
    first, second = ("".join(["AKIA", "Q7ZX", "3MPL", "K2VN", end]) for end in ("5RTB", "6WYC"))
    repo.write("keys.py", f"{BASE}key = '{first}'\n")
    room.discuss(diff=True)
    assert refused(room) == {}
    objects = repo.git("count-objects")
    repo.write("keys.py", f"{BASE}key = '{second}'\n")
    room.discuss(diff=True)
    assert "line 30" not in peer.asks[-1].text and "inside masks" in refused(room)["keys.py"]
    stored = b"".join(path.read_bytes() for path in room.store.folder.iterdir()).decode(errors="replace")
    assert not any(secret in text for secret in (first, second) for text in (stored, peer.asks[-1].text))
    assert repo.git("count-objects") == objects


def test_a_repository_with_no_commit_yet(tmp_path, room):
    repo = Repo.create(tmp_path / "new", "--object-format=sha256")
    room = type(room)(repo.path)
    repo.write("a.py", BASE)
    room.discuss(diff=True)
    edit(repo, 30, "thirty")
    room.discuss(diff=True)
    assert changed_lines(room.peers["%1"].asks[-1]) == ["-line 30", "+thirty"]
    assert refused(room) == {}


@pytest.mark.parametrize("ask", [{"diff": "main"}, {"refs": ["a.py"]}], ids=str)
@pytest.mark.parametrize("copy", ["agreed", "base"])
def test_undoing_a_teammate_s_commit_is_covered_only_by_a_review_that_shows_it(room, repo, agreed, ask, copy):
    mine = read(repo)
    repo.commit()
    edit(repo, 25, "line 25\ncheck_auth()")
    repo.git("commit", "-qam", "auth", "--author=Mate <mate@example.com>")
    repo.write("a.py", mine if copy == "agreed" else BASE)
    repo.write("other.py", "1\n")
    room.discuss(**ask)
    was_shown = "-check_auth()" in changed_lines(room.peers["%1"].asks[-1])
    assert was_shown == ("diff" in ask) == ("a.py" not in refused(room))


def test_an_agreed_commit_is_not_work_in_progress(room, repo, agreed):
    mine = read(repo)
    edit(repo, 25, "line 25\ncheck_auth()")
    room.discuss(diff=True)
    repo.commit()
    repo.write("a.py", mine)
    assert [*refused(room)] == ["a.py"]


@pytest.mark.parametrize("first", ["move", "mode", "blank"])
def test_an_early_commit_with_no_line_of_its_own_is_carried_too(room, repo, first):
    repo.commit({"a.py": BASE.replace("line 3\n", "line 3\n\n").replace("line 58\n", "line 58\n\n")})
    repo.git("switch", "-qc", "work")
    if first == "move":
        repo.write("a.py", read(repo).replace("line 5\n", "").replace("line 9\n", "line 9\nline 5\n"))
    elif first == "mode":
        (repo.path / "a.py").chmod(0o755)
    else:
        replace(repo, "line 3\n\n", "line 3\n")
    for number in range(20, 36, 2):
        room.discuss(diff=True)
        repo.commit()
        edit(repo, number, f"step {number}\n")
    repo.git("checkout", "-q", "a.py")
    on_main(repo, 50, "theirs")
    repo.git("rebase", "-q", "main")
    assert check(room.call(), "main").covered == ["a.py"]


def test_a_debug_line_that_was_committed_after_the_agreed_work_costs_only_that_line(room, repo, peer, agreed):
    mine = read(repo)
    repo.commit()
    repo.commit({"a.py": mine + "print(1)\n"})
    repo.write("a.py", mine)
    room.discuss(diff="main")
    assert (changed_lines(peer.asks[-1]), refused(room)) == (["-print(1)"], {})
