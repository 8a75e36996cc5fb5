"""Asks git for the patches of a change."""

import os
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from crossagent.changes import enclosing, omissions
from crossagent.changes.binaries import BINARY, TEXT_AS_BINARY, file_head, kind_of_binary
from crossagent.changes.blobs import blob_head, read_blobs
from crossagent.changes.encoding import HEAD_BYTES, is_text
from crossagent.changes.filters import filters_of, screen_filtered
from crossagent.changes.git import git
from crossagent.changes.limits import BULKY_BYTES
from crossagent.changes.omissions import DELETED, Size
from crossagent.changes.patches import Patch, split_diff
from crossagent.changes.snapshots import Change
from crossagent.errors import CrossagentError
from crossagent.model.snapshots import Version, blob_of
from crossagent.redaction.file_names import GENERATED, LOCK_FILE, why_unreviewed

# Unlike `git diff`, the plumbing never refreshes the index and ignores the settings for display.
_PATCH = (
    *("--patch", "--find-renames", "-l1000", "--abbrev=7", "--indent-heuristic", "--irreversible-delete"),
    *("--no-color", "--no-ext-diff", "--no-textconv", "--submodule=short", "--ignore-submodules=none"),
)


class EmptyDiff(CrossagentError):
    """The change that was asked for holds nothing."""

    def __init__(self, diff: bool | str) -> None:
        if diff == "staged":
            why = "Nothing is staged, so nothing was sent. Stage the change, or ask for the uncommitted work."
        elif isinstance(diff, str):
            why = f"Nothing has changed since {diff}, so nothing was sent. Name an earlier ref, or send refs."
        else:
            why = "There is no uncommitted work, so nothing was sent. For commits, name a base such as main."
        super().__init__(f"The diff is empty. {why}")


def collect(change: Change, limit: int) -> list[Patch]:
    """Return a patch for each file, sorted by path. A file that became a link, or the reverse, has two."""
    sizes = omissions.measure(change)
    generated = omissions.marked_generated(change)
    filters = filters_of(change)
    reasons = omissions.omitted(change, sizes, generated, filters, limit)
    skipped = _kept_from_git(change, sizes, reasons)
    excluded = [f":(exclude,literal){os.fsdecode(name)}" for name in skipped - change.untracked]
    names = {version.path: name for name, version in change.versions.items()}
    # Attributes that are part of the change cannot pass its text off as binary.
    as_text = ["--text"] if any(path.rpartition("/")[2] == ".gitattributes" for path in change.paths) else []
    ceiling = 16 * max(limit, BULKY_BYTES)
    with _index_with(change, change.untracked - skipped) as index:

        def diff(context: int, options: list[str], pathspecs: list[str]) -> bytes:
            command = change.scope.diff_command(*_PATCH, *options, f"--unified={context}")
            return git(change.scope.worktree, *command, *pathspecs, index=index, at_most=ceiling)

        if len(narrow := diff(enclosing.LEAST_LINES, as_text, excluded)) == ceiling:
            raise omissions.over_limit(change, sizes, reasons, limit)
        patches = split_diff(narrow)
        why = {change.versions[name].path: reason for name, reason in reasons.items()}
        for patch in patches:
            reason = None if _is_disguised(patch, generated) else why.get(patch.path)
            patch.omitted = reason or patch.omitted or _why_left_out(patch, limit)
        _classify_binaries(
            [patch for patch in patches if patch.path in names and patch.omitted == BINARY], change, sizes
        )
        enclosing.widen(
            [patch for patch in patches if not patch.omitted],
            lambda lines: split_diff(diff(lines, as_text, excluded)),
        )
        # An older attribute such as `-diff` makes git call plain text binary. We ask for its lines again.
        if unshown := [
            patch
            for patch in patches
            if patch.omitted == TEXT_AS_BINARY and max(sizes[names[patch.path]]) <= BULKY_BYTES
        ]:
            both_names = {names[path] for patch in unshown for path in (patch.old_path, patch.path)}
            pathspecs = [f":(literal){os.fsdecode(name)}" for name in both_names]
            if len(forced := diff(enclosing.LEAST_LINES, ["--text"], pathspecs)) < ceiling:
                _fill_in_text(unshown, split_diff(forced), limit)
    patches += [_only_named(change.versions[name], reasons[name]) for name in skipped]
    for patch in patches:
        if name := names.get(patch.path):
            patch.size = sizes[name].after or sizes[name].before
            if not change.versions[name].after:
                patch.omitted = DELETED
    screen_filtered(
        [patch for patch in patches if patch.path in names and _may_show_filtered_text(patch)],
        change,
        filters,
    )
    return sorted(patches, key=lambda patch: patch.path)


