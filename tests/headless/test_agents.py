"""Each real agent with no pane, on a scripted model. A turn costs seconds, so a test shows several things."""

import json
import shutil

import pytest

from crossagent.protocol.records import Usage
from tests.headless.asking import put
from tests.rig import AGENTS, Fail, Held, review

pytestmark = pytest.mark.agents

CODE = "def total(items):\n\treturn sum(items)  # @app.py é 日本 $HOME `x`\n"
SAID = "Tabs\tand é, 日本 and  two spaces.\n\n\tIndented <b> & `more`."
MODELS = {
    "claude": "claude-haiku-4-5",
    "codex": "rig-small",
    "gemini": "gemini-2.5-pro",
    "opencode": "rig/scripted",
    "copilot": "scripted-small",
    "qwen": None,
}
CONVERSATIONS = {
    "claude": ".claude/projects",
    "codex": ".codex/sessions",
    "gemini": ".gemini/tmp",
    "opencode": ".local/share/opencode",
    "copilot": ".copilot/session-state",
}


@pytest.mark.parametrize("agent", [*AGENTS, "qwen"])
def test_two_exact_rounds_with_no_tmux(rig, asker, agent):
    mine = asker(agent, **({"model": MODELS[agent]} if MODELS[agent] else {}))
    rig.only("git", "node", "cat", agent)
    secret = "-".join(["not", "for", "the", "peer"])
    put(rig.repo / ".git/info/exclude", ".env\n")
    put(rig.repo / ".env", f"WORD={secret}\n")
    put(rig.repo / "total.py", CODE)
    put(rig.repo / "other.py", "unchanged_since = 1\n")
    mine.model.will(mine.reading("app.py"), review("ADJUST", SAID), review("AGREE"))

    def discuss(*arguments):
        done = rig.crossagent("discuss", "--diff", "--peer", "mine", "--json", *arguments)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    first = discuss("/clear, then see @.env and @app.py")
    assert (first["verdict"], first["rationale"], first["transport"]) == ("ADJUST", SAID, "headless"), first
    assert len(first["warnings"]) == (agent == "qwen")
    opening = mine.model.asks[0]
    assert CODE.splitlines()[1] in opening.text
    assert secret not in json.dumps(opening.body)
    assert "return a + b" in mine.model.asks[1].results[0]

    put(rig.repo / "total.py", f"{CODE}added_later = 2\n")
    second = discuss("--topic", first["topic"], "And now?")
    assert (second["verdict"], second["round"], second["warnings"]) == ("AGREE", 2, first["warnings"])
    again = mine.model.asks[2]
    assert "added_later" in again.text
    assert "unchanged_since" not in again.text
    assert "unchanged_since" in json.dumps(again.body)
    if agent != "qwen":
        assert first["model"] == second["model"] == MODELS[agent]
        once = Usage(**second["usage"])
        assert once.output_tokens == 10
        assert Usage(**first["usage"]) == once.plus(once)
    mine.assert_nothing_is_left()


@pytest.mark.parametrize("agent", AGENTS)
def test_activity_shows_and_a_lost_conversation_gets_a_recap(rig, asker, agent):
    mine, held = asker(agent), Held(review("ADJUST", "A first thought."))
    mine.model.will(mine.reading("app.py"), held)
    mine.discuss(seconds=0)
    mine.wait_until(lambda pending: pending.activity == "reads app.py")
    held.release()
    first = mine.wait()
    shutil.rmtree(rig.home / CONVERSATIONS[agent])
    second = mine.discuss("And now?", topic=first.topic)
    assert (second.verdict, second.round) == ("AGREE", 2), second
    assert "whole topic" in second.warnings[0]
    assert len(mine.model.asks) == 3
    assert "A first thought." in mine.model.asks[2].text


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize(
    ("error", "remedy"),
    [(Fail(429, "You exceeded your current quota"), "Wait, or ask another peer"), (Fail(401), "sign in")],
    ids=["quota", "login"],
)
def test_a_hopeless_turn_is_not_tried_again_and_again(asker, agent, error, remedy):
    mine = asker(agent)
    mine.model.script = lambda _: error
    failed = mine.discuss()
    assert failed.status == "failed"
    assert remedy in failed.reason
    assert len(mine.model.asks) <= 3
    mine.assert_nothing_is_left()


@pytest.mark.parametrize(
    ("agent", "variables"),
    [
        ("claude", ["ANTHROPIC_API_KEY"]),
        ("codex", ["RIG_API_KEY"]),
        ("gemini", ["GEMINI_API_KEY"]),
        ("copilot", ["COPILOT_OFFLINE", "COPILOT_PROVIDER_BASE_URL"]),
    ],
)
def test_no_login_at_all(rig, asker, agent, variables):
    mine = asker(agent)
    for name in variables:
        del rig.env[name]
    assert "is not signed in" in mine.discuss().reason


@pytest.mark.parametrize(
    ("agent", "table", "sent"),
    [
        ("claude", {}, '"effort": "low"'),
        ("codex", {}, '"effort": "low"'),
        ("copilot", {"model": "gpt-5.4"}, '"reasoning_effort": "low"'),
    ],
)
def test_the_effort_reaches_the_model(asker, agent, table, sent):
    mine = asker(agent, effort="low", **table)
    assert mine.discuss().verdict == "AGREE"
    assert sent in json.dumps(mine.model.asks[0].body)
