"""Writes a sandbox's hidden paths as the entries of a permission profile."""

import re
from collections import Counter
from itertools import islice
from pathlib import Path

from crossagent.agents.codex import settings
from crossagent.agents.codex.read_only import Table
from crossagent.agents.terminal.processes import own_process
from crossagent.model.sandbox import Sandbox

# These hold the variables of other sessions, and all that those have read.
_IN_CODEX_HOME = ("shell_snapshots", "sessions", "archived_sessions", "history.jsonl")
_GLOB_SIGN = re.compile(r"[*?\[\]]")
# Each path slows every command, and from about 800 Linux refuses the sandbox's command line.
_MOST_PATHS = 300
_SMALL_FOLDER = 50  # files and folders


def with_denials(profile: Table, sandbox: Sandbox) -> Table:
    """Return a read-only profile's filesystem entries, changed so that nothing hidden can be read."""
    worktree = sandbox.worktree
    home = settings.home(own_process()).resolve()
    hidden = _few_enough(
        [*sandbox.hidden, *filter(Path.exists, map(home.joinpath, _IN_CODEX_HOME))], worktree
    )
    roots = [worktree, *(worktree / Path(root).expanduser() for root in profile["workspace_roots"])]
    denials = {_pattern_for(path, sandbox): "deny" for path in hidden}
    return _without_reads_in(hidden, profile["filesystem"], roots) | denials


def _few_enough(hidden: list[Path], worktree: Path) -> list[Path]:
    """Return the paths. If they are too many, the folders that hold most of them are hidden whole."""
    while len(hidden) > _MOST_PATHS:
        counts = Counter(folder for path in hidden for folder in path.parents if worktree in folder.parents)
        # The deepest folder that holds a good share of them takes the fewest other files with it.
        share = max(2, max(counts.values(), default=0) // 2)
        crowded = [folder for folder, count in counts.items() if count >= share]
        if not crowded:
            break
        folder = max(crowded, key=lambda folder: len(folder.parts))
        hidden = [folder, *(path for path in hidden if not path.is_relative_to(folder))]
    return hidden


def _pattern_for(path: Path, sandbox: Sandbox) -> str:
    """Return the entry that hides just this file or folder. Codex takes one with `*?[]` for a glob."""
    escaped = re.sub(r"[*?\[\]{}]", r"[\g<0>]", str(path)).replace("\\", "?")
    if path.is_dir() and (_GLOB_SIGN.search(str(path)) or _is_small_folder_of_project(path, sandbox)):
        return f"{escaped}/**"
    return escaped if _GLOB_SIGN.search(str(path)) else str(path)


def _is_small_folder_of_project(folder: Path, sandbox: Sandbox) -> bool:
    """Return whether to hide a folder file by file. pytest runs no test if it cannot list a folder."""
    if not folder.is_relative_to(sandbox.worktree) or any(map(folder.is_relative_to, sandbox.git_folders)):
        return False
    return not any(islice(folder.rglob("*"), _SMALL_FOLDER, None))


def _without_reads_in(hidden: list[Path], entries: Table, bases: list[Path]) -> Table:
    """Return the entries less those that open a path in a hidden one, as Codex lets the narrowest win.

    A relative path starts from each of the `bases`.
    """
    kept: Table = {}
    for name, access in entries.items():
        special = {":workspace_roots": bases, ":project_roots": bases, ":root": [Path("/")]}
        paths = special.get(name) or [(base / Path(name).expanduser()).resolve() for base in bases]
        if isinstance(access, dict):
            if inner := _without_reads_in(hidden, access, paths):
                kept[name] = inner
        elif access != "read" or not any(path.is_relative_to(top) for path in paths for top in hidden):
            kept[name] = access
    return kept
