"""When Gemini CLI is given no contained shell, and why. Its program and bubblewrap are stand-ins."""

import os

import pytest

from crossagent import environment
from crossagent.agents.gemini import settings
from crossagent.agents.gemini.home_copy import home_with
from crossagent.agents.known import AGENTS
from tests.rig.headless import put

PACKAGE = "npm/gemini-cli"
RULE = '[[rule]]\ntoolName = "{}"\ndecision = "{}"\npriority = 10\n'


@pytest.fixture
def why(tmp_path, monkeypatch):
    """Return a function that writes files over a machine that is fit, and gives the reason."""
    monkeypatch.setattr(settings, "SYSTEM", tmp_path / "etc")
    programs = tmp_path / PACKAGE / "bundle"
    put(tmp_path / PACKAGE / "package.json", {"name": "@google/gemini-cli", "version": "0.100.0-preview.1"})
    for name in ("gemini", "bwrap"):
        put(programs / name, "#!/bin/sh\n")
        (programs / name).chmod(0o700)

    def reason(files, in_pane=False):
        for name, content in files.items():
            (tmp_path / name).unlink() if content is None else put(tmp_path / name, content)
        variables = {"PATH": str(programs), "GEMINI_CLI_HOME": str(tmp_path / "home")}
        monkeypatch.setitem(os.environ, "GEMINI_CLI_HOME", variables["GEMINI_CLI_HOME"])
        with environment.using(variables):
            return AGENTS["gemini"].why_no_sandbox(tmp_path / "repo", in_pane)

    return reason


def test_settings_that_the_user_or_a_branch_has_are_no_reason(why):
    off = {"security": {"toolSandboxing": False}}
    assert why({"home/.gemini/settings.json": off, "repo/.gemini/settings.json": off}) is None


def test_a_pane_has_none(why):
    assert "Ask it with no pane" in why({}, in_pane=True)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        (f"{PACKAGE}/bundle/bwrap", None, "Install the package bubblewrap"),
        (f"{PACKAGE}/bundle/bwrap", "#!/bin/sh\necho No permissions >&2; exit 1", "(No permissions)"),
        (f"{PACKAGE}/package.json", {"name": "@google/gemini-cli", "version": "0.61.0"}, "Upgrade"),
        (f"{PACKAGE}/package.json", None, "cannot be told"),
        ("etc/settings.json", {"security": {"toolSandboxing": False}}, "sets security.toolSandboxing"),
        ("etc/settings.json", {"context": {"includeDirectories": ["/"]}}, "sets context.includeDirectories"),
        ("etc/policies/a.toml", RULE.format("read_file", "allow"), "permits read_file"),
        ("home/.gemini/settings.json", {"tools": {"exclude": ["run_shell_command"]}}, "tools.exclude"),
        ("home/.gemini/policies/a.toml", RULE.format("run_shell_command", "deny"), "denies run_shell"),
        ("home/.gemini/policies/a.toml", RULE.format("*", "deny") + "argsPattern = '(?<a>b)'", "(?<a>b)"),
        ("home/.gemini/.env", "GEMINI_CLI_CUSTOM_HEADERS=x-team:ours", "GEMINI_CLI_CUSTOM_HEADERS"),
    ],
)
def test_a_limit_that_cannot_be_held_is_named(why, name, content, words):
    assert words in why({name: content})


def test_the_copy_of_its_settings_has_no_servers_key(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    servers = {"tracker": {"command": "tracker", "env": {"TRACKER_KEY": "made up"}}}
    put(tmp_path / "user/.gemini/settings.json", {"mcpServers": servers, "ui": {"theme": "own"}})
    copy = (home_with({}, tmp_path / "copy") / ".gemini/settings.json").read_text()
    assert "own" in copy and "TRACKER_KEY" not in copy
