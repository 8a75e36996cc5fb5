"""Asks git how commits and branches are related, and what a file held in them."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.git import git
from crossagent.changes.patches import decode_name
from crossagent.changes.scope import is_ancestor
from crossagent.changes.workspace import Workspace
from crossagent.errors import CrossagentError
from crossagent.model.snapshots import Version, side_of

_TREE_ENTRY = re.compile(rb"(\d+) \w+ (\w+)\t([^\0]+)\0")
_CHANGED_ENTRY = re.compile(rb":(\d+) (\d+) (\w+) (\w+) (?:R\d*\0([^\0]+)|\w)\0([^\0]+)\0")
_PATHS_PER_CALL = 500


class Trunk(NamedTuple):
    """The branch in which work lands. `upstream` is the ref of its remote copy, if it has one."""

    name: str
    upstream: str | None

    @property
    def ref(self) -> str:
        return self.upstream or f"refs/heads/{self.name}"


def find_trunk(worktree: Path) -> Trunk | None:
    """Return origin's default branch, else the one that git would have created, else the only branch."""
    origin = _text(worktree, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
    if origin:
        return Trunk(origin.removeprefix("refs/remotes/origin/"), origin)
    names = [_text(worktree, "config", "init.defaultBranch"), "main", "master"]
    listing = ("for-each-ref", "--format=%(refname:lstrip=2) %(upstream)")
    rows = _text(worktree, *listing, *(f"refs/heads/{name}" for name in names if name)).splitlines()
    upstreams = {row.partition(" ")[0]: row.partition(" ")[2] for row in rows}
    for name in names:
        if name in upstreams:
            return Trunk(name, upstreams[name] or None)
    rows = _text(worktree, *listing, "--count=2", "refs/heads/").splitlines()
    name, _, upstream = rows[0].partition(" ") if len(rows) == 1 else ("", "", "")
    return Trunk(name, upstream or None) if name else None


def trunk_left_by(worktree: Path, branch: str | None) -> str | None:
    """Return the ref of the trunk from which HEAD went its own way, or None on the trunk or with none.

    The local trunk may be ahead of its remote copy or behind it. The one that has more of HEAD counts.
    """
    trunk = find_trunk(worktree)
    if not trunk or trunk.name == branch:
        return None
    local = f"refs/heads/{trunk.name}"
    local_fork = merge_base(worktree, local, "HEAD")
    remote_fork = trunk.upstream and merge_base(worktree, trunk.upstream, "HEAD")
    if remote_fork and not (local_fork and is_ancestor(worktree, remote_fork, local_fork)):
        return trunk.upstream
    return local if local_fork else None


def branch_of_range_end(worktree: Path, end: str, commit: str) -> str | None:
    """Return the name of the branch that a range's end belongs to, or None for the one that is checked out.

    A remote's branch goes by its local name, and a commit on no branch by its id.
    """
    ref = _text(worktree, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", end)
    if not ref.startswith(("refs/heads/", "refs/remotes/")):
        if is_ancestor(worktree, commit, "HEAD"):
            return None
        holding = ("for-each-ref", "--count=1", "--format=%(refname)", "--contains", commit)
        ref = _text(worktree, *holding, "refs/heads/", "refs/remotes/")
    return re.sub(r"^refs/(heads|remotes/[^/]+)/", "", ref) or commit[:12]


def merge_base(worktree: Path, one: str, other: str) -> str | None:
    """Return the latest commit that two others share, or None if there is none."""
    return _text(worktree, "merge-base", one, other) or None


def sides_in(worktree: Path, commit: str, paths: Collection[str]) -> dict[str, str]:
    """Return the mode and id of each of these files in a commit, or "" for one that it lacks."""
    sides = dict.fromkeys(paths, "")
    wanted = [path for path in sides if path and not path.startswith("/")]
    for first in range(0, len(wanted), _PATHS_PER_CALL):
        with suppress(CrossagentError):  # the commit is gone, or is yet to be made
            some = wanted[first : first + _PATHS_PER_CALL]
            listing = git(worktree, "--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", *some)
            for mode, id_, name in _TREE_ENTRY.findall(listing):
                sides[decode_name(name)] = side_of(mode, id_)
    return sides


def changes_between(worktree: Path, old: str, new: str, with_renames: bool = True) -> list[Version]:
    """Return the files that differ between two commits, or none if one of those has been pruned."""
    renames = "--find-renames" if with_renames else "--no-renames"
    output = b""
    with suppress(CrossagentError):
        output = git(worktree, "diff-tree", "-r", "--raw", "-z", "--no-abbrev", renames, old, new, "--")
    return [
        Version(
            decode_name(name),
            side_of(old_mode, old_id),
            side_of(mode, id_),
            source=decode_name(source) or None,
        )
        for old_mode, mode, old_id, id_, source, name in _CHANGED_ENTRY.findall(output)
    ]


def last_changed_at(worktree: Path, commit: str, path: str) -> int:
    """Return the time of the last commit, up to this one, that changed a file."""
    listing = ("--literal-pathspecs", "rev-list", "--timestamp", "-1", commit, "--", path)
    return int(_text(worktree, *listing).partition(" ")[0] or 0)


def has_path(worktree: Path, commit: str, path: str) -> bool:
    """Return whether a commit has a file or a folder of this name."""
    return bool(_text(worktree, "rev-parse", "--verify", "--quiet", f"{commit}:{path}"))


def _text(worktree: Path, *arguments: str) -> str:
    """Return git's output as text, or "" if git fails, as it does for a ref or commit that is not there."""
    with suppress(CrossagentError):
        return decode_name(git(worktree, *arguments)).rstrip("\n")
    return ""


def head_commit(workspace: Workspace) -> str | None:
    """Return the commit that is checked out, or None if there is none yet, or no repository."""
    if not workspace.git_dir:
        return None
    return (
        git(workspace.worktree, "rev-list", "-1", "--ignore-missing", "HEAD", "--").decode().strip() or None
    )
