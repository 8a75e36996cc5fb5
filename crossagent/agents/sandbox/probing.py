"""Tries the programs that an agent's sandbox needs. A container or AppArmor may forbid their namespaces."""

import shutil
import subprocess
from typing import NamedTuple

from crossagent import environment

# The arguments with which bubblewrap makes the namespaces of a sandbox.
ISOLATED = ("--unshare-user", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/")
OWN_DEV_AND_PROC = ("--dev", "/dev", "--proc", "/proc")
_SECONDS = 10


class Trial(NamedTuple):
    """Whether a program succeeded, and its output as one line."""

    has_succeeded: bool
    said: str


def find_program(name: str) -> str | None:
    """Return the path of a program on the user's PATH, if it is there."""
    return shutil.which(name, path=environment.current().get("PATH"))


def try_program(*argv: str) -> Trial:
    """Run a quick program away from any project."""
    try:
        done = subprocess.run(
            argv, cwd="/", env=environment.current(), input=b"", capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Trial(False, str(error))
    output = b" ".join([done.stdout, done.stderr]).decode(errors="replace")
    return Trial(done.returncode == 0, " ".join(output.split()))
