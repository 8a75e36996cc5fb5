"""Lists the files of a change, by the ids that git would give their content. No object is written.

A huge file on disk is not hashed. A stamp of its size and times stands in for its id.
"""

import hashlib
import os
import re
import stat
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from crossagent.changes.git import LARGEST_TEXT_BYTES, git
from crossagent.changes.limits import refuse_untracked_bulk
from crossagent.changes.patches import decode_name
from crossagent.changes.scope import Scope, resolve_scope
from crossagent.changes.workspace import Workspace, hides_untracked_files
from crossagent.model.snapshots import Snapshot, Version, blob_of, side_of

_RAW = ("--raw", "-z", "--no-abbrev", "--no-renames")
_ENTRY = re.compile(rb":(\d+) (\d+) (\w+) (\w+) (\w)\d*\0([^\0]+)\0")
_LARGEST_COMPARED_BYTES = 4 * LARGEST_TEXT_BYTES
_STAMP = "stamp"  # stands where a side has its mode


@dataclass
class Change:
    """The files that differ between the two sides of a scope."""

    scope: Scope
    versions: dict[bytes, Version]  # by the file's name on disk
    untracked: set[bytes] = field(default_factory=set)
    whole: "Change | None" = None  # set where this is only a part of what the scope changes

    @property
    def paths(self) -> list[str]:
        return sorted(version.path for version in self.versions.values())

    def only(self, paths: Container[str | None]) -> "Change":
        """Return the part of the change that is in these files."""
        versions = {name: version for name, version in self.versions.items() if version.path in paths}
        whole = self.whole or (self if len(versions) < len(self.versions) else None)
        return Change(self.scope, versions, self.untracked & versions.keys(), whole)


def survey(scope: Scope, with_untracked: bool = True) -> Change:
    """Return the files that the scope changes, with the version of each on both sides."""
    if scope.target == "worktree":
        change = _survey_worktree(scope, _untracked_names(scope) if with_untracked else set())
    else:
        change = Change(scope, _versions(scope))
    if scope.target != "commit":
        _stamp_staged_huge_files(change)
    return change


def is_stamp(side: str) -> bool:
    """Return whether this side of a version is a huge file on disk, which has no id."""
    return side.startswith(_STAMP)


def file_status(worktree: Path, name: bytes) -> os.stat_result | None:
    """Return the status of a file in the worktree, without following a link. None means that it is gone."""
    with suppress(OSError):
        return os.lstat(os.fsencode(worktree) + b"/" + name)
    return None


def _untracked_names(scope: Scope) -> set[bytes]:
    """Return the untracked files that are part of the user's work."""
    if hides_untracked_files(scope.worktree):
        return set()
    listing = git(scope.worktree, "ls-files", "-z", "--others", "--exclude-standard", index=scope.index)
    return set(listing.split(b"\0")[:-1])


def _survey_worktree(scope: Scope, untracked: set[bytes]) -> Change:
    refuse_untracked_bulk({decode_name(name): _bytes_to_hash(scope.worktree, name) for name in untracked})
    touched = _touched_files(scope)
    # Where a link has taken a folder's place, adding the link takes the folder's files out.
    names = {name for name in (*touched, *untracked) if untracked.isdisjoint(_folders(name))}
    unhashed = {name: version for name in names if (version := _unhashed_version(scope.worktree, name))}
    staged_scope = replace(scope, target="index")
    # A folder that took a file's place comes after the file is taken out.
    in_order = sorted(names - unhashed.keys(), key=untracked.__contains__)
    versions = _versions_after_adding(staged_scope, in_order)
    for name, version in unhashed.items():
        known = versions.get(name) or touched.get(name)
        versions[name] = version._replace(before=known.before) if known else version
    # After `git rm --cached` the file stays on disk, and the commit deletes it.
    pending = _versions(replace(staged_scope, base=scope.head)) if untracked else {}
    if removed := [name for name in untracked & pending.keys() if not pending[name].after]:
        staged = _versions(staged_scope)
        for name in removed:
            untracked.remove(name)
            versions.pop(name, None)
            if name in staged:
                versions[name] = staged[name]
    return Change(scope, versions, untracked)


def _touched_files(scope: Scope) -> dict[bytes, Version]:
    """Return the tracked files that may differ from the index, going mostly by their size and times."""
    output = git(scope.worktree, "diff-files", *_RAW, "--ignore-submodules=dirty", index=scope.index)
    touched = _parse_raw(output)
    # A stamp cannot show that a file was only touched. So git compares those that it can read in a moment.
    comparable = {
        name
        for name in touched
        if (status := file_status(scope.worktree, name))
        if LARGEST_TEXT_BYTES < status.st_size <= _LARGEST_COMPARED_BYTES
    }
    unchanged = comparable - _list_files(scope, "--modified", comparable)
    return {name: version for name, version in touched.items() if name not in unchanged}


def _list_files(scope: Scope, option: str, names: Iterable[bytes]) -> set[bytes]:
    """Return the rows that `git ls-files` prints for these files."""
    pathspecs = [f":(literal){os.fsdecode(name)}" for name in names]
    if not pathspecs:
        return set()
    return set(
        git(scope.worktree, "ls-files", "-z", option, "--", *pathspecs, index=scope.index).split(b"\0")
    )


