"""The command line and a running server, beside the first release's. The peer is the practice peer."""

import compileall
import contextlib
import itertools
import subprocess
import sys
from pathlib import Path

from tests.bench.tables import within
from tests.bench.timing import medians, timed
from tests.rig import Rig
from tests.rig.client import served

FIRST_RELEASE = "34a8ac2"
ROOT = Path(__file__).parents[2]


def unpack(folder):
    """Returns the PYTHONPATH under which Python runs the first release."""
    subprocess.run(
        f"git archive {FIRST_RELEASE} crossagent | tar xC {folder}", shell=True, cwd=ROOT, check=True
    )
    return str(folder)


def rows(options):
    with contextlib.ExitStack() as stack:
        now, then = (stack.enter_context(Rig()) for _ in range(2))
        then.env["PYTHONPATH"] = unpack(then.root)
        for package in (ROOT, then.root):
            compileall.compile_dir(package / "crossagent", quiet=1)
        samplers = {
            name: timer
            for rig, age in ((now, "now"), (then, "then"))
            for name, timer in _timers(stack, rig, age)
        }
        samplers["check"] = lambda: timed(lambda: _command(now, "check"))
        seconds = medians(samplers, 3 * options.runs)
    for measure, ours, theirs, factor in (
        ("`crossagent findings` to the first release's", "findings now", "findings then", 0.6),
        ("`crossagent check` to the first release's `findings`", "check", "findings then", 0.6),
        ("`crossagent discuss --diff` to the first release's", "command now", "command then", 0.7),
        ("`discuss` from a running server to the first release's", "tool now", "tool then", 1),
        ("The same with a diff", "diff now", "diff then", 1),
    ):
        yield within(measure, seconds[ours], seconds[theirs], factor)


def _timers(stack, rig, age):
    (rig.repo / "app.py").write_text("def add(*terms):\n    return sum(terms)\n")
    rig.tmux("set-environment", "-g", "PYTHONPATH", rig.env.get("PYTHONPATH", ""))
    pane = _command(rig, "start", "practice").stdout.strip()
    server, count = stack.enter_context(served(rig)), itertools.count()

    def command():
        assert _command(rig, "discuss", "--diff", f"Look {next(count)}.").stdout.startswith("AGREE")

    def tool(**code):
        result = server.raw("discuss", message=f"Look {next(count)}.", pane=pane, **code)
        assert result.structured_content["verdict"] == "AGREE", result

    actions = {"findings": lambda: _command(rig, "findings"), "command": command, "tool": tool}
    for name, action in (actions | {"diff": lambda: tool(diff=True)}).items():
        action()
        yield f"{name} {age}", lambda action=action: timed(action)


def _command(rig, *arguments):
    return rig.run(sys.executable, "-P", "-m", "crossagent", *arguments, check=False)
