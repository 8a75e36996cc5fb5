"""check_guard.py hook|shell CHECKS [ARGUMENTS]: lets a command run only if it is one of a peer's checks.

An agent's own rules judge the parts of a command, and pass those that they take to be harmless. This judges
the whole. It runs before each command, so it imports nothing of crossagent's.
"""

import json
import os
import re
import shlex
import sys
from collections.abc import Sequence

# With none of these, arguments cannot begin another command or redirect this one.
SPECIAL = ";&|<>$`(){}"


def command_line(mode: str, checks: Sequence[str]) -> list[str]:
    return [sys.executable, "-IS", __file__, mode, json.dumps(checks)]


def hooks(checks: Sequence[str]) -> dict[str, object]:
    """In Claude Code's format. Only status 2 refuses a call, so a guard that crashes must end with it too."""
    hook = {"type": "command", "command": f"{shlex.join(command_line('hook', checks))} || exit 2"}
    return {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [hook]}]}}


def is_check(command: str, checks: Sequence[str]) -> bool:
    names = "|".join(map(re.escape, checks))
    return bool(re.fullmatch(rf"(?:{names})(?: [^{SPECIAL}\\\x00-\x1f]*)?", command.strip(" \n")))


def refusal(checks: Sequence[str]) -> str:
    return f"You may run only these, with plain arguments and no pipe or redirection: {', '.join(checks)}"


def main(mode: str, checks: list[str], arguments: list[str]) -> int:
    """A hook answers Claude Code's `PreToolUse`. A shell is given `-c COMMAND`."""
    command = json.load(sys.stdin.buffer)["tool_input"]["command"] if mode == "hook" else arguments[-1]
    if not is_check(command, checks):
        sys.stderr.write(refusal(checks))
        return 2
    if mode == "shell":
        os.execv("/bin/sh", ["sh", "-c", command])
    json.dump(
        {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}, sys.stdout
    )
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], json.loads(sys.argv[2]), sys.argv[3:]))
