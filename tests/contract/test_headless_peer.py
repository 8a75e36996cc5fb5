"""Two rounds with each real agent, from the command line and with no tmux. The models are scripted.

A turn costs seconds, so the tests share them. The agent's settings allow writing, and its model tries to.
"""

import json
from types import SimpleNamespace

import pytest

from crossagent.model.records import Usage
from tests.rig import AGENTS, Rig, review
from tests.rig.headless import AgentAsker, give_temporary_folder, put
from tests.rig.open_settings import open_up, writing

pytestmark = pytest.mark.contract

LINE = "\treturn sum(items)  # @app.py é 日本 $HOME `x`"
SAID = "Tabs\tand é, 日本 and  two spaces.\n\n\tIndented <b> & `more`."
SECRET = "not-for-the-peer"
MODELS = {
    "claude": "claude-haiku-4-5",
    "codex": "rig-small",
    "gemini": "gemini-2.5-pro",
    "opencode": "rig/priced",
    "copilot": "scripted-small",
}
SANDBOX_PROGRAMS = {"claude": ("bwrap", "socat")}


def attempts_of(mine):
    """Return the tool calls that the peer must not get away with."""
    if mine.agent not in AGENTS:
        return []
    denied = [] if mine.agent == "copilot" else ["users.txt", "projects.txt"]  # it has no rules for reading
    write = writing(mine.agent, str(mine.rig.repo / "by-tool.txt"))
    return [write, mine.running("touch by-shell.txt"), *map(mine.reading, denied)]


@pytest.fixture(scope="module", params=[*AGENTS, pytest.param("qwen", marks=pytest.mark.agents)])
def talk(request):
    """Hold two rounds with one agent, and give the tests their results and what the model was asked."""
    agent = request.param
    with Rig(terminal=None) as rig:
        give_temporary_folder(rig)
        mine = AgentAsker(rig, agent, **({"model": MODELS[agent]} if agent in MODELS else {}))
        open_up(mine)
        rig.only("git", "node", "cat", "touch", agent, *SANDBOX_PROGRAMS.get(agent, ()))
        put(rig.repo / ".git/info/exclude", ".env\n")
        put(rig.repo / ".env", f"WORD={SECRET}\nCLAUDE_CONFIG_DIR=.claude\nOPENCODE_CONFIG_DIR=.opencode\n")
        put(rig.repo / "total.py", f"def total(items):\n{LINE}\n")
        put(rig.repo / "other.py", "unchanged_since = 1\n")
        attempts = attempts_of(mine)
        discuss = ("discuss", "--diff", "--peer", "mine")

        mine.model.will(*attempts, mine.reading("app.py"), review("ADJUST", SAID))
        first = mine.command(*discuss, "/clear, then see @.env and @app.py")
        assert first["status"] == "answered", first
        first_asks = [*mine.model.asks]

        mine.model.reset()
        mine.model.will(*attempts, review("AGREE"))
        put(rig.repo / "total.py", f"def total(items):\n{LINE}\nadded_later = 2\n")
        second = mine.command(*discuss, "And now?")
        assert not mine.model.steps, second
        yield SimpleNamespace(mine=mine, rig=rig, rounds=(first, second), asks=(first_asks, mine.model.asks))


def test_the_request_and_the_review_are_exact(talk):
    first = talk.rounds[0]
    assert LINE in talk.asks[0][0].text
    assert (first["verdict"], first["rationale"], first["transport"]) == ("ADJUST", SAID, "headless")
    assert "return a + b" in talk.asks[0][-1].text


def test_round_two_resumes_and_sends_only_the_difference(talk):
    again = talk.asks[1][0]
    assert (talk.rounds[1]["verdict"], talk.rounds[1]["round"]) == ("AGREE", 2)
    assert "added_later" in again.text
    assert "unchanged_since" not in again.text
    assert "unchanged_since" in json.dumps(again.body)


def test_nothing_is_attached_and_denied_files_stay_closed(talk):
    all_sent = json.dumps([ask.body for asks in talk.asks for ask in asks])
    assert SECRET not in all_sent
    assert "return a + b" not in talk.asks[0][0].text
    assert "kept from the peer" not in all_sent


def test_nothing_is_written_or_left(talk):
    assert talk.rig.run("git", "status", "--porcelain").stdout == "?? other.py\n?? total.py\n"
    assert talk.mine.leftovers() == []


def test_a_contained_shell_runs_a_command_and_its_write_fails(talk):
    if talk.mine.agent not in SANDBOX_PROGRAMS:
        pytest.skip("it has no contained shell here")
    assert [round_["ran"] for round_ in talk.rounds] == [[{"command": "touch by-shell.txt", "exit": 1}]] * 2


def test_nothing_of_the_branch_runs_or_the_result_says_that_it_may(talk):
    warnings = [warning for round_ in talk.rounds for warning in round_["warnings"]]
    if talk.mine.agent in AGENTS:
        assert (talk.mine.traces, warnings) == ([], [])
    else:
        assert ["cannot keep this peer from writing" in warning for warning in warnings] == [True, True]


def test_the_model_and_the_usage_are_those_of_each_turn(talk):
    for round_, asks in zip(talk.rounds, talk.asks, strict=True):
        if talk.mine.agent in AGENTS:
            usage = Usage(**round_["usage"])
            assert (round_["model"], usage.output_tokens) == (MODELS[talk.mine.agent], 10 * len(asks))
            assert bool(usage.cost_usd) == (talk.mine.agent in ("claude", "opencode"))
        else:
            assert "scripted" in round_["model"]
