"""Decides what a peer's finished turn comes to: an answer, a failure, or asking the peer again."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.reviewed_files import ReviewedFiles
from crossagent.changes.workspace import locate
from crossagent.model.evidence import last_exit
from crossagent.model.findings import FollowUps
from crossagent.model.notes import Note
from crossagent.model.records import Ran, Usage
from crossagent.model.requests import Answered, Delivered, Failed, Queued, Request, Retry, Stage
from crossagent.model.text import encodable, listing, shortened
from crossagent.model.topics import TrackedFinding
from crossagent.pairing.answered_fixes import with_fix_from
from crossagent.pairing.call import Call
from crossagent.replies.files import KnownFiles
from crossagent.replies.messages import afterword, reply_in
from crossagent.replies.placing import place_findings
from crossagent.replies.reply import (
    Reply,
    has_findings_only_in_prose,
    parse_reply,
    with_first_answer,
    with_quote,
)
from crossagent.transports.base import Ended


class Outcome(NamedTuple):
    """The stage that a request moves to, and what is stored with that move."""

    stage: Stage
    notes: Sequence[Note] = ()
    findings: Sequence[TrackedFinding] = ()
    follow_ups: FollowUps | None = None


def judge(call: Call, request: Request, ended: Ended) -> Outcome:
    """Return the outcome of a turn that has ended."""
    turn = ended.turn
    if turn.failure:
        return _give_up(call, request, ended, turn.failure)
    if not request.wants_reply:
        return Outcome(Answered())
    assert isinstance(request.stage, Delivered)
    assumed = request.stage.carried.assumes
    if turn.incomplete:
        retry = request.retry.model_copy(update={"whole": True})
        return _ask_again(call, request, ended, retry, Note("not_attached"))
    if assumed and turn.conversation not in ("", assumed):
        first_answer = request.retry.unparsed
        retry = Retry(whole=True, unparsed=first_answer, starts_over=first_answer is not None)
        return _ask_again(call, request, ended, retry, Note("changed_conversation"))
    return _read_reply(call, request, ended)


def failure_note(call: Call, request: Request, why: Note) -> Note:
    """Return a turn's failure as the driver is told it: with the peer's name, and with secrets masked."""
    if why.kind == "text":  # the transport's own refusal, which is a whole sentence
        return why
    cause = Note(why.kind, _masked_line(call, why.detail).rstrip("."), why.cause)
    return Note("peer_failed", request.peer, cause)


def redacted(call: Call, note: Note) -> Note:
    """Mask and shorten a note whose detail is the peer's own words."""
    return Note(note.kind, _masked_line(call, note.detail), note.cause)


def _read_reply(call: Call, request: Request, ended: Ended) -> Outcome:
    """Read the reply of a peer that saw the whole request, and ask once for a block if it has none."""
    turn = ended.turn
    messages = [*turn.messages.values()]
    first_answer = request.retry.unparsed
    text = reply_in(messages, was_asked_again=request.retry.asks_for_block)
    masked = call.redactor.redact(encodable(text), "the reply")
    if request.purpose == "ask":
        answered = Answered(conversation=turn.conversation, rationale=masked.text.strip())
        asked_about = filter(None, map(call.store.findings.get, request.about))
        fixed = [with_fix_from(call, tracked, masked.text, request.queued_at) for tracked in asked_about]
        return Outcome(answered, turn.notes, [*filter(None, fixed)])
    files = _known_files(call, request)
    reply = _parsed(call, request, files, masked.text)
    if turn.lacks_start:  # its verdict may rest on findings that we never saw
        reply = Reply("UNPARSED", masked.text)
    if reply.verdict == "UNPARSED" and turn.typed_into:
        return _give_up(call, request, ended, Note("typed_over"))
    if first_answer is not None:
        reply = _joined(_parsed(call, request, files, first_answer), first_answer, reply, masked.text)
    elif request.may_ask_again and not turn.typed_into and _lacks_block(call, request, reply, files):
        retry = Retry(whole=request.retry.whole, unparsed=masked.text, conversation=turn.conversation)
        return _ask_again(call, request, ended, retry)
    elif reply.verdict == "UNPARSED":
        reply = Reply("UNPARSED", masked.text)
    notes = []
    if reply.verdict == "AGREE" and (later_words := afterword(messages)):
        notes.append(Note("afterword", _masked_line(call, later_words)))
    if turn.typed_into:
        notes.append(Note("typed_into"))
    return _answered(call, request, ended, reply, [*notes, *masked.warnings])


def _known_files(call: Call, request: Request) -> KnownFiles:
    """Return the files that a reply to this request can cite."""
    sent = [
        attachment.path for attachment in call.store.attachments(request.round or "") if attachment.is_code
    ]
    return KnownFiles(locate(Path(request.worktree)), sent, _reviewed_files(call, request))


def _reviewed_files(call: Call, request: Request) -> ReviewedFiles | None:
    """Return the files of the commit or the index that a request is about, or None if it is the disk."""
    round_ = call.store.rounds.get(request.round)
    if not round_ or round_.target == "worktree":
        return None
    return ReviewedFiles(locate(Path(round_.worktree)), call.store.snapshot(round_))


def _parsed(call: Call, request: Request, files: KnownFiles, text: str) -> Reply:
    """Read an answer, in which only the ids that the request listed refer to earlier findings."""
    listed = filter(None, map(call.store.findings.get, _listed_ids(request)))
    return parse_reply(text, files, [tracked.finding for tracked in listed])


def _listed_ids(request: Request) -> list[str]:
    return request.stage.carried.findings if isinstance(request.stage, Delivered) else request.retry.findings


