"""Answers questions on what lies between the index and the disk."""

import hashlib
import os
from collections.abc import Collection

from crossagent.changes.git import LARGEST_TEXT_BYTES, git
from crossagent.changes.hunks import hunk_lines
from crossagent.changes.patches import decode_name, split_diff
from crossagent.changes.scope import Scope
from crossagent.changes.workspace import hides_untracked_files

_PATCH = ("--patch", "--unified=0", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv")


def unstaged_edits(scope: Scope) -> dict[str, str]:
    """Return, by path, a digest of the lines that a file's unstaged edit adds and removes.

    The digest stays the same when other lines of the file change on both sides.
    """
    listing = ("diff-files", *_PATCH, "--ignore-submodules")
    output = git(scope.worktree, *listing, index=scope.index, at_most=LARGEST_TEXT_BYTES)
    digests = {}
    for patch in split_diff(output) if len(output) < LARGEST_TEXT_BYTES else ():
        if lines := [line.sign + line.text for line in hunk_lines(patch.body.decode("latin-1"))]:
            digests[patch.path] = hashlib.sha256(ascii(lines).encode()).hexdigest()
    return digests


def unlisted_if_untracked(scope: Scope, names: Collection[bytes]) -> set[str]:
    """Return the paths of those files that a survey would not list if git did not track them."""
    if names and not hides_untracked_files(scope.worktree):
        feed = b"".join(b"./" + name + b"\0" for name in names)
        ignored = git(scope.worktree, "check-ignore", "--no-index", "-z", "--stdin", feed=feed)
        names = [name.removeprefix(b"./") for name in ignored.split(b"\0")[:-1]]
    return set(map(decode_name, names))


def differs_only_in_layout(scope: Scope, name: bytes, blob: str) -> bool:
    """Return whether a file on disk and a blob differ in nothing but spacing, quotes and separators."""
    file = scope.worktree / os.fsdecode(name)
    if file.is_symlink() or not file.is_file() or file.stat().st_size > LARGEST_TEXT_BYTES:
        return False
    layout = b" \t\r\n\"',;()"
    old = git(scope.worktree, "cat-file", "blob", blob, at_most=LARGEST_TEXT_BYTES)
    return old.translate(None, layout) == file.read_bytes().translate(None, layout)
