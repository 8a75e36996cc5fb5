import os

import pytest

from crossagent.changes.change import EmptyDiff
from crossagent.errors import CrossagentError
from tests.rig.repository import Repo, numbered, said


def test_one_edited_and_one_untracked_file_are_all_of_the_work(repo):
    repo.commit({"src/a.py": "one\n", ".gitignore": "ignored\n"})
    for name in ("src/a.py", "new/b.py", "ignored"):
        repo.write(name, "two\n")
    diff = repo.diff(cwd=repo.path / "src")
    assert [attachment.title for attachment in diff.values()] == ["new/b.py (new)", "src/a.py (modified)"]
    repo.git("add", "-A")
    assert "".join(attachment.text for attachment in diff.values()) == repo.git("diff", "--cached")


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_before_the_first_commit(tmp_path, hashes):
    repo = Repo.create(tmp_path / "new", f"--object-format={hashes}")
    repo.write("staged", "a\n")
    assert list(repo.diff()) == ["staged"]
    repo.git("add", "staged")
    repo.write("untracked", "")
    assert list(repo.diff()) == ["staged", "untracked"]
    assert list(repo.diff("staged")) == ["staged"]


def test_a_ref_means_everything_since_the_merge_base(repo):
    repo.commit({"a": "1\n"})
    repo.git("branch", "feature")
    repo.commit({"only-on-main": "1\n"})
    repo.git("checkout", "-q", "feature")
    repo.commit({"main": "committed\n"})
    repo.write("untracked", "1\n")
    assert list(repo.diff("main")) == ["main", "untracked"]


@pytest.mark.parametrize(
    "ref", ["nope", "--output=written", "-p", "a\0b", "HEAD:a", "^HEAD", "HEAD..nope", "-p^!"]
)
def test_a_bad_ref_is_refused(repo, ref):
    repo.commit({"a": "1\n"})
    with pytest.raises(CrossagentError, match="is not a branch, tag or commit"):
        repo.diff(ref)
    assert sorted(entry.name for entry in repo.path.iterdir()) == [".git", "a"]


@pytest.mark.parametrize("diff", [True, "staged", "main"])
def test_an_empty_diff_says_so(repo, diff):
    repo.commit({"a": "1\n"})
    os.utime(repo.path / "a", (1, 1))
    with pytest.raises(EmptyDiff, match="The diff is empty"):
        repo.diff(diff)


def test_a_folder_outside_git_has_no_diff(tmp_path):
    with pytest.raises(CrossagentError, match="not in a git repository"):
        Repo(tmp_path).diff()


def test_the_users_config_and_variables_change_nothing(repo, tmp_path, monkeypatch):
    repo.commit({"é.py": "a\n\n" + numbered(20), "old": numbered(30), ".gitattributes": "*.py diff=py\n"})
    repo.write("é.py", "b\n\n" + numbered(20))
    repo.write("untracked", "1\n")
    (repo.path / "old").rename(repo.path / "new")
    ordinary = repo.diff()
    spy = tmp_path / "post-index-change"
    spy.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    spy.chmod(0o755)
    repo.write(
        ".git/config",
        f"[core]\nfsmonitor={spy}\nhooksPath={tmp_path}\npager={spy}\nquotePath=false\nabbrev=20\n"
        "ignoreStat\n[color]\nui=always\n[status]\nshowUntrackedFiles=no\n"
        f"[diff]\nexternal={spy}\nnoprefix\nmnemonicPrefix\ncontext=0\nrenames=false\nsuppressBlankEmpty\n"
        f'orderFile=missing\nrenameLimit=1\n[diff "py"]\ntextconv={spy}\ncommand={spy}\n',
    )
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_EXTERNAL_DIFF"):
        monkeypatch.setenv(name, str(spy))
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    assert repo.diff() == ordinary
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("setting", ["core.splitIndex", "core.untrackedCache", "index.sparse"])
def test_the_repository_is_byte_identical_afterwards(repo, setting):
    repo.git("config", setting, "true")
    repo.commit({"touched": "1\n", "edited": "1\n", "staged": "1\n"})
    repo.write("staged", "2\n")
    repo.git("add", "staged")
    repo.write("edited", "2\n")
    repo.write("untracked", "3\n")
    os.utime(repo.path / "touched", (1, 1))  # `git diff` would refresh the index for this

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in repo.path.rglob("*")}

    before = contents()
    assert [len(repo.diff(diff)) for diff in (True, "staged", "main")] == [3, 1, 3]
    assert contents() == before


