"""Decides what a request must say, given what the peer is known to remember."""

from crossagent.context import delta
from crossagent.protocol import prompts, rules
from crossagent.protocol.attachments import Attachment
from crossagent.protocol.prompts import Contents, Exchange, Prompt
from crossagent.protocol.requests import Carried, Request, Retry
from crossagent.protocol.state import Round, Topic
from crossagent.store import Store


def compose(
    store: Store, request: Request, retry: Retry, conversation: str | None
) -> tuple[Prompt | None, Carried]:
    """`conversation` is the one that the peer was briefed in and is still in. A reset has no prompt."""
    if request.purpose == "brief":
        return prompts.brief_prompt(request.nonce), Carried(brief=True)
    if decided := store.escalations.get(request.decision):
        return prompts.notice_prompt(request.nonce, decided.escalation), Carried(decisions=[decided.id])
    if retry.unparsed is not None:
        return prompts.retry_prompt(request.nonce), Carried(assumes=retry.conversation)
    if request.purpose == "reset":
        return None, Carried()
    round_ = store.rounds.get(request.round)
    topic = round_ and store.topics.get(round_.topic)
    assert round_ and topic
    conversation = None if retry.whole else conversation
    attachments = store.attachments(round_.id)
    contents = contents_for(store, topic, round_, attachments, request.peer.key, conversation)
    decisions, assumes = [each.id for each in contents.decisions], conversation if round_.number > 1 else None
    carried = Carried(brief=contents.brief, decisions=decisions, assumes=assumes)
    return prompts.review_prompt(request.nonce, contents), carried


def contents_for(
    store: Store,
    topic: Topic,
    round_: Round,
    attachments: list[Attachment],
    peer: str,
    conversation: str | None,
) -> Contents:
    """What a round must tell the peer with this key, which remembers only this conversation."""
    earlier = [
        (past, request.peer, request.answer)
        for past in store.rounds.of_topic(topic.id)
        for request in store.requests.of_round(past.id)
        if past.finished and rules.uses_round(request.answer.verdict)
    ]
    remembered = [
        past.id
        for past, by, answer in earlier
        if conversation and (by.key, answer.conversation) == (peer, conversation)
    ]
    forgotten = [(past, by, answer) for past, by, answer in earlier if past.id not in remembered]
    seen = _latest_diff(store, remembered)
    is_delta = bool(seen and _diff_of(attachments))
    if is_delta:
        attachments = delta(seen, attachments)
    elif not seen and not _diff_of(attachments):
        attachments = [*_latest_diff(store, [past.id for past, *_ in earlier]), *attachments]
    attachments = [*attachments, *_forgotten_quotes(store, [past.id for past, *_ in forgotten], attachments)]
    untold = [each for each in store.findings.of_topic(topic.id) if not each.told]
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
            Exchange(past.number, past.message, str(by), said.verdict, said.rationale)
            for past, by, said in forgotten
        ],
        findings=[each.finding for each in untold if each.review != round_.id],
        decisions=[each.escalation for each in store.escalations.bearing_on(topic, peer)],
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
