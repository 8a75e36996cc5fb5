"""Lists the stored topics, rounds and decisions, and deletes them."""

from datetime import datetime

from crossagent.exports import markdown
from crossagent.model import rules
from crossagent.model.notes import Note
from crossagent.model.records import History, RoundSummary, TopicSummary, Verdict
from crossagent.model.requests import Request
from crossagent.model.text import page, shortened
from crossagent.model.topics import Round, Topic
from crossagent.pairing import stakes
from crossagent.pairing.branches import current_branch
from crossagent.pairing.call import Call
from crossagent.pairing.reviews import find_round, stored_review
from crossagent.store import Store
from crossagent.transports.copies.keeping import remove_ended_copies

_PER_PAGE = 10


def topics(
    call: Call, offset: int = 0, limit: int = _PER_PAGE, all_branches: bool = False
) -> list[TopicSummary]:
    """Return a summary of each topic of the checked-out branch or of every branch, newest first."""
    return [summary_of(call, topic) for topic in latest_topics(call, offset, limit, all_branches)]


def history(
    call: Call,
    topic: str | None = None,
    id_: str | None = None,
    offset: int = 0,
    per_page: int = _PER_PAGE,
    all_branches: bool = False,
) -> History:
    """Return a page of the branch's topics or every branch's, of a topic's rounds, or of a review's text."""
    if offset < 0:
        raise call.refusal("bad_offset")
    if id_:
        result = _review_page(call, id_, offset)
    elif topic:
        result = _rounds_page(call, find_topic(call, topic), offset, per_page)
    else:
        result = _topics_page(call, offset, per_page, all_branches)
    if result.next_offset is not None:
        result.next = call.say(Note("more", result.next_offset))
    return result


def latest_topics(call: Call, offset: int, limit: int, all_branches: bool) -> list[Topic]:
    """Return a page of the topics of the checked-out branch or of every branch, the latest active first."""
    branch = current_branch(call)  # this also brings the records up to date after a rename or a `switch -c`
    if all_branches:
        return call.store.topics.of_all_branches(offset, limit)
    return call.store.topics.of_branch(branch.id, offset, limit)


def forget(call: Call, topic: str | None = None) -> int:
    """Delete one topic or all of the repository's, with all that was said in them. Return how many."""
    if not call.caller.human:
        raise call.refusal("human_forgets")
    store = call.store
    with store.transaction():
        forgotten = [find_topic(call, topic)] if topic else store.topics.all()
        requests = _requests_of(store, forgotten[0]) if topic else store.requests.all()
        for request in requests:
            store.requests.delete(request.id)
        for forgotten_topic in forgotten:
            store.topics.delete(forgotten_topic.id)
        for briefing in store.briefings.all():  # a topic's id may be a name that the driver gave it
            briefing.topics = [id_ for id_ in briefing.topics if id_ != topic]
            store.briefings.put(briefing)
        if not topic:
            store.choices.delete_all()
            store.briefings.delete_all()
            store.conversations.delete_all()
            store.markers.set_discussed(False)
            store.reflog_positions.delete_all()
            store.branches.delete_all()
        store.forget_unused()
    # Ending a peer's processes can take seconds, so it waits until the write lock is released.
    for request in requests:
        call.transport_to(request.peer).cancel(request)
    remove_ended_copies(store)
    store.compact()
    return sum(1 for topic in forgotten if topic.active_at)  # the others only held comments


def _review_page(call: Call, id_: str, offset: int) -> History:
    review = stored_review(call, find_round(call, id_))
    text, next_offset = page(markdown.whole_text(review), offset)
    return History(id=review.id, rationale=text, next_offset=next_offset, next=call.say(Note("all")))


def _rounds_page(call: Call, topic: Topic, offset: int, per_page: int) -> History:
    rounds = call.store.rounds.of_topic(topic.id)[offset:]
    result = _overview(call, [topic])
    result.rounds = [_round_summary(call, round_) for round_ in rounds[:per_page]]
    result.next_offset = offset + per_page if len(rounds) > per_page else None
    return result


def _topics_page(call: Call, offset: int, per_page: int, all_branches: bool) -> History:
    latest = latest_topics(call, offset, per_page + 1, all_branches)
    result = _overview(call, latest[:per_page])
    result.next_offset = offset + per_page if len(latest) > per_page else None
    return result


def _overview(call: Call, listed: list[Topic]) -> History:
    """Return a page with the summaries of these topics, and their escalations."""
    escalations = [tracked for topic in listed for tracked in call.store.escalations.of_topic(topic.id)]
    return History(
        topics=[summary_of(call, topic) for topic in listed],
        decisions=[stakes.with_covers(call.store, tracked) for tracked in escalations],
        next=call.say(Note("look_closer")),
    )


def _requests_of(store: Store, topic: Topic) -> list[Request]:
    """Return the topic's review requests, the remarks on its findings, and its notices."""
    findings = [finding.id for finding in store.findings.of_topic(topic.id) if finding.topic == topic.id]
    notices = [store.requests.get(tracked.notice) for tracked in store.escalations.of_topic(topic.id)]
    notices += [store.requests.get(round_.notice) for round_ in store.rounds.of_topic(topic.id)]
    return [*store.requests.of_topic(topic.id), *store.requests.about(findings), *filter(None, notices)]


def find_topic(call: Call, id_: str) -> Topic:
    """Return the topic with this id, on any branch, or raise an error that says there is none."""
    if (topic := call.store.topics.get(id_)) and topic.active_at:  # any other only holds a comment
        return topic
    raise call.refusal("no_topic", repr(shortened(id_, 40)))


def summary_of(call: Call, topic: Topic) -> TopicSummary:
    """Return a topic as it is listed. One that was left open while later work landed shows as lapsed."""
    is_left = any(rules.has_lapsed(topic, branch) for branch in call.store.branches.of_topic(topic.id)[:1])
    lapsed = is_left and not call.store.escalations.open_on(topic.id)
    return TopicSummary(
        topic=topic.id,
        kind=topic.kind,
        status="lapsed" if lapsed else topic.status,
        subject=topic.subject,
        driver=topic.driver.label,
        rounds=topic.rounds,
        worktree=topic.worktree,
        branch=topic.branch,
        time=datetime.fromtimestamp(topic.active_at).astimezone().isoformat(timespec="seconds"),
        verdict=_last_verdict(call.store, topic),
    )


def _last_verdict(store: Store, topic: Topic) -> Verdict | None:
    """Return the verdict of the topic's last round that got one. The human's asides do not count."""
    rounds = [round_ for round_ in reversed(store.rounds.of_topic(topic.id)) if not round_.aside]
    verdicts = (rules.joint_verdict(store.requests.of_round(round_.id)) for round_ in rounds)
    return next(filter(None, verdicts), None)


def _round_summary(call: Call, round_: Round) -> RoundSummary:
    requests = call.store.requests.of_round(round_.id)
    return RoundSummary(
        id=round_.id,
        round=round_.number,
        status=rules.joint_status(requests),
        verdict=rules.joint_verdict(requests),
        panes=[request.peer.handle for request in requests],
        message=shortened(round_.message, 120),
    )
