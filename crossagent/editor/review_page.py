"""Lays out what :PairReview shows of one round. lua/crossagent/review draws it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, get_args

from crossagent import pairing
from crossagent.editor import finding_rows, messages, worktree_state
from crossagent.editor.locator import Locator
from crossagent.editor.markup import Piece, StyledRow, indented, piece, row, rows_of, spaced
from crossagent.model import evidence, rules
from crossagent.model.finding_text import rank
from crossagent.model.records import Escalation, Ran, Review, Severity
from crossagent.model.requests import Delivered, Request
from crossagent.model.text import shortened
from crossagent.model.topics import Round, TrackedFinding
from crossagent.pairing.call import Call
from crossagent.pairing.other_branches import latest_round

# Neovim draws a page in one step, which must not hold up a key.
MAX_FINDINGS = 60
MAX_TEXT_ROWS = 400
_MAX_PARSED_LINES = 1200
_MAX_COMMANDS = 20
_PEERS_SIDE_BY_SIDE = 3
_STYLES = {"AGREE": "Idle", "OBJECT": "Error", "failed": "Error", "pending": "Busy", "cancelled": "Muted"}
_OUTCOME_WORDS = {"pending": "reviewing", "UNPARSED": "no verdict", "answered": "no joint verdict"}


def find_round(call: Call, topic: str | None, id_: str | None) -> Round | None:
    """Return the round with this id, else the topic's latest, else the latest that is about the work here."""
    rounds = call.store.rounds
    if named := rounds.get(id_):
        return named
    if topic:
        return next(reversed(rounds.of_topic(topic)), None)
    return latest_round(call)


def page(call: Call, locator: Locator, round_: Round | None, changed: Sequence[str]) -> dict[str, Any]:
    """Return the `crossagent.Page` for a round. `changed` has the files that differ from what it reviewed."""
    if not round_:
        return _empty_page(call)
    review = pairing.reviews.stored_review(call, round_)
    requests = call.store.requests.of_round(round_.id)
    round_ids = [sibling.id for sibling in call.store.rounds.of_topic(round_.topic)]
    earlier = round_ids[: round_ids.index(round_.id)]
    later = round_ids[len(earlier) + 1 :]
    findings = _findings(call, review, with_earlier=not later)
    comments = [] if later else pairing.comments.beside_review(call, round_)
    open_comments = [tracked for tracked in comments if tracked.finding.state == "open"]
    findings = [*open_comments, *findings, *comments[len(open_comments) :]]
    topic = call.store.topics.get(round_.topic)
    escalation = review.escalation
    is_panel = len(requests) > 1
    is_own = round_.driver == call.caller.key
    branch = locator.other_branch(round_.topic)
    if branch and round_.target != "commit":
        changed = []  # the files here are another branch's, and say nothing of that one's
    top = [
        _branch_hint(branch) if branch else [],
        _decision(escalation) if escalation and escalation.decision else [],
        _stale_warning(changed),
        _verdict_columns(requests) if is_panel else [],
    ]
    said = [
        _message("You" if is_own or not topic else topic.driver.label, round_),
        [row(piece(f"! {warning}", "Warning")) for warning in review.warnings],
        *(_answer(call, request, is_panel) for request in requests),
        _retry_hint() if review.status == "failed" and is_own else [],
    ]
    listed = [_findings_list(call, locator, findings, is_panel)]
    # The findings are what a review comes to, but a question is answered in prose.
    has_findings = bool(review.findings) or (bool(open_comments) and round_.kind != "plan")
    findings_lead = has_findings and review.status != "pending" and round_.kind != "question"
    before_said = spaced([*top, *listed] if findings_lead else top)
    rows = spaced([before_said, *said])
    latest_step = len(rows)
    if not findings_lead:
        rows = spaced([rows, *listed])
    return {
        "id": round_.id,
        "topic": round_.topic,
        "worktree": call.worktree,
        "status": review.status,
        "is_plan": bool(topic and topic.kind == "plan"),
        "other_branch": branch,
        "started_at": round_.created_at,
        "latest_step": latest_step,
        "text_row": len(before_said) + 2 if before_said else 1,
        "earlier": earlier[-1] if earlier else None,
        "later": later[0] if later else None,
        "escalation": worktree_state.card(call, escalation)
        if escalation and not escalation.decision
        else None,
        "changed": [str(call.workspace.worktree / path) for path in changed],
        "title": _title(review, requests, findings, bool(changed), (len(earlier) + 1, len(round_ids))),
        "rows": rows,
        "findings": [locator.finding(tracked) for tracked in findings[:MAX_FINDINGS]],
    }


