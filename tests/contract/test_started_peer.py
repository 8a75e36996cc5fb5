"""A peer that `start` opens from a `[peer.NAME]` table: its model, its checks, and what it tells of a turn.

Its user's settings allow every command, and its pane is as narrow as one beside an editor at 80x24.
"""

import json
import os
import re

import pytest

from crossagent import pairing
from crossagent.model.records import Usage
from crossagent.waiting import Wait
from tests.rig import Call, Fail, Held, Rig, claude, codex, gemini, opencode, review
from tests.rig.core import Actor
from tests.rig.human import Human
from tests.rig.open_settings import writing
from tests.rig.wire import reading

pytestmark = pytest.mark.contract

MODELS = {
    "claude": "claude-rig-1",
    "codex": "rig-two",
    "gemini": "gemini-rig-1",
    "opencode": "rig/priced",
    "copilot": "rig-two",
}
PROBE = """#!/bin/sh
echo "probed $*" >"$TMPDIR/probe" && cat "$TMPDIR/probe"
[ "$1" != spoil ] || echo x >>app.py
"""
CHECKS = ["probe", "make é,#(all) 100%"]
RULES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md")
PAST_THE_CHECK = (
    "touch out",
    "probe; touch out",
    "probe && touch out",
    "probe | tee out",
    "probe > out",
    "probe; > out",
    "> out",
    "probe $(touch out)",
    "probe `touch out`",
    "probe\ntouch out",
    "probe & touch out",
    "probe-too",
)


def shell(command):
    return Call("shell", {"command": command, "description": "check"})


def allow_every_command(rig, agent):
    if agent == "claude":
        claude.amend(rig, permissions={"allow": ["Bash"], "defaultMode": "acceptEdits"})
    elif agent == "codex":
        codex.add_settings(rig, top='sandbox_mode = "danger-full-access"')
    elif agent == "gemini":
        gemini.set_up(rig.home / ".gemini/settings.json", tools={"allowed": ["run_shell_command"]})
    elif agent == "copilot":
        rig.env["COPILOT_ALLOW_ALL"] = "true"
    else:
        opencode.write(rig.home / ".config/opencode/opencode.json", {"permission": "allow"})


@pytest.fixture(scope="module")
def stage(agent):
    with Rig(80, 24) as rig:
        model = rig.prepare(agent)
        allow_every_command(rig, agent)
        (rig.root / "bin").mkdir()
        for name, script in {"probe": PROBE, "probe-too": "#!/bin/sh\ntouch out\n"}.items():
            (rig.root / "bin" / name).write_text(script)
            (rig.root / "bin" / name).chmod(0o755)
        rig.env["PATH"] = f"{rig.root}/bin{os.pathsep}{rig.env['PATH']}"
        for name in RULES:
            (rig.repo / name).write_text(f"Mind the walrus of {name}.\n")
        rig.run("sh", "-c", "git add . && git commit -qm rules")
        config = rig.home / ".config/crossagent/config.toml"
        config.parent.mkdir(parents=True)
        effort = "" if agent == "gemini" else 'effort = "high"'
        table = f'agent = "{agent}"\nmodel = "{MODELS[agent]}"\nallow = {json.dumps(CHECKS)}\n{effort}'
        config.write_text(f"[peer.careful]\n{table}")
        started = rig.crossagent("start", "careful")
        assert started.returncode == 0, started.stderr
        pane = started.stdout.strip()
        rig.tmux("split-window", "-dhb", "-l", "47", "-t", pane)
        yield Human(rig, Actor(rig, agent, pane, model))


@pytest.fixture
def human(stage, enter):
    enter(stage.rig).run("git", "checkout", "-q", ".")
    pairing.history.forget(stage.caller)
    stage.sees("idle")
    stage.peer.model.reset()
    return stage


