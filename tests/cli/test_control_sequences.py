"""No command lets a control sequence in a reply reach the terminal."""

import contextlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.rig import STAND_IN, review
from tests.rig.core import COMMAND

pytestmark = pytest.mark.slow


# A new title, the clipboard, a cleared screen (with ESC and as one character), a reset, an overwritten line,
# and reversed text.
CONTROLS = (
    "\x1b]2;owned\x07",
    "\x1b]52;c;b3duZWQ=\x07",
    "\x1b[2J",
    "\x9b2J",
    "\x1bc",
    "\r",
    "\x08",
    "\u202e",
)


def on_a_terminal(rig, *arguments):
    """Run a command on a terminal that changes no byte, and return all that it wrote."""
    ours, theirs = os.openpty()
    subprocess.run(["stty", "-opost"], stdin=theirs, check=True)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    written = b""
    with subprocess.Popen([COMMAND, *arguments], cwd=rig.repo, env=rig.env, **streams):
        os.close(theirs)
        with contextlib.suppress(OSError):  # the terminal has closed
            while piece := os.read(ours, 65536):
                written += piece
    os.close(ours)
    return written.decode()


def test_control_sequences_in_a_reply_never_reach_the_terminal(rig):
    hostile = "before" + "".join(f"<{control}>" for control in CONTROLS) + "after"
    labels = ("QUESTION", "DRIVER", "DRIVER COST", "PEER", "PEER COST")
    lines = [hostile, f"- [error] app.py:1 {hostile}", *(f"{label}: {hostile}" for label in labels)]
    rig.start(STAND_IN).model.will(review("ESCALATE", "\n".join(lines)))
    commands = (
        "wait",
        "wait --json",
        "log t1",
        "log --markdown",
        "escalations",
        "escalations --json",
        "findings",
        "status",
    )
    shown = {"discuss": on_a_terminal(rig, "discuss", "Look.")}
    with ThreadPoolExecutor(2) as pool:
        shown |= zip(
            commands, pool.map(lambda command: on_a_terminal(rig, *command.split()), commands), strict=True
        )
    assert json.dumps(hostile) in shown["wait --json"], "The reply did not hold them."
    for command, written in shown.items():
        assert "before" in written and "after" in written, command
        assert not [control for control in CONTROLS if f"<{control}" in written], command
