"""The commands `findings`, `dismiss` and `reopen`."""

from typing import Annotated, Literal

import typer

from crossagent import pairing
from crossagent.cli.calls import reading_call, this_call, this_via
from crossagent.cli.options import AsJson
from crossagent.cli.output import say, say_json, say_table
from crossagent.model.finding_text import most_severe_first
from crossagent.model.participants import YOU
from crossagent.model.records import Finding
from crossagent.model.text import shortened

FindingId = Annotated[str, typer.Argument(metavar="ID")]


def findings(
    format_: Annotated[
        Literal["rdjsonl", "sarif"] | None,
        typer.Option("--format", help="Print them for reviewdog or for code scanning."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List this branch's open findings, the most severe first."""
    if format_ and as_json:
        raise typer.BadParameter("Use --format or --json, not both.")
    if format_:
        _print_for_pull_request(format_)
        return
    found = most_severe_first(tracked.finding for tracked in pairing.findings.open_findings(reading_call()))
    if as_json:
        say_json({"findings": found})
    elif found:
        say_table([["ID", "STATE", "SEVERITY", "WHERE", "BY", "FINDING"], *map(_finding_row, found)])
    else:
        say("No finding is open.")


def dismiss(
    id_: FindingId,
    reason: Annotated[str | None, typer.Argument(help="The peer gets it with the next round.")] = None,
    as_json: AsJson = False,
) -> None:
    """Turn a finding down, or take back a comment of your own."""
    say_finding(pairing.findings.resolve_finding(this_call(), id_, "dismissed", reason, this_via()), as_json)


def reopen(id_: FindingId, as_json: AsJson = False) -> None:
    """Open a finding again that was dismissed, applied or settled."""
    say_finding(pairing.findings.reopen(this_call(), id_, this_via()), as_json)


def _print_for_pull_request(format_: str) -> None:
    from crossagent.exports.rdjsonl import rdjsonl
    from crossagent.exports.sarif import sarif

    write = sarif if format_ == "sarif" else rdjsonl
    print(write(pairing.annotations.open_annotations(reading_call())), end="", flush=True)


def say_finding(finding: Finding, as_json: bool) -> None:
    if as_json:
        say_json(finding)
    else:
        say("  ".join(_finding_row(finding)))


def _finding_row(finding: Finding) -> list[str]:
    location = str(finding.location) or "-"
    authors = ",".join([finding.author, *finding.also_by])
    message = f"(reproduced) {finding.message}" if finding.reproduced else finding.message
    if finding.author != YOU:
        return [finding.id, finding.state, finding.severity, location, authors, message]
    answered = f"{shortened(message, 100)} → {finding.reason}" if finding.reason else message
    return [finding.id, finding.state, "comment", location, authors, answered]
