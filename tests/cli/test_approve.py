"""`crossagent approve` vouches for a change, but only by a person's own hand."""

import json
import os
import subprocess
import sys

import pytest

from crossagent import pairing
from crossagent.agents.known import AGENTS
from crossagent.model.records import Positions
from tests.rig import review
from tests.rig.memory import Room
from tests.rig.repository import Repo

pytestmark = pytest.mark.slow


@pytest.fixture
def repo(tmp_path):
    repo = Repo.create(tmp_path / "my répo")
    repo.commit({"app.py": "one\n", "src/a.py": "one\n", "src/same.py": "one\n"})
    repo.write("app.py", "two\n")
    return repo


def at_terminal(repo, line, folder="."):
    """Run a shell line whose standard input is a terminal."""
    master, terminal = os.openpty()
    try:
        return subprocess.run(
            line, shell=True, cwd=repo.path / folder, stdin=terminal, capture_output=True, text=True
        )
    finally:
        os.close(master)
        os.close(terminal)


def refused(repo, diff=True):
    return [file.path for file in pairing.check.check(Room(repo.path).call(), diff).uncovered]


def test_it_vouches_for_the_whole_change_as_it_stands(repo):
    repo.write(".env", "MODE=fast\n")
    (repo.path / "src/a.py").unlink()
    done = at_terminal(repo, "crossagent approve", "src")
    assert (done.returncode, done.stdout.splitlines()[:3]) == (
        0,
        ["approved: .env", "approved: app.py", "approved: src/a.py"],
    )
    repo.git("add", "-A")
    assert refused(repo, "staged") == []
    repo.write("app.py", "three\n")
    assert refused(repo) == ["app.py"]


def test_paths_are_files_folders_links_or_deleted_and_relative_to_the_current_folder(repo):
    for name in ("src/deep/b.py", "src/deeper.py", "src/[x].py", "src/x.py"):
        repo.write(name, name)
    (repo.path / "src/a.py").unlink()
    (repo.path / "src/link").symlink_to("../app.py")
    done = at_terminal(repo, "crossagent approve --json deep/ a.py '[x].py' ../src/link same.py", "src")
    result = json.loads(done.stdout)
    assert (done.returncode, result["approved"]) == (
        0,
        ["src/[x].py", "src/a.py", "src/deep/b.py", "src/link"],
    )
    assert result["warnings"] == ["There is no change in src/same.py."]
    assert [file["path"] for file in result["uncovered"]] == ["app.py", "src/deeper.py", "src/x.py"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("app.py ap.py", "ap.py is neither on disk nor in the change"),
        ("''", "is neither on disk nor in the change"),
        ("app.py ..", "outside this worktree"),
        ("src", "there is no change in src"),
        ("--staged app.py", "there is no change in app.py"),
    ],
)
def test_a_wrong_path_approves_nothing(repo, arguments, cause):
    done = at_terminal(repo, f"crossagent approve {arguments}")
    assert (done.returncode, cause in done.stderr, refused(repo)) == (2, True, ["app.py"])


@pytest.mark.parametrize("paths", ["", "app.py"])
def test_other_staged_content_is_named_and_needs_its_own_approval(repo, paths):
    repo.write("src/a.py", "two\n")
    repo.git("add", "app.py")
    repo.write("app.py", "three\n")
    done = at_terminal(repo, f"crossagent approve {paths}")
    assert (done.returncode, "what is staged is not agreed" in done.stdout) == (1, True)
    assert refused(repo, "staged") == ["app.py"]
    assert at_terminal(repo, "crossagent approve --staged").returncode == 0
    assert refused(repo, "staged") == []


@pytest.mark.parametrize("base", ["main", "main..work", "work^!"])
def test_commits_are_approved_with_a_base(repo, base):
    repo.git("switch", "-qc", "work")
    repo.commit()
    assert "no change to approve" in at_terminal(repo, "crossagent approve").stdout
    assert refused(repo, "main..work") == ["app.py"]
    assert "approved: app.py" in at_terminal(repo, f"crossagent approve --base '{base}'").stdout
    assert refused(repo, "main..work") == []


@pytest.mark.parametrize("side", ["--ours", "--theirs"])
def test_in_a_merge_it_takes_the_resolution_but_no_conflict_and_not_what_the_merge_brings(repo, side):
    repo.git("switch", "-qc", "work")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.commit({"app.py": "main's\n", "src/a.py": "main's\n"})
    repo.git("switch", "-q", "work")
    repo.git("merge", "main", check=False)
    assert "the conflict in app.py is not resolved" in at_terminal(repo, "crossagent approve").stderr
    repo.git("checkout", side, "app.py")
    repo.git("add", "app.py")
    assert refused(repo, "staged") == ["app.py"]
    assert json.loads(at_terminal(repo, "crossagent approve --json").stdout)["approved"] == ["app.py"]
    assert refused(repo, "staged") == []


def disputed(repo):
    """Have a peer object to the change, and its driver escalate another matter. Return the room."""
    room = Room(repo.path)
    room.peers["%1"].will(review("OBJECT", "- [error] app.py:1 It drops the check."))
    room.discuss(by=room.call("a"), diff=True)
    pairing.escalations.escalate(room.call("a"), Positions(question="May I name the flag --fast?"))
    return room


def test_the_card_names_the_code_and_after_a_relayed_accept_approve_is_the_remedy(repo):
    disputed(repo)
    card = repo.command("escalations").stdout
    assert "Accepting also overrules the peer's verdict, and lets app.py be committed" in card
    assert "crossagent answer e1 TEXT (decides the question alone" in card
    relayed = repo.command("accept", "e1")
    assert (relayed.returncode, "covers no code" in relayed.stdout, refused(repo)) == (0, True, ["app.py"])
    assert "`crossagent approve`" in relayed.stdout
    assert (at_terminal(repo, "crossagent approve").returncode, refused(repo)) == (0, [])


def test_an_open_escalation_is_still_to_be_decided(repo):
    disputed(repo)
    done = at_terminal(repo, "crossagent approve")
    assert (done.returncode, "Decide e1 first" in done.stdout) == (1, True)
    assert "Covers  app.py" in at_terminal(repo, "crossagent accept e1").stdout
    assert refused(repo) == []


@pytest.mark.parametrize(
    "line", ["git -c 'alias.ok=!crossagent approve' ok", "exec 2<&0; echo app.py | xargs crossagent approve"]
)
def test_a_person_s_alias_or_pipeline_at_a_terminal_approves(repo, line):
    assert (at_terminal(repo, line).returncode, refused(repo)) == (0, [])


def test_with_no_terminal_it_is_refused(repo):
    done = at_terminal(repo, "crossagent approve </dev/null")
    assert (done.returncode, "with no terminal" in done.stderr, refused(repo)) == (2, True, ["app.py"])


def test_an_agent_s_shell_is_refused_though_it_has_a_terminal(repo, tmp_path):
    agent = tmp_path / "claude"
    agent.write_text("import os\nos.system('crossagent approve')\n")
    assert "an agent runs this" in at_terminal(repo, f"{sys.executable} {agent}").stderr
    assert refused(repo) == ["app.py"]


def test_a_command_that_has_lost_its_agent_as_an_ancestor_is_known_by_its_variable(repo):
    room = disputed(repo)
    marker = AGENTS["codex"].command_marker
    assert "under an agent" in at_terminal(repo, f"{marker}=1 crossagent approve").stderr
    at_terminal(repo, f"{marker}=1 crossagent accept e1")
    assert pairing.escalations.decisions(room.call())[0].decided_via == "relayed"
    assert refused(repo) == ["app.py"]
