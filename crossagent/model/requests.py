"""A request, and the stages that it goes through. `Request.moved` alone makes a transition.

queued ─► sending ─► delivered ─► answered
   ▲─────────────────────┘ asked again, under a new nonce. Any of the three can fail or be cancelled.
"""

import secrets
import time
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from crossagent.model.notes import Note
from crossagent.model.participants import STORED_AS_SEAT, PeerAddress
from crossagent.model.records import Finding, Positions, Ran, Record, Source, StoredRecord, Usage, Verdict

MAX_TURNS = 3  # the most that one request may cost its peer, whatever goes wrong
Progress = dict[str, Any]  # a transport's own record of a request, which nothing else reads


class Retry(Record):
    """What went wrong in the attempts before."""

    whole: bool = False  # the peer had not seen all that the request built on, so nothing is left out now
    unparsed: str | None = None  # it answered this, and is asked for a proper block
    conversation: str | None = None  # in which it did
    starts_over: bool = False  # that conversation is gone, so it gets the request itself again
    usage: Usage | None = None  # of those attempts
    ran: list[Ran] | None = None  # in those attempts, masked
    findings: list[str] = []  # the ids that the last prompt listed

    @property
    def asks_for_block(self) -> bool:
        """Whether the next prompt only asks the peer to put its last answer into a proper block."""
        return self.unparsed is not None and not self.starts_over


class Carried(Record):
    """What the prompt that went out holds, and builds on."""

    brief: bool = False
    decisions: list[str] = []
    rules: list[str] = []  # digests of the project's guidelines
    findings: list[str] = []  # the ids that it lists, which alone a reply can refer to
    assumes: str | None = None  # a conversation
    only_ours: bool = False  # see `Ready.only_ours`


class Unfinished(Record):
    why: Note | None = None  # what it waits for
    retry: Retry = Field(default_factory=Retry)


class Queued(Unfinished):
    name: Literal["queued"] = "queued"


class Sending(Unfinished):
    name: Literal["sending"] = "sending"
    carried: Carried


class Delivered(Unfinished):
    name: Literal["delivered"] = "delivered"
    carried: Carried
    activity: list[Note] = []  # the latest that the peer did, redacted
    actions: int = 0  # how many it has done in all


class Answered(Record):
    name: Literal["answered"] = "answered"
    conversation: str | None = None
    source: Source | None = None
    verdict: Verdict | None = None  # None where no review was asked for
    rationale: str = ""
    findings: list[Finding] = []  # as they were raised
    positions: Positions | None = None
    model: str | None = None
    usage: Usage | None = None
    seconds: float | None = None
    ran: list[Ran] | None = None  # masked; None where no transcript tells


class Failed(Record):
    name: Literal["failed"] = "failed"
    why: Note


class Cancelled(Record):
    name: Literal["cancelled"] = "cancelled"
    why: Note = Field(default_factory=lambda: Note("cancelled"))


Stage = Queued | Sending | Delivered | Answered | Failed | Cancelled
_NEXT: dict[type[Stage], tuple[type[Stage], ...]] = {
    Queued: (Queued, Sending, Failed, Cancelled),
    Sending: (Sending, Delivered, Queued, Failed, Cancelled),
    Delivered: (Delivered, Answered, Queued, Failed, Cancelled),
}


def _new_nonce() -> str:
    return secrets.token_hex(6)


class Request(StoredRecord):
    """One message to one peer."""

    purpose: Literal["review", "brief", "reset", "notice", "ask", "hand"]
    round: str | None = None
    decision: str | None = None  # the escalation that a notice tells of
    tells_of: str | None = None  # the round whose end a notice tells of
    clears_for: str | None = None  # the review that waits for this reset
    about: list[str] = []  # the findings that are asked about, or handed over
    words: str = ""  # the human's, with those
    follows: str | None = None  # the peer's conversation that it belongs in
    follows_since: float = 0  # when the peer was seen in it
    passed_over: list[str] = []  # the peers that it has fallen back from
    peer: Annotated[PeerAddress, STORED_AS_SEAT]
    sender: PeerAddress | None = None
    variables_from: str = ""  # the process whose environment variables a headless peer is to get
    worktree: str
    nonce: str = Field(default_factory=_new_nonce)
    attempt: int = 1  # each goes under a new nonce, and costs the peer at most one turn
    queued_at: float = Field(default_factory=time.time)
    stage: Stage = Field(default_factory=Queued, discriminator="name")
    state: str = "queued"  # the stage's name, which the store indexes
    # All that a process of format 1 can show of a request. It would otherwise give an empty review.
    reason: str = "crossagent was upgraded. Restart this agent or editor to see the review."
    notes: list[Note] = []
    progress: Progress = {}

    @property
    def unfinished(self) -> bool:
        return isinstance(self.stage, Unfinished)

    @property
    def retry(self) -> Retry:
        """What went wrong in the earlier attempts of a request that is still unfinished."""
        assert isinstance(self.stage, Unfinished)
        return self.stage.retry

    @property
    def may_ask_again(self) -> bool:
        return self.attempt < MAX_TURNS

    @property
    def wants_reply(self) -> bool:
        return self.purpose in ("review", "ask")

    @property
    def goes_to_driver(self) -> bool:
        """Whether it sets an agent to work. Such a request waits without limit, and ends once it is taken."""
        return self.purpose in ("notice", "hand")

    @property
    def first_asked(self) -> str:
        """The handle of the peer that the driver chose, before any fallback."""
        return self.passed_over[0] if self.passed_over else self.peer.handle

    @property
    def version(self) -> tuple[str, str, Carried | None]:
        """A value that changes with each move that makes an earlier look at the request stale."""
        return self.nonce, self.state, self.stage.carried if isinstance(self.stage, Sending) else None

    @property
    def answer(self) -> Answered:
        """The peer's answer, or an empty one if there is none."""
        return self.stage if isinstance(self.stage, Answered) else Answered()

    @property
    def why(self) -> Note | None:
        """What the request waits for, or why it has ended with no answer."""
        if isinstance(self.stage, Unfinished):
            return self.stage.why or Note("working")
        return None if isinstance(self.stage, Answered) else self.stage.why

    def moved(self, stage: Stage, to: PeerAddress | None = None) -> Self:
        """Return the request at its next stage. With `to`, it starts afresh with that other peer."""
        allowed = _NEXT.get(type(self.stage), ())
        if self.unfinished and self.retry.unparsed is not None:
            allowed = (*allowed, Answered)  # the first answer stands if the request for its block fails
        assert isinstance(stage, allowed), f"{self.state} cannot become {stage.name}"
        changes: dict[str, object] = {"stage": stage, "state": stage.name}
        new_attempt = {"nonce": _new_nonce(), "queued_at": time.time()}
        if to:
            passed_over = [*self.passed_over, self.peer.profile_name]
            changes |= {"peer": to, "passed_over": passed_over, "follows": None, "progress": {}}
            changes |= {**new_attempt, "attempt": 1}
        elif isinstance(stage, Queued) and not isinstance(self.stage, Queued):
            assert self.may_ask_again, f"a request cannot cost its peer more than {MAX_TURNS} turns"
            changes |= {**new_attempt, "attempt": self.attempt + 1}
        return self.model_copy(update=changes)
