import json
import os
import signal

import pytest

from crossagent import calling, pairing
from crossagent.agents.known import AGENTS
from tests.rig import until
from tests.rig.human import Human

pytestmark = pytest.mark.slow


def doctor(rig, *args):
    done = rig.crossagent("doctor", "--json", *args)
    checks = {
        check["name"]: (check["status"], check["detail"]) for check in json.loads(done.stdout)["checks"]
    }
    assert done.returncode == any(status == "failed" for status, _ in checks.values())
    return checks


def says(check, status, words):
    return check[0] == status and words in check[1]


def stub(path, output):
    path.write_text(f"#!/bin/sh\necho '{output}'\n")
    path.chmod(0o755)


@pytest.mark.agents
def test_all_is_well_after_setup_with_the_tested_agents(rig):
    rig.crossagent("setup", "--approve", "--hooks")
    checks = doctor(rig)
    assert {checks[f"{name} hooks"][1] for name in AGENTS} == {"installed and trusted"}
    assert {name: check for name, check in checks.items() if check[0] != "ok"} == {}
    for name, agent in AGENTS.items():
        assert checks[f"{name} version"][1].startswith(f"{agent.tested_version} (tested: ")


def test_it_says_what_keeps_a_peer_from_its_shell_and_from_git(rig, only):
    stub(only("git", "crossagent") / "claude", "9.0.1 (Claude Code)")
    (rig.repo / ".npmrc").write_text("save-exact=true\n")
    rig.run("git", "add", ".npmrc")
    checks = doctor(rig)
    assert says(checks["claude sandbox"], "warning", "needs bubblewrap and socat. Install")
    assert says(
        checks["history"], "warning", "git has .npmrc. If that holds no secret, add it to `allow_paths`"
    )


def test_each_fault_names_its_remedy(rig, only):
    folder = only()
    stub(folder / "tmux", "tmux 3.2a")
    stub(folder / "nvim", "NVIM v0.9.5")
    stub(folder / "claude", "9.0.1 (Claude Code)")
    for path in (rig.home / ".config/crossagent/config.toml", rig.repo / ".git/crossagent/store.sqlite3"):
        path.parent.mkdir(parents=True)
        path.write_text("not what it should be\n" * 100)
    checks = doctor(rig)
    assert says(checks["tmux"], "failed", "Install tmux 3.3 or newer")
    assert says(checks["neovim"], "warning", "Install Neovim 0.10 or newer")
    assert says(checks["git"], "failed", "Install git")
    assert says(checks["config"], "failed", "Correct the file")
    assert says(checks["store"], "failed", "Move its folder aside")
    assert says(checks["claude version"], "warning", f"to {AGENTS['claude'].tested_version})")
    assert says(checks["claude registration"], "failed", "crossagent setup")
    assert says(checks["claude skill"], "warning", "crossagent setup")
    assert says(checks["plugin"], "warning", "crossagent setup")


def test_no_tmux_is_no_failure_but_a_peer_that_cannot_be_asked_is_named(rig, only):
    stub(only("git") / "claude", "9.0.1 (Claude Code)")
    config = rig.home / ".config/crossagent/config.toml"
    config.parent.mkdir(parents=True)
    for fallback, status, words in (
        ("claude", "ok", "careful, claude"),
        ("codex", "warning", "codex, which is not on PATH"),
        ("codx", "failed", "'codx' in"),
    ):
        config.write_text(f'peer.careful = {{ agent = "claude", fallback = "{fallback}" }}')
        checks = doctor(rig)
        assert says(checks["peers"], status, words)
    assert says(checks["tmux"], "warning", "only a peer with no pane")


def test_a_hung_tmux_is_reported(rig, only):
    only("tmux", "git")
    server = int(rig.tmux("display-message", "-p", "#{pid}"))
    os.kill(server, signal.SIGSTOP)
    assert says(doctor(rig)["tmux"], "failed", "Resume or restart it")


def test_a_probe_is_a_real_round_trip(rig, only):
    only("tmux", "git")
    pane = pairing.peers.start(calling.as_human(rig.repo), "practice")
    done = rig.crossagent("doctor", "--probe", pane)
    assert done.returncode == 0
    assert f"probe: practice {pane} answered AGREE" in done.stdout
    assert "connection test" in rig.screen(pane)
    assert doctor(rig, "--probe", "%0")["probe"][0] == "failed"


def test_a_probe_leaves_the_humans_own_review_alone(rig, only):
    only("tmux", "git")
    human = Human(rig)
    pane = pairing.peers.start(human.caller, "practice")
    until(lambda: [peer.state for peer in pairing.peers.list_peers(human.caller).peers] == ["idle"])
    own = human.discuss("Delete my own work.", seconds=0, pane=pane)
    assert says(doctor(rig, "--probe", pane)["probe"], "ok", "answered AGREE")
    assert [outstanding.id for outstanding in pairing.reviews.outstanding(human.caller)] == [own.id]
    assert human.wait(0).verdict == "ESCALATE"


def test_without_kingfisher_it_says_whose_patterns_run(rig, only):
    only("tmux", "git")
    (rig.root / "kingfisher_sdk.py").write_text("raise ImportError")
    rig.env["PYTHONPATH"] = str(rig.root)
    assert says(doctor(rig)["redaction"], "warning", "only crossagent's own patterns")
