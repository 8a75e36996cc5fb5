"""Words the messages that Neovim shows. None of them holds a control character."""

from typing import Any

from crossagent.editor.markup import plain_start
from crossagent.errors import CrossagentError
from crossagent.model.records import Approval, Escalation, PeerReview, Record, Review
from crossagent.model.requests import Answered, Request
from crossagent.model.rules import outcome_line
from crossagent.model.text import listing, one_line, printable, shortened
from crossagent.pairing.call import Call


def printable_fields(record: Record) -> dict[str, Any]:
    """Return a record's fields, with the control characters taken out of its text."""
    fields = record.model_dump()
    return {name: printable(value) if isinstance(value, str) else value for name, value in fields.items()}


def lines_of(text: str) -> list[str]:
    """Split a text into printable lines for a buffer."""
    return printable(text).rstrip("\n").split("\n")


def error_message(error: Exception) -> str:
    """Return one line for any exception. An unexpected one gets its type and a remedy."""
    if isinstance(error, CrossagentError):
        return shortened(str(error), 1000)
    return f"{type(error).__name__}: {shortened(str(error), 200)}. Run :checkhealth crossagent."


def count(number: int, noun: str) -> str:
    """Return the number with its noun, in the plural unless it is 1."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def cost(answer: Answered) -> str:
    """Return the model, time, tokens and price of a review, as far as its agent reported them."""
    facts = [answer.model]
    if answer.seconds and answer.seconds >= 1:
        minutes, seconds = divmod(round(answer.seconds), 60)
        facts.append(f"{minutes}:{seconds:02}")
    if usage := answer.usage:
        if tokens := (usage.input_tokens or 0) + (usage.output_tokens or 0):
            facts.append(f"{tokens:,} tokens")
        if usage.cost_usd:
            facts.append(f"${usage.cost_usd:.2f}")
    return " · ".join(filter(None, facts))


def review_notice(review: Review, is_own: bool = False) -> str:
    """Sum up a review that has ended. The verdict comes first, as Neovim cuts the line to its width."""
    if review.reviews:
        verdicts = ", ".join(f"{member.label} {member.verdict or member.status}" for member in review.reviews)
        outcome = f"{review.verdict or 'no joint verdict'} ({verdicts})"
    else:
        outcome = f"{review.verdict or review.status} from {review.label}"
    if review.status == "failed" and is_own:
        outcome += " · :PairRetry sends it again"
    if review.findings:
        content = count(len(review.findings), "finding")
    else:
        content = "" if review.reviews else plain_start(review.rationale)
    stale = "stale" if review.stale else None
    return shortened(
        " · ".join(filter(None, [outcome, stale, *review.warnings, review.reason, content])), 400
    )


def unread_notice(requests: list[Request]) -> str:
    """Call the human to a review that did not reach its driver."""
    return shortened(f"unread review, in :PairStatus: {outcome_line(requests)}", 400)


def needs_attention(review: Review) -> bool:
    """Return whether a review's notice is shown as a warning."""
    return bool(review.warnings) or review.status == "failed" or review.verdict in ("OBJECT", "UNPARSED")


def sent_notice(review: Review) -> str:
    """Say which peers were asked, with the request's warnings."""
    members: list[Review | PeerReview] = [*review.reviews] if review.reviews else [review]
    peers = ", ".join(member.label for member in members)
    return shortened(" · ".join([f"asked {peers}", *review.warnings]), 400)


def handing_notice(call: Call, request: Request) -> str:
    """Say that findings are on their way to an agent, or why they have not gone yet."""
    findings = count(len(request.about), "finding")
    if request.why and request.why.kind == "unsent" and request.why.cause:
        return f"{findings} will go to {request.peer} later: {call.say(request.why.cause)}"
    return f"handing {findings} to {request.peer}"


def finding_request_notice(call: Call, request: Request) -> str:
    """Say that an agent has taken findings, or what it answered to a question about one."""
    if request.purpose == "hand":
        return f"{request.peer} has taken {count(len(request.about), 'finding')}"
    finding = call.store.findings.get(request.about[0])
    remarks = finding.remarks if finding else []
    answer = "".join(remark.answer or "" for remark in remarks if remark.request == request.id)
    return f"{request.peer} answered: {shortened(plain_start(answer), 300)}"


def stuck_notice(peers: str) -> str:
    """Give the remedy for peers that are stuck. The status line has the reason."""
    return f"{peers} is stuck: try `crossagent doctor --probe`"


def not_sent_message(obstacle: Review) -> str:
    """Say why a request was not sent, given the earlier review that stands in its way."""
    if obstacle.escalation:
        return "Not sent: a decision is open. Make it first, in :PairEscalations."
    if obstacle.status == "pending":
        return "Not sent: your last request is open. Wait, or :PairCancel it."
    return "Not sent: your last request has just ended. Read it, then ask again."


def escalation_notice(escalation: Escalation) -> str:
    """Call the human to a new escalation."""
    where = f" at {escalation.ref}" if escalation.ref else ""
    return shortened(f"your decision is needed{where}: {escalation.question}", 400)


def approval_notice(approval: Approval) -> str:
    """Say which files were approved, and what the gate still refuses. The counts come before the names."""
    if not approval.approved:
        return shortened(approval.next, 600)
    summary = f"approved {count(len(approval.approved), 'file')}"
    if approval.uncovered and not approval.still_refused:
        summary += f" ({len(approval.uncovered)} more not agreed)"
    parts = [f"{summary}: {listing(approval.approved, max_items=5)}"]
    if refused := approval.still_refused:
        parts.append(f"{one_line(refused[0].path)} is still refused: {refused[0].reason}. {approval.next}")
    return shortened(" · ".join([*parts, *approval.warnings]), 1000)


def decision_notice(escalation: Escalation, is_own: bool) -> str:
    """Confirm the human's decision, or give the warnings that it raised."""
    driver = "your" if is_own else "the driver's"
    outcome = {
        "accept": f"accepted: {driver} position goes ahead",
        "reject": "rejected: the peer's position goes ahead",
        "answer": "answered in your words",
    }[escalation.decision or "answer"]
    if escalation.decision == "accept" and escalation.covers:
        outcome += f", with {count(len(escalation.covers), 'file')}"
    return shortened(" ".join(escalation.warnings) or f"{escalation.id} {outcome}", 400)
