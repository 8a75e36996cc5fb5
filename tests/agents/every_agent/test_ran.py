"""The commands that the agents with no sandbox ran, as their transcripts show. The models are scripted."""

import pytest

from tests.rig import Call, review
from tests.rig.headless import AgentAsker, put

pytestmark = [pytest.mark.agents, pytest.mark.parametrize("agent", ["opencode", "copilot"])]

MAY_RUN = {"opencode": (), "copilot": ("--allow-all-tools",)}


def shell(command, **arguments):
    return Call("shell", {"command": command, "description": "A check", **arguments})


def slow_steps(agent):
    """Return calls whose command does not end within the call, and how it then ends."""
    if agent == "opencode":
        return [shell("sh check.sh 4 600", timeout=300)], ("sh check.sh 4 600", None)
    reading = Call("read_bash", {"shellId": "slow", "delay": 30})
    return [shell("sh check.sh 4 1", mode="async", shellId="slow"), reading], ("sh check.sh 4 1", 4)


@pytest.mark.parametrize("way", ["headless", "own pane"])
def test_ran_has_each_command_that_was_not_refused(rig, agent, way):
    rig.prepare(agent)  # without the asker's dummy MCP server
    mine = AgentAsker(rig, agent, allow=["sh check.sh"])
    put(rig.repo / "check.sh", 'sleep "${2:-0}"; exit "$1"\n')
    slow, its_end = slow_steps(agent)
    refused = [shell("touch other"), shell("sh check.sh 0 > out")] if way == "headless" else []
    mine.model.will(shell("sh check.sh 0"), *refused, shell('sh check.sh "3"'), *slow, review())
    peer = ("--peer", "mine") if way == "headless" else ("--pane", rig.start(agent, args=MAY_RUN[agent]).pane)
    answer = mine.command("discuss", *peer, "Please run it.")
    ran = [(run["command"], run.get("exit")) for run in answer["ran"]]
    assert ran == [("sh check.sh 0", 0), ('sh check.sh "3"', 3), its_end]
