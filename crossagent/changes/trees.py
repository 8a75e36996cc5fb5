"""Lists the files of a reviewed commit or index, and says whether the disk has just those."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.git import git
from crossagent.changes.patches import decode_name
from crossagent.changes.scope import Scope
from crossagent.changes.snapshots import survey
from crossagent.changes.workspace import hides_untracked_files, locate
from crossagent.errors import CrossagentError
from crossagent.model.records import Record

LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
_MODES = ("100644", "100755", LINK_MODE, SUBMODULE_MODE)
_ENTRY = re.compile(rb"(\d+) \w+ (\w+)\t([^\0]+)\0")


class Tree(Record):
    """The files of a commit, with staged changes over them."""

    worktree: Path
    commit: str
    staged: dict[str, str] = {}  # each changed path's new side, as in a `Version`


class Entry(NamedTuple):
    """A file, a link or a submodule in a tree."""

    name: bytes  # from the top of the worktree
    mode: str
    id: str
    repository: Path  # that has its object: the worktree, or a submodule


class TooManyFiles(Exception):
    """A tree's listing is longer than the caller will wait for."""


def is_on_disk(tree: Tree, hook_index: Path | None) -> bool:
    """Return whether the worktree has exactly a tree's files, apart from those that git ignores."""
    git_dir = locate(tree.worktree).git_dir
    if not git_dir:
        return False
    index = hook_index or git_dir / "index"
    if tree.staged:
        staged = survey(Scope(tree.worktree, index, "index", tree.commit, tree.commit)).versions.values()
        if {version.path: version.after for version in staged} != tree.staged:
            return False
    elif git(tree.worktree, "diff-index", "--cached", tree.commit, "--", index=index, at_most=1):
        return False
    untracked = () if hides_untracked_files(tree.worktree) else ("--others", "--exclude-standard")
    listing = git(tree.worktree, "ls-files", "-z", "-v", "--cached", "--modified", *untracked, index=index)
    # Any tag but H is for a file that is changed or untracked, or that git does not compare with the disk.
    return re.search(rb"\0[^H]", b"\0" + listing) is None


def entries_of(tree: Tree, at_most: int = -1) -> Iterator[Entry]:
    """Yield all that is in a tree and in its submodules. No listing may be longer than `at_most` bytes."""
    for entry in _listed(tree.worktree, tree.commit, b"", at_most):
        if decode_name(entry.name) not in tree.staged:
            yield from _with_contents(entry, tree.worktree, at_most)
    for path, side in tree.staged.items():
        mode, _, id_ = side.partition(" ")
        if mode in _MODES:  # and not deleted, huge or in conflict
            yield from _with_contents(Entry(path.encode(), mode, id_, tree.worktree), tree.worktree, at_most)


def _listed(repository: Path, commit: str, prefix: bytes, at_most: int) -> list[Entry]:
    listing = git(repository, "ls-tree", "-r", "-z", commit, at_most=at_most)
    if len(listing) == at_most:
        raise TooManyFiles
    return [
        Entry(prefix + name, mode.decode(), id_.decode(), repository)
        for mode, id_, name in _ENTRY.findall(listing)
    ]


def _with_contents(entry: Entry, worktree: Path, at_most: int) -> Iterator[Entry]:
    """Yield an entry and, if it is a submodule that is checked out and has its commit, all that is in it."""
    yield entry
    if entry.mode != SUBMODULE_MODE:
        return
    folder = worktree / decode_name(entry.name)
    submodule = locate(folder)
    inside: list[Entry] = []
    if submodule.git_dir and submodule.worktree == folder:
        with suppress(CrossagentError):
            inside = _listed(folder, entry.id, entry.name + b"/", at_most)
    for inner in inside:
        yield from _with_contents(inner, worktree, at_most)
