"""Decides whether what a peer ran bears out a proof. The peer's own word counts for nothing here."""

import re
import shlex
from collections.abc import Sequence

from crossagent.model.records import Ran

_NOT_STARTED = (126, 127)  # the shell's statuses for a program that it cannot run or find


def last_exit(proof: str, ran: Sequence[Ran] | None, worktree: str) -> int | None:
    """Return the status with which a proof last ended, or None if it is not known to have run to its end."""
    wanted = _plain(proof, worktree)
    exits = [run.exit for run in ran or () if _plain(run.command, worktree) == wanted]
    return exits[-1] if exits and exits[-1] not in _NOT_STARTED else None


def summary(ran: Sequence[Ran] | None) -> str:
    """Return a few words on how much a peer ran, or "" if no transcript tells."""
    if ran is None:
        return ""
    if not ran:
        return "ran nothing"
    failed = sum(1 for run in ran if run.exit)
    commands = "ran 1 command" if len(ran) == 1 else f"ran {len(ran)} commands"
    return f"{commands}, {failed} failed" if failed else commands


def _plain(command: str, worktree: str) -> str:
    """Return a command without what cannot change its status: its spacing, `2>&1`, and a `cd` to the top."""
    top = "|".join(
        map(re.escape, (".", '"."', "'.'", worktree, shlex.quote(worktree), f'"{worktree}"', f"'{worktree}'"))
    )
    command = re.sub(rf"\A\s*cd (?:{top})\s*(?:&&|;|\n)", "", command)
    return " ".join(command.replace("\\\n", " ").split()).removesuffix(" 2>&1")
