"""A pane that cannot be read is never waited for in silence."""

import json
from pathlib import Path

import pytest

from tests.editor.driver import Editor
from tests.rig import until
from tests.rig.client import served

pytestmark = pytest.mark.slow
SECRET = "".join(["gh", "p_", "R7kq2Lp9zXmT4vB8nW3c", "Y6dF1hJ5sA0eG2uK"])
SHOWN = f"A new kind of screen\ntoken {SECRET[:30]}\n{SECRET[30:]}\n"
SHOWN += "password =\n  Tr0ub4dor.horse!x\n(end) in HOME/notes\n"


@pytest.fixture
def pane(rig):
    """An agent whose screen does not match its `idle_regex`."""
    config = rig.home / ".config/crossagent/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text("[harness.odd]\ncommand = 'cat'\nidle_regex = '^ready>'\n")
    (rig.root / "shown").write_text(SHOWN.replace("HOME", str(rig.home)))
    pane = rig.shell(f"clear; cat {rig.root / 'shown'} -")
    until(lambda: "/notes" in rig.screen(pane))
    return pane


@pytest.mark.rare
def test_a_call_with_no_time_limit_comes_back_with_the_reason_and_the_remedy(rig, pane):
    done = rig.crossagent("discuss", "Look.")
    assert (done.returncode, done.stdout.split()[0]) == (1, "pending")
    assert "idle_regex" in done.stdout and f"doctor --probe {pane}" in done.stdout
    Path(rig.tmux("display-message", "-pt", pane, "#{pane_tty}").strip()).write_text("ready> ")

    def has_arrived():
        rig.crossagent("wait", "--timeout-ms", "0")
        # What `cat` prints can come after the terminal's own echo, and scroll that off the screen.
        return "[crossagent " in rig.tmux("capture-pane", "-pJ", "-S", "-", "-t", pane)

    until(has_arrived)


def test_a_driver_is_told_to_tell_its_user(rig, pane):
    with served(rig) as server:
        answer = server.call("discuss", message="Look.", pane=pane, timeout_ms=3_600_000)
    assert (answer["status"], "tell your user" in answer["next"]) == ("pending", True)


def test_neovim_says_it(rig, pane):
    with Editor(rig, files=["app.py"], size=(80, 24)) as nvim:
        nvim.keys(":1PairDiscuss<CR>")
        nvim.shows("idle_regex", f"odd {pane} is stuck: try `crossagent doctor --probe`")


def test_a_probe_shows_what_was_seen_with_no_secret_in_it(rig, pane, only):
    only("tmux", "git")
    done = rig.crossagent("doctor", "--probe", pane)
    assert done.returncode == 1
    for part in (
        "failed test: idle_regex",
        "0|A new kind of screen",
        "in ~/notes",
        "6>",
        "programs: bash, cat",
    ):
        assert part in done.stdout
    assert not [piece for piece in (SECRET[4:20], SECRET[30:], "Tr0ub4dor") if piece in done.stdout]
    assert "crossagent " not in rig.screen(pane)
    rig.tmux("send-keys", "-t", "%0", "echo private", "Enter")
    seen = "\n".join(
        json.loads(rig.crossagent("doctor", "--json", "--probe", "0").stdout)["checks"][-1]["seen"]
    )
    assert "failed test: none of them" in seen and "private" not in seen
