"""The commands that list escalations, decide them, and withdraw a decision."""

from typing import Annotated

import typer

from crossagent import pairing
from crossagent.cli.calls import reading_call, this_call, this_via
from crossagent.cli.options import AsJson
from crossagent.cli.output import say, say_escalation, say_json
from crossagent.model.records import Decision, Escalation

EscalationId = Annotated[str, typer.Argument(metavar="ID", help="As `crossagent escalations` shows it.")]
Comment = Annotated[str | None, typer.Argument(help="Words for the driver and the peer.")]


def escalations(as_json: AsJson = False) -> None:
    """List what waits for your decision, in all worktrees of this repository."""
    found = pairing.escalations.open_escalations(reading_call(), everywhere=True)
    _list("escalations", found, "Nothing waits for you.", as_json)


def accept(id_: EscalationId, note: Comment = None, as_json: AsJson = False) -> None:
    """Let the driver's position go ahead, and the files that its card names be committed."""
    _decide(id_, "accept", note, as_json)


def reject(id_: EscalationId, note: Comment = None, as_json: AsJson = False) -> None:
    """Let the peer's position go ahead."""
    _decide(id_, "reject", note, as_json)


def answer(id_: EscalationId, text: str, as_json: AsJson = False) -> None:
    """Decide in your own words."""
    _decide(id_, "answer", text, as_json)


def decisions(as_json: AsJson = False) -> None:
    """List the decisions that later requests carry."""
    _list("decisions", pairing.escalations.decisions(this_call()), "No decision is remembered.", as_json)


def withdraw(id_: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Keep a decision out of later requests. It stays in the log."""
    withdrawn = pairing.escalations.withdraw(this_call(), id_)
    if as_json:
        say_json(withdrawn)
    else:
        say(f"Later requests no longer carry {withdrawn.id}.")


def _decide(id_: str, decision: Decision, note: str | None, as_json: bool) -> None:
    decided = pairing.escalations.decide(this_call(), id_, decision, note, this_via())
    if as_json:
        say_json(decided)
    else:
        say_escalation(decided)
    raise typer.Exit(1 if decided.warnings else 0)  # an earlier decision stands


def _list(name: str, found: list[Escalation], nothing: str, as_json: bool) -> None:
    """Print escalations, under the key `name` in JSON. If there are none, print the text `nothing`."""
    if as_json:
        return say_json({name: found})
    for escalation in found:
        say_escalation(escalation)
        say()
    if not found:
        say(nothing)
