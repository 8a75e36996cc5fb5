"""Decides what a request must say, given what the peer is known to remember."""

import json
from dataclasses import dataclass, field

from crossagent.context import delta
from crossagent.protocol import prompts, rules
from crossagent.protocol.attachments import Attachment
from crossagent.protocol.prompts import Contents, Exchange, Letter
from crossagent.protocol.state import Request, Round, Topic, TrackedEscalation
from crossagent.store import Store

_MAX_DECISIONS = 6
_DECISIONS_SEARCHED = 300
_TIES = (
    "?1 IN (SELECT value FROM json_each(data, '$.peers'))",
    "EXISTS (SELECT 1 FROM json_each(data, '$.files') WHERE value IN (SELECT value FROM json_each(?2)))",
    "(json_extract(data, '$.branch') IS ?3 AND (?3 IS NOT NULL OR worktree = ?4))",
)
_RELEVANT = f"""
    rowid IN (SELECT rowid FROM escalations WHERE NOT open ORDER BY rowid DESC LIMIT {_DECISIONS_SEARCHED})
    AND NOT json_extract(data, '$.escalation.withdrawn') AND ({" OR ".join(_TIES)})
    ORDER BY {" DESC, ".join(_TIES)} DESC, rowid DESC LIMIT {_MAX_DECISIONS}"""


@dataclass(frozen=True)
class Composed:
    letter: Letter
    briefs: bool = False
    assumes: str | None = None
    decisions: list[str] = field(default_factory=list)


def compose(store: Store, request: Request, conversation: str | None) -> Composed:
    """`conversation` is the one in which the peer was briefed, if it is still in it."""
    if request.purpose == "brief":
        return Composed(prompts.brief_letter(request.nonce), briefs=True)
    if request.purpose == "notice":
        return Composed(prompts.notice_letter(request.nonce, request.notice), decisions=request.decisions)
    if request.retry:
        return Composed(prompts.retry_letter(request.nonce), assumes=request.conversation)
    round_ = store.rounds.get(request.round)
    topic = round_ and store.topics.get(round_.topic)
    assert round_ and topic
    conversation = None if request.whole else conversation
    contents = contents_for(
        store, topic, round_, store.attachments(round_.id), request.seat.key, conversation
    )
    return Composed(
        prompts.review_letter(request.nonce, contents),
        briefs=contents.brief,
        assumes=conversation if round_.number > 1 else None,
        decisions=[each.id for each in contents.decisions],
    )


def contents_for(
    store: Store,
    topic: Topic,
    round_: Round,
    attachments: list[Attachment],
    seat: str,
    conversation: str | None,
) -> Contents:
    earlier = [
        (past, request)
        for past in store.rounds.where("topic = ? AND finished ORDER BY rowid", topic.id)
        for request in store.requests_of(past.id)
        if request.state == "answered" and rules.uses_round(request.verdict)
    ]
    remembered = [
        past.id
        for past, request in earlier
        if conversation and (request.seat.key, request.conversation) == (seat, conversation)
    ]
    seen = _latest_diff(store, remembered)
    is_delta = bool(seen and _diff_of(attachments))
    if is_delta:
        attachments = delta(seen, attachments)
    elif not seen and not _diff_of(attachments):
        attachments = [*_latest_diff(store, [past.id for past, _ in earlier]), *attachments]
    attachments = [
        *attachments,
        *_forgotten_quotes(store, [past.id for past, _ in earlier if past.id not in remembered], attachments),
    ]
    return Contents(
        kind=topic.kind,
        number=round_.number,
        cap=round_.cap,
        driver=topic.driver.label,
        worktree=topic.worktree,
        message=round_.message,
        attachments=attachments,
        brief=conversation is None,
        delta=is_delta,
        recap=[
            Exchange(past.number, past.message, str(request.seat), request.verdict, request.rationale)
            for past, request in earlier
            if past.id not in remembered
        ],
        findings=[
            each.finding
            for each in store.findings.where("topic = ? ORDER BY rowid", topic.id)
            if not each.told and each.review != round_.id
        ],
        decisions=[each.escalation for each in _decisions_for(store, topic, seat)],
    )


def _diff_of(attachments: list[Attachment]) -> list[Attachment]:
    return [each for each in attachments if each.kind == "diff"]


def _forgotten_quotes(store: Store, round_ids: list[str], present: list[Attachment]) -> list[Attachment]:
    """The lines that earlier rounds quoted, from files of which this round has nothing newer."""
    quotes: list[Attachment] = []
    for id_ in reversed(dict.fromkeys(round_ids)):
        paths = {each.path for each in (*present, *quotes)}
        for each in store.attachments(id_):
            if each.kind != "diff" and each.path not in paths:
                quotes.append(each.model_copy(update={"title": f"{each.title}, from an earlier round"}))
    return quotes


def _latest_diff(store: Store, round_ids: list[str]) -> list[Attachment]:
    return next(filter(None, (_diff_of(store.attachments(id_)) for id_ in reversed(round_ids))), [])


def _decisions_for(store: Store, topic: Topic, seat: str) -> list[TrackedEscalation]:
    """Those that this peer has yet to hear, then the newest on the same files, then on the same branch."""
    return store.escalations.where(_RELEVANT, seat, json.dumps(topic.files), topic.branch, topic.worktree)
