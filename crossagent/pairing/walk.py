"""Lists a branch's change for the human to walk through, and remembers which hunks they have looked at."""

from collections.abc import Collection
from typing import NamedTuple

from crossagent.changes import merges
from crossagent.changes.ancestry import trunk_left_by
from crossagent.changes.scope import resolve_scope
from crossagent.changes.snapshots import Change, survey
from crossagent.model.notes import Note
from crossagent.model.text import one_line
from crossagent.pairing.branches import current_branch, stored_branch
from crossagent.pairing.call import Call
from crossagent.pairing.check import refused_for_staging
from crossagent.pairing.findings import open_findings
from crossagent.pairing.hunk_marks import HunkMarker, MarkedFile


class BranchChange(NamedTuple):
    """All that differs on disk from a base."""

    base: str | None  # the ref that it is compared with; None for the uncommitted work
    change: Change


class Walk(NamedTuple):
    """The marked files of a change, and why the gate refuses some whose hunks may all be covered."""

    files: list[MarkedFile]
    wrongly_staged: dict[str, Note]
    commented: dict[str, Note]


def branch_change(call: Call, base: str | None) -> BranchChange:
    """Return all since `base`: by default since the branch left the trunk, and there the uncommitted work."""
    if not base and call.workspace.git_dir:
        base = trunk_left_by(call.workspace.worktree, call.workspace.branch())
    scope = resolve_scope(call.workspace, base or True)
    if scope.target != "worktree":
        raise call.refusal("no_live_side", one_line(base or ""))
    return BranchChange(base, survey(scope))


def walk(call: Call, change: Change, only: Collection[str | None] = ()) -> Walk:
    """Return the files of a change with their marks, sorted by path: all of them, or `only` these.

    The gate also judges a file from HEAD and from a merge's other parents. A file that it refuses only from
    one of those is compared with that commit, as only from there does it show what is wrong.
    """
    branch = current_branch(call)
    findings = open_findings(call)
    uncommitted = change
    views = [change, *merges.from_other_parents(change)]
    if change.scope.base != change.scope.head:
        uncommitted = survey(resolve_scope(call.workspace, True))
        views += [uncommitted, *merges.from_other_parents(uncommitted)]
    first, *others = [view.only(only) for view in views] if only else views
    marker = HunkMarker(call, first, branch, findings)
    files = {file.path: file for file in marker.files()}
    commented = marker.held_by_comments()
    for other in others:
        refused = _refused_paths(files.values())
        if set(other.paths) - refused:
            marker = HunkMarker(call, other, branch, findings)
            files |= {file.path: file for file in marker.refused_files(leaving_out=refused)}
            commented = marker.held_by_comments() | commented
    refused = _refused_paths(files.values()) | commented.keys()
    staging = refused_for_staging(call, uncommitted)
    wrongly_staged = {path: cover.why for path, cover in staging.items() if cover.why and path not in refused}
    return Walk([files[path] for path in sorted(files)], wrongly_staged, commented)


def _refused_paths(files: Collection[MarkedFile]) -> frozenset[str]:
    versions = [file.diff.version for file in files if not file.is_covered]
    return frozenset(path for version in versions for path in (version.path, version.source) if path)


def begin_visit(call: Call, base: str | None, keys: set[str]) -> set[str]:
    """Remember that the human has had these hunks listed, and return those that they knew of before.

    On a first visit nothing is new, so that is all of them.
    """
    known = current_branch(call).known_hunks.get(base or "")
    if known is None and not keys:
        return keys
    _store_known(call, base, keys)
    return keys if known is None else set(known.split())


def note_shown(call: Call, base: str | None, key: str) -> None:
    """Remember that the human has seen a hunk which came while the list was open."""
    known = current_branch(call).known_hunks.get(base or "", "")
    _store_known(call, base, {*known.split(), key})


def _store_known(call: Call, base: str | None, keys: set[str]) -> None:
    joined = " ".join(sorted(keys))
    branch = current_branch(call)
    if branch.known_hunks.get(base or "") != joined:
        with call.store.transaction():
            branch = stored_branch(call, branch)
            branch.known_hunks[base or ""] = joined
            call.store.branches.put(branch)
