"""Reads which files of a worktree the user's permission profiles keep from Codex."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from crossagent.agents.denied_files import from_top
from crossagent.agents.terminal.processes import Process
from crossagent.agents.user_files import read_settings, value_at

_THE_PROJECT = (":workspace_roots", ":project_roots", ":cwd")


def denied_files(process: Process, worktree: Path) -> list[str]:
    """Return a glob for each denial in any profile. To ask Codex which is in force would take too long."""
    files = (process.folder("CODEX_HOME", ".codex") / "config.toml", worktree / ".codex/config.toml")
    globs = []
    for path in (Path("/etc/codex/config.toml"), *files):
        profiles = read_settings(path).get("permissions")
        for profile in profiles.values() if isinstance(profiles, dict) else ():
            for pattern in _denied_in(value_at(profile, "filesystem"), str(worktree)):
                globs += from_top(worktree, pattern)
    return globs


def _denied_in(entries: object, top: str) -> Iterator[str]:
    """Yield the whole pattern of each denial in a table, whose keys may hold further tables."""
    for key, access in entries.items() if isinstance(entries, dict) else ():
        pattern = top if key in _THE_PROJECT else key if key.startswith("~") else posixpath.join(top, key)
        if access in ("deny", "none"):
            yield pattern
        yield from _denied_in(access, pattern)
