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
    from crossagent.install import hook_state, setup

    call = this_call() if state else reading_call()
    if state:
        pairing.auto.set_auto(call, this_via(), state == "on")
    agents = setup.present_agents()
    lacking = hook_state.without_hooks(agents)
    with_hooks = [agent.title for agent in agents if agent not in lacking]
    result = pairing.auto.auto_state(call, with_hooks, [agent.title for agent in lacking])
    if as_json:
        say_json(result)
    else:
        say(result.next)
