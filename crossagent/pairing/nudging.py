"""Presses the harmless key that an agent's module asks for when its screen alone does not tell."""

import time
from dataclasses import replace

from crossagent.agents.base import IDLE, Reading
from crossagent.pairing.seats import Observation
from crossagent.panes.tmux import Tmux

_AGAIN_SECONDS = 1
_REDRAW_SECONDS = 0.5


class Nudger:
    def __init__(self) -> None:
        self._nudged: Reading | None = None
        self._at = float("-inf")
        self._real_draft: str | None = None  # End has moved in it once, and its owner is not troubled again

    def clarified(self, seen: Observation) -> Observation:
        """The same, but idle where a nudge has shown that the text in the input is only a hint."""
        reading, waited = seen.reading, time.monotonic() - self._at
        if self._nudged and self._nudged.may_be_hint:
            if reading == self._nudged:
                return replace(seen, reading=IDLE) if waited > _REDRAW_SECONDS else seen
            self._real_draft = self._nudged.draft if reading.draft == self._nudged.draft else None
            self._nudged = None
        is_settled = reading.may_be_hint and reading.draft == self._real_draft
        if reading.nudge and not is_settled and waited > _AGAIN_SECONDS:
            claim = seen.sight.pane.claim or "none"
            if Tmux(seen.occupant.seat.socket).press(seen.sight, claim, reading.nudge):
                self._nudged, self._at = reading, time.monotonic()
        return seen