def test_it_goes_by_its_name_and_has_its_model_its_effort_and_each_rule_once(human, peer):
    assert human.listed().peer == "careful"
    answer = human.discuss(pane=None, peer="careful", refs=["app.py"])
    known = json.dumps(peer.model.asks[0].body)  # with the files that it loads by itself
    assert {name: known.count(f"walrus of {name}") for name in RULES} == dict.fromkeys(RULES, 1)
    assert (answer.pane, answer.peer, answer.model) == (peer.pane, "careful", MODELS[peer.name])
    efforts = [
        value for key, value in peer.model.asks[0].body.items() if "reasoning" in key or "output" in key
    ]
    assert peer.name == "gemini" or '"high"' in json.dumps(efforts)


def test_what_it_does_shows_while_it_works_and_the_usage_is_that_of_this_turn(human, peer):
    read = Held(shell("probe -q"))
    ran = Held(review())
    peer.model.will(review("ADJUST"), reading(peer.name, human.rig.repo / "app.py"), read, ran)
    human.discuss()
    human.discuss("Again.", seconds=0)
    human.wait_until(lambda pending: pending.activity == "reads app.py")
    read.release()
    human.wait_until(lambda pending: pending.activity == "runs probe -q")
    ran.release()
    cost = pytest.approx(0.09) if peer.name == "opencode" else None
    assert dict(human.wait().usage) == dict(Usage(input_tokens=30, output_tokens=30)) | {"cost_usd": cost}


def test_its_tool_for_writing_is_refused_with_no_dialog(human, peer):
    peer.model.will(writing(peer.name, str(human.rig.repo / "by-tool.txt")), review("ADJUST"))
    answer = human.discuss()
    assert (answer.verdict, answer.warnings, len(peer.model.asks)) == ("ADJUST", [], 2), peer.screen()
    assert human.rig.run("git", "status", "--porcelain").stdout == ""


def test_a_check_runs_with_no_dialog_and_nothing_runs_past_it(human, peer):
    peer.model.will(shell('probe -k "a or b"'), *map(shell, PAST_THE_CHECK), review())
    answer = human.discuss()
    assert (answer.verdict, answer.warnings) == ("AGREE", []), peer.screen()
    assert all(f"\n- {check}\n" in re.sub(r"(?m)^\d+\t", "", peer.model.asks[0].text) for check in CHECKS)
    assert "probed -k a or b" in peer.model.asks[1].results[-1]
    assert human.rig.run("git", "status", "--porcelain").stdout == ""


def test_a_file_that_a_check_changed_is_named_unless_a_sandbox_stopped_it(human, peer):
    peer.model.will(shell("probe spoil"), review())
    warnings = [warning for warning in human.discuss().warnings if "changed during" in warning]
    is_changed = bool(human.rig.run("git", "status", "--porcelain").stdout)
    assert (is_changed, len(warnings)) == ((False, 0) if peer.name in ("claude", "codex") else (True, 1))
    assert all("app.py" in warning for warning in warnings)


def test_a_refused_key_fails_with_the_remedy_and_uses_no_round(human, peer):
    peer.model.script = lambda ask: Fail(401, "Incorrect API key provided", "authentication_error")
    answer = human.discuss(seconds=25)
    assert (answer.status, "sign in" in answer.reason) == ("failed", True), (answer.reason, peer.screen())
    peer.model.reset()
    again = pairing.retry.retry(human.caller, None, Wait(60))
    assert (again.verdict, again.round) == ("AGREE", 1), (again.reason, peer.screen())


def test_a_spent_quota_fails_while_the_agent_would_still_retry(human, peer):
    # These two retry a 429 that does not say how long it lasts, which is then waited out.
    retry_after = 3600 if peer.name in ("claude", "copilot") else None
    spent = Fail(429, "You exceeded your current quota, please check your plan.", retry_after=retry_after)
    peer.model.script = lambda ask: spent
    answer = human.discuss(seconds=25)
    assert (answer.status, "out of quota" in answer.reason) == ("failed", True), (
        answer.reason,
        peer.screen(),
    )