def _kept_from_git(change: Change, sizes: dict[bytes, Size], reasons: dict[bytes, str]) -> set[bytes]:
    """Return the omitted files that git need not compare. It sees the others, which may be renames."""
    costly = {name for name in reasons if max(sizes[name]) > BULKY_BYTES or change.versions[name].unseen}
    new = reasons.keys() & change.untracked
    if any(not version.after for version in change.versions.values()):
        new = {name for name in new if reasons[name] not in (LOCK_FILE, GENERATED)}
    return costly | new


def _is_disguised(patch: Patch, generated: Container[str]) -> bool:
    """Return whether an ordinary file was renamed to pass for a lock file or a generated one."""
    was_left_out, is_left_out = (
        bool(why_unreviewed(path, b"")) or path in generated for path in (patch.old_path, patch.path)
    )
    return is_left_out and not was_left_out


def _classify_binaries(patches: list[Patch], change: Change, sizes: dict[bytes, Size]) -> None:
    """Give each of these patches, which git has called binary, the reason that its file's content shows."""
    scope = change.scope
    names = {version.path: name for name, version in change.versions.items()}
    versions = {names[patch.path]: change.versions[names[patch.path]] for patch in patches}
    stored = {
        name: blob_of(version.after)
        for name, version in versions.items()
        if not omissions.is_on_disk(scope, version)
    }
    small = read_blobs(
        scope.worktree, {blob for name, blob in stored.items() if blob and sizes[name].after <= BULKY_BYTES}
    )
    for patch in patches:
        name = names[patch.path]
        if name not in stored:
            head = file_head(scope.worktree / os.fsdecode(name))
        elif stored[name] in small:
            head = small[stored[name]][:HEAD_BYTES]
        else:
            head = blob_head(scope.worktree, stored[name], HEAD_BYTES)
        patch.omitted = kind_of_binary(patch.path, head)


def _fill_in_text(patches: list[Patch], forced: list[Patch], limit: int) -> None:
    """Give these patches the hunks that `--text` made for them, where those are text of modest size."""
    by_paths = {(patch.old_path, patch.path): patch for patch in forced}
    room = limit // 4
    for patch in patches:
        text = by_paths.get((patch.old_path, patch.path))
        if (
            text
            and b"\0" not in text.body
            and is_text(text.body)
            and len(text.body) <= min(room, omissions.MODEST_BYTES)
        ):
            room -= len(text.body)
            patch.header = text.header
            patch.body = text.body
            patch.omitted = None


def _may_show_filtered_text(patch: Patch) -> bool:
    """Return whether the patch gives its file new content that would need a review."""
    return "\nindex " in patch.header and patch.omitted not in (DELETED, LOCK_FILE, GENERATED)


@contextmanager
def _index_with(change: Change, untracked: set[bytes]) -> Iterator[Path]:
    """Yield an index that also holds the untracked files, so a diff shows them and sees `mv` as a rename."""
    if not (joining := untracked & change.versions.keys()):
        yield change.scope.index
        return
    with change.scope.copy_of_index() as index:
        # An entry with no stat data is read from the worktree, so its object need not exist.
        entries = b"".join(b"%b\t%b\0" % (change.versions[name].after.encode(), name) for name in joining)
        git(change.scope.worktree, "update-index", "-z", "--index-info", feed=entries, index=index)
        yield index


def _why_left_out(patch: Patch, limit: int) -> str | None:
    """Return why a file is only named, going by the patch that git made for it."""
    if omissions.is_large_data(patch.path, len(patch.body), limit):
        return omissions.LARGE_DATA
    return None if is_text(patch.body) else BINARY


def _only_named(version: Version, reason: str) -> Patch:
    """Return a patch with no hunks, for a file that git was kept from."""
    is_new = not version.before and version.after != "conflict"
    header = "\nnew file mode" if is_new else ""
    new_id = version.after.partition(" ")[2]
    return Patch(version.path, version.path, f"{header}\nindex 0..{new_id}", omitted=reason)
