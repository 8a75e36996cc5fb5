"""Which files a change holds, by the ids that git would give their content. No object is written."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from crossagent.context.git import git
from crossagent.context.patches import decode_name
from crossagent.context.scope import Scope, resolve_scope
from crossagent.context.workspace import Workspace
from crossagent.protocol.snapshots import Snapshot, Version

_RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
_ENTRY = re.compile(rb":(\d+) (\d+) (\w+) (\w+) (\w)\d*\0([^\0]+)\0")


@dataclass
class Change:
    scope: Scope
    versions: dict[bytes, Version]  # by the file's name on disk
    untracked: set[bytes] = field(default_factory=set)

    @property
    def paths(self) -> list[str]:
        return sorted(each.path for each in self.versions.values())


def survey(scope: Scope) -> Change:
    if scope.target != "worktree":
        return Change(scope, _versions(scope))
    # In this index, what is on disk is staged, as `git add` would stage it but for the objects.
    staged_scope = replace(scope, target="index")
    staged = _versions(staged_scope)
    listing = ("ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard")
    rows = git(scope.worktree, *listing, index=scope.index).split(b"\0")[:-1]
    untracked = {row[2:] for row in rows if row.startswith(b"?")}
    names = {row[2:] for row in rows}
    unhashed = {name: each for name in names if (each := _unhashable(scope.worktree, name))}
    versions = dict(staged)
    if names := names - unhashed.keys():
        with scope.copy_of_index() as index:
            # A folder that took a file's place comes after the file is taken out.
            feed = b"".join(name + b"\0" for name in sorted(names, key=untracked.__contains__))
            adding = ("update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin")
            git(scope.worktree, *adding, feed=feed, index=index)
            versions = _versions(replace(staged_scope, index=index))
    # After `git rm --cached` the file stays on disk, and the commit deletes it.
    for name in untracked & staged.keys():
        if not staged[name].after and (scope.base == scope.head or name not in versions):
            versions[name] = staged[name]
            untracked.remove(name)
    return Change(scope, versions | unhashed, untracked)


def _versions(scope: Scope) -> dict[bytes, Version]:
    found = {}
    raw = git(scope.worktree, *scope.diff_command(*_RAW), index=scope.index)
    for old_mode, mode, old_id, id_, status, name in _ENTRY.findall(raw):
        version = Version(decode_name(name), _side(old_mode, old_id), _side(mode, id_))
        conflict = version._replace(after="conflict", unseen="unresolved conflict")
        found[name] = conflict if status == b"U" else version
    return found


def _side(mode: bytes, id_: bytes) -> str:
    return f"{mode.decode()} {id_.decode()}" if int(mode) else ""


def _unhashable(worktree: Path, name: bytes) -> Version | None:
    file, path = os.fsencode(worktree) + b"/" + name, decode_name(name).rstrip("/")
    if name.endswith(b"/"):
        return Version(path, "", "nested", unseen="nested repository")
    with suppress(OSError):
        status = os.lstat(file)
        is_plain = stat.S_ISLNK(status.st_mode) or stat.S_ISDIR(status.st_mode)
        if not is_plain and not (stat.S_ISREG(status.st_mode) and os.access(file, os.R_OK)):
            return Version(path, "", f"{status.st_size}-{status.st_mtime_ns}", unseen="unreadable")
    return None


def saved_version(file: Path) -> str:
    """As git would name it, unless git converts it. "" if it cannot be read."""
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as stream:
                status = os.fstat(stream.fileno())
                content = hashlib.file_digest(stream, lambda: hashlib.sha1(b"blob %d\0" % status.st_size))
            return f"{'100755' if status.st_mode & stat.S_IXUSR else '100644'} {content.hexdigest()}"
    return ""


def changed_since(
    workspace: Workspace, snapshot: Snapshot, diff: bool | str, hook_index: Path | None
) -> list[str]:
    """The files that are no longer as in the snapshot. To commit them changes nothing."""
    quoted = [each for each in snapshot.versions if each.shown_as != "diff"]
    changed = {each.path for each in quoted if saved_version(workspace.worktree / each.path) != each.after}
    if snapshot.base:
        # The index of a hook is gone once the hook has ended, and what it held was on disk.
        is_after_hook = snapshot.target == "hook" and not hook_index
        is_on_disk = snapshot.target == "worktree" or is_after_hook
        scope = resolve_scope(workspace, True if is_on_disk else diff, hook_index)
        then = _sides(each for each in snapshot.versions if each.shown_as == "diff")
        now = _sides(survey(replace(scope, base=snapshot.base)).versions.values())
        changed |= {path for path, _ in then ^ now} if not is_after_hook else {path for path, _ in then - now}
    return sorted(changed)


def _sides(versions: Iterable[Version]) -> set[tuple[str, str]]:
    return {(each.path, each.after) for each in versions}
