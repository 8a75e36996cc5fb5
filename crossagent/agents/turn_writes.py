"""Finds a driver's last turn at the end of its transcript, and collects what it may have written."""

import json
import mmap
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path

from crossagent.agents.jsonl import Json
from crossagent.debug import passed_over
from crossagent.model.hook_events import FinishedTurn, TimeSpan

ODD_RECORD = (ValueError, LookupError, TypeError, AttributeError)  # what a record of another shape raises


def newest_first(transcript: Path) -> Iterator[Json]:
    """Yield a transcript's records from its end. Only as much is read as is asked for."""
    with (
        passed_over(OSError, ValueError),  # the second if it is empty
        transcript.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        end = len(content)
        while end > 0:
            start = content.rfind(b"\n", 0, end - 1) + 1
            with passed_over(ValueError):
                yield json.loads(content[start:end])
            end = start


def last_turn(transcript: Path, is_first: Callable[[Json], bool]) -> list[Json]:
    """Return the records from the last one that begins a turn, or none if there is no such record."""
    records = []
    for record in newest_first(transcript):
        records.append(record)
        with passed_over(*ODD_RECORD):
            if is_first(record):
                return records[::-1]
    return []


def time_of(record: Json) -> float:
    """Return a record's `timestamp` in seconds since the epoch."""
    return datetime.fromisoformat(record["timestamp"]).timestamp()


class TurnWrites:
    """The tool calls of one turn that write or can write, by their ids."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._edits: dict[str, list[Path]] = {}
        self._starts: dict[str, float] = {}
        self._ends: dict[str, float] = {}

    def take_all(self, records: Iterable[Json], take: Callable[[Json, "TurnWrites"], None]) -> None:
        """Have an agent's own function note each record here. One of an unexpected shape is skipped."""
        for record in records:
            with passed_over(*ODD_RECORD):
                take(record, self)

    def edit(self, call: str, paths: Iterable[str]) -> None:
        """Note a call of an edit tool."""
        self._edits[call] = [self._folder / path for path in paths]

    def begin(self, call: str, at: float) -> None:
        """Note a call that can write any file, such as a command."""
        self._starts.setdefault(call, at)

    def delay(self, call: str, until: float) -> None:
        """Note that a call could not run before this time, as it waited for the user's approval."""
        if call in self._starts:
            self._starts[call] = max(self._starts[call], until)

    def end(self, call: str, at: float, has_failed: bool = False) -> None:
        """Note a call's result. An edit that failed wrote nothing, but a command may have."""
        self._ends[call] = at
        if has_failed:
            self._edits.pop(call, None)

    def as_turn(
        self, conversation: str, began_at: float, is_continuation: bool, has_background_work: bool = False
    ) -> FinishedTurn:
        """Return the turn's record. A call with no result lasts until now."""
        edited = dict.fromkeys(path for paths in self._edits.values() for path in paths)
        spans = [TimeSpan(start, self._ends.get(call, time.time())) for call, start in self._starts.items()]
        return FinishedTurn(
            conversation, began_at, tuple(edited), tuple(spans), is_continuation, has_background_work
        )
