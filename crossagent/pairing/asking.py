"""What a driver asks for in `discuss`, and what that says about the branch, the code and the topic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from crossagent.changes.quotes import located
from crossagent.changes.scope import resolve_scope
from crossagent.changes.snapshots import Change, survey
from crossagent.model.attachments import Attachment, Selection
from crossagent.model.continuity import Branch, TopicQuery
from crossagent.model.location import Location
from crossagent.model.participants import PeerAddress
from crossagent.model.records import Kind
from crossagent.model.text import digest, encodable
from crossagent.pairing.call import Call
from crossagent.pairing.findings import Answer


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
        return digest(ascii((self.message, kind, self.diff, [*self.refs], self.selection, handles)))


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


def current_branch(call: Call) -> Branch:
    workspace = call.workspace
    return Branch(workspace.branch(), workspace.branches(), call.worktree, workspace.checkout)


def topic_query(call: Call, ask: Ask, code: NamedCode) -> TopicQuery:
    """Collect what is needed to find the call's topic, on the branch that is checked out."""
    return TopicQuery(
        driver=call.driver,
        branch=current_branch(call),
        name=ask.topic,
        kind=ask.kind,
        task=ask.task,
        files=code.files,
        has_diff=bool(ask.diff),
        answers_findings=bool(ask.answers),
        new_topic=ask.new_topic,
    )
