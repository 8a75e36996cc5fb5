"""What a driver asks for in `discuss`, and what that says about the branch, the code and the topic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from crossagent.changes.quotes import located
from crossagent.changes.scope import resolve_scope
from crossagent.changes.snapshots import Change, survey
from crossagent.model.attachments import Attachment, Selection
from crossagent.model.branches import Branch
from crossagent.model.continuity import TopicQuery
from crossagent.model.location import Location
from crossagent.model.participants import PeerAddress
from crossagent.model.records import Kind
from crossagent.model.text import digest, encodable
from crossagent.model.topics import Round, Topic
from crossagent.pairing.branches import branch_of
from crossagent.pairing.call import Call
from crossagent.pairing.findings import Answer
from crossagent.pairing.landing import end_landed_work

DEFAULT_MESSAGE = "Please review this."  # for a person who sends code and types nothing


@dataclass(frozen=True)
class Ask:
    """The arguments of one `discuss`, from any front."""

    message: str
    kind: Kind | None = None  # by default the open topic's
    pane: str | None = None
    topic: str | None = None
    diff: bool | str = False  # by default the open topic's
    refs: Sequence[str] = ()
    selection: Selection | None = None
    panel: Sequence[str] = ()
    answers: Sequence[Answer] = ()
    new_topic: bool = False
    peer: str | None = None
    task: str | None = None
    whole: bool = False  # send also what the peers have agreed
    unsaved: Sequence[str] = ()  # the files of an editor's modified buffers
    buffers: Mapping[str, str] = field(default_factory=dict)  # an editor's texts, by file or `Quote.buffer`
    kept: Sequence[Attachment] = ()  # from a request that failed

    @property
    def text_bytes(self) -> int:
        return len((self.message + (self.task or "")).encode())

    def fingerprint(self, peers: Sequence[PeerAddress]) -> str:
        """Return a hash by which a repeat of this call, to these peers, is recognised."""
        handles = sorted(peer.handle for peer in peers)
        kind = self.kind or "implementation"
        diff = ("whole", self.diff) if self.whole else self.diff
        return digest(ascii((self.message, kind, diff, [*self.refs], self.selection, handles)))


class NamedCode(NamedTuple):
    """The code that a call names with `diff` and `refs`. No file's text has been gathered yet."""

    change: Change | None
    refs: list[Location]

    @property
    def files(self) -> set[str]:
        changed = self.change.paths if self.change else ()
        return {*changed, *(ref.path for ref in self.refs)}


def validated(call: Call, ask: Ask) -> Ask:
    """Return the call's arguments with their text fit to store, or raise the reason why they are refused."""
    ask = replace(ask, message=encodable(ask.message), task=encodable(ask.task or "").strip() or None)
    limit = call.config.defaults.max_request_bytes
    if not ask.message.strip():
        raise call.refusal("empty_message")
    if ask.text_bytes > limit:
        raise call.refusal("long_message", limit)
    return replace(ask, topic=call.topic_name(ask.topic))


def named_code(call: Call, ask: Ask) -> NamedCode:
    """Find the change and the lines that a call names."""
    change = change_of(call, ask.diff) if ask.diff else None
    return NamedCode(change, [located(call.workspace, call.caller.cwd, ref) for ref in ask.refs])


def change_of(call: Call, diff: bool | str) -> Change:
    """Ask git which files a `diff` argument stands for."""
    return survey(resolve_scope(call.workspace, diff, call.caller.git_index))


def topic_name(call: Call, ask: Ask) -> str | None:
    """Return the topic that a call names, or else the open one whose findings it answers."""
    topic = None if ask.topic else answered_topic(call, ask)
    if topic and topic.status == "open" and not topic.driver.human and ask.kind in (None, topic.kind):
        return topic.id
    return ask.topic


def answered_topic(call: Call, ask: Ask) -> Topic | None:
    """Return the topic of the first finding of a peer's that a call answers."""
    answered = filter(None, (call.store.findings.get(answer.id) for answer in ask.answers))
    return call.store.topics.get(next((tracked.topic for tracked in answered if not tracked.comment), None))


def topic_query(call: Call, ask: Ask, code: NamedCode) -> TopicQuery:
    """Collect what is needed to find the call's topic, with the branch that the call is about."""
    return TopicQuery(
        driver=call.driver,
        branch=_branch_under_review(call, ask, code),
        worktree=call.worktree,
        checkout=call.workspace.checkout,
        name=ask.topic,
        kind=ask.kind,
        task=ask.task,
        files=code.files,
        has_diff=bool(ask.diff),
        answers_findings=bool(ask.answers),
        new_topic=ask.new_topic,
    )


def _branch_under_review(call: Call, ask: Ask, code: NamedCode) -> Branch:
    """Return the branch of the call's change. A reply to a review of commits stays with their branch."""
    replied_to = None if code.change or ask.new_topic else _round_replied_to(call, ask)
    if (
        replied_to
        and replied_to.target == "commit"
        and (branch := call.store.branches.get(replied_to.branch))
    ):
        return branch
    return end_landed_work(call, branch_of(call, code.change.scope if code.change else None))


def _round_replied_to(call: Call, ask: Ask) -> Round | None:
    """Return the last round of the named topic, or for a bare message that of the caller's open one."""
    store = call.store
    if ask.topic:
        return next(reversed(store.rounds.of_topic(ask.topic)), None)
    last = None if ask.kind or ask.refs or ask.selection else store.rounds.latest_of(call.caller.key)
    topic = store.topics.get(last.topic) if last else None
    return last if topic and topic.status == "open" else None
