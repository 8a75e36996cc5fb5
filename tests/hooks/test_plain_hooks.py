"""`check` and `discuss` inside git's real hooks."""

import subprocess

import pytest

from tests.rig.core import COMMAND
from tests.rig.memory import Room
from tests.rig.repository import Repo

pytestmark = pytest.mark.slow

# Each form of commit, and the files that it takes, given one that is staged and two that are not.
FORMS = {
    "": ["staged"],
    "-a": ["edited", "other", "staged"],
    "edited": ["edited"],
    "--include edited": ["edited", "staged"],
    "--amend": ["staged"],
}


@pytest.fixture
def repo(tmp_path):
    repo = Repo.create(tmp_path / "my répo")
    repo.commit(dict.fromkeys(("staged", "edited", "other"), "old\n"))
    for name in ("staged", "edited", "other"):
        repo.write(name, f"new {name}\n")
    repo.git("add", "staged")
    return repo


def commit(repo, form=""):
    command = [
        "git",
        "-c",
        "user.name=T",
        "-c",
        "user.email=t@example.com",
        "commit",
        "-qm",
        "x",
        *form.split(),
    ]
    return subprocess.run(command, cwd=repo.path, capture_output=True, text=True)


def write_hook(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)


def test_the_hook_checks_what_each_form_of_commit_takes(repo):
    repo.command("hook", "install")
    for form, files in FORMS.items():
        done = commit(repo, form)
        assert done.returncode and [row.split()[2] for row in done.stderr.splitlines()[:-1]] == files
    Room(repo.path).discuss(diff="staged")
    assert "crossagent discuss --diff" in commit(repo, "-a").stderr
    assert commit(repo).returncode == 0


@pytest.mark.parametrize("is_linked", [False, True])
@pytest.mark.rare
def test_discuss_in_a_hook_reviews_what_is_about_to_be_committed(rig, is_linked):
    repo = Repo(rig.repo)
    repo.commit(dict.fromkeys(("staged", "edited", "other"), "old\n"))
    pane = repo.command("start", "practice").stdout.strip()
    write_hook(
        repo.path / ".git/hooks/pre-commit",
        f"#!/bin/sh\nexec {COMMAND} discuss --staged --topic try$$ --pane {pane} Look\n",
    )
    if is_linked:
        repo.git("worktree", "add", "-q", "../linked")
        repo = Repo(repo.path.parent / "linked")
    repo.write("edited", "print(1)\n")
    repo.write("staged", "new\n")
    repo.git("add", "staged")
    for form in ("-a", "edited", "--include edited"):
        assert "edited:1\n  This looks like debugging" in commit(repo, form).stderr, form
    assert commit(repo).returncode == 0
    repo.write("edited", "fine\n")
    assert commit(repo, "-a").returncode == 0


@pytest.mark.parametrize(
    "script",
    [
        '#!/bin/sh -e\necho "$(basename "$0") ran" >&2\ntest ! -e veto\n',
        '#!/usr/bin/env bash\necho "${0##*/} ran" >&2\n[[ ! -e veto ]] || exit 3\nexit 0\n',
        '#!/bin/sh\n[ -n "$BASH_VERSION" ] || exec bash "$0"\necho "${0##*/} ran"\n[[ ! -e veto ]]\n',
    ],
    ids=["sh", "bash", "restarted"],
)
@pytest.mark.parametrize("folder", [".git/hooks", "my hooks"])
def test_a_shell_hook_that_is_there_runs_first_and_comes_back(repo, script, folder):
    hook = repo.path / folder / "pre-commit"
    write_hook(hook, script)
    repo.git("config", "core.hooksPath", folder)
    assert_runs_first_and_comes_back(repo, hook)


def test_a_hook_in_another_language_runs_first_and_comes_back(repo):
    hook = repo.path / ".git/hooks/pre-commit"
    write_hook(
        hook, '#!/usr/bin/env python3\nimport os\nprint("pre-commit ran")\nexit(os.path.exists("veto"))'
    )
    assert_runs_first_and_comes_back(repo, hook)


def test_a_linked_hook_still_finds_its_helpers(repo):
    hook = repo.path / ".git/hooks/pre-commit"
    write_hook(repo.path / "tools/lint", '#!/bin/sh\n. "$(dirname "$(readlink -f "$0")")/lib.sh"\n')
    repo.write("tools/lib.sh", "echo pre-commit ran\ntest ! -e veto\n")
    hook.parent.mkdir()
    hook.symlink_to("../../tools/lint")
    assert_runs_first_and_comes_back(repo, hook)
    assert hook.is_symlink()


def assert_runs_first_and_comes_back(repo, hook):
    script = hook.read_text()
    for _ in range(2):
        assert repo.command("hook", "install").returncode == 0
    assert commit(repo).stderr.startswith("pre-commit ran\nnot agreed: staged")
    Room(repo.path).discuss(diff="staged")
    repo.write("veto", "")
    assert commit(repo).returncode
    repo.command("hook", "uninstall")
    assert ([*hook.parent.iterdir()], hook.read_text()) == ([hook], script)


def test_a_hook_of_the_project_gets_no_path_of_this_machine(repo):
    hook = repo.path / ".githooks/pre-commit"
    write_hook(hook, "#!/bin/sh\nmake lint\n")
    repo.git("config", "core.hooksPath", ".githooks")
    assert "All who use it need crossagent" in repo.command("hook", "install").stdout
    assert "make lint" in hook.read_text() and "/" not in hook.read_text().removeprefix("#!/bin/sh")


def test_a_hook_that_could_not_work_under_another_name_is_left_alone(repo):
    hook, script = repo.path / ".git/hooks/pre-commit", "#!/usr/bin/env ruby\nrun File.basename($0)\n"
    write_hook(hook, script)
    assert "`crossagent hook after` last" in repo.command("hook", "install").stderr
    assert hook.read_text() == script


def test_uninstall_leaves_nothing_and_loses_nothing(repo):
    hook = repo.path / ".git/hooks/pre-commit"
    repo.command("hook", "install")
    hook.write_text(f"{hook.read_text()}make lint\n")
    repo.command("hook", "uninstall")
    assert hook.read_text() == "#!/bin/sh\nmake lint\n"
    hook.unlink()
    repo.command("hook", "install")
    repo.command("hook", "uninstall")
    assert (hook.exists(), commit(repo).returncode) == (False, 0)
