"""Asks a headless peer, as the human in a rig's repository."""

import contextlib
import json
import sys
from pathlib import Path

import psutil
import tomlkit

from crossagent import pairing
from crossagent.transports.headless.tree import MARK
from tests.rig import Call, qwen
from tests.rig.human import Human
from tests.rig.wire import reading

STAND_IN = [sys.executable, "-IS", str(Path(__file__).with_name("stand_in.py"))]


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def configure(rig, **tables):
    put(rig.home / ".config/crossagent/config.toml", tomlkit.dumps(tables))


def of_runs(rig):
    """Every process that a runner of this rig has started, and the runners."""
    return [process for process in rig.processes() if MARK in environment_of(process)]


def environment_of(process):
    with contextlib.suppress(psutil.Error):
        return process.environ()
    return {}


class Asker(Human):
    def __init__(self, rig, monkeypatch, agent, table):
        super().__init__(rig)
        self.agent, self._monkeypatch = agent, monkeypatch
        if agent == "stand-in":
            self.table = {"command": STAND_IN, **table}
        else:
            # The server leaves a trace if it is ever started.
            self.model = rig.prepare(agent, {"crossagent": ["sh", "-c", f"touch {rig.root}/ran-our-server"]})
            self.table = {"command": qwen.COMMAND, **table} if agent == "qwen" else {"agent": agent, **table}
        configure(rig, peer={"mine": self.table})

    def discuss(self, message="Please look.", seconds=120, **arguments):
        for name, value in self.rig.env.items():
            self._monkeypatch.setenv(name, value)
        return super().discuss(message, seconds, **{"peer": "mine", **arguments})

    def cancel(self):
        return pairing.discuss.cancel(self.caller)

    def reading(self, name):
        path = self.rig.repo / name
        return reading("gemini" if self.agent == "qwen" else self.agent, path)

    def running(self, command):
        return Call(
            "shell", {"command": command} | ({"description": "A check"} if self.agent == "opencode" else {})
        )

    @property
    def traces(self):
        """Of the commands that must not run."""
        return sorted(path.name for path in self.rig.root.glob("ran-*"))

    @property
    def runs(self):
        return [*self.rig.repo.glob(".git/crossagent/runs/*")]

    def assert_nothing_is_left(self):
        assert (of_runs(self.rig), self.runs, [*self.rig.root.glob("tmp/crossagent-*")]) == ([], [], [])
