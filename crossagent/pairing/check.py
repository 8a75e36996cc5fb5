"""The gate: checks that a change is what a peer agreed to or the human approved. No model is asked."""

import shlex
from contextlib import suppress
from dataclasses import replace

from crossagent.changes.scope import resolve_scope
from crossagent.changes.snapshots import Change, survey
from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.model.records import Check, CheckedFile
from crossagent.model.text import listing
from crossagent.pairing.call import Call
from crossagent.pairing.cover import FileCover, judge
from crossagent.transports.base import Unreachable

_MOST_PATHS_IN_A_COMMAND = 10
_HUMANS_TO_APPROVE = {"needs_approval", "relayed_accept"}


def check(call: Call, diff: bool | str = True) -> Check:
    """Return which changed files are covered by an agreement as they stand, and why the others are not."""
    scope = resolve_scope(call.workspace, diff, call.caller.git_index)
    result = Check(passed=True)
    result.warnings = [call.say(Note("review_under_way", id_)) for id_ in _take_in_finished_reviews(call)]
    change = survey(scope)
    covers = judge(call, change)
    if covers and not any(cover.why for cover in covers.values()) and scope.target in ("index", "hook"):
        if behind := _agreed_but_not_staged(call, change):
            result.warnings.append(call.say(Note("stays_behind", listing(behind))))
    elif diff is True and not any(cover.why for cover in covers.values()):
        covers |= refused_for_staging(call, change)
        untracked = sorted(change.versions[name].path for name in change.untracked & change.versions.keys())
        if untracked and not any(cover.why for cover in covers.values()):
            result.warnings.append(call.say(Note("not_added", listing(untracked))))
    reasons = {}
    for path, cover in sorted(covers.items()):
        if cover.why:
            reasons[path] = cover.why
            result.uncovered.append(CheckedFile(path=path, reason=call.say(cover.why)))
            continue
        result.covered.append(path)
        if cover.unseen:
            result.unseen.append(CheckedFile(path=path, reason=cover.unseen))
    result.to_approve = [path for path, why in reasons.items() if why.kind in _HUMANS_TO_APPROVE]
    result.passed = not reasons
    if reasons:
        result.next = call.say(_advice(call, reasons, diff, change))
    else:
        result.next = call.say(Note("may_commit" if covers else "no_change"))
    return result


def _take_in_finished_reviews(call: Call) -> list[str]:
    """Store each reply that has come in while nobody waited. Return the reviews still under way."""
    awaited = [
        request
        for request in call.store.requests.unfinished()
        if request.round and request.worktree == call.worktree
    ]
    if not awaited:
        return []
    from crossagent.pairing.requests import collect_reply  # it loads the reply reader, which is slow

    for request in awaited:
        with suppress(Unreachable):  # a git client may run the hook where tmux is not to be had
            collect_reply(call, request.id)
    waiting = [request for request in awaited if call.store.requests.if_unfinished(request.id)]
    return [*dict.fromkeys(request.round for request in waiting if request.round)]


def refused_for_staging(call: Call, on_disk: Change) -> dict[str, FileCover]:
    """Return the files of the uncommitted work that a commit would not take as they are on disk."""
    return _wrongly_staged(call, on_disk) | _untracked_halves(call, on_disk)


def _wrongly_staged(call: Call, on_disk: Change) -> dict[str, FileCover]:
    """Return the files of which a plain `git commit` would take other content, which is not covered."""
    staged = survey(replace(on_disk.scope, target="index"))
    other = {
        version.path
        for name, version in staged.versions.items()
        if name not in on_disk.versions or on_disk.versions[name].after != version.after
    }
    covers = judge(call, staged) if other else {}
    return {path: FileCover(Note("other_staged")) for path in other if covers[path].why}


def _untracked_halves(call: Call, on_disk: Change) -> dict[str, FileCover]:
    """Return the untracked halves of renames, of which `git commit -a` would take only the deletion."""
    if not on_disk.untracked or all(version.after for version in on_disk.versions.values()):
        return {}
    tracked = {version.path for name, version in on_disk.versions.items() if name not in on_disk.untracked}
    halves = {path: cover.why for path, cover in judge(call, on_disk.only(tracked)).items() if cover.why}
    return {
        why.detail: FileCover(Note("untracked_half", path))
        for path, why in halves.items()
        if why.kind == "half_renamed"
    }


def _agreed_but_not_staged(call: Call, staged: Change) -> list[str]:
    """Return the files whose change on disk is covered, and of which the commit takes nothing."""
    try:
        on_disk = survey(replace(staged.scope, target="worktree"))
    except CrossagentError:  # there are too many untracked files, which this commit does not take
        return []
    behind = on_disk.only(set(on_disk.paths) - set(staged.paths))
    covers = judge(call, behind) if behind.versions and not staged.scope.merged else {}
    return sorted(path for path, cover in covers.items() if not cover.why)


def _advice(call: Call, reasons: dict[str, Note], diff: bool | str, change: Change) -> Note:
    """Return what to do next, given why each file is not covered."""
    kinds = {reason.kind for reason in reasons.values()}
    if escalated := next((reason for reason in reasons.values() if reason.kind == "escalated"), None):
        return Note("decide_first", escalated.detail)
    if comment := next((reason for reason in reasons.values() if reason.kind == "open_comment"), None):
        return Note("meet_comment", comment.detail)
    if comment := next((reason for reason in reasons.values() if reason.kind == "before_comment"), None):
        return Note("include_fix", comment.detail)
    if kinds == {"open_error"}:
        return Note("deal_with", next(iter(reasons.values())).detail)
    to_stage = [
        reason.detail if reason.kind == "half_renamed" else path
        for path, reason in reasons.items()
        if reason.kind in ("other_staged", "untracked_half", "half_renamed")
    ]
    if to_stage and change.scope.target != "commit":
        return Note("stage_first", f"git add -A{_path_arguments(call, to_stage)}")
    # Git drops a hook's own index when the commit fails, so only the disk has that content afterwards.
    if change.scope.target == "hook" or not isinstance(diff, str):
        option = ""
    else:
        option = " --staged" if diff == "staged" else f" --base {shlex.quote(diff)}"
    if kinds <= _HUMANS_TO_APPROVE:
        return Note("get_approval", f"crossagent approve{option}{_path_arguments(call, [*reasons])}")
    return Note("get_review", f"crossagent discuss{option or ' --diff'}")


def _path_arguments(call: Call, paths: list[str]) -> str:
    """Return the end of a command that names these files, or "" for all if they are too many to type."""
    if len(paths) > _MOST_PATHS_IN_A_COMMAND:
        return ""
    worktree = call.workspace.worktree
    # A hook runs at the top of the worktree, which the user need not be at.
    is_at_top = call.caller.cwd.resolve() == worktree
    return " -- " + shlex.join(path if is_at_top else str(worktree / path) for path in paths)
