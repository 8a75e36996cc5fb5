"""The rules of pairing: what verdicts mean for a topic, and what the driver is told to do next."""

from collections.abc import Sequence
from typing import get_args

from crossagent.model.branches import Branch
from crossagent.model.notes import Note
from crossagent.model.records import Severity, Status, Verdict
from crossagent.model.requests import Request
from crossagent.model.topics import Round, Topic

VERDICTS_BY_SEVERITY: tuple[Verdict, ...] = ("ESCALATE", "OBJECT", "ADJUST", "UNPARSED", "AGREE")


def has_lapsed(topic: Topic, branch: Branch) -> bool:
    """Return whether a topic was left open while later work of its branch was agreed and has landed."""
    return topic.status == "open" and topic.active_at <= branch.landed_at


def is_stuck(requests: Sequence[Request]) -> bool:
    """Return whether some requests are unfinished, and all those wait for what will not pass by itself."""
    reasons = [request.why for request in requests if request.unfinished and request.why]
    return bool(reasons) and all(reason.is_stuck for reason in reasons)


def joint_verdict(requests: Sequence[Request]) -> Verdict | None:
    """Return the most severe verdict of a round's peers. There is no AGREE while one has not answered."""
    given = [request.answer.verdict for request in requests]
    worst = next((verdict for verdict in VERDICTS_BY_SEVERITY if verdict in given), None)
    return None if worst == "AGREE" and None in given else worst


def joint_status(requests: Sequence[Request]) -> Status:
    """Return a round's status: pending while any request is, else the best end that one came to."""
    if any(request.unfinished for request in requests):
        return "pending"
    states = {request.state for request in requests}
    if "answered" in states:
        return "answered"
    return "failed" if "failed" in states else "cancelled"


def outcome_line(requests: Sequence[Request]) -> str:
    """Return how a round has ended, with the number of its findings. It holds none of a peer's own words."""
    peers = ", ".join(str(request.peer) for request in requests)
    if joint_status(requests) != "answered":
        return f"the request to {peers} failed"
    severities = {finding.id: finding.severity for request in requests for finding in request.answer.findings}
    errors = [*severities.values()].count("error")
    counts = f" (findings: {len(severities)}, errors: {errors})" if severities else ""
    return f"{joint_verdict(requests) or 'no joint verdict'} from {peers}{counts}"


def most_severe(*severities: Severity) -> Severity:
    return min(severities, key=get_args(Severity).index)


def uses_round(verdict: Verdict | None) -> bool:
    """Return whether a verdict counts against the topic's cap on rounds."""
    return verdict not in (None, "UNPARSED")


def is_on_the_matter(round_: Round, topic: Topic) -> bool:
    """Return whether an AGREE in this round settles the topic. That to an aside or a question does not."""
    return not round_.aside and (round_.kind != "question" or topic.kind == "question")


def is_deadlock(round_: Round, verdict: Verdict | None) -> bool:
    """Return whether the last round that the cap allows has ended in disagreement."""
    return verdict in ("ADJUST", "OBJECT") and round_.cap is not None and round_.number >= round_.cap


def is_practice_dissent(requests: Sequence[Request]) -> bool:
    """Return whether the practice peer is among those that did not agree."""
    return any(not request.peer.is_real and request.answer.verdict != "AGREE" for request in requests)


def advice_after(round_: Round, requests: Sequence[Request]) -> Note:
    """Return what the driver should do after a round that raised no escalation."""
    status = joint_status(requests)
    if status == "pending":
        return Note("stuck" if is_stuck(requests) else "pending")
    if status != "answered":
        return Note("failed" if status == "failed" else "after_cancel")
    verdict = joint_verdict(requests)
    if verdict is None or verdict == "ESCALATE":
        return Note("panel_incomplete")
    return Note(verdict, cause=Note("last_round") if round_.number + 1 == round_.cap else None)
