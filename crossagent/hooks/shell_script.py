"""Adds the gate's lines to a hook that is a shell script, and takes them out again."""

import os
import re
import shlex
from pathlib import Path

from crossagent.errors import CrossagentError
from crossagent.hooks.layout import Hook, read_script
from crossagent.hooks.marked_lines import marked, without_marked
from crossagent.locations import own_command

_EMPTY = b"#!/bin/sh\n"
_SHELL = re.compile(rb"#! *(?:/usr/bin/env +|\S*/)(?:sh|bash|dash|ksh|zsh)(?: +-\w+)? *\n")
_READS_OWN_NAME = re.compile(rb"basename|##\*/|\.d\b")
_OWN_CHECK_LINE = re.compile(rb"^(?:exec +)?crossagent check --staged *(?:\n|\Z)", re.MULTILINE)

# The script calls itself, so that the rest of it keeps its name and place, and may end in `exit` or `exec`.
_COMMIT_LINES = """\
if [ "${{CROSSAGENT_IN_HOOK-}}" != "$PWD" ]; then
  # crossagent looks at the files before and after the rest of the hook, which may format them.
  {crossagent} hook before || true
  crossagent_status=0
  CROSSAGENT_IN_HOOK="$PWD" {interpreter}"$0" "$@" || crossagent_status=$?
  {crossagent} hook after {options}--status "$crossagent_status" || {on_failure}
  exit "$crossagent_status"
fi"""
_PUSH_LINES = """\
crossagent_refs=$(cat)
if [ -n "$crossagent_refs" ]; then
  printf '%s\\n' "$crossagent_refs" | {crossagent} hook push || exit
  # The rest of the hook reads the same input.
  exec <<CROSSAGENT_REFS
$crossagent_refs
CROSSAGENT_REFS
fi"""


def add_lines(hook: Hook, checks: bool) -> list[str]:
    """Put our lines at the top of the hook's script, in place of older ones. Return sentences for the user.

    Without `checks`, a commit hook only records what the rest of the hook changes.
    """
    script = hook.script
    sentences = []
    script.parent.mkdir(parents=True, exist_ok=True)
    # Husky and lefthook hand the script to a shell, whatever its mode and first line.
    is_executed = hook.manager not in ("husky", "lefthook")
    if is_executed and os.path.lexists(script) and not _is_editable(script):
        _move_aside(hook)
        sentences.append(f"The hook that was there still runs, as {_moved_hook(hook, script).name}.")
    if is_executed and not script.exists():
        script.write_bytes(_EMPTY)
    text = script.read_bytes() if script.exists() else b""
    if is_executed and not os.access(script, os.X_OK):
        script.chmod(script.stat().st_mode | 0o111)
    text = without_marked(text)
    if checks and hook.name == "pre-commit":
        text = _OWN_CHECK_LINE.sub(b"", text)  # it would run before we have seen what the formatter did
    first_line = b""
    if text.startswith(b"#!"):
        first_line, _, text = text.partition(b"\n")
        first_line += b"\n"
    script.write_bytes(first_line + marked(_lines(hook, checks)) + text)
    return sentences


def remove_lines(hook: Hook, script: Path) -> list[str]:
    """Take our lines out of a script, and put back a hook that we moved. Return sentences for the user."""
    text = read_script(script)
    rest = without_marked(text)
    if rest == text:
        return []
    moved = _moved_hook(hook, script)
    calls_moved_hook = os.path.lexists(moved) and os.fsencode(moved.name) in text
    if rest not in (b"", _EMPTY):
        if calls_moved_hook:
            raise CrossagentError(
                f"{script} has lines that were added since, and {moved.name} would replace it. "
                "Move them elsewhere, then try again."
            )
        script.write_bytes(rest)
    elif calls_moved_hook:
        moved.replace(script)
    else:
        script.unlink()
        return [f"Removed {script}."]
    return [f"{script} no longer runs crossagent."]


def _lines(hook: Hook, checks: bool) -> list[str]:
    """Return our lines for the hook's script. A file of the project gets no path of this machine."""
    lines = []
    crossagent = "crossagent"
    if not hook.is_project_file(hook.script):  # a git client may run hooks with a PATH of its own
        command = own_command()
        crossagent = "run_crossagent"
        lines += [
            "run_crossagent() {",
            f'  if [ -x {shlex.quote(command[0])} ]; then {shlex.join(command)} "$@"',
            '  else crossagent "$@"; fi',
            "}",
        ]
    template = _COMMIT_LINES if hook.name == "pre-commit" else _PUSH_LINES
    lines += template.format(
        crossagent=crossagent,
        interpreter="sh -e " if hook.manager == "husky" else "",
        options="" if checks else "--no-check ",
        on_failure="exit" if checks else "true",
    ).splitlines()
    moved = _moved_hook(hook, hook.script)
    if os.path.lexists(moved):
        path = f'"$(dirname "$0")/{moved.name}"'
        lines.append(f'if [ -x {path} ]; then {path} "$@" || exit; fi')
    return lines


def _moved_hook(hook: Hook, script: Path) -> Path:
    """Return where a hook that we cannot edit is kept while our script has its place."""
    return script.with_name(f"{hook.name}.before-crossagent")


def _is_editable(script: Path) -> bool:
    """Return whether we can add lines to a hook: it is a shell script, no link, and executable or ours."""
    text = read_script(script)
    is_in_use = os.access(script, os.X_OK) or without_marked(text) != text
    return not script.is_symlink() and is_in_use and bool(_SHELL.match(text))


def _move_aside(hook: Hook) -> None:
    """Rename a hook that we cannot edit, so that ours can call it. Refuse if that would break it."""
    script = hook.script
    moved = _moved_hook(hook, script)
    if os.path.lexists(moved):
        raise CrossagentError(f"Another hook has replaced ours in {script}. Remove {moved}, then try again.")
    is_project_file = hook.is_project_file(script)
    if not is_project_file and not _READS_OWN_NAME.search(read_script(script)):
        script.rename(moved)
        return
    cause = "is a file of the project" if is_project_file else "seems to choose its work by its own name"
    if hook.name == "pre-commit":
        remedy = "Have it run `crossagent hook before` first and `crossagent hook after` last."
    else:
        remedy = "Have it run `crossagent hook push`, with the input that git gives it."
    raise CrossagentError(f"{script} {cause}, so it cannot be moved aside. {remedy}")
