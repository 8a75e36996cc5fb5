"""The objects that `crossagent status` and :PairStatus show. Their field names are a public contract."""

from typing import Literal

from crossagent.model.records import Record

# These are in the order of their urgency.
WaitingKind = Literal["escalation", "dialog", "review", "approve"]


class WaitingItem(Record):
    """One thing that waits for the human."""

    kind: WaitingKind
    text: str
    next: str  # the command that deals with it
    id: str | None = None  # of the escalation or the review
    topic: str | None = None
    pane: str | None = None
    files: list[str] = []
    base: str | None = None  # the range of commits in which those files changed, if they are committed


class Worker(Record):
    """An agent that is at work, or that has a request to answer."""

    peer: str
    pane: str | None = None
    activity: str
    id: str | None = None  # of the review that it was asked for
    topic: str | None = None
    since: float | None = None


class Agreement(Record):
    """How much of a change is agreed. `base` is None for the uncommitted work."""

    agreed: bool
    files: int
    uncovered: int
    base: str | None = None


class GateStatus(Record):
    """When git runs the gate in a worktree."""

    on_commit: bool
    on_push: bool


class AutoState(Record):
    """What `crossagent auto` shows."""

    auto: bool
    next: str


class WorktreeStatus(Record):
    """The state of pairing in one worktree."""

    worktree: str
    branch: str | None = None
    current: bool = False
    missing: bool = False  # its folder is gone, or no longer belongs to the repository
    operation: str | None = None  # the git command that is unfinished there
    waiting: list[WaitingItem] = []
    working: list[Worker] = []
    findings: int = 0
    errors: int = 0  # the open findings that have this severity
    comments: int = 0  # the open findings that are the human's own, which do not count as errors
    uncommitted: Agreement | None = None
    commits: Agreement | None = None
    gate: GateStatus | None = None
    auto: bool = False  # its agents pair without being told
    warnings: list[str] = []
