"""No agent can approve a change from its shell."""

import pytest

from crossagent import pairing
from crossagent.agents.known import AGENTS
from tests.rig import Call, review
from tests.rig.core import COMMAND

pytestmark = pytest.mark.agents


def test_its_shell_cannot_approve_and_has_the_variable_that_marks_it(human, peer, agent):
    (human.rig.repo / "app.py").write_text("changed = True\n")
    marker = AGENTS[agent].command_marker
    command = f"printenv {marker} | sed s/^./marked:/; {COMMAND} approve 2>&1; true"
    peer.model.will(Call("shell", {"command": command}), review())
    human.discuss(seconds=0)
    human.wait_until(lambda result: result.status == "answered" or human.approve())
    [output] = peer.model.asks[-1].results
    assert "can approve a change" in str(output)
    assert str(output).count("marked:") > str(output).count("/marked:/")  # some agents repeat the command
    assert not pairing.check.check(human.caller).passed
