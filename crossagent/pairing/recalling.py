"""What was said: topics, rounds and decisions, as records and as markdown."""

import time

from crossagent.errors import CrossagentError
from crossagent.pairing.caller import Caller
from crossagent.pairing.reviews import review, review_of, shown
from crossagent.pairing.sending import remove_files
from crossagent.protocol import markdown, rules
from crossagent.protocol.paging import page
from crossagent.protocol.records import History, RoundSummary, TopicSummary
from crossagent.protocol.state import Round, Topic
from crossagent.protocol.text import shortened

_PER_PAGE = 10


def topics(caller: Caller, offset: int = 0, limit: int = _PER_PAGE) -> list[TopicSummary]:
    """The worktree's, newest first."""
    return [_summary(caller, topic) for topic in _latest(caller, offset, limit)]


def latest_topic(caller: Caller) -> TopicSummary | None:
    round_ = caller.store.rounds.first("driver = ? ORDER BY rowid DESC", caller.key)
    return _summary(caller, _find(caller, round_.topic)) if round_ else None


def history(
    caller: Caller,
    topic: str | None = None,
    id_: str | None = None,
    offset: int = 0,
    per_page: int = _PER_PAGE,
) -> History:
    if offset < 0:
        raise CrossagentError("`offset` cannot be negative. Pass the `next_offset` of the last result.")
    result = History(next="That is all.")
    if id_:
        found = review(caller, id_)
        result.id = found.id
        result.rationale, result.next_offset = page(markdown.whole_text(found), offset)
    else:
        chosen = [_find(caller, topic)] if topic else _latest(caller, offset, per_page + 1)
        rounds = _rounds(caller, chosen[0].id)[offset:] if topic else []
        result.topics = [_summary(caller, each) for each in chosen[:per_page]]
        result.rounds = [_round_summary(caller, each) for each in rounds[:per_page]] if topic else None
        result.decisions = [
            tracked.escalation
            for each in chosen[:per_page]
            for tracked in caller.store.escalations.where("topic = ? ORDER BY rowid", each.id)
        ]
        result.next_offset = offset + per_page if len(rounds or chosen) > per_page else None
        result.next = "Pass `topic` for its rounds, or a round's `id` for the text of its review."
    if result.next_offset is not None:
        result.next = f"Call history again with offset {result.next_offset} for the rest."
    return result


def log_markdown(caller: Caller, topic: str | None = None) -> str:
    chosen = [_find(caller, topic)] if topic else _latest(caller, 0, _PER_PAGE)[::-1]
    store = caller.store
    records = [
        markdown.topic_record(
            _summary(caller, each),
            [(round_.message, review_of(store, round_)) for round_ in _rounds(caller, each.id)],
            [shown(tracked) for tracked in store.escalations.where("topic = ? ORDER BY rowid", each.id)],
        )
        for each in chosen
    ]
    return "\n".join(records)


def forget(caller: Caller, topic: str | None = None) -> int:
    """Delete one topic or all of the repository's, with all that was said in them. Returns how many."""
    if not caller.human:
        raise CrossagentError("Only the user can delete the record. Ask them to run this command.")
    store = caller.store
    with store.transaction():
        doomed = [_find(caller, topic)] if topic else store.topics.where("TRUE")
        for each in doomed:
            requests = store.requests.where("round IN (SELECT id FROM rounds WHERE topic = ?)", each.id)
            remove_files(path for request in requests for path in request.files)
            for tracked in store.escalations.where("topic = ?", each.id):
                store.requests.delete("id = ?", tracked.notice)
            store.topics.delete("id = ?", each.id)
        if not topic:
            for table in (store.requests, store.choices, store.briefings):
                table.delete("TRUE")
    store.purge()
    return len(doomed)


def _latest(caller: Caller, offset: int, limit: int) -> list[Topic]:
    return caller.store.topics.where(
        "worktree = ? ORDER BY active_at DESC LIMIT ? OFFSET ?", caller.worktree, limit, offset
    )


def _find(caller: Caller, id_: str) -> Topic:
    if topic := caller.store.topics.get(id_):
        return topic
    raise CrossagentError(f"There is no topic {shortened(id_, 40)!r}. Leave it out to list the latest ones.")


def _rounds(caller: Caller, topic: str) -> list[Round]:
    return caller.store.rounds.where("topic = ? ORDER BY rowid", topic)


def _summary(caller: Caller, topic: Topic) -> TopicSummary:
    branch = caller.workspace.branch() if topic.worktree == caller.worktree else topic.branch
    lapsed = topic.status == "open" and rules.has_lapsed(topic, branch, time.time())
    return TopicSummary(
        topic=topic.id,
        kind=topic.kind,
        status="lapsed"
        if lapsed and not caller.store.escalations.first("topic = ? AND open", topic.id)
        else topic.status,
        subject=topic.subject,
        driver=topic.driver.label,
        rounds=topic.rounds,
        worktree=topic.worktree,
    )


def _round_summary(caller: Caller, round_: Round) -> RoundSummary:
    requests = caller.store.requests_of(round_.id)
    return RoundSummary(
        id=round_.id,
        round=round_.number,
        status=rules.joint_status(requests),
        verdict=rules.joint_verdict(requests),
        panes=[request.seat.pane for request in requests],
        message=shortened(round_.message, 120),
    )
