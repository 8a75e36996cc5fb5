"""One turn of a peer: what it said and did in answer to one prompt."""

from dataclasses import dataclass, field, replace

from crossagent.model.notes import Note
from crossagent.model.records import Ran, Usage


@dataclass
class Turn:
    """What a transcript shows from our request on."""

    conversation: str = ""
    mark: dict[str, int] = field(default_factory=dict)  # enough to find this turn again
    ended: bool = False
    ended_in_menu: bool = False  # so the screen will not come to rest until a person answers it
    messages: dict[str, str] = field(default_factory=dict)  # all that the peer said, in order, by any id
    failure: Note | None = None
    retrying: Note | None = None  # the API error that a headless agent is now retrying, not yet redacted
    stalled: Note | None = None  # set while a headless agent is slow to start, or silent
    incomplete: bool = False  # the agent left an attached file out of the prompt
    lacks_start: bool = False  # the output limit cut the reply, and the start of its block may be lost
    typed_into: bool = False
    followed: bool = False  # by another prompt, so the screen shows more than this turn
    tasks: set[str] = field(default_factory=set)  # started by the turn and still running
    written: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    activity: list[Note] = field(default_factory=list)  # one for each tool call, not yet redacted
    # The shell commands that were started, in order, by the id of their call. They are not yet redacted.
    ran: dict[str, Ran] = field(default_factory=dict)
    model: str | None = None
    usage: Usage | None = None  # of this turn alone

    @staticmethod
    def failed(why: Note, so_far: "Turn | None" = None) -> "Turn":
        """Return a turn that has ended in failure, with whatever was seen of it before."""
        return replace(so_far or Turn(), ended=True, failure=why)
