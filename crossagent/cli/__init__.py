"""The command-line front."""

import sys
from typing import Annotated

import typer

from crossagent import __version__
from crossagent.cli import deciding, installing, reviewing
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
    "Set up": (installing.up, installing.setup, installing.doctor, serve),
    "Review": (
        reviewing.peers,
        reviewing.start,
        reviewing.discuss,
        reviewing.wait,
        reviewing.cancel,
        reviewing.findings,
        reviewing.dismiss,
    ),
    "Decide": (deciding.escalations, deciding.accept, deciding.reject, deciding.answer),
    "Record": (deciding.log, deciding.decisions, deciding.withdraw, deciding.forget),
}.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(_command)


def run() -> None:
    try:
        app(prog_name="crossagent")
    except CrossagentError as error:
        typer.echo(f"crossagent: {printable(str(error))}", err=True)
        sys.exit(ERROR_STATUS)
