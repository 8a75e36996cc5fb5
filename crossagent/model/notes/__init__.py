"""Reasons, warnings and advice, as values. `crossagent/wording` has the English for each kind."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, SkipValidation

from crossagent.model.notes.headless import HeadlessNote
from crossagent.model.notes.pairing import PairingNote
from crossagent.model.notes.panes import PaneNote
from crossagent.model.notes.reminders import ReminderNote
from crossagent.model.notes.status import StatusNote
from crossagent.model.records import Record

# "text" is English from elsewhere: an error's message, or what an earlier release stored.
NoteKind = PairingNote | PaneNote | HeadlessNote | StatusNote | ReminderNote | Literal["text"]


class Note(Record):
    """One reason, warning or piece of advice. `detail` and `cause` fill the gaps in its wording."""

    model_config = ConfigDict(frozen=True)

    kind: Annotated[NoteKind, SkipValidation]  # a later release may have stored a kind of its own
    detail: str = ""
    cause: "Note | None" = None

    def __init__(self, kind: NoteKind, detail: object = "", cause: "Note | None" = None, **more: Any) -> None:
        super().__init__(**more | {"kind": kind, "detail": str(detail), "cause": cause})

    @property
    def is_stuck(self) -> bool:
        """Whether the note, or its cause, is about something that will not pass by itself."""
        is_own = self.kind in ("unreadable", "input_changed", "enter_not_taken")
        return is_own or bool(self.cause and self.cause.is_stuck)
