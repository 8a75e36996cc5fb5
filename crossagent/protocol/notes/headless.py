"""What can be said of a peer that has no pane."""

from typing import Literal

HeadlessNote = Literal["over_time"]
