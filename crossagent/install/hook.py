"""Puts `check --staged` into git's pre-commit hook, after the hook that is there, and takes it out again."""

import os
import re
import shlex
from pathlib import Path

from crossagent.context.git import git
from crossagent.context.workspace import Workspace
from crossagent.errors import CrossagentError
from crossagent.install.locations import own_command

_EARLIER = "pre-commit.before-crossagent"
_MARK = "# Written by `crossagent hook install`. `crossagent hook uninstall` puts back what was here."
_SCRIPT = """\
#!/bin/sh
{mark}
# The earlier hook goes first, as it may format the files and stage them again.
earlier="$(dirname "$0")/{earlier}"
if [ -x "$earlier" ]; then {run_earlier} || exit; fi
if [ -x {program} ]; then exec {command} check --staged; fi
exec crossagent check --staged
"""
_SHELL = re.compile(rb"#! *((?:/usr/bin/env +|\S*/)(?:sh|bash|dash)(?: +-\w+)?) *\n")


def install(workspace: Workspace) -> list[str]:
    """Returns what the user is to be told."""
    hook = _hook_path(workspace)
    earlier, said = (
        hook.with_name(_EARLIER),
        [f"{hook} now runs `crossagent check --staged` before each commit."],
    )
    try:
        hook.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(hook) and not _is_ours(hook):
            if os.path.lexists(earlier):
                raise CrossagentError(
                    f"Another hook has replaced ours in {hook}. Remove {earlier}, then try again."
                )
            hook.rename(earlier)
            said.append(f"The hook that was there runs first, as {_EARLIER}.")
        command = own_command()
        script = _SCRIPT.format(
            mark=_MARK,
            earlier=_EARLIER,
            run_earlier=_command_for(earlier),
            program=shlex.quote(command[0]),
            command=shlex.join(command),
        )
        hook.write_bytes(os.fsencode(script))
        hook.chmod(0o755)
    except OSError as error:
        raise CrossagentError(
            f"Cannot write {hook}: {error.strerror}. Check git's core.hooksPath."
        ) from error
    if not any(hook.is_relative_to(top) for top in (workspace.worktree, workspace.common_dir) if top):
        said.append(
            "core.hooksPath leads out of this repository, so every repository that shares it has the hook."
        )
    return said


def uninstall(workspace: Workspace) -> list[str]:
    hook = _hook_path(workspace)
    earlier = hook.with_name(_EARLIER)
    try:
        if not _is_ours(hook):
            return [f"{hook} is not crossagent's hook, so nothing was changed."]
        if os.path.lexists(earlier):
            earlier.replace(hook)
            return [f"{hook} is the earlier hook again."]
        hook.unlink()
    except OSError as error:
        raise CrossagentError(f"Cannot remove {hook}: {error.strerror}.") from error
    return [f"Removed {hook}."]


def _hook_path(workspace: Workspace) -> Path:
    if not workspace.git_dir:
        raise CrossagentError(f"{workspace.worktree} is not in a git repository. Run this in one.")
    folder = git(workspace.worktree, "rev-parse", "--git-path", "hooks", settings=()).removesuffix(b"\n")
    return (workspace.worktree / os.fsdecode(folder)).resolve() / "pre-commit"


def _is_ours(hook: Path) -> bool:
    """Raises if lines were added to it, which would be lost."""
    text = hook.read_text(errors="replace") if hook.is_file() else ""
    if _MARK in text and text.count("\n") > _SCRIPT.count("\n"):
        raise CrossagentError(
            f"{hook} has been edited. Move your lines to {_EARLIER} beside it, then try again."
        )
    return _MARK in text


def _command_for(earlier: Path) -> str:
    """A shell script keeps its own name in $0: husky and other dispatchers pick their work by it."""
    text = earlier.read_bytes() if earlier.is_file() else b""
    if (shell := _SHELL.match(text)) and b"BASH_SOURCE" not in text:
        return f'{shlex.join(os.fsdecode(shell[1]).split())} -c \'. "$(dirname "$0")/{_EARLIER}"\' "$0"'
    return '"$earlier"'
