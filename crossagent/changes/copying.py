"""Writes a reviewed tree into a folder, straight from git's objects, so that no filter or hook runs."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.blobs import blob_sizes, read_blobs
from crossagent.changes.git import LARGEST_TEXT_BYTES
from crossagent.changes.patches import decode_name
from crossagent.changes.sources import is_git_data
from crossagent.changes.trees import LINK_MODE, SUBMODULE_MODE, Entry, Tree, entries_of
from crossagent.config import Redact
from crossagent.model.records import Record
from crossagent.redaction.file_names import is_listed
from crossagent.redaction.redactor import Redactor

_BATCH_FILES = 5000


class CopyOrder(Record):
    """A tree to copy, and what must be left out of it."""

    tree: Tree
    redact: Redact
    withheld: set[str] = set()  # the paths that are withheld for what they hold, as after a rename
    denied: tuple[str, ...] = ()  # globs, as in `.gitignore`, of what the user keeps from the peer's agent


class SizedEntry(NamedTuple):
    entry: Entry
    size: int


def files_to_copy(order: CopyOrder, at_most: int = -1) -> list[SizedEntry]:
    """Return what the copy is to hold. Raise if git lacks any of it. `at_most` is as in `entries_of`."""
    redactor = Redactor(order.redact)

    def is_wanted(entry: Entry) -> bool:
        path = decode_name(entry.name)
        # Git checks out no such name, but a tree may hold one.
        if {"", ".", ".."} & {*path.split("/")} or is_git_data(path):
            return False
        is_denied = bool(order.denied) and is_listed(path, order.denied)
        return not (is_denied or path in order.withheld or redactor.withholds(path))

    wanted = [*filter(is_wanted, entries_of(order.tree, at_most))]
    files = [SizedEntry(entry, 0) for entry in wanted if entry.mode == SUBMODULE_MODE]
    blobs = (entry for entry in wanted if entry.mode != SUBMODULE_MODE)
    for repository, grouped in groupby(blobs, key=lambda entry: entry.repository):
        entries = [*grouped]
        sizes = blob_sizes(repository, {entry.id for entry in entries})
        files += [SizedEntry(entry, sizes[entry.id]) for entry in entries]
    return [file for file in files if file.size <= LARGEST_TEXT_BYTES]


def write_copy(files: list[SizedEntry], worktree: Path, destination: Path) -> None:
    """Make a folder with these files. It appears whole or not at all.

    Moving its parent away stops the work, as no missing folder is ever made again.
    """
    top = Path(tempfile.mkdtemp(prefix="unfinished-", dir=destination.parent)).resolve()
    entries = [file.entry for file in files]
    try:
        _make_folders(top, entries)
        links = _write_files(top, files)
        _make_links(top, links)  # last, so that nothing is written through one
        _link_node_modules(top, entries, worktree)
        top.rename(destination)
    except BaseException:
        shutil.rmtree(top, ignore_errors=True)
        raise


def _make_folders(top: Path, entries: Iterable[Entry]) -> None:
    folders: set[bytes] = set()
    for entry in entries:
        folder = entry.name if entry.mode == SUBMODULE_MODE else entry.name.rpartition(b"/")[0]
        while folder and folder not in folders:
            folders.add(folder)
            folder = folder.rpartition(b"/")[0]
    for folder in sorted(folders):
        (top / os.fsdecode(folder)).mkdir(exist_ok=True)  # a disk may take two spellings for one


def _write_files(top: Path, files: list[SizedEntry]) -> dict[bytes, bytes]:
    """Write the plain files, and return the target of each link."""
    prefix = os.fsencode(top) + b"/"
    links = {}
    for batch in _batches(files):
        contents = read_blobs(batch[0].repository, {entry.id for entry in batch})
        for entry in batch:
            if entry.mode == LINK_MODE:
                links[entry.name] = contents[entry.id]
                continue
            permissions = 0o700 if entry.mode == "100755" else 0o600
            descriptor = os.open(prefix + entry.name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, permissions)
            with os.fdopen(descriptor, "wb") as file:
                file.write(contents[entry.id])
    return links


def _batches(files: list[SizedEntry]) -> Iterator[list[Entry]]:
    """Yield the blobs in groups that one run of git can read into memory."""
    batch: list[Entry] = []
    batch_bytes = 0
    for entry, size in files:
        if entry.mode == SUBMODULE_MODE:
            continue
        is_full = len(batch) == _BATCH_FILES or batch_bytes + size > LARGEST_TEXT_BYTES
        if batch and (is_full or entry.repository != batch[0].repository):
            yield batch
            batch = []
            batch_bytes = 0
        batch.append(entry)
        batch_bytes += size
    if batch:
        yield batch


def _make_links(top: Path, links: dict[bytes, bytes]) -> None:
    """Make the links that lead to something in the copy. Any other could lead to a withheld file."""
    made = []
    for name, target in links.items():
        link = top / os.fsdecode(name)
        with suppress(FileExistsError, ValueError):  # a folder has its name, or its target is no path
            link.symlink_to(os.fsdecode(target))
            made.append(link)
    # Where a link leads is known only once all are there, since it may lead through another.
    strays = [
        link for link in made if not (link.exists() and Path(os.path.realpath(link)).is_relative_to(top))
    ]
    for link in strays:
        link.unlink()


def _link_node_modules(top: Path, entries: Iterable[Entry], worktree: Path) -> None:
    """Give each Node package the modules that are installed for it in the worktree."""
    for entry in entries:
        folder, _, name = entry.name.rpartition(b"/")
        if name == b"package.json":
            modules = Path(os.fsdecode(folder), "node_modules")
            if (worktree / modules).is_dir() and not os.path.lexists(top / modules):
                (top / modules).symlink_to(worktree / modules)
