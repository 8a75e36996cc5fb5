"""Limits a peer's shell to the commands in its `allow` list.

An agent's own permission rules judge the parts of a command, and pass those that they take to be harmless.
These judge the whole command.
"""

import re
import shlex
import sys
from collections.abc import Sequence

from crossagent.locations import PACKAGE

# With none of these, arguments cannot begin another command or redirect this one.
SPECIAL = ";&|<>$`(){}"
_GUARD = PACKAGE / "hooks/command_guard.py"


def is_allowed(command: str, allowed: Sequence[str]) -> bool:
    """Return whether the command is one of those allowed, with nothing added but plain arguments."""
    return bool(re.fullmatch(_pattern(allowed), command))


def refusal(allowed: Sequence[str]) -> str:
    """Return what the peer is told when it tries any other command."""
    return f"You may run only these, with plain arguments and no pipe or redirection: {', '.join(allowed)}"


def guard_command(mode: str, allowed: Sequence[str]) -> list[str]:
    """Return the command line of the guard, which an agent runs as a `hook` or as its `shell`."""
    return [sys.executable, "-IS", str(_GUARD), mode, _pattern(allowed), refusal(allowed)]


def hooks(allowed: Sequence[str]) -> dict[str, dict[str, object]]:
    """Return settings, in Claude Code's format, that put the guard before each shell command."""
    # Only status 2 refuses a call, so a guard that crashes must end with it too.
    hook = {"type": "command", "command": f"{shlex.join(guard_command('hook', allowed))} || exit 2"}
    return {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]}}


def _pattern(allowed: Sequence[str]) -> str:
    """Return a regular expression that matches an allowed command with plain arguments."""
    commands = "|".join(map(re.escape, allowed))
    return rf"[ \n]*(?:{commands})(?: [^{SPECIAL}\\\x00-\x1f]*)?[ \n]*"
