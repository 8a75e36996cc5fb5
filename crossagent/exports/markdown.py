"""Writes reviews as markdown: as a record for a pull request, or as the conversation in its order."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from crossagent.model import evidence
from crossagent.model.comments import response_text
from crossagent.model.finding_text import rank
from crossagent.model.records import Escalation, Finding, PeerReview, Review, TopicSummary
from crossagent.model.text import listing, printable, shortened
from crossagent.model.topics import TrackedFinding

Rounds = Sequence[tuple[str, Review]]  # each with the driver's message

_FINDINGS_IN_SIGHT = 12
_PLAN_IN_SIGHT = 1500  # characters
_LONGEST_RECORD = 65_000  # characters; GitHub takes no longer text for a pull request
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


class LoggedTopic(NamedTuple):
    """A topic, with all that was said in it."""

    summary: TopicSummary
    rounds: Rounds
    escalations: Sequence[Escalation]


class LoggedBranch(NamedTuple):
    """What a pull request is told of its branch. The topics are oldest first."""

    name: str | None
    task: str | None
    plan: Sequence[str]  # the driver's messages in which the agreed plan was put and amended
    topics: Sequence[LoggedTopic]
    findings: Sequence[Finding]  # each once, in its present state
    comments: Sequence[TrackedFinding]
    approved: Sequence[str]  # the files that the human has vouched for


def whole_text(review: Review) -> str:
    """Return a review's text. For a panel, that is each peer's text under its name."""
    if not review.reviews:
        return review.rationale
    return "\n\n".join(
        f"## {peer_review.label}: {_outcome(peer_review)}\n{peer_review.rationale}"
        for peer_review in review.reviews
    )


def branch_record(branch: LoggedBranch) -> str:
    """Return a branch for a pull request: its outcome, and below it all that was said, if that fits."""
    blocks = [f"## Review of {_code(branch.name)}" if branch.name else "## Review"]
    if branch.task:
        blocks += ["### Task", _escaped_html(_quoted(branch.task))]
    if branch.plan:
        blocks += ["### Agreed plan", *_plan_blocks(branch.plan)]
    if branch.topics:
        blocks += ["### Verdicts", _escaped_html("\n".join(map(_verdict_line, branch.topics)))]
    decisions = [_decision_line(escalation) for topic in branch.topics for escalation in topic.escalations]
    if branch.approved:
        decisions.append(f"**The human approved:** {listing([*map(_code, branch.approved)])}")
    if decisions:
        blocks += ["### Decisions", *map(_escaped_html, decisions)]
    if branch.findings:
        blocks += ["### Findings", *_finding_blocks(_in_order(branch.findings))]
    if branch.comments:
        blocks += ["### The human's comments", _escaped_html(_comment_list(branch.comments))]
    if not branch.topics:
        return _joined(blocks)
    said = [block for topic in branch.topics for block in (*_heading(topic.summary), *_said_blocks(topic))]
    record = _joined(blocks + _folded("The whole conversation", said))
    if len(record) <= _LONGEST_RECORD:
        return record
    return _joined(
        [*blocks, "The conversation is too long to go here. `crossagent log TOPIC` prints a topic's."]
    )


def topic_record(topic: TopicSummary, rounds: Rounds, escalations: Sequence[Escalation]) -> str:
    """Return a topic for a pull request: its outcome on one screen, and all that was said folded below."""
    outcome = [*_heading(topic), _verdicts_in_turn(rounds), *map(_decision_line, escalations)]
    blocks = [*map(_escaped_html, outcome), *_finding_blocks(_findings(rounds))]
    said = _said_blocks(LoggedTopic(topic, rounds, escalations))
    return _joined(blocks + _folded("The whole conversation", said))


def conversation(topic: TopicSummary, rounds: Rounds, escalations: Sequence[Escalation]) -> str:
    """Return all that was said in a topic, in its order, with nothing folded."""
    blocks = _heading(topic)
    blocks += [block for message, review in rounds for block in _round_blocks(message, review)]
    if findings := _findings(rounds):
        blocks += ["### Findings", _checklist(findings)]
    blocks += [block for escalation in escalations for block in _escalation_blocks(escalation)]
    return _joined(blocks)


def comments(own: Sequence[TrackedFinding]) -> str:
    """Return the human's comments with their answers, to go after a conversation, or "" if there are none."""
    return _joined(["## The human's comments", _comment_list(own)]) if own else ""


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
    """Return a topic's title, and a line with its id, branch, time and last verdict."""
    facts = [
        f"Topic `{topic.topic}`",
        topic.kind,
        f"driven by {topic.driver}",
        topic.status,
        topic.branch and f"on {_code(topic.branch)}",
        topic.local_time,
        topic.verdict,
    ]
    return [f"## {topic.subject}", " · ".join(filter(None, facts))]


