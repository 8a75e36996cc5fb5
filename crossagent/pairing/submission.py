"""Gathers what a driver submits for review: its words and its code, with secrets masked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from crossagent.changes.change import EmptyDiff
from crossagent.changes.excerpts import relative_path
from crossagent.changes.gathering import Gathered, gather
from crossagent.changes.snapshots import Change
from crossagent.model.attachments import Attachment
from crossagent.model.branches import Branch
from crossagent.model.location import Location
from crossagent.model.notes import Note
from crossagent.model.participants import PeerAddress
from crossagent.model.records import Kind
from crossagent.model.snapshots import Snapshot
from crossagent.model.text import listing, one_line
from crossagent.pairing import inheriting, responses
from crossagent.pairing.asking import Ask, NamedCode
from crossagent.pairing.call import Call
from crossagent.pairing.earlier_quotes import earlier_quotes
from crossagent.pairing.steps import NewSteps, steps_of_round
from crossagent.pairing.topics import TopicMatch
from crossagent.pairing.unagreed import Unagreed, parts_to_send


@dataclass(frozen=True)
class Submission:
    """The content of one round, already redacted."""

    message: str
    task: str | None
    kind: Kind | None  # None: the topic's
    diff: bool | str
    refs: list[str]
    first_quote: Location | None
    attachments: list[Attachment]
    snapshot: Snapshot
    steps: NewSteps
    whole: bool
    other_reviewers: list[str]
    warnings: list[Note]

    @property
    def files(self) -> set[str]:
        return {
            attachment.path
            for attachment in self.attachments
            if attachment.path and (attachment.is_code or attachment.kind == "agreed")
        }


def gather_submission(
    call: Call, ask: Ask, code: NamedCode, match: TopicMatch, peers: Sequence[PeerAddress]
) -> Submission:
    """Gather and redact a round's content, less what its peers have agreed.

    A verdict is on all of a topic's code as it is now, so a diff or ref that the call leaves out is inherited
    from the topic's earlier rounds.
    """
    earlier_rounds = inheriting.earlier_rounds(call, ask, match)
    last_with_diff = next((round_ for round_ in reversed(earlier_rounds) if round_.diff), None)
    diff = ask.diff
    answers_comment = bool(responses.to_comments(call.store, ask.answers))  # which needs no change
    if not code.change and last_with_diff:
        if inherited := inheriting.inherited_change(call, last_with_diff):
            diff, change = inherited
            code = code._replace(change=change)
        elif not (answers_comment or ask.refs or ask.selection or ask.kind in ("plan", "question")):
            raise call.refusal("change_gone", last_with_diff.topic)
    earlier = earlier_quotes(call, ask, earlier_rounds[-1] if earlier_rounds else None, code.files)
    parts = (
        parts_to_send(call, code.change, match.query.branch, peers, ask.whole, answers_comment)
        if code.change
        else []
    )
    gathered = gather(
        call.workspace,
        call.config,
        cwd=call.caller.cwd,
        change=parts[0].change if parts else None,
        remainders=parts[0].remainders if parts else None,
        refs=ask.refs,
        earlier_refs=[f"{call.worktree}/{ref}" for ref in earlier.refs],
        earlier_selections=earlier.selections,
        selection=ask.selection,
        spent=ask.text_bytes,
    )
    steps = steps_of_round(call, code.change, parts[0] if parts else None, gathered)
    if code.change:
        gathered = _with_agreed_files(gathered, code.change)
    for part in parts[1:]:
        gathered = _with_further_part(call, gathered, part, steps)
    if (
        ask.diff
        and not answers_comment
        and not any(attachment.kind == "diff" for attachment in gathered.attachments)
    ):
        raise EmptyDiff(ask.diff)
    message = call.redactor.redact(ask.message, "the message")
    task = call.redactor.redact(ask.task, "the task") if ask.task else None
    warnings = [
        *message.warnings,
        *(task.warnings if task else ()),
        *gathered.warnings,
        *earlier.warnings,
        *_unsaved_warnings(call, ask, gathered.attachments),
    ]
    is_first_diff = ask.diff and not last_with_diff  # in a topic about a plan, that is its implementation
    return Submission(
        message=message.text,
        task=task.text if task else None,
        kind=ask.kind or ("implementation" if is_first_diff else None),
        diff=diff,
        refs=[*map(str, code.refs), *earlier.refs],
        first_quote=gathered.first_quote,
        attachments=[*ask.kept, *gathered.attachments, *earlier.missing],
        snapshot=gathered.snapshot,
        steps=steps,
        whole=ask.whole,
        other_reviewers=_other_reviewers(call, match.query.branch, peers),
        warnings=list(dict.fromkeys(warnings)),
    )


def _other_reviewers(call: Call, branch: Branch, peers: Sequence[PeerAddress]) -> list[str]:
    """Return the other panes that have reviewed the branch and are still open. Their findings stay theirs."""
    rounds = call.store.rounds.of_work(branch)
    asked = {request.peer for round_ in rounds for request in call.store.requests.of_round(round_.id)}
    return sorted(peer.handle for peer in asked - set(peers) if peer.stays_open and call.look(peer))


def _with_agreed_files(gathered: Gathered, change: Change) -> Gathered:
    """Name the files of a change that are not sent. They are in the snapshot, so an edit makes it stale."""
    sent = {version.path for version in gathered.snapshot.versions if version.shown_as == "diff"}
    agreed = sorted(version for version in change.versions.values() if version.path not in sent)
    names = [
        Attachment(kind="agreed", path=version.path, title=one_line(version.path), text="")
        for version in agreed
    ]
    snapshot = gathered.snapshot._replace(versions=(*gathered.snapshot.versions, *agreed))
    return replace(gathered, attachments=[*gathered.attachments, *names], snapshot=snapshot)


def _with_further_part(call: Call, gathered: Gathered, part: Unagreed, steps: NewSteps) -> Gathered:
    """Add a part that is compared with another commit than the base, and add its steps to `steps`."""
    if not part.change.versions:
        return gathered
    other = gather(
        call.workspace, call.config, cwd=call.caller.cwd, change=part.change, remainders=part.remainders
    )
    more = steps_of_round(call, None, part, other)
    steps.steps.extend(more.steps)
    steps.digests.update(more.digests)
    scope = part.change.scope
    compared = f"; compared with {scope.base[:7]}, " + (
        "which is merged in" if scope.merged else "the last commit"
    )
    patches = [
        patch.model_copy(update={"title": patch.title + compared, "has_other_base": True})
        for patch in other.attachments
        if patch.kind == "diff"
    ]
    warnings = [*gathered.warnings, *other.warnings]
    return replace(gathered, attachments=[*gathered.attachments, *patches], warnings=warnings)


def _unsaved_warnings(call: Call, ask: Ask, attachments: list[Attachment]) -> list[Note]:
    """Warn of files that are sent from the disk while the editor has unsaved changes to them."""
    from_disk = {attachment.path for attachment in attachments if attachment.kind in ("diff", "ref")}
    modified = {relative_path(call.workspace, file) for file in ask.unsaved}
    paths = sorted(from_disk & modified)
    return [Note("unsaved", listing(paths))] if paths else []
