"""A topic as markdown, fit for a pull request."""

from collections.abc import Sequence

from crossagent.protocol.records import Escalation, Finding, PeerReview, Review, TopicSummary
from crossagent.protocol.text import printable, shortened

_VIA = {"neovim": "in Neovim", "cli": "on the command line", "relayed": "relayed by an agent"}


def whole_text(review: Review) -> str:
    """A review's text; for a panel, each peer's under its name."""
    parts = [
        f"## {each.harness} {each.pane}: {each.verdict or each.status}\n{each.rationale}"
        for each in review.reviews or []
    ]
    return "\n\n".join(parts) or review.rationale


def topic_record(
    topic: TopicSummary, rounds: Sequence[tuple[str, Review]], escalations: Sequence[Escalation]
) -> str:
    blocks = [
        f"## {topic.subject}",
        f"Topic `{topic.topic}` · {topic.kind} · driven by {topic.driver} · {topic.status}",
    ]
    for message, review in rounds:
        blocks += [
            f"### Round {review.round}: {review.verdict or review.status}",
            "**Driver**",
            _quoted(message),
        ]
        parts: list[PeerReview | Review] = [*(review.reviews or [])] or [review]
        for part in parts:
            blocks += [
                f"**{part.harness} {part.pane}**: {part.verdict or part.status}",
                _quoted(part.rationale),
            ]
            blocks += [f"*{part.reason}*" if part.reason else ""]
        blocks += [f"Warning: {warning}" for warning in review.warnings]
    # A finding that was repeated is listed once, as last raised.
    findings = {finding.id: finding for _, review in rounds for finding in review.findings}
    if findings:
        blocks += ["### Findings", "\n".join(map(_finding_line, findings.values()))]
    for escalation in escalations:
        blocks += _escalation_blocks(escalation)
    return printable("\n\n".join(filter(None, blocks))) + "\n"


def _quoted(text: str) -> str:
    """Quoting keeps an open fence or a heading in the text from reshaping the record."""
    return "\n".join(f"> {line}" if line else ">" for line in text.split("\n")) if text else ""


def _finding_line(finding: Finding) -> str:
    box = " " if finding.state == "open" else "x"
    reason = f": {finding.reason}" if finding.reason else ""
    said = shortened(finding.message, 200)
    source = f"{finding.severity}, {finding.author}"
    return f"- [{box}] `{finding.location}` {said} ({source}) — **{finding.state}**{reason}"


def _escalation_blocks(escalation: Escalation) -> list[str]:
    sides = (
        f"- **Driver** (accept): {_indented(escalation.driver)}\n"
        f"  - Cost: {_indented(escalation.driver_cost)}\n"
        f"- **Peer** (reject): {_indented(escalation.peer)}\n  - Cost: {_indented(escalation.peer_cost)}"
    )
    outcome = "**Waiting for the human.**"
    if escalation.decided_via:
        withdrawn = ", since withdrawn" * escalation.withdrawn
        outcome = f"**Decision: {escalation.decision}** ({_VIA[escalation.decided_via]}{withdrawn})"
    at = f" at `{escalation.ref}`" if escalation.ref else ""
    return [
        f"### Escalation {escalation.id}{at}",
        _quoted(escalation.question),
        sides,
        outcome,
        _quoted(escalation.note or ""),
    ]


def _indented(text: str) -> str:
    return text.replace("\n", "\n    ")
