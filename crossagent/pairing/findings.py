"""A finding's life: the driver answers it, and the peer repeats or drops it."""

from collections.abc import Container, Sequence
from typing import Literal

from pydantic import BaseModel

from crossagent.pairing.call import Call
from crossagent.protocol import rules
from crossagent.protocol.records import Finding
from crossagent.protocol.state import Round, TrackedFinding
from crossagent.protocol.text import encodable, shortened
from crossagent.store import Store


class Answer(BaseModel, defer_build=True):
    id: str
    state: Literal["applied", "dismissed"]
    reason: str | None = None


def open_findings(call: Call) -> list[TrackedFinding]:
    """Those of the last day, on this worktree's present branch."""
    return call.store.findings.open_on_branch(call.worktree, call.workspace.branch())


def may_have_findings(call: Call, review: str) -> bool:
    """Whether it has yet to end, or has an open finding that its branch would show."""
    round_ = call.store.rounds.get(review)
    return bool(round_ and not round_.finished) or call.store.findings.any_open_from(review)


def renew(
    store: Store, round_: Round, other_peers: Container[str], raised: Sequence[TrackedFinding]
) -> list[Finding]:
    """A peer's review settles each earlier finding that it does not repeat, its predecessor's too."""
    known = [old for old in store.findings.of_topic(round_.topic) if old.review != round_.id and not old.told]
    earlier = [old for old in known if old.finding.author not in other_peers]
    for is_repeat in (rules.says_the_same, rules.is_at_the_same_lines):
        for new in raised:
            repeated = [old for old in earlier if is_repeat(old.finding, new.finding)]
            if not new.id and (still := [old for old in repeated if old.finding.state == "open"]):
                new.id = still[0].id
                earlier.remove(still[0])
    for old in earlier:
        old.finding.state, old.told = "settled" if old.finding.state == "open" else old.finding.state, True
        store.findings.put(old)
    for tracked in raised:
        tracked.id = tracked.finding.id = tracked.id or store.findings.new_id()
    return [store.findings.put(tracked).finding for tracked in raised]


def resolve_finding(
    call: Call, id_: str, state: Literal["applied", "dismissed"], reason: str | None = None
) -> Finding:
    said = shortened(call.redactor.redact(encodable(reason or ""), "the reason").text, 2000) or None
    with call.store.transaction():
        tracked = call.store.findings.get(id_)
        if not tracked:
            raise call.refusal("no_finding", repr(shortened(id_, 40)))
        tracked.finding.state, tracked.finding.reason, tracked.told = state, said, False
        return call.store.findings.put(tracked).finding
