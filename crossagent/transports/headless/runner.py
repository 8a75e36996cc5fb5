"""The runner: detaches, starts the agent, and only then imports the rest. It runs in its run's folder."""

import contextlib
import ctypes
import gc
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

JOB, PROMPT, EVENTS, ERRORS = "job.json", "prompt", "events.jsonl", "errors"
TIDIED = "tidied"  # it has ended all that it started, and has told which files changed
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def main() -> None:
    job = json.loads(Path(JOB).read_bytes())
    # From here on the prompt counts as sent. A runner that dies before this line is simply started again.
    events = Path(EVENTS).open("xb", buffering=0)  # noqa: SIM115
    if os.fork():
        os._exit(0)
    agent: subprocess.Popen[bytes] | OSError
    try:
        agent = _start_agent(job)
    except OSError as error:
        agent = error
    gc.disable()  # it would slow the imports by a tenth
    from crossagent.transports.headless.supervision import supervise

    gc.enable()
    supervise(job, agent, events)
    os._exit(0)  # without waiting for the thread that talked to the agent


def _start_agent(job: dict[str, Any]) -> subprocess.Popen[bytes]:
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)  # a process that drops its variables and its parent can still be found
    with Path(PROMPT).open("rb") if job["takes_prompt"] else contextlib.nullcontext(subprocess.PIPE) as feed:
        return subprocess.Popen(
            job["argv"],
            cwd=job["cwd"],
            stdin=feed,
            stdout=subprocess.PIPE,
            # If the runner is killed, there may be no front to stop the agent from spending.
            preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
        )


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


if __name__ == "__main__":
    main()
