"""Holds an attachment on its way into a request, with what the driver must be told about it."""

from dataclasses import dataclass, field

from crossagent.model.attachments import Attachment
from crossagent.model.location import Location

WITHHELD = "withheld because it may hold secrets"


@dataclass
class PreparedAttachment:
    """A redacted attachment, and the facts about it that go into the warnings and the snapshot."""

    attachment: Attachment
    masked: list[str] = field(default_factory=list)  # the kind and line of each mask, never the value
    remark: str | None = None  # how the peer's view falls short of the file
    location: Location | None = None  # the lines of a ref or a selection
    unseen: str | None = None  # why a changed file is only named
    hidden: str | None = None  # why the peer cannot see a change that could hold text or code
    is_whole_file: bool = False
