"""Reads which commits a submodule moves between from its patch."""

import re
from typing import NamedTuple

from crossagent.changes.patches import Patch

_NEW_MODE = re.compile(r"\n(?:new file mode|index \S+) 160000\b")
_COMMIT = re.compile(rb"\n([-+])Subproject commit ([0-9a-f]{40,64})")
_DIRTY = re.compile(rb"\n\+Subproject commit [0-9a-f]{40,64}-dirty\Z")


class SubmoduleMove(NamedTuple):
    """A submodule's commit on both sides of a change."""

    path: str
    old: str | None  # None for a new submodule
    new: str


def submodule_move(patch: Patch) -> SubmoduleMove | None:
    """Return the move if the patch adds a submodule or gives it another commit."""
    if not _NEW_MODE.search(patch.header):
        return None
    commits = {sign: commit.decode() for sign, commit in _COMMIT.findall(patch.body)}
    if b"+" not in commits or commits[b"+"] == commits.get(b"-"):
        return None
    return SubmoduleMove(patch.path, commits.get(b"-"), commits[b"+"])


def is_dirty_submodule(patch: Patch) -> bool:
    """Return whether the patch is that of a submodule with uncommitted work of its own."""
    return _DIRTY.search(patch.body) is not None
