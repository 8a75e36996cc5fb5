"""The command with which the human vouches for a change."""

from typing import Annotated

import typer

from crossagent import pairing
from crossagent.cli.calls import this_call, this_via
from crossagent.cli.options import AsJson, Base, diff_of
from crossagent.cli.output import say, say_json, say_warnings
from crossagent.model.text import listing, one_line


def approve(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="Files or folders; by default all.")
    ] = None,
    staged: Annotated[bool, typer.Option("--staged", help="Approve what is staged, not the disk.")] = False,
    base: Base = None,
    as_json: AsJson = False,
) -> None:
    """Vouch for the change as it stands, so that it passes `check`. Only a person at a terminal can."""
    result = pairing.approval.approve(this_call(), this_via(), diff_of(True, staged, base), paths or ())
    if as_json:
        say_json(result)
    else:
        for path in result.approved:
            say(f"approved: {one_line(path)}", "green")
        if result.uncovered:
            say(
                f"not agreed: {listing([f'{file.path} ({file.reason})' for file in result.uncovered])}", "red"
            )
        say_warnings(result.warnings)
        say(result.next)
    raise typer.Exit(1 if result.still_refused else 0)
