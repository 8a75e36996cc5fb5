"""Each real agent reads its copy of a reviewed range with no dialog. The models are scripted."""

import json
import re

import pytest

from crossagent.model.records import Review
from tests.rig import AGENTS, Call, Rig, review
from tests.rig.headless import AgentAsker, give_temporary_folder, put
from tests.rig.human import Human
from tests.rig.open_settings import open_up
from tests.rig.sandbox import CONTAINED, Site
from tests.rig.wire import reading

pytestmark = pytest.mark.agents


def top_in(ask):
    return re.findall(r"Paths are relative to ([\w/.-]+)", json.dumps(ask.body))[-1]


def commit_elsewhere(rig):
    rig.run("git", "switch", "-qc", "work")
    rig.run("sh", "-c", "echo 'walrus = 1' >unchanged.py && git add . && git commit -qm first")
    put(rig.repo / "app.py", "def add(a, b):\n    return a - b\n")
    rig.run("sh", "-c", "git commit -qam second && git switch -q main")


def searching(agent, folder):
    """Return the call by which the agent searches a folder. OpenCode would have to download ripgrep."""
    return {
        "gemini": Call("grep_search", {"pattern": "walrus", "dir_path": folder}),
        "qwen": Call("grep_search", {"pattern": "walrus", "path": folder}),
        "copilot": Call("grep", {"pattern": "walrus", "paths": folder, "output_mode": "content"}),
    }.get(agent) or reading(agent, f"{folder}/unchanged.py")


def script(model, agent, *also_read):
    reader = "gemini" if agent == "qwen" else agent
    model.will(
        *(lambda ask, name=name: reading(reader, f"{top_in(ask)}/{name}") for name in also_read),
        lambda ask: reading(reader, f"{top_in(ask)}/unchanged.py"),
        lambda ask: searching(agent, top_in(ask)),
        lambda ask: review("ADJUST", f"- [warning] {top_in(ask)}/unchanged.py:1 Odd."),
    )


def assert_read(model, answer):
    results = model.asks[-1].results
    assert ["walrus = 1" in result for result in results[-2:]] == [True, True], results
    assert [(finding.path, finding.line) for finding in answer.findings] == [("unchanged.py", 1)]


@pytest.mark.parametrize("name", AGENTS)
def test_in_a_pane_that_a_person_opened(rig, name):
    commit_elsewhere(rig)
    human = Human(rig, rig.start(name))
    script(human.peer.model, name)
    answer = human.discuss(diff="work^!")
    assert answer.verdict == "ADJUST", human.peer.screen()
    assert_read(human.peer.model, answer)
    assert [*rig.root.rglob("crossagent-copy-*")] == []


@pytest.mark.parametrize("name", [*AGENTS, "qwen"])
def test_with_no_pane_and_without_what_the_user_denies(enter, name):
    with Rig(terminal=None) as rig:
        give_temporary_folder(enter(rig))
        mine = AgentAsker(rig, name)
        open_up(mine)
        commit_elsewhere(rig)
        # This leaves out the programs that a sandbox needs. Codex brings its own.
        rig.only("git", "node", "cat", name)
        denied = () if name in ("copilot", "qwen") else ("users.txt", "projects.txt")
        script(mine.model, name, *denied)
        answer = Review(**mine.command("discuss", "--base", "work^!", "--peer", "mine", "Look."))
        assert answer.verdict == "ADJUST", answer
        assert_read(mine.model, answer)
        assert "kept from the peer" not in json.dumps(mine.model.asks[-1].body)
        assert mine.leftovers() == []


@pytest.mark.parametrize(
    ("name", "way"),
    [
        (name, way)
        for name in CONTAINED
        for way in ("headless", "started")
        if (name, way) != ("gemini", "started")
    ],
)
def test_a_contained_shell_runs_the_suites_of_the_copy_with_the_worktrees_dependencies(rig, name, way):
    site = Site(rig, name, way)
    (next(rig.repo.glob(".venv/lib/*/site-packages")) / "editable.pth").write_text(f"{rig.repo}/src\n")
    put(rig.repo / "src/library.py", "VERSION = 'on disk'\n")
    rig.run("sh", "-c", "git add . && git commit -qm library")
    on_disk = rig.run("git", "branch", "--show-current").stdout.strip()
    rig.run("git", "switch", "-qc", "reviewed")
    put(rig.repo / "src/library.py", "VERSION = 'reviewed'\n")
    put(rig.repo / "test_library.py", "import library\ndef test_it(): assert library.VERSION == 'reviewed'\n")
    rig.run("sh", "-c", f"git add . && git commit -qm change && git switch -q {on_disk}")
    commands = (f"PYTHONPATH=src {rig.repo}/.venv/bin/python -m pytest -q test_library.py", "npm test")
    model = site.mine.model
    model.will(
        *(
            lambda ask, command=command: site.running(f"cd {top_in(ask)} && {command}")
            for command in commands
        ),
        lambda ask: reading(name, f"{top_in(ask)}/src/library.py"),
        review(),
    )
    answer = site.mine.command("discuss", *site.address, "--base", "reviewed^!", "Run it.")
    site.close()
    by_pytest, by_npm, read = (ask.results[-1] for ask in model.asks[1:])
    assert "1 passed" in by_pytest
    assert "pass 1" in by_npm
    assert "reviewed" in read
    assert answer["ran"][:2] == [{"command": f"cd . && {command}", "exit": 0} for command in commands]
    assert (answer["warnings"], [*rig.root.rglob("crossagent-copy-*")]) == ([], [])
