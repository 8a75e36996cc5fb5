"""Decides, before git compares anything, which files are only named and whether the rest can fit."""

import os
from collections.abc import Container, Mapping
from typing import NamedTuple

from crossagent.changes.attributes import committed_attribute_values
from crossagent.changes.binaries import BINARY, file_head, kind_of_binary
from crossagent.changes.blobs import blob_head, blob_sizes
from crossagent.changes.encoding import HEAD_BYTES
from crossagent.changes.filters import BEHIND_FILTER, LFS
from crossagent.changes.git import LARGEST_TEXT_BYTES
from crossagent.changes.limits import BULKY_BYTES, refuse_many_names, too_large
from crossagent.changes.scope import Scope
from crossagent.changes.snapshots import Change, file_status, is_stamp
from crossagent.errors import CrossagentError
from crossagent.model.snapshots import Version, blob_of
from crossagent.model.text import one_line
from crossagent.redaction.file_names import GENERATED, LOCK_FILE, why_unreviewed

DELETED = "deleted"
LARGE_DATA = "large data file"
GENERATED_BY_NAME = "generated only by its name"
# An agreement covers a file that is left out for one of these reasons. Any other needs the human's approval.
NEEDS_NO_REVIEW = (DELETED, LOCK_FILE, GENERATED, BINARY)
MODEST_BYTES = 50_000  # up to this size, we send a text that only claims to need no review
_LINK_MODES = ("120000", "160000")  # a symbolic link and a submodule
_DATA_SUFFIXES = (
    *(".json", ".jsonl", ".ndjson", ".geojson", ".csv", ".tsv", ".xml", ".svg", ".yaml", ".yml"),
    *(".log", ".dat", ".dump", ".snap", ".golden", ".har", ".po", ".arff", ".fasta", ".obj"),
)


class Size(NamedTuple):
    """A file's size in bytes on both sides of a change."""

    before: int
    after: int

    @property
    def smallest_patch(self) -> int:
        """Return the fewest bytes that a patch could take. Git cannot compare a huge file line by line."""
        return max(self) if max(self) > LARGEST_TEXT_BYTES else abs(self.after - self.before)


def is_large_data(path: str, patch_bytes: int, limit: int) -> bool:
    """Return whether this is a data file whose patch would take over a quarter of the request."""
    return path.lower().endswith(_DATA_SUFFIXES) and patch_bytes > limit // 4


def measure(change: Change) -> dict[bytes, Size]:
    """Return the sizes of each file of the change, without reading any."""
    scope = change.scope
    sides = [version.before for version in change.versions.values()]
    if scope.target != "worktree":
        sides += [version.after for version in change.versions.values()]
    stored = blob_sizes(scope.worktree, {*map(blob_of, sides)} - {""})
    sizes = {}
    for name, version in change.versions.items():
        after = stored.get(blob_of(version.after), 0)
        if is_on_disk(scope, version) and (status := file_status(scope.worktree, name)):
            after = status.st_size
        sizes[name] = Size(stored.get(blob_of(version.before), 0), after)
    return sizes


def marked_generated(change: Change) -> set[str]:
    """Return the files that the .gitattributes of the base mark as linguist-generated."""
    scope = change.scope
    values = committed_attribute_values(scope.worktree, "linguist-generated", change.paths, scope.base)
    return {path for path, value in values.items() if value in ("set", "true")}


def omitted(
    change: Change,
    sizes: dict[bytes, Size],
    generated: Container[str],
    filters: Mapping[str, str],
    limit: int,
) -> dict[bytes, str]:
    """Return the files that are only named, each with the reason. Raise if the others cannot fit."""
    deleted = {
        version.before: sizes[name].before for name, version in change.versions.items() if not version.after
    }
    # What was deleted may have been renamed, with edits, and then costs little.
    room = 4 * max(limit, BULKY_BYTES) + sum(deleted.values())
    reasons = {}
    for name in sorted(change.versions, key=lambda name: -sizes[name].smallest_patch):
        version = change.versions[name]
        if not version.after or version.after in deleted or version.after.startswith(_LINK_MODES):
            continue
        reason = version.unseen or (GENERATED if version.path in generated else None)
        if reason := reason or _why_left_out(change.scope, name, version, sizes[name], limit):
            reasons[name] = reason
        elif filters.get(version.path) == LFS and sizes[name].after > BULKY_BYTES:
            reasons[name] = BEHIND_FILTER
        elif max(sizes[name]) > LARGEST_TEXT_BYTES:
            # If this were only named, padding would be a way to get code past the peer.
            raise CrossagentError(
                f"{one_line(version.path)} is text of {max(sizes[name]):,} bytes, too large to review. "
                'Nothing was sent. Add it to .gitignore, or stage the other files and use diff "staged".'
            )
        else:
            room -= sizes[name].smallest_patch
            if room < 0:
                raise over_limit(change, sizes, reasons, limit)
    # The files that the base has are the project's own, however many of them were generated again.
    left_out = [change.versions[name] for name in reasons]
    refuse_many_names([version.path for version in left_out if not version.before], limit)
    for name in _modest_files([name for name in reasons if reasons[name] == GENERATED_BY_NAME], sizes, limit):
        del reasons[name]
    return reasons


def _modest_files(names: list[bytes], sizes: dict[bytes, Size], limit: int) -> list[bytes]:
    """Return the smallest of these files, as many as fit in a quarter of the request."""
    modest = []
    room = limit // 4
    for name in sorted(names, key=lambda name: sizes[name].after):
        room -= sizes[name].after
        if sizes[name].after <= MODEST_BYTES and room >= 0:
            modest.append(name)
    return modest


def over_limit(change: Change, sizes: dict[bytes, Size], left_out: Container[bytes], limit: int) -> Exception:
    """Return the error for a change that is too large even without the files that are left out."""
    kept = {name: version for name, version in change.versions.items() if name not in left_out}
    return too_large(
        {version.path: max(sizes[name]) for name, version in kept.items() if version.after}, limit
    )


def is_on_disk(scope: Scope, version: Version) -> bool:
    """Return whether the file's new side is to be read from the disk, and not from git's objects."""
    return is_stamp(version.after) or (scope.target == "worktree" and bool(version.after))


def _why_left_out(scope: Scope, name: bytes, version: Version, size: Size, limit: int) -> str | None:
    """Return why a file is only named, going by its name, its size and its first bytes."""
    by_name = why_unreviewed(version.path, b"")
    # Anyone can give a new file such a name. It is believed only of a lock file that cannot be run.
    if by_name and (version.before or (by_name == LOCK_FILE and not version.after.startswith("100755"))):
        return by_name
    # A small file in git's objects is not worth a process: git itself will say if it is binary.
    is_true_head = is_on_disk(scope, version) or max(size) > BULKY_BYTES
    if is_true_head and not is_on_disk(scope, version):
        head = blob_head(scope.worktree, blob_of(version.after), HEAD_BYTES)
    else:
        head = file_head(scope.worktree / os.fsdecode(name))
    # A change cannot mark its own files as generated, so the mark must have been there before.
    if version.before and why_unreviewed(version.path, head):
        old_head = blob_head(scope.worktree, blob_of(version.before), HEAD_BYTES)
        if why_unreviewed(version.path, old_head):
            return GENERATED
    if is_true_head and b"\0" in head:
        return kind_of_binary(version.path, head)
    if by_name:
        return GENERATED_BY_NAME
    return LARGE_DATA if is_large_data(version.path, size.smallest_patch, limit) else None
