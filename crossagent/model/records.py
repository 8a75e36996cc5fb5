"""The objects that the three fronts show. Their field names are a public contract."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from crossagent.model.location import Location

Kind = Literal["plan", "implementation", "question"]
Verdict = Literal["AGREE", "ADJUST", "OBJECT", "ESCALATE", "UNPARSED"]
Status = Literal["answered", "pending", "needs_human", "failed", "cancelled"]
Severity = Literal["error", "warning", "note"]
FindingState = Literal["open", "applied", "dismissed", "settled"]
PaneState = Literal["idle", "busy", "blocked", "draft", "starting", "unknown"]
PeerFilter = Literal["repo", "window", "all"]  # the `scope` argument of list_peers
Decision = Literal["accept", "reject", "answer"]
RaisedBy = Literal["peer", "cap", "driver"]
Source = Literal["transcript", "screen"]
TransportName = Literal["pane", "headless"]
DecidedVia = Literal["neovim", "cli", "form", "relayed"]

MAX_FIELD = 4000  # characters in one part of an escalation


def peer_label(name: str, pane: str) -> str:
    return f"{name} {pane}".strip()


class Record(BaseModel):
    """The base of every object that is stored or shown."""

    # A field that a later release has stored is kept. A process builds only the validators that it uses.
    model_config = ConfigDict(extra="allow", defer_build=True)


class StoredRecord(Record):
    """A record that has a row of its own in the store, which gives it its id."""

    id: str = ""


class Edit(Record):
    """One part of a suggested fix."""

    path: str
    line: int
    end_line: int
    text: str  # replaces line..end_line; no final newline; "" deletes them


class Finding(Record):
    """One point that a peer or the human raised, usually about some lines of a file."""

    id: str = ""
    path: str  # "" where it has no location, and then the lines are 0
    line: int
    end_line: int
    severity: Severity = "warning"
    message: str
    suggestion: str | None = None  # replaces line..end_line; no final newline; "" deletes them
    edits: list[Edit] = []  # in place of `suggestion`: a fix in several parts, or at other lines
    author: str = ""
    also_by: list[str] = []
    proof: str | None = None  # a command that shows the fault, as the peer says. crossagent never runs it
    reproduced: bool = False  # the peer's transcript shows that command failing
    state: FindingState = "open"
    reason: str | None = None

    @property
    def has_fix(self) -> bool:
        return self.suggestion is not None or bool(self.edits)

    @property
    def location(self) -> Location:
        return Location(self.path, self.line, self.end_line) if self.line else Location(self.path)


class Positions(Record):
    """What the human needs in order to decide."""

    question: str = ""
    driver: str = ""
    driver_cost: str = ""
    peer: str = ""
    peer_cost: str = ""


class Escalation(Record):
    """A question for the human, with both positions, and later the decision."""

    status: Literal["open", "decided"]
    id: str
    question: str
    driver: str
    driver_cost: str
    peer: str
    peer_cost: str
    ref: str | None = None
    covers: list[str] = []  # the files that the human's own accept lets be committed
    decision: Decision | None = None
    note: str | None = None
    decided_via: DecidedVia | None = None
    raised_by: RaisedBy
    withdrawn: bool = False
    topic: str
    worktree: str
    warnings: list[str] = []
    next: str = ""


class Usage(Record):
    """The tokens and money that one review cost. A figure that the agent does not report is None."""

    input_tokens: int | None = None  # those read from a cache too
    output_tokens: int | None = None
    cost_usd: float | None = None

    def plus(self, other: "Usage | None") -> "Usage":
        """Return the sum of both usages. A figure that neither reports stays None."""
        total = self.model_copy()
        for name, figure in other or ():
            if figure is not None:
                setattr(total, name, (getattr(self, name) or 0) + figure)
        return total


class Ran(Record):
    """A command that a peer ran, as its transcript shows."""

    command: str
    exit: int | None = None  # None if the transcript does not say how it ended


class PeerReview(Record):
    """One peer's part in a panel."""

    status: Status
    verdict: Verdict | None = None
    pane: str  # "" for a headless peer
    harness: str
    rationale: str = ""
    reason: str | None = None
    source: Source | None = None
    peer: str | None = None
    transport: TransportName | None = None
    model: str | None = None
    usage: Usage | None = None
    activity: str | None = None
    ran: list[Ran] | None = None

    @property
    def label(self) -> str:
        return peer_label(self.peer or self.harness, self.pane)


