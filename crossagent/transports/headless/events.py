"""Writes and reads the file in which a runner reports its turn, as one JSON object a line."""

import json
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from crossagent.model.notes import Note
from crossagent.model.records import Ran, Usage
from crossagent.model.turns import Turn


class EventWriter:
    """Appends events to an unbuffered file. The runner's two threads share it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._lock = threading.RLock()
        self._is_mid_line = False
        self._has_begun = False
        self._activities_written = 0
        self._reasons: dict[str, Any] = {"retrying": None, "stalled": None}

    def write_progress(self, turn: Turn) -> None:
        """Write what is new in the turn.

        A full disk does not end the turn here: the next call tries again, and by the end there may be space.
        """
        reasons = {"retrying": _as_json(turn.retrying), "stalled": _as_json(turn.stalled)}
        with self._lock:
            try:
                if turn.conversation and not self._has_begun:
                    self._write(conversation=turn.conversation)
                    self._has_begun = True
                for activity in turn.activity[self._activities_written :]:
                    self._write(activity=activity.model_dump())
                    self._activities_written += 1
                if reasons != self._reasons:
                    self._write(**reasons)
                    self._reasons = reasons
            except OSError:
                return

    def write_end(self, turn: Turn) -> None:
        """Write the reply or the failure. Raise `OSError` if the disk is full."""
        self._write(
            ended=True,
            conversation=turn.conversation,
            messages=dict(turn.messages),
            failure=_as_json(turn.failure),
            notes=[note.model_dump() for note in turn.notes],
            lacks_start=turn.lacks_start,
            ran={call: ran.model_dump() for call, ran in dict(turn.ran).items()},
            model=turn.model,
            usage=_as_json(turn.usage),
        )

    def write_warnings(self, notes: Sequence[Note]) -> None:
        """Add warnings to a turn that has ended. Raise `OSError` if the disk is full."""
        self._write(notes=[note.model_dump() for note in notes])

    def _write(self, **event: Any) -> None:
        unwritten = json.dumps(event).encode() + b"\n"
        with self._lock:
            if self._is_mid_line:  # the disk took only a part of the last event
                unwritten = b"\n" + unwritten
            self._is_mid_line = True
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
            self._is_mid_line = False


def read_turn(path: Path) -> Turn | None:
    """Build the turn so far from a run's file of events, or return None if that is missing.

    The turn is cached, so do not change it.
    """
    try:
        return _read_turn(path, path.stat().st_size)
    except FileNotFoundError:
        return None


@lru_cache(maxsize=8)
def _read_turn(path: Path, size: int) -> Turn:
    """Build the turn from its events. `size` is only a key of the cache."""
    turn = Turn()
    for event in _whole_events(path):
        turn.notes += map(Note.model_validate, event.get("notes", ()))
        if turn.ended:  # the thread that talks to the agent may not have stopped yet
            continue
        turn.conversation = event.get("conversation", turn.conversation)
        if "activity" in event:
            turn.activity.append(Note.model_validate(event["activity"]))
        if "retrying" in event:
            turn.retrying = _note_from_json(event["retrying"])
            turn.stalled = _note_from_json(event.get("stalled"))
        if event.get("ended"):
            turn.ended = True
            turn.messages = event["messages"]
            turn.lacks_start = event.get("lacks_start", False)
            turn.ran = {call: Ran.model_validate(ran) for call, ran in event.get("ran", {}).items()}
            turn.model = event["model"]
            turn.failure = _note_from_json(event["failure"])
            turn.usage = event["usage"] and Usage.model_validate(event["usage"])
    return turn


def _whole_events(path: Path) -> Iterator[dict[str, Any]]:
    """Yield each event, except one that is still being written or that a full disk has cut short."""
    for line in path.read_bytes().split(b"\n"):
        try:
            yield json.loads(line)
        except ValueError:
            continue


def _as_json(record: Note | Usage | None) -> dict[str, Any] | None:
    return record.model_dump() if record else None


def _note_from_json(fields: dict[str, Any] | None) -> Note | None:
    return Note.model_validate(fields) if fields else None
