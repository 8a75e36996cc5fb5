"""Builds the `Call` that a command hands to the core."""

import os
import sys
from pathlib import Path

from crossagent import calling
from crossagent.model.records import DecidedVia
from crossagent.pairing.call import Call


def this_call() -> Call:
    """Return the call of whoever runs this command: a person, or an agent in its shell."""
    folder = calling.current_folder()
    return calling.as_shell_user(folder, _hook_index(folder))


def reading_call() -> Call:
    """Return a call for a command that only reads, and so need not find out who runs it."""
    folder = calling.current_folder()
    return calling.as_reader(folder, _hook_index(folder))


def this_via() -> DecidedVia:
    """Return "cli" if a person runs this command at a terminal, and else "relayed".

    Standard error counts too, as `xargs` takes the terminal away from standard input.
    """
    return calling.decided_via("cli", is_attended=sys.stdin.isatty() or sys.stderr.isatty())


def _hook_index(folder: Path) -> Path | None:
    """Return the index that is about to be committed, if git runs us as a hook."""
    index = os.environ.get("GIT_INDEX_FILE")
    return folder / index if index else None
