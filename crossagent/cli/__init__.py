"""The command-line front."""

import sys
from typing import Annotated

import typer

from crossagent import __version__
from crossagent.cli import decisions, gate, install, reviews
from crossagent.errors import CrossagentError
from crossagent.protocol.text import printable

ERROR_STATUS = 2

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


for _panel, _commands in {
    "Set up": (install.up, install.setup, install.doctor, serve),
    "Review": (
        reviews.peers,
        reviews.start,
        reviews.discuss,
        reviews.wait,
        reviews.cancel,
        reviews.retry,
        reviews.findings,
        reviews.dismiss,
        reviews.reopen,
    ),
    "Commit": (gate.check,),
    "Decide": (decisions.escalations, decisions.accept, decisions.reject, decisions.answer),
    "Record": (decisions.log, decisions.stats, decisions.decisions, decisions.withdraw, decisions.forget),
}.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(_command)
app.add_typer(gate.hook, name="hook", rich_help_panel="Commit")


def run() -> None:
    try:
        app(prog_name="crossagent")
    except CrossagentError as error:
        typer.echo(f"crossagent: {printable(str(error))}", err=True)
        sys.exit(ERROR_STATUS)
