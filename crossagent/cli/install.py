"""The commands `setup`, `doctor` and `up`."""

import json
import os
import shlex
import sys
from functools import cache
from itertools import chain
from typing import Annotated

import typer

from crossagent.model.text import printable
from crossagent.redaction import scanner

_COLOURS = {"changed": "green", "ok": "green", "skipped": "yellow", "warning": "yellow", "failed": "red"}
_HOOKS_QUESTION = (
    "Hooks can remind an agent that pairs when it ends a turn with changes that no peer has seen.\n"
    "Add them to your agents, and mark them as trusted?"
)


def setup(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change; change nothing.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take out what setup put in.")] = False,
    approve: Annotated[
        bool | None,
        typer.Option(help="Let agents call crossagent's tools with no dialog. On a terminal, setup asks."),
    ] = None,
    hooks: Annotated[
        bool | None,
        typer.Option(help="Add and trust hooks that remind a driver of reviews. On a terminal, setup asks."),
    ] = None,
) -> None:
    """Register the server with each installed agent, and install the skill and the Neovim plugin."""
    from crossagent import locations
    from crossagent.install import setup as installation

    @cache
    def approves() -> bool:
        if approve is None and sys.stdin.isatty() and not dry_run:
            return typer.confirm("Let your agents call crossagent's tools without asking you each time?")
        return bool(approve)

    @cache
    def asks_for_hooks() -> bool:
        return sys.stdin.isatty() and not dry_run and typer.confirm(_HOOKS_QUESTION)

    if undo:
        steps = installation.undo(dry_run)
    else:
        hook_steps = installation.set_up_hooks(hooks, asks_for_hooks, dry_run)
        steps = chain(installation.set_up(approves, dry_run), hook_steps)
    results = []
    for step in steps:
        results.append(step.result)
        _say_status(step.result, step.text, "would change" if dry_run and step.result == "changed" else None)
    if not undo and not dry_run:
        _compile_patterns()
    if undo and not results:
        typer.echo("Nothing to undo: setup has changed nothing here.")
    elif not undo:
        if not installation.present_agents():
            typer.echo("No agent is on PATH. Run setup again once one is; `crossagent up` works without.")
        elif "changed" in results and not dry_run:
            typer.echo("Restart any agent that is to drive. `crossagent doctor` checks the result.")
        folder = json.dumps(str(locations.plugin_folder()), ensure_ascii=False)
        typer.echo("\nA plugin manager that resets 'packpath', such as lazy.nvim, needs this spec:")
        typer.echo(f'  {{ dir = {folder}, name = "crossagent", lazy = false }}')
    raise typer.Exit("failed" in results)


def doctor(
    as_json: Annotated[bool, typer.Option("--json", help="Print the checks as JSON.")] = False,
    probe: Annotated[
        str | None,
        typer.Option(metavar="PANE", help="Send this peer a real request; if that fails, show its screen."),
    ] = None,
) -> None:
    """Check the installation. Each check that fails says what to do."""
    from crossagent.install.doctor import examine

    diagnoses = examine(probe)
    if as_json:
        typer.echo(json.dumps({"checks": [diagnosis.model_dump() for diagnosis in diagnoses]}))
    else:
        for diagnosis in diagnoses:
            _say_status(diagnosis.status, f"{diagnosis.name}: {diagnosis.detail}")
            for line in diagnosis.seen:
                typer.echo(f"    {line}")
    raise typer.Exit(any(diagnosis.status == "failed" for diagnosis in diagnoses))


def up(
    agent: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The peer. By default the first installed agent, else `practice`."),
    ] = None,
) -> None:
    """Open tmux with Neovim and a read-only peer, or go back to this worktree's session."""
    from crossagent.install.session import open_session

    _compile_patterns()
    session = open_session(agent)
    if os.environ.get("TMUX"):
        session.tmux.show(session.editor)
    elif sys.stdin.isatty():
        os.execvp("tmux", session.attach_command())
    else:
        typer.echo(f"There is no terminal here. Attach from one with: {shlex.join(session.attach_command())}")


def _compile_patterns() -> None:
    """Compile the secret scanner's patterns now, so that the first review need not wait for that."""
    if scanner.must_compile():
        typer.echo("Compiling the patterns that find secrets, which is done once and can take a minute ...")
        scanner.warm_up()


def _say_status(status: str, text: str, label: str | None = None) -> None:
    typer.echo(f"{typer.style(f'{label or status:<9}', fg=_COLOURS.get(status))} {printable(text)}")
