"""Reads which files of a worktree the user's settings keep from Claude Code."""

import re
from pathlib import Path

from crossagent.agents.claude.settings import read_json, settings_files
from crossagent.agents.denied_files import from_top
from crossagent.agents.terminal.processes import Process
from crossagent.agents.user_files import value_at


def denied_files(process: Process, worktree: Path) -> list[str]:
    """Return a glob for each `Read` rule that denies or asks. Its patterns are much like git's."""
    globs: list[str] = []
    for path in settings_files(process, worktree):
        for kind in ("deny", "ask"):
            rules = value_at(read_json(path), "permissions", kind)
            for rule in rules if isinstance(rules, list) else ():
                if found := re.fullmatch(r"Read\((.+)\)", str(rule)):
                    pattern = found[1]
                    is_absolute = pattern.startswith(("//", "~/"))
                    globs += from_top(worktree, pattern.removeprefix("/")) if is_absolute else [pattern]
    return globs
