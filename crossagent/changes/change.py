"""Asks git for the patches of a change."""

import os
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from functools import partial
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
    if not change.versions and change.whole:
        return []
    sizes = omissions.measure(change)
    generated = omissions.marked_generated(change)
    filters = filters_of(change)
    reasons = omissions.omitted(change, sizes, generated, filters, limit)
    skipped = _kept_from_git(change, sizes, reasons)
    selected = [f":(literal){os.fsdecode(name)}" for name in change.versions if change.whole]
    selected += [f":(exclude,literal){os.fsdecode(name)}" for name in skipped - change.untracked]
    names = _names_by_path(change)
    # Attributes that are part of the change cannot pass its text off as binary.
    as_text = ["--text"] if any(path.rpartition("/")[2] == ".gitattributes" for path in change.paths) else []
    ceiling = 16 * max(limit, BULKY_BYTES)
    with _index_with(change, change.untracked - skipped) as index:

        def diff(context: int, options: list[str], pathspecs: list[str]) -> bytes:
            command = change.scope.diff_command(*_PATCH, *options, f"--unified={context}")
            return git(change.scope.worktree, *command, *pathspecs, index=index, at_most=ceiling)

        if len(narrow := diff(enclosing.LEAST_LINES, as_text, selected)) == ceiling:
            raise omissions.over_limit(change, sizes, reasons, limit)
        patches = [patch for patch in split_diff(narrow) if patch.path in names or not change.whole]
        why = {change.versions[name].path: reason for name, reason in reasons.items()}
        for patch in patches:
            reason = None if _is_disguised(patch, generated) else why.get(patch.path)
            patch.omitted = reason or patch.omitted or _why_left_out(patch, limit)
        _classify_binaries(patches, change, sizes)
        enclosing.widen(
            [patch for patch in patches if not patch.omitted],
            lambda lines: split_diff(diff(lines, as_text, selected)),
        )
        _fill_in_text(patches, change, sizes, limit, partial(diff, enclosing.LEAST_LINES, ["--text"]))
    patches += [_only_named(change.versions[name], reasons[name]) for name in skipped]
    for patch in patches:
        if name := names.get(patch.path):
            patch.size = sizes[name].after or sizes[name].before
            if not change.versions[name].after:
                patch.omitted = DELETED
    screen_filtered([*filter(_needs_review, patches)], change, filters)
    return sorted(patches, key=lambda patch: patch.path)


def renames_in(change: Change) -> dict[str, str]:
    """Return the old path of each new file that git takes for a renamed one."""
    deleted = {name for name, version in change.versions.items() if not version.after}
    added = {
        name for name, version in change.versions.items() if not version.before and blob_of(version.after)
    }
    if not deleted or not added:
        return {}
    command = change.scope.diff_command("--name-status", "-z", "--find-renames", "-l1000", "--diff-filter=R")
    with _index_with(change, change.untracked & added) as index:
        fields = git(change.scope.worktree, *command, index=index).split(b"\0")
    return {
        change.versions[new].path: change.versions[old].path
        for old, new in zip(fields[1::3], fields[2::3], strict=True)
        if old in deleted and new in added
    }


def _kept_from_git(change: Change, sizes: dict[bytes, Size], reasons: dict[bytes, str]) -> set[bytes]:
    """Return the omitted files that git need not compare. It sees the others, which may be renames."""
    costly = {name for name in reasons if max(sizes[name]) > BULKY_BYTES or change.versions[name].unseen}
    new = reasons.keys() & change.untracked
    if any(not version.after for version in change.versions.values()):
        new = {name for name in new if reasons[name] not in (LOCK_FILE, GENERATED)}
    return costly | new


def _names_by_path(change: Change) -> dict[str, bytes]:
    return {version.path: name for name, version in change.versions.items()}


def _is_disguised(patch: Patch, generated: Container[str]) -> bool:
    """Return whether an ordinary file was renamed to pass for a lock file or a generated one."""

    def is_left_out(path: str) -> bool:
        return path in generated or why_unreviewed(path, b"") is not None

    return is_left_out(patch.path) and not is_left_out(patch.old_path)


def _classify_binaries(patches: list[Patch], change: Change, sizes: dict[bytes, Size]) -> None:
    """Give each patch that git has called binary the reason that its file's first bytes show."""
    names = _names_by_path(change)
    binaries = [patch for patch in patches if patch.omitted == BINARY and patch.path in names]
    heads = _new_heads(change, sizes, [names[patch.path] for patch in binaries])
    for patch in binaries:
        patch.omitted = kind_of_binary(patch.path, heads[names[patch.path]])


def _new_heads(change: Change, sizes: dict[bytes, Size], names: list[bytes]) -> dict[bytes, bytes]:
    """Return the first bytes of the new side of each of these files. One run of git reads the small ones."""
    worktree = change.scope.worktree
    heads = {}
    small_blobs = {}
    for name in names:
        version = change.versions[name]
        blob = blob_of(version.after)
        if omissions.is_on_disk(change.scope, version):
            heads[name] = file_head(worktree / os.fsdecode(name))
        elif blob and sizes[name].after <= BULKY_BYTES:
            small_blobs[name] = blob
        else:
            heads[name] = blob_head(worktree, blob, HEAD_BYTES)
    contents = read_blobs(worktree, set(small_blobs.values()))
    return heads | {name: contents[blob][:HEAD_BYTES] for name, blob in small_blobs.items()}


def _fill_in_text(
    patches: list[Patch],
    change: Change,
    sizes: dict[bytes, Size],
    limit: int,
    diff_as_text: Callable[[list[str]], bytes],
) -> None:
    """Give hunks to the modest texts that git has called binary only for an attribute such as `-diff`.

    `diff_as_text` returns git's diff of the given pathspecs, with every file taken for text.
    """
    names = {path: name for path, name in _names_by_path(change).items() if max(sizes[name]) <= BULKY_BYTES}
    room = limit // 4
    for patch in patches:
        if patch.omitted != TEXT_AS_BINARY or not {patch.old_path, patch.path} <= names.keys():
            continue
        pathspecs = [f":(literal){os.fsdecode(names[path])}" for path in (patch.old_path, patch.path)]
        for text in split_diff(diff_as_text(pathspecs)):
            is_same_file = (text.old_path, text.path) == (patch.old_path, patch.path)
            is_modest = 0 < len(text.body) <= min(room, omissions.MODEST_BYTES)
            if is_same_file and is_modest and b"\0" not in text.body and is_text(text.body):
                room -= len(text.body)
                patch.header = text.header
                patch.body = text.body
                patch.omitted = None


def _needs_review(patch: Patch) -> bool:
    """Return whether the patch gives new content to a file that is neither a lock file nor generated."""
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
