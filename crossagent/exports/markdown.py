"""Writes a topic as markdown: as a record for a pull request, or as the conversation in its order."""

import re
from collections.abc import Sequence
from typing import get_args

from crossagent.model.records import Escalation, Finding, PeerReview, Review, Severity, TopicSummary
from crossagent.model.text import printable, shortened

Rounds = Sequence[tuple[str, Review]]  # each with the driver's message

_FINDINGS_IN_SIGHT = 12
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?]\**(?= )|[。！？]")
_CODE_OR_TAG = re.compile(
    r"(?P<code>^[> ]*(?P<fence>`{3,})[^`\n]*$(?s:.*?)(?:^[> ]*(?P=fence)`*$|\Z)"
    r"|(?<![`\\])(?P<ticks>`+)[^`\n]+(?P=ticks)(?!`))|<(?=[A-Za-z/!?])",
    re.MULTILINE,
)
_VIA = {
    "neovim": "in Neovim",
    "cli": "on the command line",
    "form": "confirmed in the driver's window",
    "relayed": "relayed by an agent",
}


def whole_text(review: Review) -> str:
    """Return a review's text. For a panel, that is each peer's text under its name."""
    if not review.reviews:
        return review.rationale
    return "\n\n".join(
        f"## {peer_review.label}: {_outcome(peer_review)}\n{peer_review.rationale}"
        for peer_review in review.reviews
    )


def topic_record(topic: TopicSummary, rounds: Rounds, escalations: Sequence[Escalation]) -> str:
    """Return a topic for a pull request: its outcome on one screen, and all that was said folded below."""
    verdicts = " → ".join(_verdicts(review) for _, review in rounds)
    findings = _findings(rounds)
    outcome = [*_heading(topic), verdicts, *map(_decision_line, escalations)]
    blocks = [*map(_escaped_html, outcome), _escaped_html(_checklist(findings[:_FINDINGS_IN_SIGHT]))]
    if rest := findings[_FINDINGS_IN_SIGHT:]:
        blocks += _folded(f"Further findings: {len(rest)}", [_checklist(rest)])
    said = [block for message, review in rounds for block in _round_blocks(message, review)]
    said += [block for escalation in escalations for block in _escalation_blocks(escalation)]
    return _joined(blocks + _folded("The whole conversation", said))


def conversation(topic: TopicSummary, rounds: Rounds, escalations: Sequence[Escalation]) -> str:
    """Return all that was said in a topic, in its order, with nothing folded."""
    blocks = _heading(topic)
    blocks += [block for message, review in rounds for block in _round_blocks(message, review)]
    if findings := _findings(rounds):
        blocks += ["### Findings", _checklist(findings)]
    blocks += [block for escalation in escalations for block in _escalation_blocks(escalation)]
    return _joined(blocks)


def first_sentence(text: str, limit: int) -> str:
    """Return the first sentence of markdown text, cut to `limit` characters and never inside inline code."""
    line = shortened(text.strip().partition("\n\n")[0].partition("\n```")[0], 4 * limit)
    ends = (found.end() for found in _SENTENCE_END.finditer(line) if line.count("`", 0, found.end()) % 2 == 0)
    sentence = line[: next(ends, len(line))]
    if len(sentence) > limit:
        sentence = sentence[: limit - 1].rsplit(" ", 1)[0].rstrip(",;:")
        if sentence.count("`") % 2:
            sentence += "`"
        sentence += "…"
    return sentence.replace("**", "", 2) if sentence.startswith("**") else sentence


def _heading(topic: TopicSummary) -> list[str]:
    about = f"Topic `{topic.topic}` · {topic.kind} · driven by {topic.driver} · {topic.status}"
    return [f"## {topic.subject}", about]


def _outcome(review: PeerReview | Review) -> str:
    return review.verdict or review.status


def _verdicts(review: Review) -> str:
    """Return a round's outcome in bold, with who gave it."""
    if not review.reviews:
        return f"**{_outcome(review)}** ({review.peer or review.harness})"
    by_peer = [f"{answer.peer or answer.harness} {_outcome(answer)}" for answer in review.reviews]
    return f"**{_outcome(review)}** ({', '.join(by_peer)})"


def _round_blocks(message: str, review: Review) -> list[str]:
    blocks = [f"### Round {review.round}: {_outcome(review)}", "**Driver**", _quoted(message)]
    answers: Sequence[PeerReview | Review] = review.reviews or [review]
    for answer in answers:
        blocks += [f"**{answer.label}**: {_outcome(answer)}", _quoted(answer.rationale)]
        if answer.reason:
            blocks.append(f"*{answer.reason}*")
    return blocks + [f"Warning: {warning}" for warning in review.warnings]


def _findings(rounds: Rounds) -> list[Finding]:
    """Return each finding of these rounds once, as last raised: the open ones first, then by severity."""
    latest = {finding.id: finding for _, review in rounds for finding in review.findings}
    order = get_args(Severity)
    return sorted(
        latest.values(), key=lambda finding: (finding.state != "open", order.index(finding.severity))
    )


def _checklist(findings: Sequence[Finding]) -> str:
    return "\n".join(map(_finding_line, findings))


def _decision_line(escalation: Escalation) -> str:
    question = first_sentence(escalation.question, 200)
    if not escalation.decision:
        return f"**Waiting for the human:** {question}"
    position = {"accept": escalation.driver, "reject": escalation.peer, "answer": ""}[escalation.decision]
    chosen = " ".join(shortened(words, 200) for words in (position, escalation.note) if words)
    withdrawn = " (since withdrawn)" if escalation.withdrawn else ""
    return f"**The human decided{withdrawn}:** {question} → {chosen}"


def _folded(title: str, blocks: Sequence[str]) -> list[str]:
    return [f"<details><summary>{title}</summary>", *map(_escaped_html, blocks), "</details>"]


def _escaped_html(block: str) -> str:
    """Escape HTML tags outside code, which would vanish on the page or close the fold."""
    return _CODE_OR_TAG.sub(lambda found: found["code"] or "&lt;", block)


def _joined(blocks: Sequence[str]) -> str:
    return printable("\n\n".join(filter(None, blocks))) + "\n"


def _quoted(text: str) -> str:
    """Return text as a block quote, so that an open fence or a heading in it cannot reshape the record."""
    return "\n".join(f"> {line}" if line else ">" for line in text.split("\n")) if text else ""


def _finding_line(finding: Finding) -> str:
    box = " " if finding.state == "open" else "x"
    place = f"`{finding.location}` " if finding.path else ""
    reason = f": {shortened(finding.reason, 200)}" if finding.reason else ""
    said = first_sentence(finding.message, 120)
    return f"- [{box}] {place}{said} ({finding.severity}) — **{finding.state}**{reason}"


def _escalation_blocks(escalation: Escalation) -> list[str]:
    sides = (
        f"- **Driver** (accept): {_indented(escalation.driver)}\n"
        f"  - Cost: {_indented(escalation.driver_cost)}\n"
        f"- **Peer** (reject): {_indented(escalation.peer)}\n  - Cost: {_indented(escalation.peer_cost)}"
    )
    outcome = "**Waiting for the human.**"
    if escalation.decided_via:
        withdrawn = ", since withdrawn" if escalation.withdrawn else ""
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
