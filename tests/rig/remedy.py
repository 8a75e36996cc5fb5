"""What a driver does when the gate refuses its change."""

import re
import shlex

_REMEDY = re.compile(r"crossagent discuss (--diff|--staged|--base ('[^']*'|\S+))")


def remedy_of(refusal):
    """Return the `diff` argument of the `crossagent discuss` command that a refusal prints."""
    command = _REMEDY.search(refusal.next)
    assert command, refusal
    if command[2]:
        return shlex.split(command[2])[0]
    return "staged" if command[1] == "--staged" else True
