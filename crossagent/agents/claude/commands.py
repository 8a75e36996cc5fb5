"""Reads the shell commands that Claude Code ran, and how each ended, from its calls and their results."""

import re

from crossagent.agents.jsonl import Json, texts
from crossagent.model.records import Ran
from crossagent.model.turns import Turn

_FAILED = re.compile(r"Exit code (\d+)\b")
_CUT_SHORT = re.compile(r"^(?:Command timed out after |\[Request interrupted by user)", re.MULTILINE)


def take_call(call: Json, turn: Turn) -> None:
    """Add a tool call to the turn's commands, if it is one of the shell."""
    if call["name"] == "Bash" and isinstance(command := call["input"].get("command"), str):
        turn.ran[call["id"]] = Ran(command=command)


def take_result(block: Json, details: object, turn: Turn) -> None:
    """Record how a command ended, or take it out if it was refused. The model is not shown `details`."""
    call = block.get("tool_use_id", "")
    if call not in turn.ran:
        return
    text = texts(block.get("content", ""))
    if not block.get("is_error"):
        status = _status_without_error(details)
    elif failed := _FAILED.match(text):
        status = None if _CUT_SHORT.search(text) else int(failed[1])
    else:
        del turn.ran[call]
        return
    turn.ran[call] = Ran(command=turn.ran[call].command, exit=status)


def _status_without_error(details: object) -> int | None:
    if not isinstance(details, dict) or details.get("backgroundTaskId") or details.get("interrupted"):
        return None
    # It takes status 1 of grep, diff and their like for an answer, which it explains.
    return 1 if details.get("returnCodeInterpretation") else 0
