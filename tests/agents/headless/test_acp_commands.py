"""Which commands an ACP agent's tool calls show that it ran."""

import pytest

from crossagent.agents.headless.acp_commands import command_run_by
from crossagent.model.records import Ran
from tests.rig.headless import StandInAsker

CALL = {"kind": "execute", "status": "completed", "title": "Run it", "rawInput": {"command": "make 'é'"}}


@pytest.mark.parametrize(
    ("fields", "exit_code"),
    [
        ({}, None),
        ({"status": "in_progress"}, None),
        ({"rawOutput": "Exit Code: 1"}, None),
        ({"rawOutput": {"metadata": {"exit": 0}}}, 0),
        ({"status": "failed", "_meta": {"terminal_exit": {"exit_code": 2}}}, 2),
        ({"rawInput": {"command": ["/bin/bash", "-lc", "make 'é'"]}, "rawOutput": {"exit_code": 1}}, 1),
        ({"rawInput": None, "title": "make 'é'"}, None),
    ],
)
def test_a_command_is_as_it_was_written_and_has_only_an_exit_code_that_the_agent_gives(fields, exit_code):
    assert command_run_by(CALL | fields) == Ran(command="make 'é'", exit=exit_code)


@pytest.mark.parametrize("fields", [{"kind": "read"}, {"status": "pending"}, {"status": "failed"}])
def test_a_call_that_started_no_command_is_left_out(fields):
    assert command_run_by(CALL | fields) is None


@pytest.mark.slow
def test_a_command_that_we_refuse_is_left_out(rig):
    answer = StandInAsker(rig, "asks", allow=["make test"]).command("discuss", "--peer", "mine", "Look.")
    assert answer["ran"] == [{"command": "make test -k x", "exit": None}]
