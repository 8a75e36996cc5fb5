"""Keeps a copy of the reviewed tree for each attempt at a request that needs one.

Beside the store, a file points to each copy's folder. It is made first and removed last, so that no kill
leaves a folder unknown. It is no symbolic link, as Claude Code's sandbox moves a new one out of git's folder.
A large copy is written and removed by a detached process, which nothing waits for.
"""

import fcntl
import os
import re
import secrets
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from crossagent import environment
from crossagent.changes.copying import CopyOrder, SizedEntry, files_to_copy
from crossagent.changes.trees import TooManyFiles
from crossagent.model.notes import Note
from crossagent.model.requests import Request
from crossagent.store import Store
from crossagent.transports.copies import remover, writer
from crossagent.transports.copies.writer import FAILURE, ORDER, TREE

_POINTERS = "copies"
_PREFIX = "crossagent-copy-"
_ANY_PARENT = r"(?<![\w/.~@+-])(?:file://)?[\w/.~@+-]{0,400}?"
# A copy within these limits takes about a tenth of a second.
_SMALL_LISTING_BYTES = 100_000
_SMALL_BYTES = 20_000_000


def copy_folder(parent: Path, nonce: str) -> Path:
    """Return the private folder that holds the copy for the attempt with this nonce."""
    return Path(os.path.realpath(parent), f"{_PREFIX}{nonce}")


@dataclass(frozen=True)
class PlannedCopy:
    """A copy that is yet to be made."""

    order: CopyOrder
    folder: Path
    files: list[SizedEntry] | None  # None if it is large

    @property
    def top(self) -> Path:
        return self.folder / TREE


def plan_copy(order: CopyOrder, folder: Path) -> PlannedCopy:
    """Find out whether a copy is small. Raise if it is, and git lacks a part of it."""
    with suppress(TooManyFiles):
        files = files_to_copy(order, _SMALL_LISTING_BYTES)
        if sum(file.size for file in files) <= _SMALL_BYTES:
            return PlannedCopy(order, folder, files)
    return PlannedCopy(order, folder, None)


def start_copy(store: Store, request: Request, planned: PlannedCopy) -> None:
    """Make a small copy, or set a process to make a large one. `warnings` tells of any failure."""
    pointers = store.folder / _POINTERS
    with suppress(OSError):
        pointers.mkdir(exist_ok=True)
        (pointers / f"{request.id}.{request.nonce}.{secrets.token_hex(4)}").write_bytes(bytes(planned.folder))
        planned.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        planned.folder.mkdir(mode=0o700, exist_ok=True)
        if planned.files is None:
            (planned.folder / ORDER).write_text(planned.order.model_dump_json(), encoding="utf-8")
            _detach(["-P", "-m", writer.__name__, str(planned.folder)])
        else:
            writer.write(planned.order, planned.folder, planned.files)
    remove_ended_copies(store)  # this request may have been cancelled meanwhile


def warnings(store: Store, request: Request) -> list[Note]:
    """Return a warning if the request's peer was promised a copy that is not there."""
    for folder in _folders_of(store, request):
        if not (folder / TREE).exists():
            with suppress(OSError):
                return [Note("no_copy", (folder / FAILURE).read_text(encoding="utf-8"))]
            return [Note("copy_unfinished")]
    return []


def copy_paths(store: Store, request: Request) -> re.Pattern[str]:
    """Return a pattern for the top of a copy in a peer's words. It may name that of an earlier round."""
    known = [re.escape(f"{folder.parent}/") for folder in _folders_of(store, request)]
    parents = [*(f"(?:file://)?{parent}" for parent in known), _ANY_PARENT]
    return re.compile(rf"(?:{'|'.join(parents)}){_PREFIX}[0-9a-f]+/{TREE}\b", re.ASCII)


def remove_ended_copies(store: Store) -> None:
    """Remove the copy of each attempt that has ended, including those that a killed process left behind."""
    # They are listed before the store is asked, so that a copy that is begun meanwhile is spared.
    for pointer in [*store.folder.glob(f"{_POINTERS}/*.*.*")]:
        request_id, nonce, *_ = pointer.name.split(".")
        request = store.requests.if_unfinished(request_id)
        if not request or request.nonce != nonce:
            with suppress(OSError):  # another process is at it, or the next call tries again
                _remove(pointer, nonce)


def _folders_of(store: Store, request: Request) -> list[Path]:
    folders = []
    for pointer in store.folder.glob(f"{_POINTERS}/{request.id}.{request.nonce}.*"):
        with suppress(OSError):
            folders.append(_target_of(pointer))
    return folders


def _target_of(pointer: Path) -> Path:
    return Path(os.fsdecode(pointer.read_bytes()))


def _remove(pointer: Path, nonce: str) -> None:
    """Move a copy out of its place at once, which also stops its writer, and then delete it."""
    folder = _target_of(pointer)
    if folder.name != f"{_PREFIX}{nonce}":
        return pointer.unlink()
    moved = folder.with_suffix(".ended")
    with suppress(OSError):
        folder.rename(moved)
    if not (moved / ORDER).exists():
        return remover.remove([str(moved), str(folder)], str(pointer))
    lock = os.open(moved, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # the remover inherits it
        _detach(["-IS", remover.__file__, str(moved), str(folder), str(pointer)], pass_fds=[lock])
    finally:
        os.close(lock)


def _detach(arguments: list[str], pass_fds: Sequence[int] = ()) -> None:
    """Start a Python process that outlives this one."""
    process = subprocess.Popen(
        [sys.executable, *arguments],
        cwd="/",
        env=environment.current(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=pass_fds,
        start_new_session=True,
    )
    with suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, process.pid, 10)  # the peer is starting up beside it
        Path(f"/proc/{process.pid}/autogroup").write_text("10")  # Linux may schedule each session as one
    threading.Thread(target=process.wait, daemon=True).start()
