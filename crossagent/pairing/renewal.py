"""Stores a review's findings, and applies what the review says of earlier ones.

Only an id that the prompt listed refers to an earlier finding. Findings are never merged for being alike.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import get_args

from crossagent.changes.workspace import locate
from crossagent.model.attachments import Attachment
from crossagent.model.evidence import last_exit
from crossagent.model.findings import FollowUps, backers, is_exact_repeat, restate
from crossagent.model.participants import PeerAddress
from crossagent.model.records import Finding, Severity
from crossagent.model.requests import Request
from crossagent.model.rules import is_on_the_matter, most_severe, uses_round
from crossagent.model.topics import Round, Topic, TrackedFinding
from crossagent.pairing.memory import is_changed_by, is_touched
from crossagent.pairing.presence import still_there
from crossagent.store import Store

_MAX_FROM_OTHER_TOPICS = 40


def findings_to_list(
    store: Store,
    topic: Topic,
    round_: Round,
    sent: Sequence[Attachment],
    peer: PeerAddress,
    panel: Collection[str],
) -> list[TrackedFinding]:
    """Return the earlier findings that a prompt lists by id. `panel` holds the round's other peers.

    They are those that this peer answers for, in the topic and from the branch's other topics.
    """
    own = [tracked for tracked in store.findings.of_topic(topic.id) if not tracked.told]
    others = _from_other_topics(store, topic, round_, sent) if is_on_the_matter(round_, topic) else []
    others = [tracked for tracked in others if _may_list(peer, tracked, [*panel, *round_.other_reviewers])]
    others.sort(key=lambda tracked: (get_args(Severity).index(tracked.finding.severity), -tracked.raised_at))
    earlier = sorted(
        others[:_MAX_FROM_OTHER_TOPICS], key=lambda tracked: (tracked.raised_at, len(tracked.id), tracked.id)
    )
    listed = {tracked.id: tracked for tracked in (*own, *earlier) if _may_list(peer, tracked, panel)}
    return [*listed.values()]


def _from_other_topics(
    store: Store, topic: Topic, round_: Round, sent: Sequence[Attachment]
) -> list[TrackedFinding]:
    """Return the branch's open findings that bear on a round, and those applied since the last one."""
    branch = store.branches.get(round_.branch)
    if not branch:
        return []
    work = {other.id for other in store.topics.of_work(branch)}
    found = [
        tracked
        for tracked in store.findings.open_on(branch)
        if not tracked.comment and (tracked.topic in work or is_touched(tracked, sent))
    ]
    files = {attachment.path for attachment in sent if attachment.is_code}
    workspace = locate(Path(round_.worktree))
    if workspace.branch() == branch.name:
        present = {tracked.id: tracked for tracked in still_there(store, branch, workspace, found)}
        # One whose lines this very change rewrites is still for the peer to judge.
        found = [
            present.get(tracked.id, tracked)
            for tracked in found
            if tracked.id in present or is_changed_by(tracked, sent)
        ]
    found += [tracked for tracked in store.findings.of_work(branch) if _is_newly_applied(tracked)]
    if topic.kind == "implementation":
        return found
    topic_of = cache(store.topics.get)
    return [
        tracked
        for tracked in found
        if (theirs := topic_of(tracked.topic)) and theirs.kind == topic.kind and tracked.finding.path in files
    ]


def _is_newly_applied(tracked: TrackedFinding) -> bool:
    return tracked.finding.state == "applied" and not tracked.told


def _may_list(peer: PeerAddress, tracked: TrackedFinding, panel: Collection[str]) -> bool:
    """Return whether a peer's prompt may list a finding. No real peer hears of the practice peer's."""
    return _is_for(tracked, peer, panel) and (tracked.is_real or not peer.is_real)


def renew(
    store: Store,
    round_: Round,
    request: Request,
    panel: Collection[str],
    raised: Sequence[TrackedFinding],
    follow_ups: FollowUps,
) -> list[Finding]:
    """Store a peer's findings, and return them with the earlier ones that it says still stand."""
    topic = store.topics.get(round_.topic)
    assert topic
    peer = request.peer
    earlier = {tracked.id: tracked for tracked in store.findings.of_topic(topic.id)}
    earlier |= {tracked.id: tracked for tracked in filter(None, map(store.findings.get, follow_ups))}
    earlier = {id_: tracked for id_, tracked in earlier.items() if _answers_for(peer, tracked, panel)}
    by_message = defaultdict(list)
    for tracked in _own_open_findings(store, round_, peer) if raised else ():
        by_message[tracked.finding.location, tracked.finding.message].append(earlier.get(tracked.id, tracked))

    found: dict[str, Finding] = {}
    for new in raised:
        old = earlier.get(new.finding.id)
        if old and old.id not in found:
            _take_restatement(old, new, panel)
        else:
            candidates = by_message[new.finding.location, new.finding.message]
            old = next((tracked for tracked in candidates if is_exact_repeat(tracked, new)), None)
            if old:
                restate(old, new)  # its proof may be new
        finding = _uphold(store, old, round_, request) if old else _add(store, new)
        found[finding.id] = finding

    settles_all = request.answer.verdict == "AGREE" and is_on_the_matter(round_, topic)
    for old in earlier.values():
        if old.id in found:
            continue
        state = follow_ups.get(old.id)
        # The gate reads the agreeing review's errors, so one that the AGREE leaves open must be among them.
        is_open_error = old.finding.state == "open" and old.finding.severity == "error"
        if state == "standing" or (state == "unclear" and is_open_error and settles_all):
            found[old.id] = _uphold(store, old, round_, request)
        elif state in ("fixed", "withdrawn") or (not state and settles_all and old.topic == topic.id):
            _give_up(store, old, round_, peer, panel, state)
    return [*found.values()]


