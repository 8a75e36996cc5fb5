"""Lets the human vouch for a change as it stands, so that it passes the gate with no peer's agreement."""

from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from crossagent.changes.conflicts import unmerged_paths
from crossagent.changes.scope import resolve_scope
from crossagent.changes.snapshots import Change, file_status, survey
from crossagent.changes.sources import entry_name_in, is_git_data
from crossagent.model.notes import Note
from crossagent.model.records import Approval, CheckedFile, DecidedVia
from crossagent.model.text import listing, one_line
from crossagent.pairing.call import Call
from crossagent.pairing.check import check
from crossagent.pairing.cover import judge
from crossagent.pairing.vouching import approve_change


class EditorFiles(NamedTuple):
    """The files of which an editor has shown the human something else than is on disk."""

    unsaved: Sequence[str] = ()
    outdated: Sequence[str] = ()  # they have changed on disk since the editor read them


def approve(
    call: Call, via: DecidedVia, diff: bool | str, paths: Sequence[str], editor: EditorFiles | None = None
) -> Approval:
    """Store the human's approval of the changed files at or under these paths, by default of all.

    The paths are absolute, or relative to the caller's folder. If any file is refused, none is approved.
    """
    require_own_hand(call, via)
    change = survey(resolve_scope(call.workspace, diff, call.caller.git_index))
    files, unchanged = _choose_files(call, change, paths)
    if change.scope.target != "commit" and (conflicts := files & unmerged_paths(change.scope)):
        raise call.refusal("unmerged", listing(sorted(conflicts)))
    warnings = [Note("has_no_change", listing(unchanged))] if unchanged else []
    if editor and change.scope.target == "worktree":
        warnings += _compare_with_editor(call, editor, files, paths)
    if paths and not files:
        raise call.refusal("nothing_to_approve", listing(unchanged))
    if files:
        approve_change(call, change, files)
    return _present(call, diff, files, warnings)


def require_own_hand(call: Call, via: DecidedVia) -> None:
    """Refuse an approval that comes from an agent, or that may."""
    if not call.caller.human:
        raise call.refusal("human_approves")
    if via == "relayed":
        raise call.refusal("not_by_hand")


def _choose_files(call: Call, change: Change, paths: Sequence[str]) -> tuple[set[str], list[str]]:
    """Return the changed files that these paths stand for, and the paths that hold no change.

    The gate's own list is used, since in a merge it also has the files whose incoming change was dropped.
    """
    covers = judge(call, change)
    if not paths:
        is_merge = bool(change.scope.merged)
        # What the other parent brings is not the human's change, and needs no approval.
        return {path for path, cover in covers.items() if cover.why or not is_merge}, []
    files = set()
    unchanged = []
    for path in paths:
        name = _name_of(call, path)
        matches = {file for file in covers if PurePosixPath(file).is_relative_to(name)}
        if not matches and not file_status(call.workspace.worktree, name.encode()):
            raise call.refusal("no_such_path", one_line(path))
        if not matches:
            unchanged.append(name)
        files |= matches
    return files, unchanged


def _name_of(call: Call, path: str) -> str:
    """Return a path as the worktree names it, or refuse one that is not in the worktree."""
    if not path:  # an unset variable in a script must not mean everything
        raise call.refusal("no_such_path", '""')
    name = entry_name_in(call.workspace, call.caller.cwd / path)
    if name is None:
        raise call.refusal("outside_worktree", one_line(path))
    return name


def _compare_with_editor(
    call: Call, editor: EditorFiles, files: set[str], paths: Sequence[str]
) -> list[Note]:
    """Raise if the editor shows other content than would be approved.

    Return a warning for the unsaved files under these paths that have no change on disk, and so are left out.
    """
    folders = [_name_of(call, path) for path in paths] or ["."]
    unsaved = [
        name
        for name in _names_in(call, editor.unsaved)
        if not is_git_data(name) and any(PurePosixPath(name).is_relative_to(folder) for folder in folders)
    ]
    if unsaved and (not files or files.intersection(unsaved)):
        raise call.refusal("save_first", listing(unsaved))
    if outdated := [name for name in _names_in(call, editor.outdated) if name in files]:
        raise call.refusal("look_again", listing(outdated))
    return [Note("unsaved_not_approved", listing(unsaved))] if unsaved else []


def _names_in(call: Call, files: Sequence[str]) -> list[str]:
    """Return the worktree's names for those of these files that are in it."""
    return sorted(filter(None, (entry_name_in(call.workspace, Path(file)) for file in files)))


def _present(call: Call, diff: bool | str, files: Collection[str], warnings: list[Note]) -> Approval:
    """Return what was approved, with what the gate now says of the whole change."""
    gate = check(call, diff)
    result = Approval(approved=sorted(files), passed=gate.passed, uncovered=gate.uncovered)
    result.warnings = [*map(call.say, warnings), *gate.warnings]
    if not gate.passed:
        if diff is True:  # `check` looks at what is staged only once all on disk is covered
            result.uncovered += _staged_otherwise(call, set(files).intersection(gate.covered))
        result.next = gate.next
    else:
        result.next = call.say(Note("now_passes" if gate.covered else "no_change_to_approve"))
    return result


def _staged_otherwise(call: Call, files: set[str]) -> list[CheckedFile]:
    """Return those of these files that are covered on disk, but not as they are staged."""
    staged = check(call, "staged").uncovered if files else []
    reason = call.say(Note("other_staged"))
    return [CheckedFile(path=file.path, reason=reason) for file in staged if file.path in files]
