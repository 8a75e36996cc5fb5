"""Every agent is found wherever and however it was started, and knows itself from its peers."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from crossagent import pairing
from tests.rig import SERVE, Call, Held, Rig, review, until
from tests.rig.human import Human

pytestmark = pytest.mark.agents
SLOW_TO_START = ("gemini", "opencode")


@pytest.fixture(
    scope="module",
    params=[
        "claude",
        "codex",
        "copilot",
        *(pytest.param(name, marks=pytest.mark.long) for name in SLOW_TO_START),
    ],
)
def agent(request):
    return request.param


def without_tmux_variables(serve):
    return {"crossagent": ["env", "-u", "TMUX", "-u", "TMUX_PANE", "-u", "TMUX_TMPDIR", *serve["crossagent"]]}


@pytest.fixture(scope="module")
def twins(agent):
    """Two of a kind on a named socket, whose servers get no tmux variables."""
    with Rig(socket_name="named") as rig:
        both = [rig.start(agent, without_tmux_variables(SERVE)) for _ in range(2)]
        for actor in both:
            until(actor.has_tools, 90, actor.screen)
        both[0].model.reset()
        yield both


def test_two_of_a_kind_each_know_their_pane_and_see_only_the_other(twins):
    for driver, other in (twins[::-1], twins):
        ping, listed = driver.drive(Call("ping"), Call("list_peers"))
        assert (ping["mode"], ping["pane"], ping["harness"]) == ("tmux", driver.pane, driver.name)
        assert [peer["pane"] for peer in listed["peers"]] == [other.pane]


def test_two_that_discuss_with_each_other_at_once_neither_deadlock_nor_loop(twins):
    gates = [Held(Call("discuss", {"message": "Look.", "pane": other.pane})) for other in twins[::-1]]
    tasks = [twin.begin(gate) for twin, gate in zip(twins, gates, strict=True)]
    until(lambda: all(gate.reached.is_set() for gate in gates), 60)
    for gate in gates:
        gate.release()
    results = [twin.finish(task)[0] for twin, task in zip(twins, tasks, strict=True)]
    answered, failed = sorted(results, key=lambda result: result["status"])
    assert (answered["verdict"], failed["status"]) == ("AGREE", "failed")
    assert "waiting for your review" in failed["reason"]
    assert len(twins[0].model.asks) == 1


def test_a_driver_in_another_worktree_speaks_for_that_one(twins):
    rig, agent = twins[0].rig, twins[0].name
    if agent != "codex":
        pytest.skip("Only Codex's panes share a server. Any other agent starts its own, where it works.")
    linked = rig.repo / ".worktrees/second"
    rig.run("git", "worktree", "add", "-q", str(linked))
    third = rig.start(agent, cwd=linked)
    until(third.has_tools, 90, third.screen)
    [ping] = third.drive(Call("ping"))
    assert (ping["pane"], ping["repo"]) == (third.pane, str(linked))
    rig.tmux("kill-pane", "-t", third.pane)


def test_a_peer_cannot_drive_or_decide_while_it_reviews(twins, enter):
    peer = twins[1]
    peer.model.reset()
    calls = Call("discuss", {"message": "And you?"}), Call("relay_decision", {"decision": "accept"})
    peer.model.will(*calls, review())
    assert Human(enter(peer.rig), peer).discuss().verdict == "AGREE"
    assert ["You are the peer" in result for result in peer.model.asks[-1].results] == [True, True]


def test_codex_finds_its_pane_beside_another_tmux_server_that_hangs(rig):
    other = rig.run("tmux", "-L", "other", "new-session", "-dPF", "#{pid}").stdout
    driver = rig.start("codex", SERVE)
    os.kill(int(other), signal.SIGSTOP)
    [ping] = driver.drive(Call("ping"))
    assert (ping["mode"], ping["pane"]) == ("tmux", driver.pane)


def test_a_wrapped_peer_in_a_subfolder_of_a_linked_worktree_with_its_own_config_folder(rig, agent):
    linked = rig.repo / ".worktrees/linked tree"  # inside the folder that the agent trusts
    rig.run("git", "worktree", "add", "-q", "-b", "side", str(linked))
    (linked / "sub").mkdir()
    model, moved = rig.prepare(agent), rig.root / "elsewhere"
    shutil.copytree(rig.home, moved, symlinks=True)
    if agent == "claude":
        shutil.copy(moved / ".claude.json", moved / ".claude")
    variable = {
        "claude": f"CLAUDE_CONFIG_DIR={moved}/.claude",
        "codex": f"CODEX_HOME={moved}/.codex",
        "gemini": f"GEMINI_CLI_HOME={moved}",
        "opencode": f"XDG_DATA_HOME={moved}/data",
        "copilot": f"COPILOT_HOME={moved}/.copilot",
    }[agent]
    wrapper = rig.root / "my-assistant"
    wrapper.write_text(f"#!/bin/sh\n{variable} {agent}\necho bye\n")
    wrapper.chmod(0o755)
    human = Human(rig, rig.adopt(agent, rig.shell(str(wrapper), cwd=linked / "sub")))
    [listed] = pairing.peers.list_peers(human.caller).peers
    assert (listed.harness, listed.worktree, listed.cwd) == (agent, str(linked), str(linked / "sub"))
    (rig.repo / "app.py").write_text("only_in_the_drivers_tree = 1\n")
    assert human.discuss(refs=["app.py:1"]).source == "transcript"
    assert f"Paths are relative to {rig.repo}\n" in model.asks[0].text
    assert "only_in_the_drivers_tree" in model.asks[0].text


@pytest.mark.tmux
def test_nothing_goes_to_the_newcomer_when_tmux_restarts_and_reuses_a_pane_id(rig):
    first = rig.start("claude")
    human = Human(rig, first)
    human.sees("idle")
    first.type("draft")
    assert human.discuss(seconds=0).status == "pending"
    rig.tmux("kill-server")
    rig.detach()
    until(lambda: rig.run("tmux", "new-session", "-d", "-x", "160", "-y", "45", check=False).returncode == 0)
    newcomer = rig.start("claude")
    human.sees("idle", newcomer)
    assert (newcomer.pane, human.wait().status, newcomer.model.asks) == (first.pane, "failed", [])


@pytest.mark.parametrize(
    ("name", "binary", "installed_as"),
    [
        ("claude", "@anthropic-ai/claude-code/bin/claude.exe", ".local/share/claude/versions/2.1.358"),
        ("codex", "@openai/codex-linux-*/vendor/*/bin/codex", "bin/codex-x86_64-unknown-linux-musl"),
    ],
)
def test_a_native_binary_is_found_under_the_name_that_its_installer_gives(rig, name, binary, installed_as):
    packages = Path(shutil.which(name)).parent.parent
    link = rig.home / installed_as
    link.parent.mkdir(parents=True)
    link.symlink_to(next(packages.glob(binary)))
    rig.prepare(name)
    answer = Human(rig, rig.adopt(name, rig.shell(str(link)))).discuss()
    assert (answer.harness, answer.source) == (name, "transcript")
