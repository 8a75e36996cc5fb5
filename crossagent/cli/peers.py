"""The commands `peers` and `start`."""

from typing import Annotated

import typer

from crossagent import pairing
from crossagent.cli.calls import this_call
from crossagent.cli.options import AsJson
from crossagent.cli.output import say, say_json, say_table
from crossagent.model.notes import Note
from crossagent.model.records import Peer, PeerFilter, peer_label


def peers(
    scope: Annotated[PeerFilter, typer.Option(help="Where to look.")] = "repo", as_json: AsJson = False
) -> None:
    """List the agents in tmux panes, and those that can be asked by name with no pane."""
    call = this_call()
    found = pairing.peers.list_peers(call, scope)
    if as_json:
        return say_json(found)
    offered = [peer for peer in found.peers if peer.paired or peer.role != "driver"]
    if offered:
        say_table([["PANE", "AGENT", "STATE", "ROLE", "WINDOW", "FOLDER"], *map(_peer_row, offered)])
        if drivers := [peer_label(peer.peer, peer.pane) for peer in found.peers if peer not in offered]:
            say(f"\n{call.say(Note('busy_drivers', ', '.join(drivers)))}")
    else:
        say(found.next)
    if names := [f"{peer.peer} ({peer.model})" if peer.model else peer.peer for peer in found.headless]:
        say(f"\nBy name, with --peer: {', '.join(names)}")


def start(
    agent: Annotated[
        str | None,
        typer.Argument(
            metavar="[AGENT]", help="An agent, or a peer of your config. By default the first installed."
        ),
    ] = None,
) -> None:
    """Open a peer that cannot write, in a new tmux pane. Prints the pane's id."""
    say(pairing.peers.start(this_call(), agent))


def _peer_row(peer: Peer) -> list[str]:
    pane = f"{peer.pane}*" if peer.paired else peer.pane
    return [pane, peer.peer, peer.state, peer.role or "-", peer.window, peer.cwd]
