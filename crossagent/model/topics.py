"""Topics, and what is stored under them: rounds, findings and escalations.

A new field needs a default, and any other change needs a migration.
"""

from typing import Literal

from crossagent.model.attachments import Excerpt
from crossagent.model.notes import Note
from crossagent.model.participants import PRACTICE, Driver, PeerAddress
from crossagent.model.records import Escalation, Finding, Kind, Record, StoredRecord
from crossagent.model.snapshots import Target


class Topic(StoredRecord):
    """One matter under review, with the rounds that it has used."""

    name: str | None = None  # as the driver gave it; the id gets a suffix when the name was taken
    earlier_names: list[str] = []  # of the topics whose count it has inherited
    driver: Driver
    kind: Kind
    worktree: str
    checkout: str | None = None  # git's own name for the worktree, which outlasts a move
    branch: str | None  # the name of the branch on which it was last active
    subject: str
    task: str | None = None
    status: Literal["open", "agreed", "decided", "lapsed"] = "open"
    rounds: int = 0
    files: list[str] = []
    active_at: float

    @property
    def is_implemented(self) -> bool:
        """Whether it is an implementation that is agreed or decided."""
        return self.kind == "implementation" and self.status in ("agreed", "decided")


class Round(StoredRecord):
    """One `discuss`: a request to each of its peers. Its id is the review's."""

    topic: str
    driver: str
    worktree: str
    number: int
    cap: int | None
    message: str
    task: str | None = None  # where it is new
    kind: Kind | None = None  # format 1 had only the topic's
    diff: bool | str = False
    refs: list[str] = []  # those of earlier rounds too
    base: str | None = None  # of its snapshot, whose files have a table of their own
    target: Target = "worktree"
    head: str | None = None  # the last commit of its change, or HEAD at the time
    branch: str = ""  # the id of the branch's record
    other_reviewers: list[str] = []  # the open panes, not asked now, that answer for findings of the branch
    whole: bool = False  # nothing that its peers have seen is left out
    aside: bool = False  # the human's word in an agent's topic, which uses none of its rounds
    digest: str  # of the arguments, to recognise a repeated call
    ref: str | None = None
    notes: list[Note] = []
    created_at: float
    finished: bool = False
    finished_at: float = 0
    read: bool = False
    escalation: str | None = None


class Remark(Record):
    """The human's question about a finding, and its author's answer."""

    request: str
    question: str
    answer: str | None = None
    failure: Note | None = None


class TrackedFinding(StoredRecord):
    """A finding, with where it was raised and what has become of it."""

    finding: Finding
    excerpt: Excerpt | None
    edit_excerpts: list[Excerpt | None] = []  # one for each of its edits
    remarks: list[Remark] = []
    handed_to: PeerAddress | None = None
    topic: str
    earlier_topics: list[str] = []  # in which it was raised too
    review: str
    harness: str
    worktree: str
    raised_at: float
    given_up_by: list[str] = []  # those of its finders who have since called it fixed or withdrawn
    told: bool = False  # the peer has reviewed again since it was closed

    @property
    def is_real(self) -> bool:
        """Whether a model raised it, rather than the practice peer."""
        return self.harness != PRACTICE


class TrackedEscalation(StoredRecord):
    """An escalation, with who has yet to hear its decision."""

    escalation: Escalation
    driver: Driver
    branch: str | None
    files: list[str]
    peers: list[str]  # the keys of those that have yet to hear the decision
    peers_words: list[str] = []  # the parts that the peer stated, which the driver cannot reword
    about: str | None = None  # the round whose code is decided on
    practice: bool = False  # it was with a practice peer, so no other hears of it
    decided_at: float = 0
    heard: bool = False  # by the driver
    notice: str | None = None  # the request that takes the decision to the driver's pane
