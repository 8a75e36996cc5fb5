"""Sends the human's words about findings: a question to their author, or a note to the driver."""

import time
from collections.abc import Sequence

from crossagent.changes.workspace import locate
from crossagent.model.findings import backers
from crossagent.model.notes import Note
from crossagent.model.participants import PeerAddress
from crossagent.model.requests import Request
from crossagent.model.topics import Remark, TrackedFinding
from crossagent.pairing.branches import current_branch
from crossagent.pairing.call import Call
from crossagent.pairing.findings import as_they_stand, find, open_findings
from crossagent.pairing.handovers import join_waiting
from crossagent.pairing.other_branches import other_branch
from crossagent.pairing.requests import advance
from crossagent.pairing.restarts import present_address, renewed
from crossagent.pairing.topics import last_conversation


def ask(call: Call, id_: str, question: str) -> Request:
    """Ask the peer that raised a finding a question about it. The answer goes into the finding's remarks."""
    store = call.store
    tracked = find(call, id_)
    if tracked.comment:
        raise call.refusal("own_comment")
    if not (words := call.short_text(question, "question")):
        raise call.refusal("empty_remark")
    asked = [request.peer for request in store.requests.of_round(tracked.review)]
    author = next((peer for peer in asked if peer.handle in backers(tracked.finding)), None)
    present = present_address(call, author) if author else None
    if not present:
        raise call.refusal("author_gone", author or tracked.finding.author)
    author = renewed(call, present)
    follows = last_conversation(store, tracked.topic, author)
    request = Request(
        purpose="ask",
        about=[id_],
        words=_with_branch(call, tracked, words),
        peer=author,
        follows=follows,
        worktree=call.worktree,
        variables_from=call.reach().variables_from,
    )
    with store.transaction():
        tracked = find(call, id_)
        tracked.remarks.append(Remark(request=store.requests.put(request).id, question=words))
        store.findings.put(tracked)
    return _started(call, request)


def hand(call: Call, ids: Sequence[str], note: str = "", pane: str | None = None) -> Request:
    """Hand findings to the driving agent, with the human's note, for it to fix or rebut.

    `pane` picks one of `possible_drivers`, where there are several.
    """
    store = call.store
    ids = list(dict.fromkeys(ids))
    handed = to_hand(call, ids)
    agents = [agent for agent in possible_drivers(call, handed) if pane in (None, agent.pane)]
    if len(agents) > 1:
        raise call.refusal("several_drivers", ", ".join(map(str, agents)))
    if not agents:
        raise call.refusal("no_driver")
    request = Request(
        purpose="hand",
        about=ids,
        words=call.short_text(note, "note"),
        peer=agents[0],
        follows_since=time.time(),
        worktree=call.worktree,
    )
    with store.transaction():
        request = store.requests.put(join_waiting(call, request))
        for id_ in ids:
            store.findings.put(find(call, id_).model_copy(update={"handed_to": request.peer}))
    return _started(call, request)


def to_hand(call: Call, ids: Sequence[str] | None) -> list[TrackedFinding]:
    """Return these findings as they stand, by default all that are open, or refuse to hand them over."""
    if ids is None:
        all_open = open_findings(call)
        handed = [tracked for tracked in all_open if tracked.is_real] or all_open
    else:
        handed = as_they_stand(call, [find(call, id_) for id_ in ids])
    if not handed:
        raise call.refusal("nothing_to_hand")
    if any(not tracked.is_real for tracked in handed):
        raise call.refusal("practice_finding")
    for topic in {tracked.topic for tracked in handed}:
        if branch := other_branch(call, topic):  # the agent would edit like code on this branch
            raise call.refusal("not_checked_out", branch)
    return handed


def _with_branch(call: Call, tracked: TrackedFinding, question: str) -> str:
    """Add to a question which code it is about, if the peer would find another branch's on the disk."""
    branch = other_branch(call, tracked.topic)
    if not branch:
        return question
    round_ = call.store.rounds.get(tracked.review)
    if round_ and round_.target == "commit" and round_.head:
        branch = f"{branch} at {round_.head[:12]}"
    return f"{question}\n\n{call.say(Note('asked_elsewhere', branch))}"


def _started(call: Call, request: Request) -> Request:
    """Try to send a stored request at once, and return it as it then is."""
    advance(call, request.id)
    return call.store.requests.get(request.id) or request


def possible_drivers(call: Call, handed: Sequence[TrackedFinding]) -> list[PeerAddress]:
    """Return the driver of these findings' topic if it works here, else the agents here that do not review.

    A comment has no driver or reviewer of its own, so those of the branch's present work count.
    """
    store = call.store
    topics = [*filter(None, (store.topics.get(tracked.topic) for tracked in handed))]
    reviews = {tracked.review for tracked in handed}
    if any(tracked.comment for tracked in handed):
        branch = current_branch(call)
        topics += store.topics.of_work(branch)
        reviews |= {round_.id for round_ in store.rounds.of_work(branch)}
    for topic in topics:
        if topic.worktree == call.worktree and topic.driver.address and call.look(topic.driver.address):
            return [topic.driver.address]
    reviewers = {request.peer.handle for review in reviews for request in store.requests.of_round(review)}
    candidates = [
        status
        for status in call.panes.peers("repo")
        if str(locate(status.folder).worktree) == call.worktree
        and status.address.is_real
        and not status.address.name  # one that we started cannot write
        and status.address.handle not in reviewers
    ]
    driving = [status for status in candidates if status.drives]
    never_briefed = [status for status in candidates if not status.briefed]
    return [status.address for status in driving or never_briefed or candidates]
