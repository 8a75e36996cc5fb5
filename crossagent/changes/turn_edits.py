"""Tells the files that an agent's turn has changed from those that the human or git itself has changed."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.ancestry import changes_between
from crossagent.changes.conflicts import unmerged_paths
from crossagent.changes.git import git
from crossagent.changes.patches import decode_name
from crossagent.changes.scope import empty_tree, resolve_scope
from crossagent.changes.snapshots import Change, file_status, survey
from crossagent.changes.workspace import Workspace, locate
from crossagent.changes.worktrees import operation_in_progress
from crossagent.model.hook_events import FinishedTurn

_CLOCK_LAG_SECONDS = 0.01  # the kernel stamps files by a clock that it updates once in each tick
_MOST_COMMITS = 200  # that are searched, in the reflog and in the history
_SHORT_ID = 12
# Git's reflog names the command that made each commit. Any other only moves HEAD, or replays older work.
_AUTHORED = re.compile(r"(commit( \((amend|initial)\))?|revert): ")
_RESOLVED = re.compile(r"(commit \((merge|cherry-pick)\)|[^:]* \(continue\)): ")


class TurnEdits(NamedTuple):
    """A turn's edits in one worktree."""

    change: Change  # it holds them all, and may hold what the human wrote or a merge brought
    diff: bool | str  # the argument that names that change
    paths: set[str]  # the turn's own files in it
    commits: Sequence[str] = ()  # those that the turn made


class _Commit(NamedTuple):
    id: str
    parent: str  # the first; "" if it has none
    authorship: str  # its author's time and its subject, which a rebase keeps


class _MadeCommit(NamedTuple):
    commit: _Commit
    paths: set[str]  # in which it differs from what HEAD was before
    is_authored: bool  # else it only concludes a conflict


def worktrees_of(workspace: Workspace, turn: FinishedTurn) -> list[Workspace]:
    """Return the agent's worktree, and the repository's others in which the turn's edit tools wrote."""
    edited_in = [locate(folder) for folder in dict.fromkeys(file.parent for file in turn.edited)]
    others = [other for other in edited_in if other.common_dir == workspace.common_dir]
    return list(dict.fromkeys([workspace, *others]))


def edits_in(workspace: Workspace, turn: FinishedTurn) -> TurnEdits:
    """Return the turn's edits that still stand in this worktree, on disk or in commits that it has made."""
    worktree = workspace.worktree
    uncommitted = survey(resolve_scope(workspace, True))
    if unmerged_paths(uncommitted.scope):  # no peer can be asked about half a merge
        return TurnEdits(uncommitted, True, set())
    made = _commits_made(worktree, turn) if turn.writing_spans else []
    diff = _diff_with_commits(worktree, [entry.commit for entry in made], is_clean=not uncommitted.versions)
    change = uncommitted if diff is True else survey(resolve_scope(workspace, diff))

    # What git brings in around a conflict is written within a command too, so there only edit tools count.
    by_command = {path for entry in made if entry.is_authored for path in entry.paths}
    if not operation_in_progress(workspace):
        by_command.update(uncommitted.paths)
    by_edit_tool = {*uncommitted.paths, *(path for entry in made for path in entry.paths)}
    edited = {real for file in turn.edited for real in (file.resolve(), file.parent.resolve() / file.name)}
    paths = set()
    for name, version in change.versions.items():
        changed_at = _changed_at(worktree, name)
        is_named = version.path in by_edit_tool and worktree / os.fsdecode(name) in edited
        was_edited = is_named and changed_at >= turn.began_at - _CLOCK_LAG_SECONDS  # the tool may have failed
        if was_edited or (version.path in by_command and _is_in_a_span(turn, changed_at, _CLOCK_LAG_SECONDS)):
            paths.add(version.path)
    return TurnEdits(change, diff, paths, [entry.commit.id for entry in made])


def _changed_at(worktree: Path, name: bytes) -> float:
    """Return when a file was last written or renamed. For a deleted one, that is when its folder was."""
    while not (status := file_status(worktree, name)) and name:
        name = name.rpartition(b"/")[0]
    return status.st_ctime if status else 0


def _is_in_a_span(turn: FinishedTurn, moment: float, lag: float) -> bool:
    """Return whether a moment, read from a clock that may be `lag` seconds behind, is in a writing span."""
    return any(span.start - lag <= moment <= span.end for span in turn.writing_spans)


def _commits_made(worktree: Path, turn: FinishedTurn) -> list[_MadeCommit]:
    """Return the commits that the turn's commands have made, newest first, by the worktree's reflog."""
    if not git(worktree, "rev-parse", "--quiet", "--verify", "HEAD"):
        return []
    entries = _log(worktree, "%gd%x01%gs", "--walk-reflogs", "--date=unix", "HEAD")
    made = []
    for at, (commit, entry) in enumerate(entries):
        selector, _, message = entry.partition("\x01")
        second = int(selector.rpartition("{")[2].rstrip("}"))
        is_authored = bool(_AUTHORED.match(message))
        if (is_authored or _RESOLVED.match(message)) and _is_in_a_span(turn, second, lag=1):
            before = entries[at + 1][0].id if at + 1 < len(entries) else commit.parent or empty_tree(worktree)
            versions = changes_between(worktree, before, commit.id, with_renames=False)
            made.append(_MadeCommit(commit, {version.path for version in versions}, is_authored))
    return made


def _diff_with_commits(worktree: Path, made: list[_Commit], is_clean: bool) -> bool | str:
    """Return the `diff` argument that takes in these commits, or true if they have been thrown away."""
    if not made:
        return True
    if first := _first_in_history(worktree, made, "HEAD"):
        return first.parent[:_SHORT_ID] or f"{empty_tree(worktree)}..HEAD"
    # The turn may have committed on a branch, and left it.
    holding = ("for-each-ref", "--count=1", "--format=%(refname:short)", "--contains", made[0].id)
    branch = decode_name(git(worktree, *holding, "refs/heads/")).strip() if is_clean else ""
    if branch and (first := _first_in_history(worktree, made, branch)):
        return f"{first.parent[:_SHORT_ID] or empty_tree(worktree)}..{branch}"
    return True


def _first_in_history(worktree: Path, made: list[_Commit], tip: str) -> _Commit | None:
    """Return the oldest commit up to `tip` that is one of these, or what a rebase has made of one."""
    history = [commit for commit, _ in _log(worktree, "", "--first-parent", tip)]
    by_id = {commit.id: at for at, commit in enumerate(history)}
    by_authorship = {commit.authorship: at for at, commit in reversed(list(enumerate(history)))}
    oldest = max(by_id.get(commit.id, by_authorship.get(commit.authorship, -1)) for commit in made)
    return history[oldest] if oldest >= 0 else None


def _log(worktree: Path, more: str, *selection: str) -> list[tuple[_Commit, str]]:
    """Return the latest commits that `git log` selects, each with its text for the format `more`."""
    options = ("--no-show-signature", f"--max-count={_MOST_COMMITS}", "-z")
    output = git(worktree, "log", *options, f"--format=%H%n%P%n%at %s%n{more}", *selection, "--")
    rows = [decode_name(row).split("\n", 3) for row in output.split(b"\0")[:-1]]
    return [
        (_Commit(id_, parents.partition(" ")[0], authorship), rest) for id_, parents, authorship, rest in rows
    ]