class Review(Record):
    """The result of one round, as `discuss` returns it."""

    status: Status
    verdict: Verdict | None = None
    reason: str | None = None  # why it failed, or what it is pending on
    sent: bool = True  # False: this call's message went nowhere, and the rest is about an earlier one
    stale: bool = False
    changed: list[str] = []
    rationale: str = ""
    next_offset: int | None = None
    findings: list[Finding] = []
    open_comments: list[str] = []  # the ids of the human's, on this branch
    reviews: list[PeerReview] | None = None
    id: str | None = None
    topic: str | None = None
    round: int | None = None
    pane: str | None = None
    harness: str | None = None
    source: Source | None = None
    peer: str | None = None
    transport: TransportName | None = None
    model: str | None = None
    usage: Usage | None = None
    activity: str | None = None
    ran: list[Ran] | None = None  # None where no transcript tells, and for a panel
    worktree: str | None = None
    escalation: Escalation | None = None
    warnings: list[str] = []
    next: str = ""

    @property
    def label(self) -> str:
        """The name and pane of the review's one peer. It is empty for a panel."""
        return peer_label(self.peer or self.harness or "", self.pane or "")


class CheckedFile(Record):
    path: str
    reason: str


class Check(Record):
    """The gate's result: which changed files are agreed."""

    passed: bool
    covered: list[str] = []
    uncovered: list[CheckedFile] = []
    to_approve: list[str] = []  # those of `uncovered` that only the human can vouch for
    unseen: list[CheckedFile] = []  # covered, though the peer was only told their names
    warnings: list[str] = []
    next: str = ""


class Approval(Record):
    """The files that the human has just vouched for, and what the gate now says of the whole change."""

    approved: list[str]
    passed: bool
    uncovered: list[CheckedFile] = []
    warnings: list[str] = []
    next: str = ""

    @property
    def still_refused(self) -> list[CheckedFile]:
        """The approved files that do not pass all the same, as when an escalation on them is open."""
        approved = set(self.approved)
        return [file for file in self.uncovered if file.path in approved]


class PeerStats(Record):
    peer: str
    model: str | None
    reviews: int = 0
    seconds: float | None = None
    usage: Usage = Field(default_factory=Usage)
    findings: int = 0
    applied: int = 0
    dismissed: int = 0


class Peer(Record):
    """An agent that is open in a tmux pane."""

    pane: str
    peer: str = ""  # the name that it was started under, else its agent's
    harness: str
    state: PaneState
    reason: str | None = None  # what a pane that is not idle shows
    cwd: str
    worktree: str
    window: str
    role: Literal["driver", "peer"] | None = None
    briefed: bool = False
    paired: bool = False  # where the caller's next request goes


class HeadlessPeer(Record):
    """A peer that can be asked by name, and then runs with no pane."""

    peer: str
    harness: str
    model: str | None = None
    paired: bool = False


class PeerList(Record):
    peers: list[Peer]
    headless: list[HeadlessPeer] = []
    next: str


class Ping(Record):
    mode: Literal["tmux", "degraded"]
    reason: str | None = None
    pane: str | None
    harness: str | None
    repo: str
    next: str


class Briefed(Record):
    briefed: bool
    pane: str
    reason: str | None = None
    next: str


class PaneText(Record):
    pane: str
    content: str
    warnings: list[str] = []
    next: str


class TopicSummary(Record):
    topic: str
    kind: Kind
    status: Literal["open", "agreed", "decided", "lapsed"]
    subject: str
    driver: str
    rounds: int
    worktree: str
    branch: str | None = None
    time: str | None = None  # of its last activity, in ISO 8601 with the local offset
    verdict: Verdict | None = None  # the last that it got

    @property
    def local_time(self) -> str:
        """The day and the minute of its last activity, for a person to read."""
        return (self.time or "")[: len("2000-01-01T00:00")].replace("T", " ")


class RoundSummary(Record):
    id: str
    round: int
    status: Status
    verdict: Verdict | None
    panes: list[str]
    message: str


class History(Record):
    topics: list[TopicSummary] | None = None
    rounds: list[RoundSummary] | None = None
    decisions: list[Escalation] | None = None
    id: str | None = None
    rationale: str | None = None
    next_offset: int | None = None
    next: str