def test_renames_deletions_modes_and_links(repo):
    repo.commit({"old": numbered(30), "gone": "bye\n", "script": "x\n", "becomes-link": "y\n", "dir": "z\n"})
    (repo.path / "old").rename(repo.path / "new")
    (repo.path / "script").chmod(0o755)
    for name in ("gone", "becomes-link", "dir"):
        (repo.path / name).unlink()
    (repo.path / "becomes-link").symlink_to("script")
    (repo.path / "link").symlink_to("../outside")
    repo.write("dir/file", "other\n")
    diff = repo.diff()
    assert [attachment.title.partition(":")[0] for attachment in diff.values()] == [
        *("becomes-link (type changed)", "dir (deleted)", "dir/file (new)", "gone (deleted)", "link (new)"),
        *("new (renamed from old)", "script (modified)"),
    ]
    assert "new mode 100755" in diff["script"].text
    assert "+../outside\n" in diff["link"].text


def test_any_file_name(repo):
    names = ["a b/c d", 'q"uo\\te', "new\nline", "tab\t", "日本語.py", "-rf", ":(top)*", "x b/x", "end "]
    for name in [*names, os.fsdecode(b"latin\xe9")]:
        repo.write(name, "text\n")
    diff = repo.diff()
    assert set(diff) == {*names, "latin\\xe9"}
    assert all(
        attachment.text.endswith("+text\n") and attachment.title.isprintable() for attachment in diff.values()
    )


def test_a_merge_in_progress(repo):
    repo.commit({"a": "base\n"})
    repo.git("checkout", "-qb", "other")
    repo.commit({"a": "theirs\n", "b": "clean\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"a": "ours\n"})
    repo.git("merge", "other", check=False)
    repo.write("untracked", "1\n")
    assert list(repo.diff()) == ["a", "b", "untracked"]
    assert "+<<<<<<< HEAD\n ours\n+=======\n+theirs\n" in repo.diff()["a"].text
    staged = repo.diff("staged")
    assert "unresolved conflict" in staged["a"].title
    assert staged["b"].text.endswith("+clean\n")


def test_submodules_and_nested_repositories_are_named(repo, tmp_path):
    Repo.create(tmp_path / "lib").commit({"a": "1\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "lib", "lib")
    repo.commit()
    repo.write("lib/a", "2\n")
    repo.write("untracked", "1\n")
    Repo.create(repo.path / "nested")
    assert said(repo.gather(diff=True))[:2] == [
        "lib: a submodule whose own uncommitted work is not included.",
        "nested: not included: nested repository.",
    ]
    assert Repo(repo.path / "lib").diff()["a"].text.endswith("-1\n+2\n")


def test_a_sparse_linked_worktree_has_its_own_diff(repo, tmp_path):
    repo.commit({"in/a": "1\n", "out/b": "1\n"})
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    linked.git("sparse-checkout", "set", "--sparse-index", "in")
    repo.write("in/a", "2\n")
    linked.write("in/new", "1\n")
    assert list(linked.diff()) == ["in/new"]


def test_many_untracked_files_take_no_more_processes_than_one(repo, git_commands):
    repo.commit()
    counts = []
    for file_count in (1, 300):
        for number in range(file_count):
            repo.write(f"new/{number}", "1\n")
        git_commands.clear()
        assert len(repo.diff()) == file_count
        counts.append(len(git_commands))
    assert 0 < counts[0] == counts[1]


def test_rm_cached_is_a_deletion_though_the_file_stays(repo):
    repo.commit({"a": "1\n"})
    repo.git("rm", "-q", "--cached", "a")
    assert [
        attachment.title[:11] for diff in (True, "staged") for attachment in repo.diff(diff).values()
    ] == ["a (deleted)"] * 2


def test_a_worktree_that_git_keeps_elsewhere_is_refused_by_name(repo, tmp_path):
    repo.commit({"a": "1\n"})
    (tmp_path / "files").mkdir()
    repo.git("config", "core.worktree", str(repo.path))
    repo.write("a", "2\n")
    assert "+2" in repo.diff()["a"].text
    repo.git("config", "core.worktree", str(tmp_path / "files"))
    with pytest.raises(CrossagentError, match=r"core\.worktree"):
        repo.diff()


def test_a_blobless_clone_gives_the_change_or_the_cause(repo, tmp_path):
    for text in ("1\n", "2\n"):
        repo.commit({"a": text})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", f"file://{repo.path}", str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone")
    with pytest.raises(CrossagentError, match="partial clone"):
        clone.diff("HEAD^")
    clone.git("diff", "HEAD^")
    assert "-1\n+2\n" in clone.diff("HEAD^")["a"].text


def test_rm_cached_is_a_deletion_from_any_base(repo):
    repo.commit({"a": "1\n"})
    repo.commit({"a": "2\n", "b": "1\n", "c": "3\n"})
    repo.git("rm", "-q", "--cached", "a", "b")
    assert [attachment.title.partition(":")[0] for attachment in repo.diff("HEAD^").values()] == [
        "a (deleted)",
        "c (new)",
    ]


def test_a_link_in_a_folder_s_place(repo):
    repo.commit({"d/f": "1\n"})
    (repo.path / "d").rename(repo.path / "e")
    repo.write("e/f", "2\n")
    (repo.path / "d").symlink_to("e")
    assert [*repo.diff()] == ["d", "d/f", "e/f"]
