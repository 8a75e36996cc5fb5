"""The commands that guard a commit: `check` and `hook`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from crossagent import pairing
from crossagent.cli.calls import reading_call
from crossagent.cli.options import AsJson, Base, diff_of
from crossagent.cli.output import say, say_json, say_warnings
from crossagent.errors import CrossagentError
from crossagent.model.records import Check, CheckedFile

_LISTED_FILES = 20

hook = typer.Typer(no_args_is_help=True, help="Have git run the gate before each commit, or each push.")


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
        _say_check(result)
    raise typer.Exit(0 if result.passed else 1)


@hook.command()
def install(
    push: Annotated[
        bool, typer.Option("--push", help="Check the commits of each push, and leave each commit free.")
    ] = False,
) -> None:
    """Put the gate into git's hooks, or their manager's config. Exits 1 if a step is left to you."""
    from crossagent.hooks import installing

    sentences, is_in_force = installing.install(reading_call().workspace, push)
    say("\n".join(sentences))
    raise typer.Exit(0 if is_in_force else 1)


@hook.command()
def uninstall() -> None:
    """Take the gate out of the commit hook and the push hook, and leave them as they were."""
    from crossagent.hooks import installing

    say("\n".join(installing.uninstall(reading_call().workspace)))


@hook.command("before", hidden=True)
def before_hooks() -> None:
    """Note the files before the repository's commit hooks run. Outside `git commit` it does nothing."""
    from crossagent.hooks.git_input import running_commit

    with _as_warning():
        call = reading_call()
        if git_commit := running_commit(call):
            pairing.hook_changes.look_before_hooks(call, git_commit)


@hook.command("after", hidden=True)
def after_hooks(
    no_check: Annotated[bool, typer.Option("--no-check", help="Let the commit go ahead unchecked.")] = False,
    status: Annotated[int | None, typer.Option(help="The exit status of the other hooks.")] = None,
) -> None:
    """Store what the commit hooks made of covered content, then run `check --staged` unless they failed."""
    from crossagent.hooks.git_input import running_commit

    with _as_warning():
        call = reading_call()
        if git_commit := running_commit(call):
            pairing.hook_changes.look_after_hooks(call, git_commit, None if status is None else status != 0)
    if not no_check and not status:
        check(staged=True)


@hook.command("push", hidden=True)
def before_push() -> None:
    """Check the commits of a push, whose refs git lists on standard input."""
    from crossagent.hooks.git_input import ref_updates

    refused = pairing.push.refused_refs(reading_call(), ref_updates(sys.stdin.buffer.read()))
    for ref, result in refused.items():
        say(f"crossagent refuses the push to {ref}. Only commits count, so commit any fix first.", bold=True)
        _say_check(result)
    raise typer.Exit(1 if refused else 0)


@contextmanager
def _as_warning() -> Iterator[None]:
    """Print an error as a warning. Without our looks, a hook's changes need a review, and that is all."""
    try:
        yield
    except (CrossagentError, OSError) as error:
        say_warnings([f"crossagent cannot see what the commit hooks change. {error}"])


def _say_check(result: Check) -> None:
    _say_files("unseen", result.unseen, "yellow")
    _say_files("not agreed", result.uncovered, "red")
    say_warnings(result.warnings)
    say(result.next, "green" if result.passed else None)


def _say_files(label: str, files: list[CheckedFile], colour: str) -> None:
    for file in files[:_LISTED_FILES]:
        say(f"{label}: {file.path} ({file.reason})", colour)
    if len(files) > _LISTED_FILES:
        say(f"{label}: {len(files) - _LISTED_FILES:,} more, which --json lists", colour)
