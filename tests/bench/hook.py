"""An agent's hook in a repository that has no store, run by a shell as an agent runs it."""

import json
import sys

from crossagent.agents.hooks import hook_command
from tests.bench.tables import growth
from tests.bench.timing import medians, timed
from tests.rig import Rig


def figures(options):
    with Rig() as rig:
        payload = json.dumps({"session_id": "one", "cwd": str(rig.repo)})
        command = hook_command("claude", "end")
        samplers = {
            "python": lambda: timed(lambda: rig.run(sys.executable, "-c", "pass")),
            "hook": lambda: timed(lambda: rig.run("sh", "-c", command, stdin=payload)),
        }
        seconds = medians(samplers, 10 * options.runs)
    yield growth("A bare start of Python; an agent's hook with no store", seconds["python"], seconds["hook"])
