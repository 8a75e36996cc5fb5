"""Finds the commands that OpenCode ran and how each ended, in the parts of its messages."""

from crossagent.agents.allowed_commands import refusal
from crossagent.agents.jsonl import Json
from crossagent.agents.user_files import value_at
from crossagent.model.records import Ran


def command_in(part: Json) -> Ran | None:
    """Return the command of a shell call that has ended, or None for a refused call or any other part."""
    if part.get("tool") != "bash" or part["state"]["status"] != "completed":
        return None
    state = part["state"]
    if state.get("output", "").startswith(refusal([])):  # our guard is its shell, and ran nothing
        return None
    return Ran(command=state["input"]["command"], exit=value_at(state, "metadata", "exit"))
