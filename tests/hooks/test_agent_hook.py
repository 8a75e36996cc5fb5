"""The program that agents run keeps quiet, and exits with 0, wherever it has nothing to say."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from crossagent import hook_markers
from crossagent.agents.hooks import hook_arguments, hook_command
from crossagent.hooks import agent_hook

# It runs its input as an agent runs a hook, under whatever name it is linked to.
HOST = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[-1], shell=True))"


def run_under_claude(rig, command, payload):
    script = rig.root / "host.py"
    script.write_text(HOST)
    done = rig.run(*rig.claude_command(script), command, stdin=payload)
    assert done.stderr == ""
    return done.stdout


def payload_in(folder, **fields):
    return json.dumps({"session_id": "one", "cwd": str(folder), **fields})


def imports_of(rig, folder):
    python, *arguments = hook_arguments("claude")
    done = rig.run(python, "-X", "importtime", *arguments, "end", stdin=payload_in(folder))
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def mark_auto(rig):
    (rig.repo / ".git/crossagent").mkdir(exist_ok=True)
    (rig.repo / ".git/crossagent" / hook_markers.AUTO).touch()


def test_with_no_store_it_loads_nothing_heavy(rig):
    loaded = imports_of(rig, rig.repo)
    assert {name for name in loaded if "crossagent." in name} == {
        "crossagent.hooks",
        "crossagent.hook_markers",
    }
    assert loaded.isdisjoint({"subprocess", "pathlib", "typing", "threading"})
    assert not (rig.repo / ".git/crossagent").exists()


def test_it_finds_the_store_from_a_subfolder_a_link_and_a_linked_worktree(rig):
    rig.run("git", "worktree", "add", "-q", "--detach", str(rig.root / "other café"))
    for worktree in (rig.repo, rig.root / "other café"):
        (worktree / "deep/.git").mkdir(parents=True)  # an empty one is no repository
        link = rig.root / f"{worktree.name}.link"
        link.symlink_to(worktree / "deep")
        for folder in (worktree, worktree / "deep", link):
            assert os.path.realpath(agent_hook._store_folder(str(folder))) == f"{rig.repo}/.git/crossagent"
    assert agent_hook._store_folder(str(rig.home)) is None


@pytest.mark.parametrize("payload", ["", "[", "[]", "{}", '{"cwd": 1}', '{"cwd": "/no/such/folder"}'])
def test_bad_input_is_passed_over(rig, payload):
    assert run_under_claude(rig, hook_command("claude", "end"), payload) == ""


@pytest.mark.parametrize("gone", [sys.executable, "crossagent.hooks"])
def test_a_hook_that_outlives_its_installation_does_not_block(rig, gone):
    command = hook_command("claude", "end").replace(gone, f"{gone}_gone")
    assert run_under_claude(rig, command, payload_in(rig.repo)) == ""


def test_it_gives_up_in_silence():
    program = (
        "import signal; from crossagent.hooks import agent_hook as h; h._give_up_after(0); signal.pause()"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_it_imports_nothing_from_the_repository(rig):
    for module in ("json", "crossagent", "sitecustomize"):
        (rig.repo / f"{module}.py").write_text("print('imported')")
    rig.env["PYTHONPATH"] = "."
    assert run_under_claude(rig, hook_command("claude", "end"), payload_in(rig.repo)) == ""


@pytest.mark.slow
def test_it_reminds_a_driver_of_its_edit_but_no_peer_script_or_other_agent(rig):
    assert rig.crossagent("start", "practice").returncode == 0
    mark_auto(rig)
    now = datetime.now(UTC).isoformat()
    (rig.repo / "app.py").write_text("x = 1\n")
    edit = {"type": "tool_use", "id": "1", "name": "Write", "input": {"file_path": "app.py"}}
    records = [
        {"type": "user", "timestamp": now, "message": {"content": "Edit."}},
        {"type": "assistant", "timestamp": now, "message": {"content": [edit]}},
    ]
    transcript = rig.root / "one.jsonl"
    transcript.write_text("\n".join(map(json.dumps, records)))
    payload = payload_in(rig.repo, transcript_path=str(transcript), stop_hook_active=False)
    command = hook_command("claude", "end")

    for variable in ("CROSSAGENT_PEER=1", "CROSSAGENT_RUN=q1", "CLAUDE_CODE_ENTRYPOINT=sdk-py"):
        assert run_under_claude(rig, f"{variable} {command}", payload) == ""
    assert (
        rig.run("sh", "-c", command, stdin=payload).stdout == ""
    )  # another agent may read Claude's settings
    answer = json.loads(run_under_claude(rig, command, payload))
    assert "no peer has seen your change to app.py" in answer["hookSpecificOutput"]["additionalContext"]
