"""The commands that find peers and get reviews."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

import typer

from crossagent import calling, pairing
from crossagent.cli.output import AsJson, finding_row, progress, say, say_json, say_review, say_table
from crossagent.errors import CrossagentError
from crossagent.pairing.call import Call
from crossagent.pairing.discuss import Ask
from crossagent.protocol.records import Kind, Review, Scope
from crossagent.waiting import Wait

ReviewId = Annotated[str | None, typer.Argument(metavar="[ID]", help="By default your latest request.")]
Timeout = Annotated[int | None, typer.Option(min=0, metavar="MS", help="Stop waiting after this long.")]


def this_call() -> Call:
    return calling.as_shell_user(calling.current_folder())


def peers(
    scope: Annotated[Scope, typer.Option(help="Where to look.")] = "repo", as_json: AsJson = False
) -> None:
    """List the agents in tmux panes."""
    found = pairing.peers.list_peers(this_call(), scope)
    if as_json:
        say_json(found)
    elif not found.peers:
        say("No agent is open here. Start one in a tmux pane, or run `crossagent start`.")
    else:
        rows = [
            [peer.pane + "*" * peer.paired, peer.harness, peer.state, peer.role or "-", peer.window, peer.cwd]
            for peer in found.peers
        ]
        say_table([["PANE", "AGENT", "STATE", "ROLE", "WINDOW", "FOLDER"], *rows])


def start(
    agent: Annotated[
        str | None, typer.Argument(metavar="[AGENT]", help="By default the first installed.")
    ] = None,
) -> None:
    """Open a peer that cannot write, in a new tmux pane. Prints the pane's id."""
    say(pairing.peers.start(this_call(), agent))


def discuss(
    message: Annotated[str, typer.Argument(help="What to review, and why. `-` reads standard input.")],
    kind: Annotated[Kind, typer.Option(help="What is under review.")] = "implementation",
    pane: Annotated[
        str | None, typer.Option(help="The peer. By default the last one, or the only one.")
    ] = None,
    panel: Annotated[
        list[str] | None, typer.Option(metavar="PANES", help="Ask several peers at once: %1,%2.")
    ] = None,
    topic: Annotated[str | None, typer.Option(help="The topic to continue, or a name for a new one.")] = None,
    diff: Annotated[bool, typer.Option("--diff", help="Attach all uncommitted work.")] = False,
    staged: Annotated[bool, typer.Option("--staged", help="Attach only what is staged.")] = False,
    base: Annotated[str | None, typer.Option(metavar="REF", help="Attach all since the merge base.")] = None,
    ref: Annotated[list[str] | None, typer.Option(metavar="PATH:LINES", help="Attach these lines.")] = None,
    timeout_ms: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Get a peer's review. Exits 0 only on AGREE."""
    if staged and base:
        raise CrossagentError("Pass either --staged or --base, not both.")
    ask = Ask(
        sys.stdin.buffer.read().decode("utf-8-sig", "replace") if message == "-" else message,
        kind,
        pane,
        topic,
        "staged" if staged else base or diff,
        ref or (),
        panel=[pane for panes in panel or () for pane in panes.split(",") if pane],
    )
    _await(lambda call, wait: pairing.discuss.discuss(call, ask, wait), timeout_ms, as_json)


def wait(id_: ReviewId = None, timeout_ms: Timeout = None, as_json: AsJson = False) -> None:
    """Wait for a review that is pending. Exits 0 only on AGREE."""
    _await(lambda call, wait: pairing.discuss.wait_reply(call, id_, wait), timeout_ms, as_json)


def cancel(id_: ReviewId = None, as_json: AsJson = False) -> None:
    """Give up a request, which frees the peer for others."""
    (say_json if as_json else say_review)(pairing.discuss.cancel(this_call(), id_))


def findings(as_json: AsJson = False) -> None:
    """List this worktree's open findings."""
    found = [each.finding for each in pairing.findings.open_findings(this_call())]
    if as_json:
        say_json({"findings": found})
    elif found:
        say_table([["ID", "STATE", "SEVERITY", "WHERE", "BY", "FINDING"], *map(finding_row, found)])
    else:
        say("No finding is open.")


def dismiss(
    id_: Annotated[str, typer.Argument(metavar="ID")],
    reason: Annotated[str | None, typer.Argument(help="The peer gets it with the next round.")] = None,
    as_json: AsJson = False,
) -> None:
    """Turn a finding down."""
    finding = pairing.findings.resolve_finding(this_call(), id_, "dismissed", reason)
    say_json(finding) if as_json else say("  ".join(finding_row(finding)))


def _await(work: Callable[[Call, Wait], Review], timeout_ms: int | None, as_json: bool) -> None:
    call = this_call()
    once_printed: list[Callable[[], None]] = []
    try:
        with progress(call.patience(timeout_ms)) as waiting:
            review = work(call, replace(waiting, once_delivered=once_printed.append))
    except KeyboardInterrupt:
        say(
            "A request that was sent goes on: `crossagent wait` gets its reply, `crossagent cancel` ends it.",
            err=True,
        )
        raise typer.Exit(130) from None
    (say_json if as_json else say_review)(review)
    for action in once_printed:
        action()
    raise typer.Exit(0 if review.sent and review.status == "answered" and review.verdict == "AGREE" else 1)
