"""The kinds of notes that only `status` makes."""

from typing import Literal

WaitsForHuman = Literal["to_decide", "to_read", "to_approve"]
AgentState = Literal["driving", "at_rest"]

StatusNote = WaitsForHuman | AgentState
