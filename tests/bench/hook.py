"""An agent's hook in a repository that has no store, run by a shell as an agent runs it."""

import json
import resource
import sys

from crossagent.agents.hooks import hook_command
from tests.bench.tables import growth
from tests.bench.timing import medians
from tests.rig import Rig


def processor_seconds(run):
    """Return the processor time of the programs that `run` starts, which other load hardly changes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def figures(options):
    with Rig() as rig:
        payload = json.dumps({"session_id": "one", "cwd": str(rig.repo)})
        command = hook_command("claude", "end")
        samplers = {
            "python": lambda: processor_seconds(lambda: rig.run(sys.executable, "-c", "pass")),
            "hook": lambda: processor_seconds(lambda: rig.run("sh", "-c", command, stdin=payload)),
        }
        seconds = medians(samplers, 10 * options.runs)
    measure = "A bare start of Python; an agent's hook with no store, in processor time"
    yield growth(measure, seconds["python"], seconds["hook"])
