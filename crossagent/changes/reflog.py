"""Reads from git's reflogs when a branch was created or renamed, and which work went with it."""

import hashlib
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.patches import decode_name
from crossagent.changes.workspace import Workspace
from crossagent.model.branches import ReflogPosition

_TAIL_BYTES = 64_000
_ENTRY = re.compile(r"^(\w+) (\w+) [^\t\n]* (\d+) [-+]\d+\t(.*)$", re.MULTILINE)
_SWITCH = re.compile(r"checkout: moving from (\S+) to (\S+)")
_MERGE = re.compile(r"merge (\S+): |commit \(merge\): Merge branch '(\S+)'")
_RENAME = re.compile(r"Branch: renamed refs/heads/(\S+) to refs/heads/(\S+)")


class _Entry(NamedTuple):
    old_commit: str
    commit: str
    at: int
    message: str


class Fork(NamedTuple):
    """A switch to a branch that was just made from the one before, as by `git switch -c`."""

    old: str | None  # None: a detached HEAD
    new: str
    commit: str  # at which the old one stood
    at: int


class Merge(NamedTuple):
    """A merge of one branch into another."""

    old: str
    new: str


def birth_of(workspace: Workspace, branch: str) -> str | None:
    """Return the reflog entry that created a branch, or None if git has not kept it."""
    with suppress(OSError), _branch_log(workspace, branch).open("rb") as log:
        first = decode_name(log.readline())
        return first.strip() if re.match("0+ ", first) else None
    return None


def time_of(birth: str | None) -> int:
    """Return the second in which a branch was created, given its `birth_of`, or 0 if that is not known."""
    entries = _entries((birth or "").encode(errors="replace"))
    return entries[0].at if entries else 0


def former_names(workspace: Workspace, branch: str) -> list[str]:
    """Return the names that a branch has had, the latest first."""
    entries = _entries(_tail(_branch_log(workspace, branch))[1])
    return [renamed[1] for entry in reversed(entries) if (renamed := _RENAME.fullmatch(entry.message))]


def present_position(workspace: Workspace) -> ReflogPosition:
    """Return the end of the worktree's HEAD reflog."""
    offset, tail = _head_log(workspace)
    return ReflogPosition(
        id=workspace.checkout or "",
        size=offset + len(tail),
        last_line=_last_line_digest(tail),
        at=time.time(),
    )


def events_since(workspace: Workspace, position: ReflogPosition) -> list[Fork | Merge]:
    """Return this worktree's forks and merges after a position, oldest first, by their present names."""
    offset, tail = _head_log(workspace)
    entries = _entries(tail)
    already_read = tail[: max(position.size - offset, 0)]
    if position.last_line == _last_line_digest(already_read):
        first_new = len(_entries(already_read))
    else:  # git has pruned the log, and its times are only to the second
        first_new = sum(entry.at < int(position.at) for entry in entries)
    events = (
        _fork_at(workspace, entries, at) or _merge_at(workspace, entries, at)
        for at in range(first_new, len(entries))
    )
    return [*filter(None, events)]


def _merge_at(workspace: Workspace, entries: list[_Entry], at: int) -> Merge | None:
    """Return the merge that one entry of HEAD's reflog stands for, if it is one into a branch."""
    merge = _MERGE.match(entries[at].message)
    if not merge:
        return None
    later_switches = filter(None, (_SWITCH.fullmatch(entry.message) for entry in entries[at:]))
    into = next((_renamed_since(switch[1], entries[at:]) for switch in later_switches), workspace.branch())
    return Merge(_renamed_since(merge[1] or merge[2], entries[at:]), into) if into else None


def _fork_at(workspace: Workspace, entries: list[_Entry], at: int) -> Fork | None:
    """Return the fork that one entry of HEAD's reflog stands for, if it is one."""
    entry = entries[at]
    switch = _SWITCH.fullmatch(entry.message)
    if not switch:
        return None
    old, new = (_renamed_since(name, entries[at:]) for name in switch.groups())
    birth = _entries((birth_of(workspace, new) or "").encode())
    origin = birth[0].message.removeprefix("branch: Created from ") if birth else ""
    is_from_here = origin in ("HEAD", switch[1]) and entry.old_commit == entry.commit
    if not is_from_here and not origin.endswith(f"/{switch[1]}"):  # as origin/main does, which may be ahead
        return None
    was_there_before = any(
        earlier.at >= birth[0].at and earlier.message.endswith(f" to {switch[2]}") for earlier in entries[:at]
    )
    if was_there_before or birth[0].at > entry.at:
        return None
    return Fork(None if old == entry.old_commit else old, new, entry.old_commit, entry.at)


def _last_line_digest(log: bytes) -> str:
    """Return a hash of a reflog's last line. The line itself names a person, and a branch or a commit."""
    return hashlib.sha256(log.removesuffix(b"\n").rpartition(b"\n")[2]).hexdigest()[:16]


def _renamed_since(name: str, entries: list[_Entry]) -> str:
    for entry in entries:
        if (renamed := _RENAME.fullmatch(entry.message)) and renamed[1] == name:
            name = renamed[2]
    return name


def _entries(log: bytes) -> list[_Entry]:
    return [_Entry(old, new, int(at), message) for old, new, at, message in _ENTRY.findall(decode_name(log))]


def _branch_log(workspace: Workspace, branch: str) -> Path:
    return (workspace.common_dir or workspace.worktree) / "logs/refs/heads" / branch


def _head_log(workspace: Workspace) -> tuple[int, bytes]:
    return _tail(workspace.git_dir / "logs/HEAD") if workspace.git_dir else (0, b"")


def _tail(file: Path) -> tuple[int, bytes]:
    """Return the end of a file, and the offset at which that starts."""
    with suppress(OSError), file.open("rb") as log:
        offset = log.seek(max(log.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        return offset, log.read()
    return 0, b""
