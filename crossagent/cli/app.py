"""Lists every command, in the groups that `crossagent --help` shows."""

from collections.abc import Callable
from typing import Annotated

import typer

from crossagent import __version__
from crossagent.cli import (
    approval,
    auto,
    comments,
    decisions,
    findings,
    gate,
    history,
    install,
    peers,
    reviews,
    status,
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def about(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Pair programming between coding agents in tmux panes, with the human in Neovim."""
    if version:
        typer.echo(f"crossagent {__version__}")
        raise typer.Exit


def serve() -> None:
    """Serve the MCP tools on standard input and output. Agents run this."""
    from crossagent.server import tools

    tools.serve()


def _add(group: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(rich_help_panel=group)(command)


_add("Set up", install.up, install.setup, install.doctor, auto.auto, serve)
_add("Review", peers.peers, peers.start, reviews.discuss, reviews.wait, reviews.cancel, reviews.retry)
_add("Review", findings.findings, comments.comment, findings.dismiss, findings.reopen)
_add("Commit", gate.check, approval.approve)
app.add_typer(gate.hook, name="hook", rich_help_panel="Commit")
_add("Decide", status.status, decisions.escalations, decisions.accept, decisions.reject, decisions.answer)
_add("Record", history.log, history.stats, decisions.decisions, decisions.withdraw, history.forget)
