"""Peers that come back after a kill, each with its own record of what it was asked and what it said."""

import contextlib
import importlib
import json
import os
import random
import re
import secrets
import signal
import sys
import threading
import time
from pathlib import Path

import psutil

from tests.rig import Call, review, until

HERE = Path(__file__).parent
# A tool call that needs permission, and a sign of its dialog. OpenCode asks for none by default.
_ASKS_PERMISSION = {
    "claude": ({}, "Do you want to proceed?"),
    "codex": (
        {"sandbox_permissions": "require_escalated", "justification": "A test"},
        "Would you like to run",
    ),
    "gemini": ({}, "Allow once"),
}


class Peer:
    """A command in a pane, under shell.bash."""

    settle_seconds = 0  # a reply as old as this when its peer is killed must still reach the driver

    def __init__(self, rig, folder, cwd, argv):
        self.rig, self.folder = rig, folder
        self.kills = []
        folder.mkdir()
        where = ("-c", str(cwd), "-dP", "-F", "#{pane_id} #{pane_pid}")
        self.pane, pid = rig.tmux("new-window", *where, "bash", HERE / "shell.bash", folder, *argv).split()
        self._shell = psutil.Process(int(pid))

    def kill(self):
        """False if the peer is not running just now."""
        with contextlib.suppress(psutil.Error, ProcessLookupError):
            for child in self._shell.children():
                if child.name() not in ("stty", "bash") and child.status() != psutil.STATUS_ZOMBIE:
                    at = time.time()
                    os.killpg(child.pid, signal.SIGKILL)
                    self.kills.append(at)
                    return True
        return False

    def shell_input(self):
        """What the shell read, each time that it had the terminal."""
        until(lambda: self._shell.children())
        return [path.read_bytes().decode(errors="replace") for path in self.folder.glob("shell-*")]


class StandIn(Peer):
    def __init__(self, rig, folder, cwd, seed):
        program = folder.with_suffix(".bin") / "crossagent.practice"  # the name by which it is recognised
        program.parent.mkdir()
        program.symlink_to(HERE / "stand_in.py")
        super().__init__(rig, folder, cwd, [sys.executable, "-P", program, folder, seed])
        until(lambda: "Practice peer" in rig.screen(self.pane))

    def events(self):
        path = self.folder / "events"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


class RealAgent(Peer):
    """Its scripted model keeps the record, and a scripted person answers its dialogs."""

    settle_seconds = 1  # from the model's answer to the end of the turn in the agent's transcript

    def __init__(self, rig, folder, cwd, seed, agent):
        self._agent, self._dice, self._events = agent, random.Random(seed), []
        self._allowed = set()
        rig.prepare(agent).script = self._answer
        super().__init__(rig, folder, cwd, [agent])
        ready = importlib.import_module(f"tests.rig.{agent}").READY
        until(lambda: ready in rig.screen(self.pane), 180, lambda: rig.screen(self.pane))

    def events(self):
        return self._events

    def _note(self, event, **fields):
        self._events.append({"event": event, "at": time.time(), **fields})

    def _answer(self, ask):
        names = re.findall(r"soak-\d+", json.dumps(ask.body))[-1:]
        if ask.results:  # only a key lets the tool run, or refuses it
            self._note("dialog", keys="" if names[0] in self._allowed else "\x1b[0n(a key)")
        else:
            self._note("asked", names=names, whole="## Reply" in ask.text)
            if self._agent in _ASKS_PERMISSION and self._dice.random() < 0.2:
                threading.Thread(target=self._allow, args=names, daemon=True).start()
                command = f"mkdir {self.folder}/{names[0]}"
                return Call("shell", {"command": command, **_ASKS_PERMISSION[self._agent][0]})
        time.sleep(self._dice.uniform(0.05, 0.3))
        text = f"On {' '.join(names)}: {secrets.token_hex(8)}"
        self._note("replying", names=names, text=text)
        self._note("replied", names=names)
        return review("AGREE", text)

    def _allow(self, name):
        life = len(self.kills)
        sign = _ASKS_PERMISSION[self._agent][1]
        until(lambda: len(self.kills) > life or sign in self.rig.screen(self.pane), 120)
        time.sleep(1.5)  # the person reads it, while other requests wait for this pane
        if len(self.kills) == life:
            self._allowed.add(name)
            self.rig.tmux("send-keys", "-t", self.pane, "Enter")
