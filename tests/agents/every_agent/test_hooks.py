"""Each real agent drives with our hooks, on a scripted model that never calls our tools by itself."""

import json
import sys

import pytest

from crossagent import pairing
from crossagent.agents.known import AGENTS
from crossagent.install import setup
from tests.rig import SERVE, Call, Say, review, until
from tests.rig.human import Human

pytestmark = pytest.mark.agents(seconds=30)

GREETING = "you pair with"
REMINDER = "no peer has seen your change to"
UNASKING = {
    "claude": ("--allowedTools=Bash,Write,Agent",),
    "codex": ("--dangerously-bypass-approvals-and-sandbox",),
    "gemini": ("--yolo",),
    "opencode": (),
    "copilot": ("--allow-all",),
}
HEADLESS = {"claude": "-p", "codex": "exec", "gemini": "-p", "opencode": "run", "copilot": "-p"}
TASK = {"description": "Help", "prompt": "Subtask."}
SUBAGENT = {
    "claude": Call("Agent", TASK | {"subagent_type": "general-purpose"}),
    "gemini": Call("invoke_agent", {"agent_name": "generalist", "prompt": "Subtask."}),
    "opencode": Call("task", TASK | {"subagent_type": "general"}),
    "copilot": Call("task", TASK | {"agent_type": "general-purpose", "name": "help", "mode": "sync"}),
}


def writing(agent, path):
    """Return the call of the agent's own edit tool that creates a file."""
    patch = f"apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {path}\n+x = 1\n*** End Patch\nEOF"
    return {
        "claude": Call("Write", {"file_path": str(path), "content": "x = 1\n"}),
        "codex": Call("shell", {"command": patch}),
        "gemini": Call("write_file", {"file_path": str(path), "content": "x = 1\n"}),
        "opencode": Call("write", {"filePath": str(path), "content": "x = 1\n"}),
        "copilot": Call("create", {"path": str(path), "file_text": "x = 1\n"}),
    }[agent]


def set_auto(rig, is_on):
    pairing.auto.set_auto(Human(rig).caller, "cli", is_on)


def heard(ask, text):
    return json.dumps(ask.body).count(text)


class Driver:
    """An agent with our hooks, whose Python is a script that logs each run of a hook once it is over."""

    def __init__(self, rig, agent, monkeypatch):
        self.model = rig.prepare(agent, SERVE)
        self.model.script = lambda ask: Say("Done.")
        self._log = rig.root / "hook.log"
        self._log.touch()
        python = rig.root / "logging python"
        python.write_text(
            f'#!/bin/sh\nanswer=$({sys.executable} "$@" 2>>{rig.root}/hook.errors)\n'
            f'printf "%s %s\\n" "$5" "$answer" >>{self._log}\nprintf %s "$answer"\n'
        )
        python.chmod(0o700)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "executable", str(python))
            list(setup.set_up_hooks(True, bool, dry_run=False))
        self.actor = rig.start(agent, args=UNASKING[agent])

    def answers(self):
        """Return what the turn-end hook has answered so far, with "" where it kept quiet."""
        return [line[4:] for line in self._log.read_text().splitlines() if line.startswith("end ")]

    def turn(self, prompt, *steps, stops):
        """Have the model take these steps, and return the hook's answers once it has stopped so often."""
        count = len(self.answers())
        self.model.will(*steps)
        self.actor.await_rest()
        self.actor.enter(prompt)
        until(lambda: len(self.answers()) >= count + stops, 90, self.explain)
        self.actor.await_rest()
        return self.answers()[count:]

    def explain(self):
        return f"{self.actor.screen()}\n{self._log.read_text()}"


def test_a_day_under_auto(rig, agent, monkeypatch):
    assert rig.crossagent("start", "practice").returncode == 0
    set_auto(rig, True)
    driver = Driver(rig, agent, monkeypatch)
    asks = driver.model.asks

    (rig.repo / "by_hand.py").write_text("y = 2\n")
    assert driver.turn("Look around.", Call("shell", {"command": "ls"}), stops=1) == [""]
    assert heard(asks[-1], GREETING) == 1

    obeying = Call("discuss", {"message": "I wrote it.", "kind": "implementation", "diff": True})
    command = Call("shell", {"command": "cp app.py one.py"})
    first, second = driver.turn("Edit and obey.", command, Say("Done."), obeying, stops=2)
    assert (f"{REMINDER} one.py." in first, second) == (True, "")
    assert "AGREE" in asks[-1].results[-1]

    set_auto(rig, False)  # the conversation has called `discuss`, and that is enough
    first, second = driver.turn("Edit and ignore.", writing(agent, rig.repo / "two.py"), stops=2)
    assert (f"{REMINDER} two.py." in first, second) == (True, "")
    assert (heard(asks[-1], REMINDER), heard(asks[-1], GREETING)) == (2, 1)

    set_auto(rig, True)
    if agent in SUBAGENT:  # the scripted model does not play Codex's subagents
        check_subagent(rig, agent, driver)

    driver.actor.enter(AGENTS[agent].reset_command)
    until(lambda: "Done." not in driver.actor.screen(), 30, driver.explain)
    assert driver.turn("Start afresh.", stops=1) == [""]
    assert (heard(asks[-1], GREETING), heard(asks[-1], REMINDER)) == (1, 0)

    count = len(driver.answers())
    driver.model.will(writing(agent, rig.repo / "by_peer.py"), review())
    assert Human(rig, driver.actor).discuss().verdict == "AGREE"
    assert until(lambda: driver.answers()[count:], 60, driver.explain) == [""]

    driver.model.will(writing(agent, rig.repo / "headless.py"))
    rig.run(agent, HEADLESS[agent], "Edit.", *UNASKING[agent])
    assert (rig.repo / "headless.py").exists()
    assert (heard(asks[-1], GREETING), heard(asks[-1], REMINDER)) == (0, 0)
    assert not any(driver.answers()[count:])
    assert (rig.root / "hook.errors").read_text() == ""


def check_subagent(rig, agent, driver):
    """Check that a subagent hears nothing, and that its driver is reminded of the subagent's edit."""
    edit = writing(agent, rig.repo / "three.py")
    subagent_asks = []

    def play(ask):
        if "Subtask." not in ask.prompt:
            return Say("Done.")
        subagent_asks.append(ask)
        ending = Call("complete_task", {"response": "Done."}) if agent == "gemini" else Say("Done.")
        return ending if ask.results else edit

    driver.model.script = play
    count = len(driver.answers())
    driver.turn("Delegate.", SUBAGENT[agent], stops=1)
    until(lambda: any(answers := driver.answers()[count:]) and not answers[-1], 60, driver.explain)
    driver.actor.await_rest()
    [reminder] = filter(None, driver.answers()[count:])
    assert "three.py" in reminder
    assert {heard(ask, GREETING) + heard(ask, REMINDER) for ask in subagent_asks} == {0}