def _code(name: str) -> str:
    """Return a name as inline code, whatever backticks it holds."""
    longest_run = max(map(len, re.findall("`+", name)), default=0)
    ticks = "`" * (longest_run + 1)
    return f"{ticks} {name} {ticks}" if longest_run else f"`{name}`"


def _plan_blocks(messages: Sequence[str]) -> list[str]:
    """Return a plan and its amendments as quotes. A long plan is folded under its first sentence."""
    first, *amendments = messages
    blocks = [_quoted(first)]
    for amendment in amendments:
        blocks += ["Amended:", _quoted(amendment)]
    if sum(map(len, messages)) <= _PLAN_IN_SIGHT:
        return [*map(_escaped_html, blocks)]
    return [_escaped_html(_quoted(first_sentence(first, 200))), *_folded("The whole plan", blocks)]


def _verdict_line(topic: LoggedTopic) -> str:
    summary = topic.summary
    verdicts = _verdicts_in_turn(topic.rounds) or "no review"
    return f"- `{summary.topic}` ({summary.kind}) {first_sentence(summary.subject, 80)} — {verdicts}"


def _verdicts_in_turn(rounds: Rounds) -> str:
    return " → ".join(_verdicts(review) for _, review in rounds)


def _said_blocks(topic: LoggedTopic) -> list[str]:
    """Return the text of a topic's rounds, and then that of its escalations."""
    blocks = [block for message, review in topic.rounds for block in _round_blocks(message, review)]
    return blocks + [block for escalation in topic.escalations for block in _escalation_blocks(escalation)]


def _finding_blocks(findings: Sequence[Finding]) -> list[str]:
    """Return a checklist of the first findings, and one of the others that is folded."""
    blocks = [_escaped_html(_checklist(findings[:_FINDINGS_IN_SIGHT]))]
    if rest := findings[_FINDINGS_IN_SIGHT:]:
        blocks += _folded(f"Further findings: {len(rest)}", [_checklist(rest)])
    return blocks


def _outcome(review: PeerReview | Review) -> str:
    return review.verdict or review.status


def _verdicts(review: Review) -> str:
    """Return a round's outcome in bold, with who gave it."""
    if not review.reviews:
        return f"**{_outcome(review)}** ({review.peer or review.harness}{_effort(review)})"
    by_peer = [f"{part.peer or part.harness} {_outcome(part)}{_effort(part)}" for part in review.reviews]
    return f"**{_outcome(review)}** ({'; '.join(by_peer)})"


def _effort(answer: PeerReview | Review) -> str:
    ran = evidence.summary(answer.ran)
    return f", {ran}" if ran else ""


def _round_blocks(message: str, review: Review) -> list[str]:
    blocks = [f"### Round {review.round}: {_outcome(review)}", "**Driver**", _quoted(message)]
    answers: Sequence[PeerReview | Review] = review.reviews or [review]
    for answer in answers:
        blocks += [f"**{answer.label}**: {_outcome(answer)}", _quoted(answer.rationale)]
        if answer.reason:
            blocks.append(f"*{answer.reason}*")
    return blocks + [f"Warning: {warning}" for warning in review.warnings]


def _findings(rounds: Rounds) -> list[Finding]:
    """Return each finding of these rounds once, as last raised."""
    latest = {finding.id: finding for _, review in rounds for finding in review.findings}
    return _in_order([*latest.values()])


def _in_order(findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings with the open ones first, and then by severity."""
    return sorted(findings, key=lambda finding: (finding.state != "open", rank(finding)))


def _checklist(findings: Sequence[Finding]) -> str:
    return "\n".join(map(_finding_line, findings))


def _comment_list(own: Sequence[TrackedFinding]) -> str:
    """Return a checklist of comments, each with what the driver and the peers have answered."""
    rows = []
    for tracked in own:
        finding = tracked.finding
        box = " " if finding.state == "open" else "x"
        place = _code(str(finding.location)) if finding.path else "On the plan:"
        state = {"settled": "met", "dismissed": "taken back"}.get(finding.state, finding.state)
        words = tracked.comment.text if tracked.comment and tracked.comment.plan else finding.message
        rows.append(f"- [{box}] {place} {shortened(words, 300)} — **{state}**")
        rows += [f"  - {shortened(response_text(response), 300)}" for response in tracked.responses]
    return "\n".join(rows)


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
    weight = f"{finding.severity}, reproduced" if finding.reproduced else finding.severity
    return f"- [{box}] {place}{said} ({weight}) — **{finding.state}**{reason}"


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
