"""Splits each file of a change into the hunks that the gate tells apart."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from crossagent.changes.carrying import Replacement, applied, replacements_of_each
from crossagent.changes.contents import ContentReader
from crossagent.changes.snapshots import Change
from crossagent.model.snapshots import Version
from crossagent.model.steps import FileContent

PLAIN_MODES = ("100644", "100755")


class Hunk(NamedTuple):
    """A part of a file's change: some lines, its mode, its name, or all of a change that has no parts."""

    kind: Literal["lines", "mode", "rename", "whole"]
    key: str  # it stays the same while other hunks come and go, and through a commit and a rebase
    old: range = range(0)  # its lines on each side, counted from 0
    new: range = range(0)

    def distance_to(self, lines: range) -> float:
        """Return how far these lines of the new side are from this hunk, or 0 if they overlap it."""
        if not self.new:  # removed lines stood between two others
            return max(self.new.start - lines.stop, lines.start - self.new.start, 0) + 0.5
        return max(self.new.start - lines.stop + 1, lines.start - self.new.stop + 1, 0)


class FileDiff(NamedTuple):
    """A changed file and its hunks. The version of a renamed file starts from its source's content."""

    name: bytes  # on disk
    version: Version
    old: FileContent
    new: FileContent
    hunks: list[Hunk]
    has_lines: bool  # false if it is binary, huge, filtered, withheld or no plain file

    def file_in(self, worktree: Path) -> Path:
        return worktree / os.fsdecode(self.name)

    def replacement(self, hunk: Hunk) -> Replacement:
        return Replacement(hunk.old.start, hunk.old.stop, self.new.lines[hunk.new.start : hunk.new.stop])

    def with_only(self, hunk: Hunk) -> FileContent:
        """Return the content that this hunk alone makes of the old one."""
        if hunk.kind == "whole":
            return self.new
        mode = self.new.mode if hunk.kind == "mode" else self.old.mode
        return FileContent(mode, applied(self.old.lines, [self.replacement(hunk)]))


def split_change(
    change: Change, reader: ContentReader, renames: Mapping[str, str], withholds: Callable[[str], bool]
) -> list[FileDiff]:
    """Return the files of a change on disk, sorted by path. `renames` has the old path of each new one."""
    sides_before = {version.path: version.before for version in change.versions.values()}
    sources = set(renames.values())
    reader.load(side for version in change.versions.values() for side in (version.before, version.after))
    files = []
    for name, version in sorted(change.versions.items()):
        if source := renames.get(version.path):
            version = version._replace(before=sides_before[source], source=source)
        if version.path not in sources:
            is_withheld = withholds(version.path) or bool(source and withholds(source))
            has_lines = not is_withheld and _has_lines(reader, version)
            old = reader.content(version.before)
            files.append(FileDiff(name, version, old, reader.content(version.after), [], has_lines))
    edited = [file for file in files if file.has_lines and file.old.mode and file.new.mode]
    found = replacements_of_each([(file.old.lines, file.new.lines) for file in edited])
    parts = {file.name: [*_hunks(file, edits)] for file, edits in zip(edited, found, strict=True)}
    return [file._replace(hunks=parts.get(file.name) or [whole_hunk(file)]) for file in files]


def whole_hunk(file: FileDiff) -> Hunk:
    """Return all of a file's change as one hunk."""
    key = _key(file, "whole", file.version.after.encode())
    if not file.has_lines:
        return Hunk("whole", key)
    return Hunk("whole", key, range(len(file.old.lines)), range(len(file.new.lines)))


def new_ranges(edits: list[Replacement]) -> Iterator[range]:
    """Yield the lines of the new side that each of these replacements makes."""
    shift = 0
    for edit in edits:
        yield range(edit.start + shift, edit.start + shift + len(edit.lines))
        shift += edit.growth


def _has_lines(reader: ContentReader, version: Version) -> bool:
    """Return whether both sides are plain text or absent, and the new one has the lines of an editor's."""
    return all(
        side.startswith(PLAIN_MODES) and reader.digests(side) is not None
        for side in (version.before, version.after)
        if side
    ) and (not version.after or reader.is_as_on_disk(version.after))


def _hunks(file: FileDiff, edits: list[Replacement]) -> Iterator[Hunk]:
    if source := file.version.source:
        yield Hunk("rename", _key(file, "rename", source.encode()))
    if file.old.mode != file.new.mode:
        yield Hunk("mode", _key(file, "mode", file.new.mode.encode()))
    twins: Counter[bytes] = Counter()
    for edit, new in zip(edits, new_ranges(edits), strict=True):
        lines = b"".join((*file.old.lines[edit.start : edit.end], b"to", *edit.lines))
        twins[lines] += 1
        yield Hunk("lines", _key(file, f"lines {twins[lines]}", lines), range(edit.start, edit.end), new)


def _key(file: FileDiff, kind: str, content: bytes) -> str:
    return hashlib.blake2b(b"\0".join((file.name, kind.encode(), content)), digest_size=6).hexdigest()
