"""When Claude Code gets no contained shell, and how its rules and its results are read. No agent runs."""

import shutil

import pytest

from crossagent.agents.claude import commands, denials, settings
from crossagent.agents.claude.sandbox_needs import why_no_sandbox
from crossagent.agents.terminal.processes import own_process
from crossagent.model.turns import Turn
from tests.rig.headless import put
from tests.rig.repository import Repo


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Return a project on a machine that has all that the sandbox needs, with stand-ins in `tmp_path/bin`."""
    for program in ("git", "bash", "socat"):
        put_program(tmp_path, program, f'exec {shutil.which(program)} "$@"')
    put_program(tmp_path, "bwrap", "")
    put_program(tmp_path, "claude", "echo '2.1.358 (Claude Code)'")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(settings, "MANAGED", tmp_path / "managed")
    return Repo.create(tmp_path / "project").path


def put_program(folder, name, script):
    put(folder / "bin" / name, f"#!/bin/sh\n{script}\n")
    (folder / "bin" / name).chmod(0o755)


@pytest.mark.parametrize(
    ("program", "script", "reason"),
    [
        ("bwrap", None, "needs bubblewrap"),
        ("socat", None, "needs socat"),
        ("bwrap", "echo No permissions >&2; exit 1", "(No permissions). Allow unprivileged user namespaces"),
        ("claude", "echo '2.1.99 (Claude Code)'", "2.1.358 or newer"),
    ],
)
def test_a_machine_that_lacks_something_is_told_what(project, tmp_path, program, script, reason):
    assert why_no_sandbox(project, in_pane=False) is None
    (tmp_path / "bin" / program).unlink()
    if script:
        put_program(tmp_path, program, script)
    assert reason in why_no_sandbox(project, in_pane=False)


@pytest.mark.parametrize(
    ("managed", "name"),
    [
        ({"sandbox": {"enabled": False}}, "sandbox.enabled"),
        ({"sandbox": {"excludedCommands": ["docker"]}}, "sandbox.excludedCommands"),
        ({"sandbox": {"network": {"ofALaterRelease": True}}}, "sandbox.network.ofALaterRelease"),
        ({"permissions": {"allow": ["WebFetch(domain:example.com)"]}}, "WebFetch(domain:example.com)"),
        ({"allowManagedPermissionRulesOnly": True}, "allowManagedPermissionRulesOnly"),
        ({"env": {"CLAUDE_CODE_SHELL": "/bin/zsh"}}, "CLAUDE_CODE_SHELL"),
    ],
)
def test_managed_settings_that_loosen_it_are_named(project, tmp_path, managed, name):
    strict = {"enabled": True, "allowUnsandboxedCommands": False, "filesystem": {"denyRead": ["~/x"]}}
    put(tmp_path / "managed/managed-settings.json", {"sandbox": strict})
    assert why_no_sandbox(project, in_pane=False) is None
    put(tmp_path / "managed/managed-settings.d/team.json", managed)
    assert why_no_sandbox(project, in_pane=False).startswith(f"{name} in ")


def test_a_user_who_denies_the_shell_gets_none(project, tmp_path):
    put(tmp_path / ".claude/settings.json", {"permissions": {"deny": ["Bash"]}})
    assert "covers every command" in why_no_sandbox(project, in_pane=False)


def test_a_pane_whose_login_is_in_the_branch_keeps_that_and_gets_no_shell(project):
    put(project / ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": "http://gateway.example"}})
    assert "its login comes from the project's settings" in why_no_sandbox(project, in_pane=True)


def test_each_form_of_a_denial_becomes_an_absolute_glob(project, tmp_path):
    rules = ["Read(*.key)", "Read(./vault/**)", "Read(a/b)", "Read(~/notes)", "Read(//srv/x)", "Read(/top)"]
    put(project / ".claude/settings.json", {"permissions": {"ask": [*rules, "Edit(other)", 7]}})
    own = {"filesystem": {"denyRead": ["~/taxes"]}, "credentials": {"files": [{"path": "token"}]}}
    put(tmp_path / ".claude/settings.json", {"sandbox": own})
    assert denials.unreadable_globs(own_process(), project) == [
        *(f"{project}/{name}" for name in ("**/*.key", "**/vault", "a/b")),
        f"{tmp_path}/notes",
        "/srv/x",
        f"{project}/top",
        f"{tmp_path}/taxes",
        f"{tmp_path}/.claude/token",
    ]


@pytest.mark.parametrize(
    ("text", "exits"),
    [
        ("Exit code 2\nno such file", [2]),
        ("Exit code 143\nCommand timed out after 1s", [None]),
        ("Exit code 137\n[Request interrupted by user for tool use]", [None]),
        ("Permission to use Bash with command make has been denied.", []),
        ("Sandbox is required but failed to initialize", []),
    ],
)
def test_an_error_counts_as_a_failure_only_if_the_command_ran_to_its_end(text, exits):
    turn = Turn()
    commands.take_call({"id": "1", "name": "Bash", "input": {"command": "make"}}, turn)
    commands.take_result({"tool_use_id": "1", "is_error": True, "content": text}, f"Error: {text}", turn)
    assert [run.exit for run in turn.ran.values()] == exits
