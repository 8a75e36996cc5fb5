"""Finds the topic that a call belongs to, and starts a new one."""

import time
from dataclasses import dataclass

from crossagent.changes.ancestry import sides_in
from crossagent.model import continuity
from crossagent.model.continuity import TopicQuery
from crossagent.model.participants import PeerAddress
from crossagent.model.text import shortened
from crossagent.model.topics import Round, Topic
from crossagent.pairing.branches import stored_branch
from crossagent.pairing.call import Call
from crossagent.pairing.drivers import may_inherit
from crossagent.pairing.findings import as_they_stand
from crossagent.pairing.landing import has_landed, is_on_disk
from crossagent.store import Store


@dataclass(frozen=True)
class TopicMatch:
    """What the store held for a query at one moment."""

    query: TopicQuery
    topic: Topic | None  # the one that the call continues
    predecessor: Topic | None  # with no topic: the unresolved one whose rounds a new topic inherits
    latest_round: str | None  # the id of the driver's latest, in any topic

    def is_outdated(self, store: Store) -> bool:
        """Return whether another process has since stored a round of this driver's, or changed the topic."""
        matched = self.topic or self.predecessor
        if matched and store.topics.get(matched.id) != matched:
            return True
        return _latest_round(store, self.query) != self.latest_round


def find_topic(call: Call, query: TopicQuery) -> TopicMatch:
    """Find the open topic that a call continues, or else the disagreement that it would only rename."""
    store = call.store
    latest_round = _latest_round(store, query)  # first, so that a round stored meanwhile outdates the match
    topic = _open_topic(call, query)
    predecessor = None if topic else _unresolved_topic(call, query)
    return TopicMatch(query, topic, predecessor, latest_round)


def new_topic(query: TopicQuery, message: str) -> Topic:
    """Return a topic that is not stored yet. Its subject is the start of the redacted message."""
    return Topic(
        name=query.name,
        driver=query.driver,
        kind=query.kind or "implementation",
        worktree=query.worktree,
        checkout=query.checkout,
        branch=query.branch.name,
        subject=shortened(message, 80),
        active_at=time.time(),
    )


def start_topic(call: Call, query: TopicQuery, message: str) -> Topic:
    """Store a new topic on the query's branch. The caller holds the transaction."""
    store = call.store
    branch = stored_branch(call, query.branch)
    topic = new_topic(query, message)
    if query.name and not store.topics.get(query.name):
        topic.id = query.name
    store.topics.add_to(branch, store.topics.put(topic))
    return topic


def inherit(store: Store, topic: Topic, predecessor: Topic) -> None:
    """Give a new topic the count, the files and the findings of the one that it replaces."""
    topic.rounds = predecessor.rounds
    topic.kind = predecessor.kind
    topic.task = predecessor.task
    topic.files = predecessor.files
    topic.earlier_names = [*predecessor.earlier_names, predecessor.id, *filter(None, [predecessor.name])]
    store.topics.put(predecessor.model_copy(update={"status": "lapsed"}))
    for tracked in store.findings.of_topic(predecessor.id):
        if tracked.topic == predecessor.id and not tracked.told:
            tracked.topic = topic.id
            tracked.earlier_topics = [*tracked.earlier_topics, predecessor.id]
            store.findings.put(tracked)


def reopen(store: Store, agreed: Round) -> None:
    """Open a topic again whose agreement was about earlier code, and leave it a round for the difference."""
    with store.transaction():
        topic = store.topics.get(agreed.topic)
        latest = store.rounds.latest_of(agreed.driver)
        if topic and topic.status == "agreed" and latest and latest.id == agreed.id and not agreed.aside:
            topic.status = "open"
            topic.active_at = time.time()
            if agreed.cap:
                topic.rounds = min(topic.rounds, agreed.cap - 1)
            store.topics.put(topic)


def last_conversation(store: Store, topic: str, peer: PeerAddress) -> str | None:
    """Return the conversation in which this peer last answered in the topic."""
    answers = [request.answer for request in store.requests.of_topic(topic) if request.peer.key == peer.key]
    return next((answer.conversation for answer in reversed(answers) if answer.conversation), None)


def _open_topic(call: Call, query: TopicQuery) -> Topic | None:
    """Return the topic that a call names, or the caller's open one that it goes on with."""
    store = call.store
    if query.new_topic:
        return None
    named = store.topics.get(query.name)
    is_on_branch = named and query.branch.id in {branch.id for branch in store.branches.of_topic(named.id)}
    if named and query.driver.human and (is_on_branch or named.worktree == query.worktree):
        return named  # a person may take up any topic
    # A topic that was left open while later work landed goes on only by its name.
    topics = [*([named] if named and is_on_branch else []), *store.topics.of_work(query.branch)]
    own = [topic for topic in topics if topic.status == "open" and topic.driver.is_caller(query.driver)]
    if query.name:
        return next(
            (topic for topic in own if query.name in (topic.id, topic.name, *topic.earlier_names)), None
        )
    topic = continuity.continued_topic(own, query)
    return None if topic and _is_over(call, topic, query) else topic


def _is_over(call: Call, topic: Topic, query: TopicQuery) -> bool:
    """Return whether a topic's change was merged or thrown away unagreed, so that this is other work."""
    if not query.has_diff or query.answers_findings or topic.kind != "implementation":
        return False
    if continuity.has_other_task(topic, query):
        return has_landed(call, query.branch, topic) or not is_on_disk(call, topic)
    raised = [
        tracked for tracked in call.store.findings.of_topic(topic.id) if tracked.finding.state == "open"
    ]
    is_disputed = any(tracked.finding.state == "open" for tracked in as_they_stand(call, raised))
    return not is_disputed and has_landed(call, query.branch, topic)


def _unresolved_topic(call: Call, query: TopicQuery) -> Topic | None:
    """Return the open topic whose disagreement a new one would only rename."""
    if query.driver.human:  # who has no cap to escape
        return None
    topics = [*call.store.topics.of_work(query.branch), *filter(None, [_topic_brought_along(call, query)])]
    same = [
        topic
        for topic in topics
        if topic.status == "open" and topic.rounds and continuity.is_same_disagreement(topic, query)
        if may_inherit(call, topic) and not _is_over(call, topic, query)
    ]
    return max(same, key=lambda topic: topic.rounds, default=None)


def _topic_brought_along(call: Call, query: TopicQuery) -> Topic | None:
    """Return the driver's last topic if its work is still uncommitted, as that goes along to any branch."""
    last = call.store.rounds.latest_of(query.driver.key)
    if not query.has_diff or not last or last.worktree != query.worktree:
        return None
    branch = call.store.branches.get(last.branch)
    if (
        not branch
        or not branch.name
        or branch.id == query.branch.id
        or not last.base
        or last.base != last.head
    ):
        return None
    before = {version.path: version.before for version in call.store.snapshot(last).versions}
    is_uncommitted = sides_in(call.workspace.worktree, f"refs/heads/{branch.name}", before) == before
    return call.store.topics.get(last.topic) if is_uncommitted else None


def _latest_round(store: Store, query: TopicQuery) -> str | None:
    round_ = store.rounds.latest_of(query.driver.key)
    return round_.id if round_ else None
