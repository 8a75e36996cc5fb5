"""Reads the sides of steps and versions as lines, from the disk, from git's objects or from their digests."""

import hashlib
import io
import os
import stat
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from crossagent.changes.blobs import read_blobs
from crossagent.changes.encoding import has_wide_bom, is_text
from crossagent.changes.git import NotFetched, git
from crossagent.changes.snapshots import Change, file_status
from crossagent.model.snapshots import blob_of
from crossagent.model.steps import DIGEST_BYTES, Digests, FileContent

_LARGEST_BYTES = 8 * 2**20  # a larger file is compared only as a whole
_SHA1_LENGTH = 40


def line_digest(line: bytes) -> bytes:
    return hashlib.blake2b(line, digest_size=DIGEST_BYTES).digest()


class ContentReader:
    """Reads each content once. `saved` returns the digests that the store has for some blobs.

    The new sides of `changes` are looked for on the disk too.
    """

    def __init__(
        self, worktree: Path, saved: Callable[[Collection[str]], Mapping[str, Digests]], *changes: Change
    ) -> None:
        self._worktree = worktree
        self._saved = saved
        self._on_disk = {
            blob_of(version.after): name
            for change in changes
            for name, version in change.versions.items()
            if change.scope.target == "worktree"
        }
        self._uncommitted = {
            blob_of(version.after)
            for change in changes
            for version in change.versions.values()
            if change.scope.target != "commit"
        }
        self._digests: dict[str, Digests | None] = {}  # by blob; None if it has no lines that we can know
        self._texts: dict[str, list[bytes]] = {}
        self._found_on_disk: set[str] = set()

    def look_on_disk(self, sides: Mapping[str, str]) -> None:
        """Read these sides, which are given by path, from the worktree."""
        self._on_disk |= {blob_of(side): path.encode() for path, side in sides.items()}
        self._uncommitted.update(map(blob_of, sides.values()))

    def load(self, sides: Iterable[str]) -> None:
        """Read many sides at once, which saves starting git for each."""
        blobs = {blob for side in sides if (blob := blob_of(side)) and blob not in self._digests}
        if not blobs:
            return
        found = {blob: data for blob in blobs if (data := self._read_from_disk(blob)) is not None}
        self._found_on_disk.update(found)
        saved = self._saved(blobs - found.keys())
        found |= _read_from_git(self._worktree, blobs - found.keys() - saved.keys())
        for blob in blobs:
            self._digests[blob] = saved.get(blob)
            if blob in found and is_text(found[blob]):
                self._texts[blob] = io.BytesIO(found[blob]).readlines()
                self._digests[blob] = tuple(map(line_digest, self._texts[blob]))

    def content(self, side: str) -> FileContent:
        """Return a side's mode and the digests of its lines."""
        if not side:
            return FileContent()
        mode, _, id_ = side.partition(" ")
        digests = self.digests(side)
        return FileContent(mode, (line_digest(f"\0{id_}".encode()),) if digests is None else digests)

    def digests(self, side: str) -> Digests | None:
        """Return the digests of a side's lines, or None if it is absent, binary, huge or not to be found."""
        self.load([side])
        return self._digests.get(blob_of(side))

    def text(self, side: str) -> list[bytes] | None:
        """Return a side's lines with their endings, or None if neither the disk nor git has them."""
        blob = blob_of(side)
        if self.digests(side) is not None and blob not in self._texts:
            for data in _read_from_git(self._worktree, [blob]).values():
                self._texts[blob] = io.BytesIO(data).readlines()
        return self._texts.get(blob)

    def is_as_on_disk(self, side: str) -> bool:
        """Return whether a side has the very lines of its file on disk, which a clean filter may change."""
        self.load([side])
        return blob_of(side) in self._found_on_disk

    def is_text_on_disk(self, name: bytes) -> bool:
        """Return whether a file is text that an editor can show, whatever git would store of it."""
        status = file_status(self._worktree, name)
        if not status or not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST_BYTES:
            return False
        with suppress(OSError):
            data = (self._worktree / os.fsdecode(name)).read_bytes()
            return is_text(data) or has_wide_bom(data)
        return False

    def side_for(self, content: FileContent) -> str:
        """Return a side that stands for a content which no file need ever have had."""
        blob = hashlib.sha256(b"".join(content.lines)).hexdigest()[:32]
        self._digests[blob] = content.lines
        self._uncommitted.add(blob)
        return f"{content.mode} {blob}"

    def may_be_lost(self, side: str) -> bool:
        """Return whether git may never have a side, or may prune it: it is in no commit that we know of."""
        return blob_of(side) in self._uncommitted

    def _read_from_disk(self, blob: str) -> bytes | None:
        """Return a changed file as git would store it, or None if it is not, or no longer, this blob."""
        name = self._on_disk.get(blob)
        status = file_status(self._worktree, name) if name else None
        if not name or not status or not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST_BYTES:
            return None
        with suppress(OSError):
            saved = (self._worktree / os.fsdecode(name)).read_bytes()
            algorithm = "sha1" if len(blob) == _SHA1_LENGTH else "sha256"
            for data in (saved, saved.replace(b"\r\n", b"\n")):
                if hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest() == blob:
                    return data
        return None


def _read_from_git(worktree: Path, blobs: Collection[str]) -> dict[str, bytes]:
    """Return those of these blobs that git has and that are not too large."""
    if not blobs:
        return {}
    feed = "".join(f"{blob}\n" for blob in blobs).encode()
    with suppress(NotFetched):
        listing = git(worktree, "cat-file", "--batch-check=%(objectname) %(objectsize)", feed=feed)
        sizes = dict(row.split() for row in listing.decode().splitlines())
        present = [blob for blob, size in sizes.items() if size.isdecimal() and int(size) <= _LARGEST_BYTES]
        return read_blobs(worktree, present)
    return {}