def mark_told(store: Store, round_: Round, requests: Sequence[Request]) -> None:
    """Keep closed findings out of later prompts, once their peer has reviewed again and let them be."""
    panel = {request.peer.handle for request in requests}
    reviewers = [request.peer for request in requests if uses_round(request.answer.verdict)]
    branch = store.branches.get(round_.branch)
    news = [old for old in store.findings.of_topic(round_.topic) if old.topic == round_.topic]
    if branch and round_.base:
        news += filter(_is_newly_applied, store.findings.of_work(branch))
    for old in news:
        if old.finding.state != "open" and not old.told and old.review != round_.id:
            old.told = any(_answers_for(peer, old, panel) for peer in reviewers)
            store.findings.put(old)


def _is_for(tracked: TrackedFinding, peer: PeerAddress, panel: Collection[str]) -> bool:
    """Return whether a peer must answer for a finding: it raised it, or its author is no longer asked."""
    handles = set(backers(tracked.finding))
    return peer.handle in handles or handles.isdisjoint(panel)


def _answers_for(peer: PeerAddress, tracked: TrackedFinding, panel: Collection[str]) -> bool:
    """Return whether a peer may uphold or settle a finding. The practice peer has no say on a real one.

    What a peer says of the human's comments is for `responses.py`.
    """
    return not tracked.comment and (peer.is_real or not tracked.is_real) and _is_for(tracked, peer, panel)


def _own_open_findings(store: Store, round_: Round, peer: PeerAddress) -> list[TrackedFinding]:
    """Return the open findings that a peer backs on a round's branch."""
    branch = store.branches.get(round_.branch)
    return [
        tracked
        for tracked in (store.findings.open_on(branch) if branch else ())
        if peer.handle in backers(tracked.finding) and tracked.is_real == peer.is_real
    ]


def _upholders(tracked: TrackedFinding, panel: Collection[str]) -> list[str]:
    """Return the peers of the panel that back a finding and have not given it up."""
    return [
        handle for handle in backers(tracked.finding) if handle in panel and handle not in tracked.given_up_by
    ]


def _take_restatement(old: TrackedFinding, new: TrackedFinding, panel: Collection[str]) -> None:
    """Update a finding from its follow-up. One peer cannot lower a severity that another one upholds."""
    restate(old, new)
    if _upholders(old, panel):
        old.finding.severity = most_severe(old.finding.severity, new.finding.severity)
    else:
        old.finding.severity = new.finding.severity


def _add(store: Store, new: TrackedFinding) -> Finding:
    """Store a new finding under an id of its own."""
    new.id = store.findings.new_id()
    new.finding.id = new.id
    return store.findings.put(new).finding


def _uphold(store: Store, old: TrackedFinding, round_: Round, request: Request) -> Finding:
    """Store that an earlier finding still stands, which opens it and makes it part of this review."""
    peer = request.peer
    proof = old.finding.proof
    if proof and (status := last_exit(proof, request.answer.ran, request.worktree)) is not None:
        old.finding.reproduced = status != 0
    old.finding.state = "open"
    old.finding.reason = None
    old.responses = []
    if peer.handle not in backers(old.finding):
        old.finding.also_by = [*old.finding.also_by, peer.handle]
    old.given_up_by = [handle for handle in old.given_up_by if handle != peer.handle]
    old.earlier_topics = sorted({*old.earlier_topics, old.topic} - {round_.topic})
    old.topic = round_.topic
    old.review = round_.id
    old.told = False
    old.raised_at = max(old.raised_at, round_.created_at)
    return store.findings.put(old).finding


def _give_up(
    store: Store,
    old: TrackedFinding,
    round_: Round,
    peer: PeerAddress,
    panel: Collection[str],
    reason: str | None,
) -> None:
    """Store that a peer no longer backs a finding, and settle it unless another peer of the panel does."""
    old.given_up_by = [*old.given_up_by, peer.handle]
    if old.finding.state == "open" and old.review != round_.id and not _upholders(old, panel):
        old.finding.state = "settled"
        old.finding.reason = reason
        old.told = True
    store.findings.put(old)
