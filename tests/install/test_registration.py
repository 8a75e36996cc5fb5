import json
import re

import pytest

from crossagent.agents import AGENTS
from crossagent.install import locations
from tests.rig import Call, Say, until

TOOLS = ("ping", "list_peers", "brief", "discuss", "wait_reply", "cancel", "read", "history")


@pytest.mark.agents
@pytest.mark.parametrize("name", AGENTS)
def test_after_setup_the_real_agent_has_the_tools_and_the_skill(rig, name):
    model = rig.prepare(name)
    assert rig.crossagent("setup", "--approve").returncode == 0
    actor = rig.start(name)
    [ping] = actor.drive(Call("ping"))
    assert (ping["harness"], ping["pane"]) == (name, actor.pane)
    actor.shows("Done.")
    model.will(Say("Hello."))
    actor.enter("hello")
    ask = until(lambda: model.asks, 30, actor.screen)[0]
    ours = [tool for tool in ask.tools if "crossagent" in tool]
    assert [tool for tool in TOOLS if not any(each.endswith(tool) for each in ours)] == []
    assert description() in json.dumps(ask.body)


def description():
    return re.search(r"^description: \W?([\w ]{20})", locations.SKILL.read_text(), re.MULTILINE)[1]
