"""What a driver is reminded of, and what is stored so that it is not reminded too often."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from crossagent.model.hook_events import FinishedTurn, TimeSpan
from crossagent.model.records import StoredRecord


class ExpectedPeers(NamedTuple):
    """The peers that a driver's next `discuss` can go to."""

    labels: Sequence[str]
    user_chooses: bool = False  # several are open, and only one is to be asked
    must_pass: str | None = None  # the value of `peer`, where `discuss` would not choose it by itself


class Unreviewed(NamedTuple):
    """What a turn has left behind in one worktree."""

    paths: Sequence[str]  # whose content no peer has seen
    errors: Sequence[str]  # the ids of the findings that are unanswered
    diff: bool | str  # the argument that takes in its edits; false if it has none
    elsewhere: str | None = None  # the worktree, if it is not the one that the driver's tools work in
    to_collect: str | None = None  # a review that must be read before another is sent


class Conversation(StoredRecord):
    """What the hooks remember of a driver's conversation. The id is the one that its agent's hooks give."""

    last_round: str | None = None
    known: list[str] = []  # digests of the contents that were there before this turn, and of errors told
    in_a_row: int = 0  # reminders since the user's last prompt
    reminded_at: float = 0
    greeted_at: float = 0
    postponed: FinishedTurn | None = None  # it ended while its background work ran
    postponed_at: float = 0

    def with_postponed(self, turn: FinishedTurn) -> FinishedTurn:
        """Return the turn together with any that was postponed, and with the background work in between."""
        if not (earlier := self.postponed):
            return turn
        background = TimeSpan(self.postponed_at, turn.began_at)
        return replace(
            turn,
            began_at=earlier.began_at,
            edited=tuple(dict.fromkeys([*earlier.edited, *turn.edited])),
            writing_spans=tuple(dict.fromkeys([*earlier.writing_spans, background, *turn.writing_spans])),
        )
