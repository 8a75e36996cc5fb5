"""Prints results. Other people's text goes through `printable`, and is never read as markup."""

import json
import sys
from collections.abc import Iterable, Sequence
from textwrap import indent

import typer

from crossagent.model import evidence
from crossagent.model.finding_text import most_severe_first, prose_of
from crossagent.model.location import Location
from crossagent.model.notes import Note
from crossagent.model.records import Escalation, Finding, PeerReview, Record, Review, Usage
from crossagent.model.text import listing, one_line, printable, shortened
from crossagent.pairing import stakes
from crossagent.wording import say_to_person

_COLOURS = {"AGREE": "green", "ADJUST": "yellow", "OBJECT": "red", "ESCALATE": "magenta", "failed": "red"}


def say(text: str = "", colour: str | None = None, bold: bool = False, err: bool = False) -> None:
    """Print a line with no control characters, in colour only on a terminal."""
    stream = sys.stderr if err else sys.stdout
    text = printable(text)
    if (colour or bold) and stream.isatty():
        text = typer.style(text, fg=colour, bold=bold or None)
    print(text, file=stream, flush=True)


def say_json(value: Record | dict[str, Sequence[Record]]) -> None:
    """Print records as one line of JSON. It is all ASCII, so no control character reaches the terminal."""
    print(json.dumps(value, default=lambda record: record.model_dump(mode="json")), flush=True)


def say_table(rows: Sequence[Sequence[str]], has_heading: bool = True) -> None:
    """Print rows in aligned columns, with each cell cut to one line."""
    cells = [[shortened(cell, 200) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        say("  ".join(map(str.ljust, row, widths)).rstrip(), bold=has_heading and number == 0)


def say_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}", "yellow", err=True)


def say_review(review: Review) -> None:
    """Print a review for a person: its verdict, text, findings and cost, and what to run next."""
    _say_headline(review)
    for peer_review in review.reviews or []:
        colour = _COLOURS.get(peer_review.verdict or "")
        say(f"\n{peer_review.label}: {peer_review.verdict or peer_review.status}", colour, bold=True)
        say(_besides_findings(peer_review.rationale, review) or peer_review.reason or "")
        _say_effort(peer_review)
    if not review.reviews and (text := review.reason or _besides_findings(review.rationale, review)):
        say(f"\n{text}")
    for finding in most_severe_first(review.findings):
        _say_finding(finding, with_author=bool(review.reviews))
    _say_effort(review)
    say_warnings(review.warnings)
    if review.escalation:
        say()
        say_escalation(review.escalation)
    elif review.status == "pending":
        say(f"\nGet the reply with `crossagent wait {review.id}`; `crossagent cancel` gives it up.")
    elif review.status == "failed":
        say(f"\n`crossagent retry {review.id}` sends it again.")


def say_escalation(escalation: Escalation) -> None:
    """Print an escalation's question and both positions, with its decision or the commands that decide it."""
    is_open = escalation.status == "open"
    at = f" at {escalation.ref}" if escalation.ref else ""
    say(f"{escalation.id}{at}: {escalation.question}", "magenta", bold=True)
    for side, choice, position, cost in (
        ("Driver", "accept", escalation.driver, escalation.driver_cost),
        ("Peer", "reject", escalation.peer, escalation.peer_cost),
    ):
        say(f"  {side:<7} {position}\n  {'Cost':<7} {cost}", bold=escalation.decision == choice)
        if is_open and choice == "accept":
            effect = say_to_person(stakes.effect_of_accept(escalation))
            say(f"  {'Code':<7} {effect}", "yellow" if escalation.covers else None)
        if is_open:
            say(f"  {'':<7} → crossagent {choice} {escalation.id}", "cyan")
    if is_open:
        remark = " (decides the question alone, and no code)" if escalation.covers else ""
        say(f"  Neither → crossagent answer {escalation.id} TEXT{remark}", "cyan")
    else:
        note = f": {escalation.note}" if escalation.note else ""
        say(f"  Decided: {escalation.decision} ({escalation.decided_via}){note}", "green")
    if stakes.is_unconfirmed_accept(escalation):
        say(f"  {say_to_person(Note('accept_not_own'))}", "yellow")
    elif escalation.decision == "accept" and escalation.covers and not escalation.withdrawn:
        say(f"  {'Covers':<7} {listing(escalation.covers)}")
    say_warnings(escalation.warnings)


def tokens_text(usage: Usage) -> str:
    """Return the total of input and output tokens, or "" if the agent reports neither."""
    counts = [count for count in (usage.input_tokens, usage.output_tokens) if count is not None]
    return f"{sum(counts):,}" if counts else ""


def cost_text(usage: Usage) -> str:
    """Return the cost in dollars, or "" if the agent does not report it."""
    return "" if usage.cost_usd is None else f"${usage.cost_usd:.2f}"


def _say_headline(review: Review) -> None:
    outcome: str = review.verdict or review.status
    colour = _COLOURS.get(outcome)
    if review.stale:
        outcome += ", but stale"
        colour = "yellow"
    round_number = f"round {review.round}" if review.round else None
    facts = [outcome, review.label, review.id, f"topic {review.topic}", round_number]
    say(" · ".join(filter(None, facts)), colour, bold=True)


def _say_effort(answer: PeerReview | Review) -> None:
    """Print a peer's model, what its review cost, and how much it ran."""
    usage = answer.usage or Usage()
    tokens = tokens_text(usage)
    facts = [answer.model, tokens and f"{tokens} tokens", cost_text(usage), evidence.summary(answer.ran)]
    if any(facts):
        say(" · ".join(filter(None, facts)), "bright_black")


def _besides_findings(rationale: str, review: Review) -> str:
    """Return what a peer said besides the review's findings, which are printed after it."""
    return "\n\n".join(filter(None, prose_of(rationale, review.findings)))


def _say_finding(finding: Finding, with_author: bool) -> None:
    """Print a finding in full: a line with its id and place, and below it its message, proof and fix."""
    facts = [finding.id, finding.severity, one_line(str(finding.location))]
    if finding.reproduced:
        facts.append("reproduced")
    if with_author:
        facts.append(", ".join([finding.author, *finding.also_by]))
    if finding.state != "open":
        facts.append(finding.state)
    say("\n" + "  ".join(filter(None, facts)), bold=True)
    say(indent(finding.message, "  "))
    if finding.proof:
        heading = "It failed when the peer ran:" if finding.reproduced else "Proof, not seen to fail:"
        say(f"  {heading}\n{indent(finding.proof, '    ')}", "yellow")
    if finding.suggestion is not None:
        _say_fix(finding.location, finding.suggestion)
    for edit in finding.edits:
        _say_fix(Location(edit.path, edit.line, edit.end_line), edit.text)


def _say_fix(location: Location, text: str) -> None:
    place = one_line(str(location))
    say(f"  Replace {place} with:\n{indent(text, '    ')}" if text else f"  Delete {place}.", "cyan")
