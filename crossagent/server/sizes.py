"""Measures a tool's result as the client gets it, and cuts texts to a number of bytes."""

from pydantic_core import to_json

from crossagent.model.records import Escalation
from crossagent.model.text import page

MAX_RESULT_BYTES = 9_900  # agents cut a longer result
_LONG_FIELDS = ("question", "driver", "driver_cost", "peer", "peer_cost", "note")


def as_json(value: object) -> str:
    """Return a record, or plain data, as the text of a tool's result."""
    return to_json(value).decode()


def size_of(value: object) -> int:
    """Return how many bytes a record, or plain data, takes in a tool's result."""
    return len(to_json(value))


def room_beside(value: object) -> int:
    """Return how many more bytes a result may take, which is negative if it is too large."""
    return MAX_RESULT_BYTES - size_of(value)


def cut(text: str, room: int, sign: str = "…") -> str:
    """Return the text if it fits in `room` bytes, and else as much as fits, followed by the sign."""
    start, rest = page(text, 0, room)
    return text if rest is None else start + sign


def cut_escalation(escalation: Escalation, room: int) -> None:
    """Cut each long field of an escalation to `room` bytes, and say where the rest is."""
    total = len(escalation.covers)
    while len(escalation.covers) > 1 and size_of(escalation.covers) > room:
        del escalation.covers[len(escalation.covers) // 2 :]
    if len(escalation.covers) < total:
        escalation.warnings.append(
            f"`covers` has {len(escalation.covers)} of {total} files; "
            f"`crossagent log {escalation.topic} --json` has all."
        )
    sign = f"… (cut; `crossagent log {escalation.topic}` has it all)"
    for name in _LONG_FIELDS:
        if text := getattr(escalation, name):
            setattr(escalation, name, cut(text, room, sign))