def _empty_page(call: Call) -> dict[str, Any]:
    hint = row(piece("Nothing has been discussed here. "), piece(":PairDiscuss", "Key"), piece(" begins."))
    return {"worktree": call.worktree, "title": [piece("Review", "Title")], "rows": [hint], "findings": []}


def _findings(call: Call, review: Review, with_earlier: bool) -> list[TrackedFinding]:
    """Return the round's own findings, then the topic's others, each by severity and whatever their state."""
    raised = {finding.id for finding in review.findings}
    of_topic = pairing.findings.as_they_stand(call, call.store.findings.of_topic(review.topic or ""))
    listed = [tracked for tracked in of_topic if tracked.id in raised or with_earlier]
    return sorted(listed, key=lambda tracked: (tracked.id not in raised, rank(tracked.finding)))


def _outcome(requests: Sequence[Request]) -> tuple[str, str]:
    """Return the requests' joint verdict or status in a word or two, and its style."""
    outcome: str = rules.joint_status(requests)
    if outcome != "pending":
        outcome = rules.joint_verdict(requests) or outcome
    return _OUTCOME_WORDS.get(outcome, outcome), _STYLES.get(outcome, "Warning")


def _title(
    review: Review,
    requests: Sequence[Request],
    findings: Sequence[TrackedFinding],
    is_stale: bool,
    position: tuple[int, int],
) -> list[Piece]:
    """Return the window bar. What matters most comes first, as a narrow window cuts the end."""
    peers = review.label or ", ".join(str(request.peer) for request in requests)
    title = [
        piece(*_outcome(requests)),
        piece(" stale" if is_stale else "", "Error"),
        piece(f"  {peers}", "Label"),
    ]
    facts = []
    if findings:
        open_count = sum(tracked.finding.state == "open" for tracked in findings)
        facts.append(f"{open_count} of {len(findings)} open")
    number, count = position
    if count > 1:
        facts.append(f"round {number} of {count}" if number < count else f"round {number}")
    if ran := evidence.summary(review.ran):
        facts.append(ran)
    return [*title, *(piece(f" · {fact}", "Muted") for fact in facts)]


def _branch_hint(branch: str) -> list[StyledRow]:
    return [
        row(piece(branch, "Label"), piece(" is not checked out here: its code shows read-only.", "Muted"))
    ]


def _message(driver: str, round_: Round) -> list[StyledRow]:
    """Lay out the start of the driver's message. A plan is shown whole, for the human to comment on."""
    label = piece(f"{driver}: ", "Label")
    if round_.kind != "plan":
        return [row(label, piece(shortened(round_.message, 300), "Muted"))]
    lines = round_.message.split("\n")
    plan = rows_of("\n".join(lines[:MAX_TEXT_ROWS]))
    return indented(plan, label, piece("")) + _left_out_hint(len(lines) - MAX_TEXT_ROWS, "line", ":PairLog")


def _stale_warning(changed: Sequence[str]) -> list[StyledRow]:
    warning = f"! This review is stale. Changed since: {shortened(', '.join(changed), 200)}."
    return [row(piece(warning, "Warning"))] if changed else []


def _verdict_columns(requests: Sequence[Request]) -> list[StyledRow]:
    """Lay out a column for each peer of a panel, with its name, its verdict and its count of findings."""
    columns = [
        [(str(request.peer), "Label"), _outcome([request]), (_finding_count(request), "Muted")]
        for request in requests
    ]
    width = max(len(text) for column in columns for text, _ in column) + 3
    blocks = []
    for first in range(0, len(columns), _PEERS_SIDE_BY_SIDE):
        table = zip(*columns[first : first + _PEERS_SIDE_BY_SIDE], strict=True)
        filled = [cells for cells in table if any(text for text, _ in cells)]
        blocks.append([row(*(piece(text.ljust(width), style) for text, style in cells)) for cells in filled])
    return spaced(blocks)


def _finding_count(request: Request) -> str:
    return messages.count(len(request.answer.findings), "finding") if request.answer.verdict else ""


