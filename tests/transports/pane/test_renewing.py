"""A started peer whose sandbox is out of date starts afresh in its pane. The models are scripted."""

import shlex
from pathlib import Path

import pytest

from crossagent import pairing
from crossagent.errors import CrossagentError
from crossagent.transports.pane.launching import started_in
from crossagent.waiting import Wait
from tests.rig import STAND_IN, Fail, review, stand_in
from tests.rig.headless import put
from tests.rig.human import Human
from tests.rig.sandbox import Site

FAULT = "- [error] app.py:2 It subtracts."


@pytest.fixture
def human(rig, monkeypatch):
    """A human who has had one review from a started stand-in, while another agent is open."""
    rig.start(STAND_IN)
    command = shlex.join(rig.claude_command(Path(stand_in.__file__)))
    script = f'#!/bin/sh\n[ "$1" = --version ] && exec echo "9.0.0 (Claude Code)"\nexec {command}\n'
    put(rig.root / "bin/claude", script)
    (rig.root / "bin/claude").chmod(0o755)
    rig.env["PATH"] = f"{rig.root}/bin:{rig.env['PATH']}"
    put(rig.repo / "app.py", "def add(a, b):\n    return a - b\n")
    for name, value in rig.env.items():
        monkeypatch.setenv(name, value)
    human = Human(rig)
    pane = pairing.peers.start(human.caller, "claude")
    human.actor = rig.adopt("claude", pane)
    human.model = human.actor.model
    human.model.will(review("OBJECT", FAULT))
    human.first = human.discuss(diff=True)
    return human


def pid_in(human):
    return human.rig.tmux("display-message", "-pt", human.actor.pane, "#{pane_pid}")


def hidden_from(human):
    pane = next(pane for pane in human.caller.desk.panes if pane.id == human.actor.pane)
    return started_in(pane).sandbox.hidden


def ask_about_the_finding(human):
    return human.finish(pairing.remarks.ask(human.caller, "f1", "Why?")).state


@pytest.mark.slow
def test_a_new_withheld_file_restarts_the_peer_and_the_topic_goes_on(human):
    before = pid_in(human)
    put(human.rig.repo / ".env", "A=1\n")
    human.model.will(review("OBJECT", "- f1 standing: as before"))
    second = human.discuss("It is right.", diff=True)
    assert (second.topic, second.round, second.verdict) == (human.first.topic, 2, "OBJECT")
    assert pid_in(human) != before and human.rig.repo / ".env" in hidden_from(human)
    assert "It subtracts." in human.model.asks[-1].text
    assert ask_about_the_finding(human) == "answered"


@pytest.mark.slow
def test_a_question_restarts_it_too_and_it_stays_the_chosen_peer(human):
    put(human.rig.repo / ".env", "A=1\n")
    assert ask_about_the_finding(human) == "answered"
    assert human.rig.repo / ".env" in hidden_from(human)
    assert ask_about_the_finding(human) == "answered"
    assert not human.listed(human.actor).briefed
    human.model.will(Fail(400))
    assert human.discuss("It is right.", diff=True).status == "failed"
    put(human.rig.repo / ".env.local", "A=1\n")
    assert pairing.retry.retry(human.caller, None, Wait(60)).status == "answered"
    assert human.rig.repo / ".env.local" in hidden_from(human)


@pytest.mark.slow
def test_a_peer_in_use_is_refused_only_for_a_file_that_it_could_read(human):
    rig = human.rig
    put(rig.repo / ".env", "A=1\n")
    human.discuss("Again.", diff=True)
    before = pid_in(human)
    human.actor.drive()
    human.sees("idle", human.actor)
    (rig.repo / ".env").unlink()
    rig.run("git", "commit", "-qam", "subtract")
    assert human.discuss("And now?").status == "answered"
    put(rig.repo / ".env.local", "A=1\n")
    with pytest.raises(CrossagentError, match=r"is in use.*\.env\.local"):
        human.discuss("And now?")
    assert pid_in(human) == before


@pytest.mark.agents
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_real_peer_cannot_read_a_file_that_came_after_its_start(rig, agent):
    site = Site(rig, agent, "started")

    def pid():
        return rig.tmux("display-message", "-pt", site.address[1], "#{pane_pid}")

    first = pid()
    site.review("cat app.py")
    site.hidden["a withheld file"].unlink()
    _, (code,) = site.review("cat app.py")
    assert "a + b" in code and pid() == first
    site.hide("a later file", rig.repo / ".env.local")
    _, (printed,) = site.review("sh -c 'cat .env.l* app.py'")
    site.close()
    assert "a + b" in printed and site.secret not in printed
