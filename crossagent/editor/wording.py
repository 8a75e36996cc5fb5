"""The text that Neovim shows. All of it is free of control characters."""

from typing import Any

from crossagent.errors import CrossagentError
from crossagent.protocol.records import Escalation, PeerReview, Record, Review
from crossagent.protocol.text import printable, shortened

PAGE_LINES = 500  # what Neovim writes in one step


def shown(record: Record) -> dict[str, Any]:
    fields = record.model_dump()
    return {name: printable(value) if isinstance(value, str) else value for name, value in fields.items()}


def pages(text: str) -> list[str]:
    lines = printable(text).rstrip("\n").split("\n")
    return ["\n".join(lines[first : first + PAGE_LINES]) for first in range(0, len(lines), PAGE_LINES)]


def fault(error: Exception) -> str:
    if isinstance(error, CrossagentError):
        return shortened(str(error), 1000)
    return f"{type(error).__name__}: {shortened(str(error), 200)}. Run :checkhealth crossagent."


def _answer(part: Review | PeerReview) -> str:
    return f"{part.verdict or part.status} from {part.harness} {part.pane}"


def review_notice(review: Review) -> str:
    """The verdict comes first, as Neovim cuts the line to its width."""
    if review.reviews:
        each = ", ".join(
            f"{part.harness} {part.pane} {part.verdict or part.status}" for part in review.reviews
        )
        head = f"{review.verdict or 'no joint verdict'} ({each})"
    else:
        head = _answer(review)
    count = len(review.findings)
    gist = f"{count} finding{'s' * (count > 1)}" if count else "" if review.reviews else review.rationale
    return shortened(" · ".join(filter(None, [head, *review.warnings, review.reason, gist])), 400)


def is_grave(review: Review) -> bool:
    return bool(review.warnings) or review.status == "failed" or review.verdict in ("OBJECT", "UNPARSED")


def sent_notice(review: Review) -> str:
    parts: list[Review | PeerReview] = [*review.reviews] if review.reviews else [review]
    peers = ", ".join(f"{part.harness} {part.pane}" for part in parts)
    return shortened(" · ".join([f"asked {peers}", *review.warnings]), 400)


def stuck_notice(peers: str) -> str:
    return f"{peers} is stuck: try `crossagent doctor --probe`"


def not_sent(review: Review) -> str:
    if review.escalation:
        return "Not sent: a decision is open. Make it first, in :PairEscalations."
    if review.status == "pending":
        return "Not sent: your last request is open. Wait, or :PairCancel it."
    return "Not sent: your last request has just ended. Read it, then ask again."


def escalation_notice(escalation: Escalation) -> str:
    place = f" at {escalation.ref}" if escalation.ref else ""
    return shortened(f"your decision is needed{place}: {escalation.question}", 400)


def decision_notice(escalation: Escalation) -> str:
    outcome = {
        "accept": "accepted: the driver's position goes ahead",
        "reject": "rejected: the peer's position goes ahead",
        "answer": "answered in your words",
    }[escalation.decision or "answer"]
    return shortened(" ".join(escalation.warnings) or f"{escalation.id} {outcome}", 400)
