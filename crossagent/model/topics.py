"""Topics, and what is stored under them: rounds, findings and escalations.

A new field needs a default, and any other change needs a migration.
"""

from typing import Literal

from crossagent.model.attachments import CitedLines, Excerpt
from crossagent.model.notes import Note
from crossagent.model.participants import PRACTICE, Driver, PeerAddress
from crossagent.model.records import Escalation, Finding, Kind, Record, StoredRecord
from crossagent.model.snapshots import Target


class Topic(StoredRecord):
    """One matter under review, with the rounds that it has used.

    Each of the human's comments also has a topic, which only ties it to its branches. That one is never
    active (`active_at` is 0), so it is no part of a branch's work and is not listed.
    """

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
    read_at: float = 0
    owed_to: Literal["driver", "human"] | None = None  # who is to hear of an agent's unread review
    notice: str | None = None  # the request that tells its driver's pane that it has ended
    from_shell: bool = False  # a command sent it, so no server knows that it is to be passed on
    escalation: str | None = None


class Remark(Record):
    """The human's question about a finding, and its author's answer."""

    request: str
    question: str
    answer: str | None = None
    failure: Note | None = None


class Response(Record):
    """A driver's answer to a comment or to a finding that it was handed, or a peer's word on a comment."""

    by: Literal["driver", "peer"]
    name: str
    is_done: bool  # the driver says that it has made the change, or the peer that the comment is met
    text: str = ""
    round: str | None = None  # in which a peer said it
    head: str | None = None  # the commit at that time
    at: float


class Comment(Record):
    """What only the human's own finding has."""

    text: str = ""  # as it was written, masked
    head: str | None = None  # the commit at that time, against which a rename is found
    side: str = ""  # its saved file at that time, written as in a `Version`
    is_met_by_edit: bool = False  # that file had to change before a peer found it met
    plan: str | None = None  # the topic of the plan, if it is on one
    quote: str = ""  # the words of that plan, or the removed lines that it is on


class TrackedFinding(StoredRecord):
    """A finding, with where it was raised and what has become of it."""

    finding: Finding
    excerpt: Excerpt | None
    edit_excerpts: list[Excerpt | None] = []  # one for each of its edits
    remarks: list[Remark] = []
    handed_to: PeerAddress | None = None
    responses: list[Response] = []
    comment: Comment | None = None  # if it is the human's, and then it has no review or harness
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
        """Whether a model or the human raised it, rather than the practice peer."""
        return self.harness != PRACTICE

    @property
    def cited(self) -> CitedLines | None:
        """Its lines and their context as they were when it was raised, if those are known."""
        if not self.excerpt or not self.finding.line:
            return None
        return CitedLines(
            first_line=self.excerpt.first_line,
            lines=self.excerpt.lines,
            line=self.finding.line,
            end_line=self.finding.end_line,
        )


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
