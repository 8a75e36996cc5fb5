import shutil

import pytest

from crossagent.changes.gathering import gather
from crossagent.changes.workspace import Workspace, locate
from crossagent.config import Config
from crossagent.errors import CrossagentError
from tests.rig.repository import Repo


def test_a_linked_worktree_shares_the_repository(repo, tmp_path):
    repo.commit({"src/a": ""})
    repo.git("worktree", "add", "-qb", "feature/é", tmp_path / "linked")
    linked = locate(tmp_path / "linked/src")
    assert linked.worktree == tmp_path / "linked"
    assert linked.common_dir == repo.workspace.common_dir == repo.path / ".git"
    assert (linked.branch(), repo.workspace.branch()) == ("feature/é", "main")


def test_a_submodule_is_its_own_repository(repo, tmp_path):
    Repo.create(tmp_path / "lib").commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "lib", "lib")
    git_dir = repo.path / ".git/modules/lib"
    assert locate(repo.path / "lib") == Workspace(repo.path / "lib", git_dir, git_dir)


def test_the_branch_of_a_reftable_repository(repo, tmp_path):
    if "--ref-format" not in repo.git("init", "-h", check=False).replace("[no-]", ""):
        pytest.skip("reftable needs git 2.45")
    modern = Repo.create(tmp_path / "modern", "--ref-format=reftable")
    modern.write("a", "1\n")
    assert modern.workspace.branch() == "main"
    assert list(modern.diff()) == ["a"]


def test_odd_folders_do_not_raise(repo, tmp_path):
    (repo.path / "placeholder/.git").mkdir(parents=True)
    (repo.path / "loop").symlink_to("loop")
    for folder in ("placeholder", "loop/in", "deleted/folder", "x" * 300):
        assert locate(repo.path / folder).worktree == repo.path
    assert locate(tmp_path) == Workspace(tmp_path)


def test_a_detached_or_deleted_repository_has_no_branch(repo):
    repo.commit()
    repo.git("checkout", "-q", "--detach")
    workspace = repo.workspace
    assert workspace.branch() is None
    (repo.path / ".git/HEAD").unlink()
    assert workspace.branch() is None


def jj_workspace(repo):
    repo.commit({".gitignore": "work\n"})
    repo.write("work/.jj/repo", "../../.jj/repo")


def unignored_jj_workspace(repo):
    repo.write("work/.jj/.gitignore", "/*\n")


def ignored_folder(repo):
    repo.write(".git/info/exclude", "/work/\n")


def folder_that_ignores_itself(repo):
    repo.write("work/.gitignore", "*\n")


def dotfiles_repository(repo):
    repo.commit({".bashrc": "1\n"})
    repo.write(".gitignore", "*\n")


def pruned_worktree(repo):
    repo.git("worktree", "add", "-q", "work")
    shutil.rmtree(repo.path / ".git/worktrees")


def garbled_git_file(repo):
    repo.write("work/.git", b"gitdir: \xff\0nowhere")


def repository_without_head(repo):
    Repo.create(repo.path / "work")
    (repo.path / "work/.git/HEAD").unlink()


def uninitialised_submodule(repo):
    commit = repo.git("rev-parse", "HEAD").strip()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},work")


@pytest.mark.parametrize(
    ("lay_out", "cause"),
    [
        (jj_workspace, "is a jj workspace with no .git"),
        (unignored_jj_workspace, "is a jj workspace with no .git"),
        (ignored_folder, "ignores it"),
        (folder_that_ignores_itself, "ignores it"),
        (dotfiles_repository, "ignores it"),
        (pruned_worktree, "leads to no repository"),
        (garbled_git_file, "leads to no repository"),
        (repository_without_head, "leads to no repository"),
        (uninitialised_submodule, "git submodule update --init"),
    ],
)
def test_a_folder_that_is_not_part_of_the_checkout_above_stands_alone(repo, lay_out, cause):
    repo.commit({"app.py": "1\n"})
    lay_out(repo)
    repo.write("work/src/new.py", "1\n")
    for folder in (repo.path / "work", repo.path / "work/src"):
        assert locate(folder) == Workspace(folder)
        with pytest.raises(CrossagentError, match=cause):
            Repo(folder).diff()


@pytest.mark.slow
def test_no_command_in_a_jj_workspace_answers_for_the_outer_checkout(repo):
    jj_workspace(repo)
    repo.write("work/new.py", "1\n")
    for command in ("check", "check --staged", "discuss --diff Look.", "hook install"):
        done = Repo(repo.path / "work").command(*command.split())
        assert done.returncode != 0 and "is a jj workspace" in done.stderr
    assert not (repo.path / ".git/crossagent").exists()


def test_refs_still_work_there_and_bring_no_guidelines_of_the_outer_checkout(repo):
    repo.commit({"REVIEW.md": "Outer.\n", ".gitignore": "work\n"})
    repo.write("work/new.py", "1\n")
    folder = repo.path / "work"
    gathered = gather(locate(folder), Config(), cwd=folder, refs=["new.py"])
    assert [attachment.path for attachment in gathered.attachments] == ["new.py"]


def test_a_folder_in_which_git_sees_a_file_is_part_of_the_checkout(repo):
    repo.commit({"[forced]/init.lua": "1\n"})
    repo.write(".gitignore", "*\n!*/\n!*.py\n")
    repo.write("new/app.py", "1\n")
    for folder in ("[forced]", "new"):
        assert locate(repo.path / folder).worktree == repo.path


def test_gits_ceiling_ends_the_search(repo, monkeypatch):
    repo.commit({"src/app.py": "1\n"})
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", f"/nowhere:{repo.path}")
    assert locate(repo.path).git_dir
    with pytest.raises(CrossagentError, match="GIT_CEILING_DIRECTORIES"):
        Repo(repo.path / "src").diff()


def test_git_is_asked_once_about_a_subfolder_until_the_answer_may_differ(repo, git_commands):
    repo.write("src/app.py", "1\n")
    for folder in (".", "src", ".", "src"):
        assert locate(repo.path / folder).worktree == repo.path
    assert len(git_commands) == 1
    repo.write(".gitignore", "src\n")
    assert not locate(repo.path / "src").git_dir


def test_a_bare_repository_is_not_part_of_the_checkout_around_it(repo):
    repo.git("init", "-q", "--bare", "mirror.git")
    workspace = locate(repo.path / "mirror.git/refs")
    assert workspace.git_dir is None and "bare repository" in workspace.why_outside
    assert locate(repo.path / ".git/refs") == repo.workspace


def test_dotfiles_in_the_home_answer_only_for_what_they_track(repo, monkeypatch):
    monkeypatch.setenv("HOME", str(repo.path))
    repo.commit({".config/nvim/init.lua": "1\n"})
    for name in (".config/nvim/init.lua", ".bash_history", "project/app.py"):
        repo.write(name, "2\n")
    assert len(repo.diff()) == 3 and locate(repo.path / "project") == repo.workspace
    repo.git("config", "status.showUntrackedFiles", "no")
    assert list(repo.diff()) == [".config/nvim/init.lua"]
    assert locate(repo.path / ".config") == repo.workspace
    assert "tracks nothing in it" in locate(repo.path / "project").why_outside
