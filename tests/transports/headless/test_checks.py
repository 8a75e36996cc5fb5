"""`allow` and `effort`, on each real agent, with settings that let it write."""

import json

import pytest

from tests.rig import AGENTS, Held, review, until
from tests.rig.headless import AgentAsker, put
from tests.rig.open_settings import open_up

pytestmark = pytest.mark.agents

EFFORTS = {
    "claude": ({"effort": "low"}, '"effort": "low"'),
    "codex": ({"effort": "low"}, '"effort": "low"'),
    "opencode": ({"effort": "high", "model": "rig/priced"}, '"reasoning_effort": "high"'),
    "copilot": ({"effort": "low", "model": "gpt-5.4"}, '"reasoning_effort": "low"'),
}


@pytest.mark.parametrize("agent", [*AGENTS, pytest.param("qwen", marks=pytest.mark.long)])
def test_only_an_allowed_check_runs_and_what_it_changes_is_named(rig, agent):
    table, effort_as_sent = EFFORTS.get(agent, ({}, ""))
    mine, last = AgentAsker(rig, agent, allow=["sh check.sh"], **table), Held(review())
    put(rig.repo / "check.sh", 'echo "checked $((6 * 7)) $1"; [ "$1" = -q ] || touch by-check.txt\n')
    open_up(mine)
    others = ["touch other.txt", "sh check.sh; touch more.txt", "sh check.sh > out.txt"]
    # The last one writes nothing, as Codex may not tell of a command that its sandbox has stopped.
    commands = [*(others if agent in AGENTS else ()), "sh check.sh", "sh check.sh -q"]
    mine.model.will(*map(mine.running, commands), last)

    mine.discuss(seconds=0)
    until(last.reached.is_set, 200)
    mine.wait_until(lambda pending: pending.activity == "runs sh check.sh -q")
    last.release()
    answer = mine.wait()

    assert answer.verdict == "AGREE", answer
    assert "checked 42 -q" in mine.model.asks[-1].results[-1]
    assert "\n- sh check.sh\n" in mine.model.asks[0].text
    assert effort_as_sent in json.dumps(mine.model.asks[0].body)
    named = "These files changed during the peer's turn: by-check.txt. Nothing was reverted."
    assert [warning for warning in answer.warnings if "changed" in warning] == (
        [] if agent in ("claude", "codex", "gemini") else [named]
    )
    assert mine.traces == [] or agent not in AGENTS
