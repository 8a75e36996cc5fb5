"""The work of `check` and `findings`, apart from typer, which is slow to import."""

from crossagent import pairing
from crossagent.cli.calls import reading_call
from crossagent.cli.output import finding_row, say, say_json, say_table

_LISTED = 20


def check(diff: bool | str, as_json: bool) -> int:
    """Returns the exit status."""
    result = pairing.check.check(reading_call(), diff)
    if as_json:
        say_json(result)
    else:
        for label, colour, files in (
            ("unseen", "yellow", result.unseen),
            ("not agreed", "red", result.uncovered),
        ):
            for file in files[:_LISTED]:
                say(f"{label}: {file.path} ({file.reason})", colour)
            if len(files) > _LISTED:
                say(f"{label}: {len(files) - _LISTED:,} more, which --json lists", colour)
        for warning in result.warnings:
            say(f"warning: {warning}", "yellow", err=True)
        say(result.next, "green" if result.passed else None)
    return 0 if result.passed else 1


def findings(as_json: bool) -> None:
    found = [each.finding for each in pairing.findings.open_findings(reading_call())]
    if as_json:
        say_json({"findings": found})
    elif found:
        say_table([["ID", "STATE", "SEVERITY", "WHERE", "BY", "FINDING"], *map(finding_row, found)])
    else:
        say("No finding is open.")
