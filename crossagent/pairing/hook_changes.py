"""Finds what a repository's own commit hooks make of covered content, and stores that as covered too.

We look at the staged files and the disk before the hooks run, and again after. Both looks belong to one
running `git commit`, so that nobody's edits between two commits can pass for a hook's.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from crossagent.changes import staging
from crossagent.changes.scope import Scope, resolve_scope
from crossagent.changes.snapshots import Change, file_status, survey
from crossagent.errors import CrossagentError
from crossagent.model.snapshots import Version, blob_of
from crossagent.pairing.call import Call
from crossagent.pairing.cover import judge
from crossagent.pairing.vouching import keep_lines, vouch_for_hook

_UNKNOWN = "unknown"  # stands for the content of a file on disk that no survey lists


class _BeforeHooks(BaseModel):
    """The ids of the files before the hooks ran. A file that is not listed was as in HEAD."""

    git_commit: str  # the identity of the running process
    head: str
    staged: dict[str, str]  # each file's mode and content id, by path
    on_disk: dict[str, str]
    uncovered_staged: set[str]
    uncovered_on_disk: set[str]
    unstaged_edits: dict[str, str]
    lists_untracked: bool


def look_before_hooks(call: Call, git_commit: str) -> None:
    """Note what is staged and what is on disk, and how much of each is covered."""
    staged, on_disk, lists_untracked = _survey_both(call)
    staged_sides = _sides(staged)
    disk_sides = _sides(on_disk)
    uncovered_staged = _uncovered(call, staged)
    uncovered_on_disk = set(uncovered_staged) if disk_sides == staged_sides else _uncovered(call, on_disk)
    for name, version in on_disk.versions.items():
        if not version.after and file_status(call.workspace.worktree, name):  # as after `git rm --cached`
            disk_sides[version.path] = _UNKNOWN
            uncovered_on_disk.add(version.path)
    only_on_disk = {path for path, side in disk_sides.items() if side != staged_sides.get(path)}
    _keep_lines_of(call, on_disk, only_on_disk - uncovered_on_disk)
    before = _BeforeHooks(
        git_commit=git_commit,
        head=staged.scope.head,
        staged=staged_sides,
        on_disk=disk_sides,
        uncovered_staged=uncovered_staged,
        uncovered_on_disk=uncovered_on_disk,
        unstaged_edits=staging.unstaged_edits(staged.scope) if only_on_disk else {},
        lists_untracked=lists_untracked,
    )
    _note_file(call).write_text(before.model_dump_json(), encoding="utf-8")


def look_after_hooks(call: Call, git_commit: str, hooks_failed: bool | None) -> None:
    """Vouch for what the hooks changed in covered content. With no first look in this commit, do nothing.

    `hooks_failed` is None under a manager that does not say, and that fails if a hook changes a tracked file.
    """
    before = _take_note(call)
    if not before or before.git_commit != git_commit:
        return
    staged, on_disk, _ = _survey_both(call)
    if staged.scope.head != before.head:
        return
    if _sides(staged) == before.staged and _sides(on_disk) == before.on_disk:
        return
    if hooks_failed is None:
        hooks_failed = _has_rewritten_a_tracked_file(before, staged, on_disk)
    edits_now = staging.unstaged_edits(staged.scope) if before.unstaged_edits else {}
    kept_apart = {path for path, digest in edits_now.items() if digest == before.unstaged_edits.get(path)}
    restaged = list(_restaged(before, staged, _sides(on_disk), kept_apart))
    rewritten = list(_rewritten(before, on_disk, _sides(staged), kept_apart, hooks_failed))
    _keep_lines_of(call, on_disk, {step.path for step in rewritten})
    vouch_for_hook(call, dict.fromkeys([*restaged, *rewritten]))


def _restaged(
    before: _BeforeHooks, staged: Change, disk_sides: dict[str, str], kept_apart: set[str]
) -> Iterator[Version]:
    """Yield the steps that the hooks made in the index.

    A hook's `git add` takes a file's unstaged edit along. So unless that edit is still unstaged, as
    `kept_apart` says, the file on disk must have been covered as well.
    """
    for version in _from_covered_content(before, staged):
        path = version.path
        was_staged = before.staged.get(path, version.before)
        was_on_disk = before.on_disk.get(path, version.before)
        if version.after == was_staged or (path in before.uncovered_on_disk and path not in kept_apart):
            continue
        start = was_on_disk if version.after == disk_sides.get(path) else was_staged
        if start != version.after:
            yield Version(path, start, version.after)


def _rewritten(
    before: _BeforeHooks,
    on_disk: Change,
    staged_sides: dict[str, str],
    kept_apart: set[str],
    hooks_failed: bool,
) -> Iterator[Version]:
    """Yield the steps that the hooks made on disk alone.

    A person may save a file while slow hooks run. So such a change needs a sign that a hook made it: the
    hooks stopped the commit, or it mirrors a change in the index, or it only lays a staged file out anew.
    """
    names = {version.path: name for name, version in on_disk.versions.items()}
    for version in _from_covered_content(before, on_disk):
        path = version.path
        was_on_disk = before.on_disk.get(path, version.before)
        if version.after in (was_on_disk, staged_sides.get(path)) or path in before.uncovered_on_disk:
            continue
        if hooks_failed or path in kept_apart or _is_laid_out_anew(before, on_disk.scope, names[path], path):
            yield Version(path, was_on_disk, version.after)


def _from_covered_content(before: _BeforeHooks, change: Change) -> Iterator[Version]:
    """Yield the files of a change, except those that a hook may have made from uncovered content."""
    appeared = {
        name: version.path
        for name, version in change.versions.items()
        if not version.before and version.path not in before.staged and version.path not in before.on_disk
    }
    # An ignored file may have been there all along, with anything in it.
    if before.lists_untracked:
        never_looked_at = staging.unlisted_if_untracked(change.scope, appeared)
    else:
        never_looked_at = set(appeared.values())
    unreviewed_blobs = {blob_of(before.on_disk.get(path, "")) for path in before.uncovered_on_disk} - {""}
    for version in change.versions.values():
        path = version.path
        if path in before.uncovered_staged or path in never_looked_at:
            continue
        if blob_of(version.after) in unreviewed_blobs:  # a hook has moved or copied it
            continue
        # A file that was not staged is generated, and may be made from any of those that were.
        if path in before.staged or not before.uncovered_staged:
            yield version


def _is_laid_out_anew(before: _BeforeHooks, scope: Scope, name: bytes, path: str) -> bool:
    """Return whether a file that was staged whole now differs from that content only in its layout."""
    was_staged = before.staged.get(path, "")
    if not blob_of(was_staged) or was_staged != before.on_disk.get(path):
        return False
    return staging.differs_only_in_layout(scope, name, blob_of(was_staged))


def _has_rewritten_a_tracked_file(before: _BeforeHooks, staged: Change, on_disk: Change) -> bool:
    """Return whether a tracked file has changed on disk since the first look, and is not staged that way."""
    staged_sides = _sides(staged)
    return any(
        version.after not in (before.on_disk.get(version.path), staged_sides.get(version.path))
        for name, version in on_disk.versions.items()
        if name not in on_disk.untracked
    )


def _survey_both(call: Call) -> tuple[Change, Change, bool]:
    """Return the change that git is about to commit, that on disk, and whether it has the untracked files."""
    scope = resolve_scope(call.workspace, "staged", call.caller.git_index)
    staged = survey(scope)
    disk_scope = replace(scope, target="worktree")
    try:
        return staged, survey(disk_scope), True
    except CrossagentError:  # there are too many untracked files to read
        return staged, survey(disk_scope, with_untracked=False), False


def _sides(change: Change) -> dict[str, str]:
    return {version.path: version.after for version in change.versions.values()}


def _uncovered(call: Call, change: Change) -> set[str]:
    """Return the changed files that are not covered."""
    covers = judge(call, change)
    return {path for path in change.paths if covers[path].why}


def _keep_lines_of(call: Call, on_disk: Change, paths: set[str]) -> None:
    """Store the digests of these files' lines, as git may never have the content that is on disk now."""
    if paths:
        keep_lines(call, on_disk.only(paths))


def _note_file(call: Call) -> Path:
    assert call.workspace.git_dir
    return call.workspace.git_dir / "crossagent-before-hooks.json"


def _take_note(call: Call) -> _BeforeHooks | None:
    """Return the note of the first look, if there is a whole one, and remove its file."""
    file = _note_file(call)
    with suppress(FileNotFoundError, ValidationError):
        text = file.read_bytes()
        file.unlink()
        return _BeforeHooks.model_validate_json(text)
    return None
