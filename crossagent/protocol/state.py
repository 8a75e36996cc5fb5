"""What is stored. A new field needs a default; any other change needs a migration in the store."""

from typing import Literal

from pydantic import ConfigDict, Field

from crossagent.protocol.attachments import Excerpt
from crossagent.protocol.records import Escalation, Finding, Kind, Positions, Record, Verdict

UNFINISHED = ("queued", "sending", "delivered")


class Seat(Record):
    """An agent's process in a pane. tmux reuses pane ids when it restarts, so the server is part of it."""

    model_config = ConfigDict(frozen=True)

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
    seat: Seat | None = None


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
    warnings: list[str] = []
    created_at: float
    finished: bool = False
    read: bool = False
    escalation: str | None = None


class Watched(Record):
    """What the peer's screen has shown since the paste. It is stored so that short waits add up."""

    worked: bool = False
    left_input: bool = False
    screen: str = ""  # a digest; empty unless the peer is at rest
    screen_since: float = 0
    words: str = ""  # the same without digits, which a clock changes
    words_since: float = 0


class Request(Row):
    """One message to one pane."""

    purpose: Literal["review", "brief", "reset", "notice"]
    round: str | None = None
    seat: Seat
    sender: Seat | None = None
    worktree: str
    state: Literal["queued", "sending", "delivered", "answered", "failed", "cancelled"] = "queued"
    nonce: str
    queued_at: float
    reason: str | None = None  # what it waits for, or why it failed
    stuck: bool = False  # it waits for something that will not pass by itself
    notice: str = ""
    mark: dict[str, int] = {}  # where the transcript stood before the send
    old_reply: str = ""  # digest of a verdict that was on the screen before the send
    watched: Watched = Field(default_factory=Watched)
    files: list[str] = []  # attached files, removed when it ends
    assumes: str | None = None  # the conversation that a shortened request builds on
    briefs: bool = False
    decisions: list[str] = []  # the escalations whose decisions it carries
    whole: bool = False  # that assumption failed once, so nothing is left out now
    inline: bool = False  # the agent left out an attached file once, so all is pasted now
    retry: bool = False  # asks again for a proper block
    conversation: str | None = None
    source: Literal["transcript", "screen"] | None = None
    verdict: Verdict | None = None
    rationale: str = ""
    findings: list[Finding] = []  # as they were raised
    positions: Positions | None = None
    warnings: list[str] = []

    @property
    def unfinished(self) -> bool:
        return self.state in UNFINISHED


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
    peers: list[str]  # seats that have yet to hear the decision
    heard: bool = False  # by the driver
    notice: str | None = None  # the request that takes the decision to the driver's pane


class Choice(Row):
    """A driver's peer. The id is the driver's key."""

    seat: Seat


class Briefing(Row):
    """The conversation in which a peer was briefed. The id is its seat's key."""

    conversation: str | None
    at: float
    mark: dict[str, int] = {}  # where our last request is in its transcript
