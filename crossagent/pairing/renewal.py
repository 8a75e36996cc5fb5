"""What a review does to the findings before it. Silence settles none, and a fault has one finding."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from crossagent.protocol.records import Finding
from crossagent.protocol.reply import Mark
from crossagent.protocol.requests import Request
from crossagent.protocol.rules import gravest_severity
from crossagent.protocol.sameness import is_same_fault
from crossagent.protocol.state import Round, TrackedFinding
from crossagent.store import Store


def is_for(tracked: TrackedFinding, handle: str, panel: Collection[str]) -> bool:
    """A peer answers for its own findings and its predecessors', not for those of the rest of its panel."""
    finders = {tracked.finding.author, *tracked.finding.also_by}
    return handle in finders or finders.isdisjoint(panel)


def renew(
    store: Store,
    round_: Round,
    request: Request,
    panel: Collection[str],
    raised: Sequence[TrackedFinding],
    marks: Mapping[str, Mark],
) -> list[Finding]:
    """Stores a peer's findings, and returns them with those that it says still stand."""
    handle, in_topic = request.peer.handle, store.findings.of_topic(round_.topic)
    topic = store.topics.get(round_.topic)
    assert topic
    elsewhere = store.findings.open_on(round_.worktree, [topic.branch]) if raised else []
    alike = [each for each in (*in_topic, *elsewhere) if each.is_practice == request.peer.is_practice]
    known = {each.id: each for each in reversed(alike)}
    repeats = _repeats(raised, reversed(known.values()))
    found = [_keep(store, new, repeats.get(n), round_) for n, new in enumerate(raised)]

    restated = {each.id for each in found}
    for old in in_topic:
        if old.id in restated or not is_for(old, handle, panel):
            continue
        mark = marks.get(old.id)
        if mark == "standing":
            standing = old.model_copy(deep=True)
            standing.finding.author, standing.finding.also_by = handle, []
            found.append(_keep(store, standing, old, round_))
        elif old.review != round_.id and not old.told and old.topic == round_.topic:
            if old.finding.state == "open" and (mark or request.answer.verdict == "AGREE"):
                old.finding.state, old.finding.reason = "settled", mark
            old.told = old.finding.state != "open"
            store.findings.put(old)
    return found


def _repeats(raised: Sequence[TrackedFinding], known: Iterable[TrackedFinding]) -> dict[int, TrackedFinding]:
    """The earlier finding that each new one is, by its place in the review."""
    unmatched = {each.id: each for each in known}
    repeats = {
        n: unmatched.pop(new.finding.id) for n, new in enumerate(raised) if new.finding.id in unmatched
    }
    by_path = defaultdict(list)
    for old in unmatched.values():
        if not old.told:
            by_path[old.finding.path].append(old)
    # The very same words first, so that a likeness does not take another finding's match.
    for is_repeat in (lambda one, other: one.message == other.message, is_same_fault):
        for n, new in enumerate(raised):
            candidates = [] if n in repeats else by_path[new.finding.path]
            at = next((at for at, old in enumerate(candidates) if is_repeat(old.finding, new.finding)), None)
            if at is not None:
                repeats[n] = candidates.pop(at)
    return repeats


def _keep(store: Store, new: TrackedFinding, old: TrackedFinding | None, round_: Round) -> Finding:
    """Returns it as this peer put it."""
    new.id = new.finding.id = old.id if old else store.findings.new_id()
    new.finding.state, new.finding.reason = "open", None
    if old and old.review == round_.id:  # another peer of the panel found it first
        old.finding.also_by = [*old.finding.also_by, new.finding.author]
        old.finding.severity = gravest_severity(old.finding.severity, new.finding.severity)
        store.findings.put(old)
        return new.finding
    if old:
        new.remarks, new.handed_to = old.remarks, old.handed_to
        new.earlier_topics = sorted({*old.earlier_topics, old.topic} - {round_.topic})
    new.topic, new.review, new.told = round_.topic, round_.id, False
    new.raised_at = max(new.raised_at, round_.created_at)
    return store.findings.put(new).finding
