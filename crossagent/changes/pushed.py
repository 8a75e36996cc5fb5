"""Works out which commits a push would give to a remote, as ranges that `--base` takes."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.git import git
from crossagent.changes.scope import empty_tree, is_ancestor

_SHORT_ID = 12


class RefUpdate(NamedTuple):
    """One ref of a push, as git describes it to the pre-push hook. An id of zeros means none."""

    local_ref: str
    local_id: str
    remote_ref: str
    remote_id: str


class PushedRange(NamedTuple):
    """The net change of the new commits of one ref."""

    remote_ref: str
    commits: str  # such as "1a2b3c4d5e6f..feature"
    replaced: str | None  # the remote's commit that a forced push overwrites


def pushed_ranges(worktree: Path, updates: Iterable[RefUpdate]) -> list[PushedRange]:
    """Return a range for each ref that brings commits which no remote has yet.

    Every remote counts, so that a project's own commits are not judged on their way to a fork of it.
    """
    branches_first = sorted(updates, key=lambda update: not update.remote_ref.startswith("refs/heads/"))
    remote_tips = {update: _commit_of(worktree, update.remote_id) for update in branches_first}
    published = "".join(f"^{commit}\n" for commit in remote_tips.values() if commit)
    ranges = []
    judged = set()
    for update, remote_tip in remote_tips.items():
        # A deletion has no commit, nor has a tag of a blob. Notes are commits, but hold no code.
        tip = None if update.remote_ref.startswith("refs/notes/") else _commit_of(worktree, update.local_id)
        if not tip or tip in judged:
            continue
        judged.add(tip)
        listing = ("rev-list", "--boundary", "--topo-order", "--stdin", "--not", "--remotes")
        commits = git(worktree, *listing, feed=f"{tip}\n{published}".encode()).decode().split()
        if not commits:
            continue
        boundary = [commit[1:] for commit in commits if commit.startswith("-")]
        is_forced = remote_tip is not None and not is_ancestor(worktree, remote_tip, tip)
        start = _start_of(worktree, boundary, remote_tip)
        end = _name_of(worktree, update.local_ref, tip)
        ranges.append(PushedRange(update.remote_ref, f"{start}..{end}", remote_tip if is_forced else None))
    return ranges


def _start_of(worktree: Path, boundary: list[str], remote_tip: str | None) -> str:
    """Return the latest published commit that the new ones build on, or the empty tree if there is none."""
    if not boundary:
        return empty_tree(worktree)
    latest = git(worktree, "merge-base", "--independent", *boundary).decode().split()
    start = remote_tip if remote_tip in latest else latest[0]
    return git(worktree, "rev-parse", f"--short={_SHORT_ID}", start).decode().strip()


def _name_of(worktree: Path, local_ref: str, tip: str) -> str:
    """Return the branch's name for a pushed commit, so that a review of it belongs to that branch."""
    if local_ref.startswith("refs/heads/"):
        name = local_ref.removeprefix("refs/heads/")
        is_plain = not name.startswith("-") and _commit_of(worktree, name) == tip  # a tag may have the name
        return name if is_plain else local_ref
    return tip


def _commit_of(worktree: Path, name: str) -> str | None:
    """Return the commit that a name or id leads to, or None if this clone has none."""
    if not name.strip("0"):
        return None
    found = git(worktree, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
    return found.decode().strip() or None
