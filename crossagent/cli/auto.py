"""The command `auto`."""

from typing import Annotated, Literal

import typer

from crossagent import pairing
from crossagent.cli.calls import reading_call, this_call, this_via
from crossagent.cli.options import AsJson
from crossagent.cli.output import say, say_json


def auto(
    state: Annotated[
        Literal["on", "off"] | None, typer.Argument(metavar="[on|off]", help="With neither, show the state.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Have the agents in this repository pair without being told. Only a person at a terminal can set it."""
    if state:
        result = pairing.auto.set_auto(this_call(), this_via(), state == "on")
    else:
        result = pairing.auto.auto_state(reading_call())
    if as_json:
        say_json(result)
    else:
        say(result.next)
