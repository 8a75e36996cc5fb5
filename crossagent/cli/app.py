"""Every command, as typer parses and lists it."""

from typing import Annotated

import typer

from crossagent import __version__
from crossagent.cli import decisions, gate, install, reviews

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