def _answer(call: Call, request: Request, is_panel: bool) -> list[StyledRow]:
    """Lay out what one peer is doing, or why it failed, or its text less its findings."""
    answer = request.answer
    name = [row(piece(request.peer, "Label"))] if is_panel else []
    if request.unfinished:
        return name + _activity(call, request, 5 if is_panel else 20)
    if request.why:
        _, style = _outcome([request])
        return [*name, row(piece(call.say(request.why), style))]
    lines = answer.rationale.split("\n")
    listed = [finding.message for finding in answer.findings[:_MAX_PARSED_LINES]]
    text = rows_of("\n".join(lines[:_MAX_PARSED_LINES]), without=listed)
    left_out = len(text[MAX_TEXT_ROWS:]) + len(lines[_MAX_PARSED_LINES:])
    rows = name + spaced([text[:MAX_TEXT_ROWS], _left_out_hint(left_out, "line", ":PairLog")])
    if cost := messages.cost(answer):
        rows.append(row(piece(cost, "Muted")))
    return spaced([rows, _commands(answer.ran, with_summary=is_panel)])


def _commands(ran: Sequence[Ran] | None, with_summary: bool) -> list[StyledRow]:
    """List the last commands that a peer ran, each with its status if it failed."""
    rows = [row(piece(evidence.summary(ran), "Muted"))] if with_summary and ran is not None else []
    for run in (ran or [])[-_MAX_COMMANDS:]:
        status = piece(f"  exit {run.exit}" if run.exit else "", "Warning")
        rows.append(row(piece(f"$ {shortened(run.command, 120)}", "Muted"), status))
    return rows


def _activity(call: Call, request: Request, limit: int) -> list[StyledRow]:
    """List the last `limit` steps of a peer that is at work, and what it waits for."""
    stage = request.stage
    recent = stage.activity[-limit:] if isinstance(stage, Delivered) else []
    earlier_count = stage.actions - len(recent) if isinstance(stage, Delivered) else 0
    steps = [call.say(step) for step in recent]
    if request.why and (not recent or request.why.kind not in ("working", recent[-1].kind)):
        steps.append(call.say(request.why))
    earlier = [f"{messages.count(earlier_count, 'step')} before"] if earlier_count > 0 else []
    past = [row(piece(f"· {shortened(step, 200)}", "Muted")) for step in earlier + steps[:-1]]
    return past + [row(piece(f"▸ {step}", "Busy")) for step in steps[-1:]]


def _decision(escalation: Escalation) -> list[StyledRow]:
    """Lay out a decided escalation's question, and what the human chose."""
    chosen = {"accept": escalation.driver, "reject": escalation.peer}.get(escalation.decision or "")
    words = " ".join(filter(None, (chosen, escalation.note)))
    return [*rows_of(escalation.question, "Title"), row(piece("You decided: ", "Label"), piece(words))]


def _retry_hint() -> list[StyledRow]:
    return [row(piece("Your message is kept. "), piece(":PairRetry", "Key"), piece(" sends it again."))]


def _findings_list(
    call: Call, locator: Locator, findings: Sequence[TrackedFinding], is_panel: bool
) -> list[StyledRow]:
    """Lay out the findings under their heading. The window puts space around those that it shows in full."""
    rows = _findings_heading(findings)
    for tracked in findings[:MAX_FINDINGS]:
        rows += finding_rows.list_entry(call, locator, tracked, is_panel)
    return rows + _left_out_hint(len(findings) - MAX_FINDINGS, "finding", ":PairFindings")


def _findings_heading(findings: Sequence[TrackedFinding]) -> list[StyledRow]:
    """Return the row that counts the open findings by severity, and the rest."""
    if not findings:
        return []
    counts = Counter(
        "comment" if tracked.comment else tracked.finding.severity
        for tracked in findings
        if tracked.finding.state == "open"
    )
    facts = [messages.count(counts[kind], kind) for kind in (*get_args(Severity), "comment") if counts[kind]]
    if dealt_with := len(findings) - counts.total():
        facts.append(f"{dealt_with} dealt with")
    return [row(piece("Findings", "Title"), piece(f"  {', '.join(facts)}", "Muted"))]


def _left_out_hint(number: int, noun: str, command: str) -> list[StyledRow]:
    """Return the row that names the command which shows what the page has no room for."""
    if number <= 0:
        return []
    return [row(piece(f"{messages.count(number, f'more {noun}')} in ", "Muted"), piece(command, "Key"))]
