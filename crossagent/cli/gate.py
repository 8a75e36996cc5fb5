"""The commands that stand before a commit: `check` and `hook`."""

from typing import Annotated

import typer

from crossagent import pairing
from crossagent.cli.calls import Base, diff_of, reading_call
from crossagent.cli.output import AsJson, say, say_json

_LISTED = 20

hook = typer.Typer(no_args_is_help=True, help="Run `check --staged` before each commit.")


def check(
    staged: Annotated[bool, typer.Option("--staged", help="Check only what is staged.")] = False,
    base: Base = None,
    as_json: AsJson = False,
) -> None:
    """Exits 0 if each changed file is, as it stands, agreed by a peer or accepted by you. Calls no model."""
    result = pairing.check.check(reading_call(), diff_of(True, staged, base))
    if as_json:
        say_json(result)
    else:
        for label, colour, files in (
            ("unseen", "yellow", result.unseen),
            ("not agreed", "red", result.uncovered),
        ):
            for file in files[:_LISTED]:
                say(f"{label}: {file.path} ({file.reason})", colour)
            if len(files) > _LISTED:
                say(f"{label}: {len(files) - _LISTED:,} more, which --json lists", colour)
        for warning in result.warnings:
            say(f"warning: {warning}", "yellow", err=True)
        say(result.next, "green" if result.passed else None)
    raise typer.Exit(0 if result.passed else 1)


@hook.command()
def install() -> None:
    """Add it to this repository's pre-commit hook. A hook that is there runs first."""
    from crossagent.install import hook

    say("\n".join(hook.install(reading_call().workspace)))


@hook.command()
def uninstall() -> None:
    """Take it out, and put back the hook that was there."""
    from crossagent.install import hook

    say("\n".join(hook.uninstall(reading_call().workspace)))