def _lacks_block(call: Call, request: Request, reply: Reply, files: KnownFiles) -> bool:
    """Return whether a first answer is worth asking about. The answer to a question is rightly in prose."""
    round_ = call.store.rounds.get(request.round)
    expects_findings = round_ is not None and not round_.aside and round_.kind != "question"
    return reply.verdict == "UNPARSED" or (expects_findings and has_findings_only_in_prose(reply, files))


def _joined(first: Reply, first_text: str, second: Reply, second_text: str) -> Reply:
    """Make one review of two answers. Being asked for its block does not undo a peer's objection."""
    if first.verdict in ("ADJUST", "OBJECT") and second.verdict in ("UNPARSED", "AGREE"):
        return with_quote(replace(first, findings=second.findings), "When asked for its block:", second_text)
    if second.verdict == "UNPARSED":
        return Reply("UNPARSED", "\n\n".join(dict.fromkeys(filter(None, (first_text, second_text)))))
    return with_first_answer(second, first, first_text)


def _ask_again(call: Call, request: Request, ended: Ended, retry: Retry, *notes: Note) -> Outcome:
    """Queue the request once more, unless this round has already cost the peer all its turns."""
    if not request.may_ask_again:
        return _give_up(call, request, ended, Note("out_of_turns"))
    retry.usage = _usage_so_far(request, ended)
    retry.ran = _ran_so_far(call, request, ended)
    retry.findings = _listed_ids(request)
    return Outcome(Queued(retry=retry), [*ended.turn.notes, *notes])


def _give_up(call: Call, request: Request, ended: Ended, why: Note) -> Outcome:
    """Fail the request. If the peer had already answered without a block, that answer is the review."""
    failure = failure_note(call, request, why)
    first_answer = request.retry.unparsed
    if first_answer is None or (not first_answer.strip() and why.kind != "out_of_turns"):
        return Outcome(Failed(why=failure), ended.turn.notes)
    reply = _parsed(call, request, _known_files(call, request), first_answer)
    if reply.verdict not in ("ADJUST", "OBJECT"):
        reply = Reply("UNPARSED", first_answer)
    outcome = _answered(call, request, ended, reply, [Note("no_second_answer", cause=failure)])
    assert isinstance(outcome.stage, Answered)
    outcome.stage.conversation = request.retry.conversation
    return outcome


def _answered(call: Call, request: Request, ended: Ended, reply: Reply, notes: list[Note]) -> Outcome:
    turn = ended.turn
    if reply.verdict == "UNPARSED" and not reply.rationale.strip():
        notes = [*notes, Note("empty_reply")]
    ran = _ran_so_far(call, request, ended)
    for finding in reply.findings:
        finding.reproduced = bool(finding.proof and last_exit(finding.proof, ran, request.worktree))
    if still_failing := _fixed_but_failing(call, request, reply, ran):
        notes = [*notes, Note("proof_still_fails", listing(still_failing))]
    answered = Answered(
        conversation=turn.conversation,
        source=ended.source,
        verdict=reply.verdict,
        rationale=reply.rationale,
        findings=reply.findings,
        positions=reply.positions,
        model=shortened(turn.model, 80) if turn.model else None,
        usage=_usage_so_far(request, ended),
        seconds=round(time.time() - request.queued_at, 1),
        ran=ran,
    )
    return Outcome(
        answered, [*turn.notes, *notes], _placed_findings(call, request, answered), reply.follow_ups
    )


def _ran_so_far(call: Call, request: Request, ended: Ended) -> list[Ran] | None:
    """Return the masked commands of this turn and the request's earlier ones, or None if unknown."""
    if ended.source != "transcript":
        return request.retry.ran or None
    masked = [
        Ran(command=call.redactor.redact(encodable(run.command), "a command").text, exit=run.exit)
        for run in ended.turn.ran.values()
    ]
    return [*(request.retry.ran or ()), *masked]


def _fixed_but_failing(call: Call, request: Request, reply: Reply, ran: list[Ran] | None) -> list[str]:
    """Return the ids of the findings that a reply calls fixed, although their proofs failed in its turn."""
    fixed = [call.store.findings.get(id_) for id_, state in reply.follow_ups.items() if state == "fixed"]
    return [
        tracked.id
        for tracked in filter(None, fixed)
        if tracked.finding.proof and last_exit(tracked.finding.proof, ran, request.worktree)
    ]


def _usage_so_far(request: Request, ended: Ended) -> Usage | None:
    """Return what this turn and the request's earlier ones have cost together."""
    usage = ended.turn.usage
    return usage.plus(request.retry.usage) if usage else request.retry.usage


def _masked_line(call: Call, words: str) -> str:
    return words and shortened(call.redactor.redact(encodable(words), "the peer's words").text, 480)


def _placed_findings(call: Call, request: Request, answered: Answered) -> list[TrackedFinding]:
    """Return the answer's findings, each with its location checked against the code that was sent."""
    round_ = call.store.rounds.get(request.round)
    if not answered.findings or not round_:
        return []
    workspace = locate(Path(round_.worktree))
    code = [attachment for attachment in call.store.attachments(round_.id) if attachment.is_code]
    reviewed = _reviewed_files(call, request)
    now = time.time()
    return [
        TrackedFinding(
            finding=placed.finding.model_copy(update={"author": request.peer.handle}),
            excerpt=placed.excerpt,
            edit_excerpts=placed.edit_excerpts,
            worktree=round_.worktree,
            raised_at=now,
            topic=round_.topic,
            review=round_.id,
            harness=request.peer.harness,
        )
        for placed in place_findings(
            workspace, call.redactor, code, answered.findings, round_.created_at, reviewed
        )
    ]
