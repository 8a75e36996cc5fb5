"""The command with which the human comments on code."""

import re
from typing import Annotated

import typer

from crossagent import pairing
from crossagent.cli.calls import this_call, this_via
from crossagent.cli.findings import say_finding
from crossagent.cli.options import AsJson
from crossagent.model.location import Location


def comment(
    place: Annotated[
        str,
        typer.Argument(metavar="PATH:LINES", help="As app.py:12 or app.py:12-14. An id edits that comment."),
    ],
    text: Annotated[str, typer.Argument(help="A `suggestion` block in it becomes its fix.")],
    as_json: AsJson = False,
) -> None:
    """Make a finding of your own, which holds the gate until a peer finds it met or you dismiss it."""
    if re.fullmatch(r"f\d+", place):
        tracked = pairing.comments.edit(this_call(), this_via(), place, text)
    else:
        tracked = pairing.comments.add(this_call(), this_via(), Location.parse(place), text)
    say_finding(tracked.finding, as_json)
