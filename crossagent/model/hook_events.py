"""What an agent's hook tells the core about a driver's turn, in a form that is the same for every agent."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class TimeSpan(NamedTuple):
    """The time from a tool call to its result, in seconds since the epoch."""

    start: float
    end: float


@dataclass(frozen=True)
class FinishedTurn:
    """A turn that an agent has just finished. The turns of a subagent or a headless run are not reported.

    A turn begins with a prompt. What a hook makes the agent go on with may be counted from that prompt, or
    from the hook's answer.
    """

    conversation: str  # the agent's own id for it
    began_at: float
    edited: tuple[Path, ...] = ()  # the absolute paths that its edit tools wrote, deleted or renamed
    writing_spans: tuple[TimeSpan, ...] = ()  # of its other tool calls that can write: commands, subagents
    is_continuation: bool = False  # a turn-end hook, ours or another, has kept it going
    has_background_work: bool = False  # a subagent still runs; a command does not count, as it may never end