def _stamp_staged_huge_files(change: Change) -> None:
    """Give a staged huge file the stamp of the same file on disk, so that `git add` keeps an agreement."""
    scope = change.scope
    deleted = {version.before for version in change.versions.values() if not version.after}
    stamps = {
        name: stamp
        for name, version in change.versions.items()
        # A file that was only renamed keeps its id, by which the rename is known.
        if blob_of(version.after) and version.after not in deleted
        if (stamp := _stamp_if_huge(file_status(scope.worktree, name)))
    }
    if not stamps:
        return
    touched = _touched_files(scope)
    # Any tag but H means that git does not compare the entry with the disk, as with --assume-unchanged.
    tagged = _list_files(scope, "-v", stamps)
    for name, stamp in stamps.items():
        if name not in touched and b"H " + name in tagged:
            change.versions[name] = change.versions[name]._replace(after=stamp)


def _stamp_if_huge(status: os.stat_result | None) -> str | None:
    """Return what stands in for a huge file's id. Every write changes it, as no program can set the ctime."""
    if not status or not stat.S_ISREG(status.st_mode) or status.st_size <= LARGEST_TEXT_BYTES:
        return None
    facts = (status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return f"{_STAMP} {hashlib.sha256(repr(facts).encode()).hexdigest()}"


def _bytes_to_hash(worktree: Path, name: bytes) -> int:
    status = file_status(worktree, name)
    return status.st_size if status and status.st_size <= LARGEST_TEXT_BYTES else 0


def _versions_after_adding(staged: Scope, names: list[bytes]) -> dict[bytes, Version]:
    """Return the versions as after `git add` of these files, using a copy of the index and no objects."""
    if not names:
        return _versions(staged)
    with staged.copy_of_index() as index:
        adding = ("update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin")
        git(staged.worktree, *adding, feed=b"".join(name + b"\0" for name in names), index=index)
        return _versions(replace(staged, index=index))


def _folders(name: bytes) -> Iterator[bytes]:
    while name := name.rpartition(b"/")[0]:
        yield name


def _versions(scope: Scope) -> dict[bytes, Version]:
    """Return the versions in a scope whose new side is an index or a commit."""
    command = scope.diff_command(*_RAW, "--ignore-submodules=none")
    return _parse_raw(git(scope.worktree, *command, index=scope.index))


def _parse_raw(output: bytes) -> dict[bytes, Version]:
    versions = {}
    for old_mode, mode, old_id, new_id, status, name in _ENTRY.findall(output):
        version = Version(decode_name(name), side_of(old_mode, old_id), side_of(mode, new_id))
        if status == b"U":
            version = version._replace(after="conflict", unseen="unresolved conflict")
        versions[name] = version
    return versions


def _unhashed_version(worktree: Path, name: bytes) -> Version | None:
    """Return the version of a file that git must not hash: a nested repository, or one unreadable or huge."""
    path = decode_name(name).rstrip("/")
    if name.endswith(b"/"):
        return Version(path, "", "nested", unseen="nested repository")
    status = file_status(worktree, name)
    if not status or stat.S_ISLNK(status.st_mode) or stat.S_ISDIR(status.st_mode):
        return None
    if not stat.S_ISREG(status.st_mode) or not os.access(worktree / os.fsdecode(name), os.R_OK):
        return Version(path, "", f"{status.st_size}-{status.st_mtime_ns}", unseen="unreadable")
    stamp = _stamp_if_huge(status)
    return Version(path, "", stamp) if stamp else None


def saved_versions(worktree: Path, paths: Iterable[str]) -> dict[str, str]:
    """Return each file's side as git would stage it, a stamp if it is huge, or "" if it cannot be read."""
    sides = dict.fromkeys(paths, "")
    modes = {}
    for path in sides:
        file = worktree / path
        with suppress(OSError, ValueError):
            status = file.stat()
            if stamp := _stamp_if_huge(status):
                sides[path] = stamp
            elif stat.S_ISREG(status.st_mode) and os.access(file, os.R_OK):
                modes[path] = "100755" if os.access(file, os.X_OK) else "100644"
    ids = git(worktree, "hash-object", "--", *modes).decode().split() if modes else []
    return sides | {path: f"{modes[path]} {blob}" for path, blob in zip(modes, ids, strict=True)}


def changed_since(
    workspace: Workspace, snapshot: Snapshot, diff: bool | str, hook_index: Path | None, taken_at: float
) -> list[str]:
    """Return the files that are no longer as in the snapshot. Committing a file does not change it."""
    quoted = [version for version in snapshot.versions if version.shown_as != "diff"]
    saved = saved_versions(workspace.worktree, (version.path for version in quoted))
    changed = {version.path for version in quoted if saved[version.path] != version.after}
    if not (base := snapshot.base):
        return sorted(changed)

    def sides_now(diff: bool | str) -> set[tuple[str, str]]:
        scope = replace(resolve_scope(workspace, diff, hook_index), base=base)
        return _new_sides(survey(scope).versions.values())

    then = _new_sides(version for version in snapshot.versions if version.shown_as == "diff")
    if snapshot.target != "hook" or hook_index:
        now = sides_now(True if snapshot.target == "worktree" else diff)
        return sorted(changed | {path for path, _ in then ^ now})
    # A hook's index is gone with the hook. It drew on the disk and the index, and may have left files out.
    on_disk = sides_now(True)
    changed |= {path for path, _ in then - on_disk - sides_now("staged")}
    changed |= {path for path, _ in on_disk - then if _saved_at(workspace.worktree / path) > taken_at}
    return sorted(changed)


def _saved_at(file: Path) -> float:
    with suppress(OSError):
        return file.lstat().st_mtime
    return 0


def _new_sides(versions: Iterable[Version]) -> set[tuple[str, str]]:
    return {(version.path, version.after) for version in versions}
