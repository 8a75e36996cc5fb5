"""Handles files behind a clean filter, for which git stores something else than what is on disk.

A diff shows what git stores. That is enough to review where a filter only trims the text, as nbstripout does.
Git LFS stores a pointer and git-crypt a ciphertext, and neither shows the peer what has changed.
"""

import re
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from crossagent.changes.attributes import attribute_values, committed_attribute_values
from crossagent.changes.binaries import BINARY, file_head, kind_of_binary
from crossagent.changes.encoding import is_text
from crossagent.changes.git import LARGEST_TEXT_BYTES, git
from crossagent.changes.patches import Patch, split_diff
from crossagent.changes.scope import empty_tree
from crossagent.changes.snapshots import Change, file_status, saved_versions
from crossagent.changes.workspace import Workspace, locate

BEHIND_FILTER = "text behind a clean filter"
LFS = "lfs"
_LFS_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\n(?:ext-.*\n)*"
    rb"oid sha256:(?P<id>[0-9a-f]{64})\nsize (?P<size>[0-9]{1,20})\n"
)
_WORD = re.compile(rb"\w+")
_SHORTEST_CIPHERTEXT = 12  # A filter that trims may add a short word, such as `null`.


def filters_of(change: Change) -> dict[str, str]:
    """Return the name of the filter of each file of the change that has one."""
    scope = change.scope
    filters = attribute_values(scope.worktree, "filter", change.paths)
    if scope.target == "commit":
        filters |= committed_attribute_values(scope.worktree, "filter", change.paths, scope.head)
    return filters


def encrypted_files(workspace: Workspace, paths: Collection[str]) -> set[str]:
    """Return those of the paths whose text git would not store readably. Git LFS keeps no secret."""
    if not workspace.git_dir:
        return set()
    inside = [
        path
        for path in paths
        if not path.startswith("/") and ".." not in path.split("/") and "\0" not in path
    ]
    return _encrypted(
        workspace.worktree, attribute_values(workspace.worktree, "filter", [*filter(None, inside)])
    )


def screen_filtered(patches: list[Patch], change: Change, filters: Mapping[str, str]) -> None:
    """Mark each of these patches that shows a pointer or a ciphertext in place of its file's text."""
    worktree = change.scope.worktree
    filters = {patch.path: filters[patch.path] for patch in patches if patch.path in filters}
    encrypted = _encrypted(worktree, filters)
    on_disk = saved_versions(worktree, encrypted)
    new_sides = {version.path: version.after for version in change.versions.values()}
    for patch in patches:
        file = worktree / patch.path
        if b"oid sha256:" in patch.body and (pointer := _LFS_POINTER.fullmatch(_new_side(patch))):
            patch.size = int(pointer["size"])
            head = _lfs_head(worktree, patch.path, pointer)
            patch.omitted = BINARY if _is_true_binary(patch.path, head) else BEHIND_FILTER
        elif patch.path in encrypted:
            is_as_on_disk = on_disk[patch.path] == new_sides.get(patch.path)
            if (
                is_as_on_disk
                and not _names_a_cipher(filters[patch.path])
                and _is_true_binary(patch.path, file_head(file))
            ):
                patch.omitted = BINARY
            else:
                patch.withheld = True
                patch.hidden = BEHIND_FILTER
        elif filters.get(patch.path, LFS) != LFS and not file.is_file():
            # With no file on disk to try the filter on, we cannot know what it has done.
            patch.hidden = BEHIND_FILTER


def _names_a_cipher(filter_name: str) -> bool:
    """Return whether the filter says that it encrypts. In a locked clone it is not set up to be tried."""
    return "crypt" in filter_name.lower()


def _encrypted(worktree: Path, filters: Mapping[str, str]) -> set[str]:
    """Return the files whose filter is named as a cipher, or makes the file on disk unreadable."""
    by_name = {path for path, name in filters.items() if _names_a_cipher(name)}
    to_try = [
        path
        for path, name in filters.items()
        if name != LFS and path not in by_name
        if (worktree / path).is_file() and not (worktree / path).is_symlink()
    ]
    stored = _as_git_would_store(worktree, to_try)
    return by_name | {
        path
        for path in to_try
        if path not in stored
        or not _is_drawn_from(stored[path], file_head(worktree / path, LARGEST_TEXT_BYTES))
    }


def _as_git_would_store(worktree: Path, paths: list[str]) -> dict[str, bytes]:
    """Return what the filters make of these files on disk, leaving out huge ones. No object is written."""
    paths = [path for path in paths if (worktree / path).stat().st_size <= LARGEST_TEXT_BYTES]
    if not paths:
        return {}
    base = empty_tree(worktree)
    # An entry with no stat data is read from the worktree, so any id will do.
    entries = "".join(f"100644 {'1' * len(base)}\t{path}\0" for path in paths).encode()
    with tempfile.TemporaryDirectory(prefix="crossagent-") as scratch:
        index = Path(scratch, "index")
        git(worktree, "update-index", "-z", "--index-info", feed=entries, index=index)
        options = ("--patch", "--text", "--no-color", "--no-ext-diff", "--no-textconv")
        diff = git(worktree, "diff-index", *options, base, index=index, at_most=LARGEST_TEXT_BYTES)
    return {patch.path: _new_side(patch) for patch in split_diff(diff)}


def _is_drawn_from(stored: bytes, plain: bytes) -> bool:
    """Return whether the stored content is made of the words of the plain one, with few others."""
    known = set(_WORD.findall(plain))
    words = _WORD.findall(stored)
    foreign = [len(word) for word in words if word not in known]
    if max(foreign, default=0) >= _SHORTEST_CIPHERTEXT or (is_text(plain) and not is_text(stored)):
        return False
    return 2 * sum(foreign) <= sum(map(len, words))


def _new_side(patch: Patch) -> bytes:
    """Return the lines that a patch adds or keeps."""
    return b"".join(row[1:] + b"\n" for row in patch.body.split(b"\n") if row.startswith((b"+", b" ")))


def _lfs_head(worktree: Path, path: str, pointer: re.Match[bytes]) -> bytes:
    """Return the first bytes of the content that a pointer stands for, or nothing if it was not fetched."""
    object_id = pointer["id"].decode()
    common_dir = locate(worktree).common_dir
    if common_dir and (
        head := file_head(common_dir / "lfs/objects" / object_id[:2] / object_id[2:4] / object_id)
    ):
        return head
    status = file_status(worktree, path.encode())
    return file_head(worktree / path) if status and status.st_size == int(pointer["size"]) else b""


def _is_true_binary(path: str, head: bytes) -> bool:
    # Git has not judged these bytes, and a binary format need not have a NUL among its first.
    return bool(head) and not _LFS_POINTER.match(head) and kind_of_binary(path, head) == BINARY
