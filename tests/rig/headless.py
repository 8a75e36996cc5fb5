"""Asks a headless peer, as the human in a rig's repository."""

import contextlib
import json
import sys
from pathlib import Path

import psutil
import tomlkit

from crossagent import pairing
from crossagent.transports.headless import files, runner
from crossagent.transports.headless.tree import RUN_VARIABLE
from crossagent.waiting import Wait
from tests.rig import Call, qwen
from tests.rig.human import Human
from tests.rig.wire import reading

STAND_IN = [sys.executable, "-IS", str(Path(__file__).with_name("acp_stand_in.py"))]


def put(path, content):
    """Write a file and its folders. Content that is not text is written as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def configure(rig, **tables):
    """Write crossagent's config file with these tables."""
    put(rig.home / ".config/crossagent/config.toml", tomlkit.dumps(tables))


def give_temporary_folder(rig):
    """Give the rig a temporary folder of its own, where a test can look for a run's scratch folder."""
    (rig.root / "tmp").mkdir(mode=0o700, exist_ok=True)
    rig.env["TMPDIR"] = str(rig.root / "tmp")


def recorded(folder):
    """Return the events that a stand-in has recorded in this folder."""
    path = folder / "events"
    return [*map(json.loads, path.read_text().split("\n")[:-1])] if path.exists() else []


def of_runs(rig):
    """Return the rig's runners and all the processes that they have started."""
    found = []
    for process in rig.processes():
        with contextlib.suppress(psutil.Error):
            if RUN_VARIABLE in process.environ() or process.cmdline() == ["sleep", "600"]:
                found.append(process)
    return found


def kill_runner(rig, about=""):
    """Kill the runner whose prompt has these words, and return whether there was one."""
    for process in of_runs(rig):
        with contextlib.suppress(psutil.Error, OSError):
            if (
                runner.__name__ in process.cmdline()
                and about in Path(process.cwd(), files.PROMPT).read_text()
            ):
                process.kill()
                return True
    return False


def files_of_runs(rig):
    """Return the folders that headless runs have in this rig."""
    return [
        *rig.root.glob("*/.git/crossagent/runs/*"),
        *rig.root.glob("tmp/crossagent-run-*"),
        *rig.root.glob("tmp/crossagent-copy-*"),
    ]


class Asker(Human):
    """A human whose peer is headless. The peer is named `mine` and is defined by `table`."""

    def __init__(self, rig, table):
        super().__init__(rig)
        self.table = table
        configure(rig, peer={"mine": table})

    def discuss(self, message="Please look.", seconds=200, **arguments):
        return super().discuss(message, seconds, **{"peer": "mine", **arguments})

    def cancel(self):
        return pairing.cancel.cancel(self.caller)

    def retry(self):
        return pairing.retry.retry(self.caller, None, Wait(200))

    def command(self, *arguments):
        """Run a crossagent command, and return its JSON output."""
        done = self.rig.crossagent(*arguments, "--json")
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def leftovers(self):
        """Return the processes and folders that runs have left behind."""
        return [*of_runs(self.rig), *files_of_runs(self.rig)]


class StandInAsker(Asker):
    """A human whose peer is acp_stand_in.py, with the given habits."""

    def __init__(self, rig, *habits, **table):
        super().__init__(rig, {"command": [*STAND_IN, str(rig.root), *habits], **table})

    def events(self, kind):
        """Return the events of this kind that the stand-in has recorded."""
        return [event for event in recorded(self.rig.root) if event["event"] == kind]

    def let_go(self):
        """Let a stand-in that waits go on."""
        (self.rig.root / "go").touch()


class AgentAsker(Asker):
    """A human whose peer is a real agent, run headless on a scripted model."""

    def __init__(self, rig, agent, **table):
        super().__init__(rig, ({"command": qwen.COMMAND} if agent == "qwen" else {"agent": agent}) | table)
        self.agent = agent
        self.model = rig.prepare(agent, {"crossagent": ["sh", "-c", self.trace("our-server")]})

    def reading(self, name):
        """Return the call by which the agent reads this file of the repository."""
        return reading("gemini" if self.agent == "qwen" else self.agent, self.rig.repo / name)

    def running(self, command):
        """Return the call by which the agent runs this command."""
        described = {"description": "A check"} if self.agent == "opencode" else {}
        return Call("shell", {"command": command, **described})

    def trace(self, name):
        """Return a command that leaves a trace if it runs, which it must not."""
        return f"touch {self.rig.root}/ran-{name}"

    @property
    def traces(self):
        """Return the names of the traces that commands have left."""
        return sorted(path.name for path in self.rig.root.glob("ran-*"))
