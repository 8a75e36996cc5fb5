"""Looks up what a branch's record holds for a request: its task, its plan, its findings and its decisions."""

from collections.abc import Sequence
from typing import NamedTuple

from crossagent.model import rules
from crossagent.model.attachments import Attachment
from crossagent.model.branches import Branch
from crossagent.model.continuity import is_unrelated_task, share_most_files
from crossagent.model.findings import mentions_cited_line
from crossagent.model.location import Location
from crossagent.model.participants import PeerAddress
from crossagent.model.records import Escalation
from crossagent.model.topics import Round, Topic, TrackedEscalation, TrackedFinding
from crossagent.store import Store

_MOST_DECISIONS = 20
_MOST_DECISIONS_FROM_OTHER_WORK = 2
_MOST_DISMISSALS = 10


class Plan(NamedTuple):
    """The plan that a branch has agreed: its topic, and the rounds in which it was put and amended."""

    topic: Topic
    rounds: list[Round]


def task_of(store: Store, branch: Branch) -> str | None:
    """Return what the user last asked for in the branch's present work."""
    return next((topic.task for topic in store.topics.of_work(branch) if topic.task), None)


def agreed_plan(store: Store, branch: Branch, task: str | None = None) -> Plan | None:
    """Return the latest plan of the present work that a real peer agreed to, or the human let go ahead.

    Return None if that is a plan for something that has nothing to do with `task`.
    """
    for topic in store.topics.of_work(branch, "plan"):
        decisions = [tracked.escalation for tracked in store.escalations.of_topic(topic.id)]
        is_let_go = bool(decisions) and decisions[-1].decision != "reject" and not decisions[-1].withdrawn
        rounds = [
            round_
            for round_ in store.rounds.of_topic(topic.id)
            if rules.is_on_the_matter(round_, topic) and _has_real_verdict(store, round_)
        ]
        if rounds and (topic.status == "agreed" or (topic.status == "decided" and is_let_go)):
            return None if is_unrelated_task(topic.task, task) else Plan(topic, rounds)
    return None


def agreed_files(store: Store, branch: Branch) -> list[str]:
    """Return the files of the implementations that real peers have agreed to in the branch's present work."""
    topics = [topic for topic in store.topics.of_work(branch, "implementation") if topic.status == "agreed"]
    last_rounds = [(topic, store.rounds.of_topic(topic.id)[-1]) for topic in topics]
    return sorted(
        {path for topic, last in last_rounds if _has_real_verdict(store, last) for path in topic.files}
    )


def last_peers(store: Store, branch: Branch) -> list[PeerAddress]:
    """Return the peers that were last asked about the branch's present work."""
    last = next((round_ for round_ in store.rounds.of_work(branch) if not round_.aside), None)
    return [request.peer for request in store.requests.of_round(last.id)] if last else []


def is_touched(tracked: TrackedFinding, sent: Sequence[Attachment]) -> bool:
    """Return whether a request's code comes near enough to a finding of landed work for that to be listed.

    To list them all would make a request on main longer with every month.
    """
    is_error = tracked.finding.severity == "error"
    return is_changed_by(tracked, sent) or any(
        is_error or code.kind == "agreed" or code.is_remainder
        for code in sent
        if code.path == tracked.finding.path and not code.is_guideline
    )


def is_changed_by(tracked: TrackedFinding, sent: Sequence[Attachment]) -> bool:
    """Return whether a request's code adds, removes or quotes one of a finding's lines."""
    return tracked.excerpt is not None and any(
        mentions_cited_line(tracked, _changed_text(code))
        for code in sent
        if code.is_code and code.path == tracked.finding.path
    )


def dismissals(store: Store, branch: Branch, sent: Sequence[Attachment]) -> list[TrackedFinding]:
    """Return the findings dismissed in these files in the present work, or ever on the lines now sent."""
    files = {attachment.path for attachment in sent if attachment.is_code or attachment.kind == "agreed"}
    of_work = [
        tracked
        for tracked in store.findings.of_work(branch)
        if tracked.finding.state == "dismissed" and tracked.finding.path in ("", *files)
    ]
    elsewhere = [
        tracked
        for tracked in store.findings.dismissed_in(files)
        if not tracked.comment and is_changed_by(tracked, sent)
    ]
    found = {tracked.id: tracked for tracked in (*reversed(of_work), *elsewhere) if tracked.is_real}
    return [*found.values()][:_MOST_DISMISSALS]


def decisions_for(store: Store, branch: Branch, topic: Topic, peer: PeerAddress) -> list[Escalation]:
    """Return the decisions of the branch's present work, and then others that are about the topic's files."""

    def is_in_force(tracked: TrackedEscalation) -> bool:
        escalation = tracked.escalation
        return (
            bool(escalation.decision) and not escalation.withdrawn and not (tracked.practice and peer.is_real)
        )

    def is_about_its_files(tracked: TrackedEscalation) -> bool:
        if ref := tracked.escalation.ref:
            return Location.parse(ref).path in topic.files
        return share_most_files(tracked.files, topic.files)

    own = [*filter(is_in_force, [*store.escalations.of_topic(topic.id), *store.escalations.of_work(branch)])]
    others = [
        tracked
        for tracked in store.escalations.decided_in(topic.files)
        if is_in_force(tracked) and tracked not in own and is_about_its_files(tracked)
    ]
    found = {tracked.id: tracked.escalation for tracked in (*own, *others[:_MOST_DECISIONS_FROM_OTHER_WORK])}
    return [*found.values()][:_MOST_DECISIONS]


def _has_real_verdict(store: Store, round_: Round) -> bool:
    requests = store.requests.of_round(round_.id)
    return any(request.peer.is_real and rules.uses_round(request.answer.verdict) for request in requests)


def _changed_text(code: Attachment) -> str:
    """Return the lines that a diff adds or removes, or all that a quote shows."""
    if code.kind != "diff":
        return code.text
    return "\n".join(row[1:] for row in code.text.split("\n") if row.startswith(("+", "-")))
