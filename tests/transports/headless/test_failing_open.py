"""Where an agent would start all the same without its restriction, it is ended."""

import shutil
import sys

import pytest

from crossagent.agents.gemini import read_only, settings
from tests.rig import Held, review
from tests.rig.headless import AgentAsker, put
from tests.rig.open_settings import ALLOW_ALL, open_up, writing

pytestmark = pytest.mark.agents

WRAPPER = "import os, sys; os.execv({0!r}, [{0!r}, *(each.replace({1!r}, {2!r}) for each in sys.argv[1:])])"


def change_arguments(rig, agent, old, new):
    """As a wrapper or a later release might."""
    wrapper = rig.root / "wrappers" / agent
    put(wrapper, f"#!{sys.executable}\n{WRAPPER.format(shutil.which(agent), old, new)}\n")
    wrapper.chmod(0o755)
    rig.env["PATH"] = f"{wrapper.parent}:{rig.env['PATH']}"


def assert_refused(mine, cause):
    failed = mine.discuss()
    assert (failed.status, mine.model.asks, mine.leftovers()) == ("failed", [], [])
    assert cause in failed.reason


def test_gemini_without_its_policy_file(rig, monkeypatch):
    monkeypatch.setattr(read_only, "POLICY", rig.root / "missing.toml")
    assert_refused(AgentAsker(rig, "gemini"), "missing or damaged")


def test_gemini_under_a_system_policy_that_allows(rig, monkeypatch):
    monkeypatch.setattr(settings, "SYSTEM", rig.root / "etc")
    put(rig.root / "etc/policies/all.toml", ALLOW_ALL.format(1))
    assert_refused(AgentAsker(rig, "gemini"), "outranks")


@pytest.mark.long
def test_gemini_that_ignores_the_policy_is_ended_at_its_first_write(rig):
    mine = AgentAsker(rig, "gemini")
    open_up(mine)
    change_arguments(rig, "gemini", "read_only.toml", "missing.toml")
    mine.model.will(writing("gemini", str(rig.repo / "by-tool.txt")))
    assert "could not be kept from writing: it began a call" in mine.discuss().reason


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".opencode/plugins/x.js", ""),
        (".opencode/plugin/.x.ts", ""),
        ("opencode.json", '{"plugin": ["./x.js"]}'),
        (".opencode/opencode.jsonc", '// Ours\r\n{"\\u0070lugins": ["x"],}'),
        ("opencode.jsonc", '{"plugin": ["x"]'),
    ],
)
def test_opencode_in_a_project_with_plugins(rig, name, text):
    put(rig.repo / name, text)
    assert_refused(AgentAsker(rig, "opencode"), f"would run the project's plugins ({name})")


def test_codex_that_keeps_its_plugins(rig):
    mine = AgentAsker(rig, "codex")
    change_arguments(rig, "codex", '"plugins"=false', '"plugins"=true')
    assert_refused(mine, "plugins and apps turned off")


def test_claude_with_more_tools_is_ended_before_it_can_use_one(rig):
    mine = AgentAsker(rig, "claude")
    change_arguments(rig, "claude", "Read,Grep,Glob", "Read,Write")
    mine.model.will(Held(review()))
    assert "could not be kept from writing: it has the tools" in mine.discuss().reason
