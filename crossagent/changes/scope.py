"""Resolves a `diff` argument to the two sides of a change."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from crossagent.changes.git import git
from crossagent.changes.workspace import Workspace
from crossagent.errors import CrossagentError
from crossagent.model.snapshots import Target
from crossagent.model.text import one_line

_RANGE = re.compile(r"(.*?)(\.\.\.?)(.*)", re.DOTALL)


@dataclass(frozen=True)
class Scope:
    """What to diff: a base, and the worktree, an index or a commit to compare it with."""

    worktree: Path
    index: Path
    target: Target
    base: str  # a commit or, where there is none, the empty tree
    head: str  # the last commit of the change, or HEAD
    merged: tuple[str, ...] = ()  # the other parents of the merges that are part of the change
    end: str | None = None  # how the user wrote the last commit, where the change is one of commits

    @property
    def is_merging(self) -> bool:
        """Whether a merge is under way, so that the uncommitted work has lines of another parent."""
        return self.target != "commit" and bool(_being_merged(self.index.parent))

    def diff_command(self, *options: str) -> tuple[str, ...]:
        """Return the arguments of the git command that compares the two sides."""
        if self.target == "commit":
            return "diff-tree", "-r", *options, self.base, self.head, "--"
        staged = () if self.target == "worktree" else ("--cached", "--ita-invisible-in-index")
        return "diff-index", *staged, *options, self.base, "--"

    @contextmanager
    def copy_of_index(self) -> Iterator[Path]:
        """Yield a temporary copy of the index, which git may write to."""
        with tempfile.TemporaryDirectory(prefix="crossagent-") as scratch:
            copy = Path(scratch, "index")
            with suppress(FileNotFoundError):
                shutil.copy2(self.index, copy)  # git needs its time to decide which entries to trust
            yield copy


def resolve_scope(workspace: Workspace, diff: bool | str, hook_index: Path | None = None) -> Scope:
    """Return the scope that a `diff` argument names. `hook_index` is the index that git gives a hook."""
    worktree = workspace.worktree
    git_dir = workspace.git_dir
    if git_dir is None:
        raise workspace.not_in_git("It has no diff, so send refs instead, or run this in a git worktree.")
    head = _head(worktree)
    index = (hook_index or git_dir / "index").resolve()
    if index.parent != git_dir and (index.parent / "HEAD").exists():
        raise CrossagentError(
            f"GIT_INDEX_FILE belongs to another repository than {worktree}. Run this there, or unset it."
        )
    merging = _being_merged(git_dir)
    if diff == "staged":
        return Scope(worktree, index, "index" if index == git_dir / "index" else "hook", head, head, merging)
    if not isinstance(diff, str):
        return Scope(worktree, index, "worktree", head, head, merging)
    if diff.endswith("^!"):
        end = diff.removesuffix("^!")
        last = _commit(worktree, end)
        base = _parent(workspace, last)
        return Scope(worktree, index, "commit", base, last, _merged_from_remotes(worktree, base, last), end)
    if ends := _RANGE.fullmatch(diff):
        # Both kinds of range mean the commits that only the second end has, as in `git log A..B`.
        first = ends[1] or "HEAD"
        end = ends[3] or "HEAD"
        last = _commit(worktree, end)
        if first == empty_tree(worktree):  # a repository's first push starts from nothing
            return Scope(worktree, index, "commit", first, last, end=end)
        base = _merge_base(worktree, first, last)
        return Scope(worktree, index, "commit", base, last, _merged_from_remotes(worktree, base, last), end)
    base = _merge_base(worktree, diff, "HEAD")
    return Scope(
        worktree, index, "worktree", base, head, merging + _merged_from_remotes(worktree, base, head)
    )


def is_ancestor(worktree: Path, commit: str, of: str) -> bool:
    """Return whether `commit` is `of` or one of its ancestors."""
    with suppress(CrossagentError):  # it was pruned, or stands for the time before the first commit
        return git(worktree, "merge-base", commit, of).decode().strip() == commit
    return False


def _being_merged(git_dir: Path) -> tuple[str, ...]:
    """Return the other parents of a merge that is yet to be committed."""
    with suppress(FileNotFoundError):
        return tuple((git_dir / "MERGE_HEAD").read_text().split())
    return ()


def _merged_from_remotes(worktree: Path, base: str, head: str) -> tuple[str, ...]:
    """Return the published commits that the user's own merges since `base` have brought in.

    What a merge of a local branch brings is still the user's work, and so is all of a published merge.
    """
    rows = git(worktree, "rev-list", "--parents", head, "--not", base, "--remotes").decode().splitlines()
    own = {row.split()[0] for row in rows}
    parents = [parent for row in rows for parent in row.split()[2:] if parent not in own]
    if not parents:
        return ()
    latest = git(worktree, "merge-base", "--independent", base, *parents).decode().split()
    return tuple(commit for commit in latest if commit != base)


def _head(worktree: Path) -> str:
    """Return the commit that is checked out, or the empty tree before the first commit."""
    output = git(worktree, "rev-parse", "--is-inside-work-tree", "--show-cdup", "--quiet", "--verify", "HEAD")
    is_inside, way_up, *head = output.decode(errors="replace").split("\n")
    if is_inside != "true" or way_up:
        raise CrossagentError(
            f"Git keeps the files of this repository elsewhere than in {worktree}, as core.worktree or "
            "core.bare is set. Unset it, or send refs instead of a diff."
        )
    return head[0] or empty_tree(worktree)


def empty_tree(worktree: Path) -> str:
    """Return the id of the tree with no files, which stands for the time before the first commit."""
    return git(worktree, "hash-object", "-t", "tree", "--stdin").decode().strip()


def _commit(worktree: Path, ref: str) -> str:
    """Return the id of the commit that a ref names. Raise if it names none."""
    is_name = ref.isprintable() and not ref.startswith(("-", "^")) and ".." not in ref
    commit = is_name and git(worktree, "rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}").strip()
    if not commit:
        raise CrossagentError(
            f'"{one_line(ref)[:100]}" is not a branch, tag or commit here. Name one, such as main, or a '
            'range such as main..HEAD; or use "staged", or true for all uncommitted work.'
        )
    return commit.decode()


def _parent(workspace: Workspace, commit: str) -> str:
    """Return a commit's first parent, or the empty tree if it has none."""
    header = git(workspace.worktree, "cat-file", "commit", commit).partition(b"\n\n")[0]
    if not (parent := re.search(rb"^parent (\w+)$", header, re.MULTILINE)):
        return empty_tree(workspace.worktree)
    if not git(workspace.worktree, "rev-parse", "--quiet", "--verify", f"{parent[1].decode()}^{{commit}}"):
        raise CrossagentError("This shallow clone lacks that commit's parent. Fetch more history.")
    return parent[1].decode()


def _merge_base(worktree: Path, ref: str, other: str) -> str:
    if base := git(worktree, "merge-base", _commit(worktree, ref), other).decode().strip():
        return base
    raise CrossagentError(
        f"{ref} shares no history with the change. Name another ref, or fetch more history."
    )
