"""The one place that runs git. It reads the user's repository and never writes to it."""

import os
import subprocess
from pathlib import Path

from crossagent.errors import CrossagentError

TIMEOUT_SECONDS = 30

# Callers use plumbing commands, which ignore most of the user's config. This is the rest that matters.
_SETTINGS = (
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "core.ignoreStat=false",
    "core.quotePath=true",
    "core.splitIndex=false",
    "diff.suppressBlankEmpty=false",
)
_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}


def git(worktree: Path, *arguments: str, feed: bytes = b"", index: Path | None = None) -> bytes:
    """The command's output. Exit status 1 is git's "no such thing", so it is not an error."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    if index:
        variables["GIT_INDEX_FILE"] = str(index)
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    try:
        done = subprocess.run(
            ["git", "-C", worktree, *settings, *arguments],
            input=feed,
            capture_output=True,
            env=variables | _VARIABLES,
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise CrossagentError(
            f"git {arguments[0]} took over {TIMEOUT_SECONDS} s in {worktree}. "
            "Check that `git status` works there, or send refs instead of a diff."
        ) from error
    except OSError as error:
        raise CrossagentError(f"Cannot run git: {error.strerror}. Install it and put it on PATH.") from error
    if done.returncode not in (0, 1):
        said = done.stderr.decode(errors="replace").splitlines() or [f"status {done.returncode}"]
        cause = next((line for line in said if line.startswith("fatal:")), said[-1])
        raise CrossagentError(
            f"git {arguments[0]} failed in {worktree} ({cause[:300]}). Check that `git status` works there."
        )
    return done.stdout
