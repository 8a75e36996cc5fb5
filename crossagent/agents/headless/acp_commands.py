"""Reads from an ACP tool call which command an agent ran, and how it ended."""

import shlex
from pathlib import PurePosixPath

from crossagent.agents.jsonl import Json
from crossagent.agents.user_files import value_at
from crossagent.model.records import Ran

# The protocol gives an exit code only for the client's own terminals. Agents put theirs in these fields.
_EXIT_CODE_FIELDS = (
    ("rawOutput", "exit_code"),
    ("rawOutput", "exitCode"),
    ("rawOutput", "metadata", "exit"),
    ("_meta", "terminal_exit", "exit_code"),
)


def command_run_by(call: Json) -> Ran | None:
    """Return the command that a tool call has started, or None if it has started none.

    `call` has the fields of all its updates. Nothing tells an agent's refusal from a failure with no exit
    code, so such a call is left out.
    """
    command = _command_of(call)
    if call.get("kind") != "execute" or call.get("is_refused") or not command:
        return None
    codes = (value_at(call, *field) for field in _EXIT_CODE_FIELDS)
    exit_code = next((code for code in codes if type(code) is int), None)
    if exit_code is None and call.get("status") not in ("in_progress", "completed"):
        return None
    return Ran(command=command, exit=exit_code)


def _command_of(call: Json) -> str:
    """Return the command in a call's arguments, without the shell that runs it, or else the call's title."""
    match value_at(call, "rawInput", "command"):
        case str(command):
            return command
        case [str(shell), "-c" | "-lc", str(command)] if PurePosixPath(shell).name.endswith("sh"):
            return command
        case list(words):
            return shlex.join(map(str, words))
    return str(call.get("title", ""))
