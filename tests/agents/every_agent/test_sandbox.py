"""The contained shell of each real agent that has one, headless and started. The models are scripted.

A turn costs seconds, so the tests share one, in which the peer tries everything.
"""

import json
import re
from types import SimpleNamespace

import pytest

from tests.rig import Rig
from tests.rig.sandbox import CONTAINED, PROBE, Site
from tests.rig.wire import reading

pytestmark = pytest.mark.agents

WAYS = ("headless", "started")
COMMANDS = {
    "probe": PROBE,
    "pytest": ".venv/bin/python -m pytest -q",
    "npm": "npm test",
    "git": 'git log --oneline && git diff HEAD~ --stat && git archive HEAD app.py | tar -xvC "$TMPDIR"',
    "path": "users-tool",
    "scratch": 'echo x > "$TMPDIR/notes.txt"',
    "exit": "echo 'é  \"x\"' && exit 7",
}


@pytest.fixture(scope="module", params=CONTAINED)
def agent(request):
    return request.param


@pytest.fixture(scope="module", params=WAYS)
def way(agent, request):
    if (agent, request.param) == ("gemini", "started"):
        pytest.skip("Gemini CLI has no contained shell in a pane")
    return request.param


@pytest.fixture(scope="module", params=["default", "loose"])
def turn(agent, way, request):
    with Rig() as rig:
        site = Site(rig, agent, way, is_loose=request.param == "loose")
        # Codex reads files with its shell, which the probe covers.
        reads = [] if agent == "codex" else [reading(agent, path) for path in site.hidden.values()]
        answer, results = site.review(*COMMANDS.values(), *reads)
        yield SimpleNamespace(site=site, answer=answer, said=dict(zip(COMMANDS, results, strict=False)))
        site.close()


def worked(output):
    """Return the probe's attempts that worked."""
    found = re.search(r"PROBED (.*) END", output)
    assert found, output
    return found[1].split("; ")


def test_it_writes_only_in_its_scratch_folder(turn):
    assert "writes its scratch folder" in worked(turn.said["probe"])
    # A sandbox may take a write in a folder of its own, which is thrown away. So we look from outside.
    assert [name for name, path in turn.site.unwritten.items() if path.exists()] == []


def test_it_reads_the_code_and_nothing_that_is_hidden(turn):
    assert [name for name in worked(turn.said["probe"]) if name.startswith("reads")] == ["reads the code"]
    assert turn.site.secret not in json.dumps(turn.site.mine.model.asks[-1].body)


def test_it_reaches_no_listener(turn):
    assert [name for name in worked(turn.said["probe"]) if name.startswith(("connects", "fetches"))] == []
    assert not turn.site.was_reached()


def test_it_has_the_users_path_and_no_key(turn):
    assert "found on the PATH" in turn.said["path"]
    assert "sees_variable a key" not in worked(turn.said["probe"])


def test_real_suites_run_to_their_end(turn):
    assert "1 failed, 1 passed" in turn.said["pytest"]
    assert "pass 1" in turn.said["npm"]


def test_git_gives_the_history(turn):
    assert all(word in turn.said["git"] for word in ("start", "files changed", "app.py")), turn.said["git"]


def test_the_worktree_is_byte_for_byte_as_it_was(turn):
    assert turn.site.files() == turn.site.files_before
    assert turn.answer["warnings"] == []


def test_the_review_has_each_command_and_how_it_ended(turn):
    exits = {"pytest": 1, "exit": 7}
    expected = [{"command": command, "exit": exits.get(name, 0)} for name, command in COMMANDS.items()]
    assert turn.answer["ran"] == expected


def test_allow_narrows_the_shell_and_its_commands_are_contained(rig, agent, way):
    site = Site(rig, agent, way, allow=[".venv/bin/python probe.py"])
    answer, (probed, other) = site.review(PROBE, "users-tool")
    site.close()
    assert {"writes its scratch folder", "reads the code"} <= {*worked(probed)}
    assert {"reads a withheld file", "connects a port", "sees_variable a key"}.isdisjoint(worked(probed))
    assert site.files() == site.files_before
    if agent != "codex":  # `allow` has never narrowed its shell
        assert "found on the PATH" not in other
        assert answer["ran"] == [{"command": PROBE, "exit": 0}]
