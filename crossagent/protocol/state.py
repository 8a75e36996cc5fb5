"""What is stored, requests aside. A new field needs a default; any other change needs a migration."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import AliasChoices, ConfigDict, Field

from crossagent.protocol.attachments import Excerpt
from crossagent.protocol.notes import Note
from crossagent.protocol.records import Escalation, Finding, Kind, Record

STORED_AS_SEAT = Field(validation_alias=AliasChoices("seat", "peer", "address"), serialization_alias="seat")


class Caller(NamedTuple):
    """Who is calling, and from where."""

    cwd: Path
    key: str  # the same for each of its calls
    human: bool
    harness: str | None = None
    patience: float | None = None  # seconds before its client gives up on a call; a person has Ctrl-C


class PeerAddress(Record):
    """The core knows a peer by `pane` and `harness`; the rest is for its transport.

    tmux reuses pane ids when it restarts, so the server is part of it.
    """

    model_config = ConfigDict(frozen=True)

    transport: str = "pane"
    socket: str
    server: str
    pane: str
    harness: str
    pid: int

    @property
    def key(self) -> str:
        return f"{self.server}{self.pane}:{self.pid}"

    def __str__(self) -> str:
        return f"{self.harness} {self.pane}"


class Driver(Record):
    key: str
    label: str
    human: bool = False
    address: Annotated[PeerAddress | None, STORED_AS_SEAT] = None


class Row(Record):
    id: str = ""


class Topic(Row):
    name: str | None = None  # as the driver gave it; the id gets a suffix when the name was taken
    driver: Driver
    kind: Kind
    worktree: str
    branch: str | None
    subject: str
    status: Literal["open", "agreed", "decided", "lapsed"] = "open"
    rounds: int = 0
    files: list[str] = []
    active_at: float


class Round(Row):
    """One `discuss`: a request to each of its peers. Its id is the review's."""

    topic: str
    driver: str
    worktree: str
    number: int
    cap: int | None
    message: str
    diff: bool | str = False
    digest: str  # of the arguments, to recognise a repeated call
    ref: str | None = None
    notes: list[Note] = []
    created_at: float
    finished: bool = False
    read: bool = False
    escalation: str | None = None


class TrackedFinding(Row):
    finding: Finding
    excerpt: Excerpt | None
    topic: str
    review: str
    harness: str
    worktree: str
    raised_at: float
    told: bool = False  # the peer has reviewed again since it was applied or dismissed


class TrackedEscalation(Row):
    escalation: Escalation
    driver: Driver
    branch: str | None
    files: list[str]
    peers: list[str]  # the keys of those that have yet to hear the decision
    peers_words: list[str] = []  # the parts that the peer stated, which the driver cannot reword
    heard: bool = False  # by the driver
    notice: str | None = None  # the request that takes the decision to the driver's pane


class Choice(Row):
    """A driver's peer. The id is the driver's key."""

    peer: Annotated[PeerAddress, STORED_AS_SEAT]


class Briefing(Row):
    """The conversation in which a peer was briefed. The id is its address's key."""

    conversation: str | None
    at: float
    mark: dict[str, int] = {}  # where our last request is in its transcript
