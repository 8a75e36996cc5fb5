"""Stores a new round, with a request for each of its peers."""

import time
from collections.abc import Sequence

from crossagent.model.branches import Branch
from crossagent.model.notes import Note
from crossagent.model.participants import Choice, PeerAddress
from crossagent.model.requests import Request
from crossagent.model.topics import Round, Topic
from crossagent.pairing import topics
from crossagent.pairing.branches import stored_branch
from crossagent.pairing.call import Call
from crossagent.pairing.submission import Submission
from crossagent.pairing.topics import TopicMatch
from crossagent.store import Store


def store_round(
    call: Call, match: TopicMatch, submission: Submission, peers: Sequence[PeerAddress], fingerprint: str
) -> Round:
    """Store a round in the matched topic, or in a new one. The caller holds the transaction."""
    store = call.store
    branch = stored_branch(call, match.query.branch)
    topic = match.topic or topics.start_topic(call, match.query, submission.message)
    if match.predecessor:
        topics.inherit(store, topic, match.predecessor)
    round_ = new_round(call, branch, topic, submission, fingerprint)
    if match.predecessor:
        round_.notes.append(Note("inherited_rounds", match.predecessor.id))
    _update_topic(topic, round_, match, submission)
    store.topics.add_to(branch, store.topics.put(topic))
    if not call.caller.human:
        store.markers.set_discussed(True)
        _supersede_unread(store, topic)
    store.rounds.put(round_)
    store.attach(round_.id, submission.attachments)
    store.keep_versions(round_.id, submission.snapshot.versions)
    store.steps.add((step._replace(round=round_.id) for step in submission.steps.steps), branch.id)
    store.steps.keep_digests(submission.steps.digests)
    for peer in peers:
        request = Request(
            purpose="review",
            round=round_.id,
            peer=peer,
            follows=topics.last_conversation(store, topic.id, peer),
            sender=call.driver.address,
            variables_from=call.reach().variables_from,
            worktree=topic.worktree,
        )
        store.requests.put(request)
    # A peer that we start spends money unseen, so it is not asked about other work unless it is named.
    if len(peers) == 1 and peers[0].stays_open and not round_.aside:
        store.choices.put(Choice(id=call.driver.key, peer=peers[0]))
    return round_


def new_round(
    call: Call, branch: Branch, topic: Topic, submission: Submission, fingerprint: str = ""
) -> Round:
    """Return the topic's next round, not stored yet."""
    is_aside = not topic.driver.is_caller(call.driver)
    return Round(
        topic=topic.id,
        driver=call.driver.key,
        worktree=call.worktree,
        number=max(topic.rounds, 1) if is_aside else topic.rounds + 1,
        cap=None if call.caller.human else call.config.defaults.max_rounds,
        message=submission.message,
        task=None if submission.task == topic.task else submission.task,
        kind=submission.kind or topic.kind,
        diff=submission.diff,
        refs=submission.refs,
        base=submission.snapshot.base,
        target=submission.snapshot.target,
        head=submission.snapshot.head,
        branch=branch.id,
        whole=submission.whole,
        other_reviewers=submission.other_reviewers,
        aside=is_aside,
        digest=fingerprint,
        ref=str(submission.first_quote) if submission.first_quote else None,
        notes=submission.warnings,
        created_at=time.time(),
        owed_to=None if call.caller.human else "driver",
        from_shell=call.caller.from_shell,
    )


def mark_read(store: Store, round_id: str) -> None:
    """Record that a finished round's review has reached its driver."""
    with store.transaction():
        round_ = store.rounds.get(round_id)
        if round_ and round_.finished and not round_.read:
            store.rounds.put(round_.model_copy(update={"read": True, "read_at": time.time()}))


def _supersede_unread(store: Store, topic: Topic) -> None:
    """Let nobody be told of a topic's earlier reviews, now that its driver has gone on from them."""
    for earlier in store.rounds.owed():
        if earlier.topic == topic.id:
            store.rounds.put(earlier.model_copy(update={"owed_to": None}))


def _update_topic(topic: Topic, round_: Round, match: TopicMatch, submission: Submission) -> None:
    """Bring a topic up to date with its new round. An aside changes neither its driver nor its kind."""
    if not round_.aside:
        topic.driver = match.query.driver
        topic.status = "open"
        topic.branch = match.query.branch.name
        topic.worktree = match.query.worktree
        topic.checkout = match.query.checkout
        if round_.kind and round_.kind != "question":
            topic.kind = round_.kind
    topic.task = submission.task or topic.task
    topic.files = sorted({*topic.files, *submission.files})
    topic.active_at = time.time()
