"""Sums up each worktree of a repository for the human: what waits for them, and what is agreed."""

import shlex
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import get_args

from crossagent.changes.workspace import Workspace
from crossagent.changes.worktrees import (
    ListedWorktree,
    base_of_own_commits,
    list_worktrees,
    operation_in_progress,
)
from crossagent.errors import CrossagentError
from crossagent.model import rules
from crossagent.model.notes import Note
from crossagent.model.records import Escalation
from crossagent.model.status import Agreement, GateStatus, WaitingItem, WaitingKind, Worker, WorktreeStatus
from crossagent.model.text import encodable, listing, shortened
from crossagent.model.topics import Round
from crossagent.pairing.activity import activity_by_worktree
from crossagent.pairing.call import Call
from crossagent.pairing.check import check
from crossagent.pairing.findings import open_findings
from crossagent.pairing.unread import awaits_human

_AT_ONCE = 4  # worktrees that git is asked about
_MOST_COMMITS = 100  # a branch with more is not judged, as that would be slow
_MOST_PATHS_IN_A_COMMAND = 10
_URGENCY = get_args(WaitingKind)

# It returns whether git runs the gate on a commit and on a push, and what is wrong with the hooks.
GateFinder = Callable[[Workspace], tuple[bool, bool, list[str]]]


def status(call: Call, call_in: Callable[[Path], Call], gate_of: GateFinder) -> list[WorktreeStatus]:
    """Return the status of each worktree of the caller's repository, with those that need the human first.

    `call_in` builds the human's call in another folder.
    """
    listed = list_worktrees(call.workspace)
    calls = {worktree.path: call_in(worktree.path) for worktree in listed if worktree.path.is_dir()}
    repository = call
    if not call.workspace.git_dir:  # the folder of a bare repository leads to no store, but its worktrees do
        repository = next(iter(calls.values()), call)

    def inspect(worktree: ListedWorktree) -> WorktreeStatus:
        there = calls.get(worktree.path)
        is_in_repository = there and there.workspace.common_dir == repository.workspace.common_dir
        if there and is_in_repository and there.workspace.worktree == worktree.path:
            return _inspect(there, gate_of)
        return WorktreeStatus(worktree=encodable(str(worktree.path)), branch=worktree.branch, missing=True)

    with ThreadPoolExecutor(_AT_ONCE) as threads:
        by_path = {found.worktree: found for found in threads.map(inspect, listed)}
    _add_open_items(repository, by_path)  # this comes second, because `check` takes in finished reviews
    for found in by_path.values():
        found.current = found.worktree == call.worktree
        found.waiting.sort(key=_urgency)
        for item in found.waiting:
            acts_on_current_worktree = item.kind in ("review", "approve")
            if acts_on_current_worktree and not found.current and not found.missing:
                item.next = f"cd {shlex.quote(found.worktree)} && {item.next}"
    return sorted(by_path.values(), key=_rank)


def _inspect(call: Call, gate_of: GateFinder) -> WorktreeStatus:
    """Return what git and the store say of one worktree's code. A step that fails becomes a warning."""
    workspace = call.workspace
    result = WorktreeStatus(
        worktree=encodable(call.worktree),
        branch=workspace.branch(),
        operation=operation_in_progress(workspace),
        auto=call.store.markers.is_auto(),
    )
    if workspace.git_dir:
        with _warning_on_failure(result):
            on_commit, on_push, problems = gate_of(workspace)
            result.gate = GateStatus(on_commit=on_commit, on_push=on_push)
            result.warnings += map(encodable, problems)
        with _warning_on_failure(result):
            result.uncommitted = _judge(call, result)
        with suppress(CrossagentError):  # the branch may have no commit, or share none with the trunk
            if not result.operation and (base := base_of_own_commits(workspace.worktree, _MOST_COMMITS)):
                result.commits = _judge(call, result, base)
    with _warning_on_failure(result):
        findings = open_findings(call)
        severities = [tracked.finding.severity for tracked in findings if not tracked.comment]
        result.findings = len(findings)
        result.errors = severities.count("error")
        result.comments = len(findings) - len(severities)
    return result


@contextmanager
def _warning_on_failure(result: WorktreeStatus) -> Iterator[None]:
    """Turn an error in the `with` block into a warning, so that one worktree cannot hide the others."""
    try:
        yield
    except (CrossagentError, OSError) as error:
        warning = encodable(str(error))
        if warning not in result.warnings:
            result.warnings.append(warning)


def _judge(call: Call, result: WorktreeStatus, base: str | None = None) -> Agreement:
    """Run `check` on the uncommitted work, or on the commits since `base`. Add any files to approve."""
    commits = f"{base}..HEAD" if base else None
    checked = check(call, commits or True)
    if files := checked.to_approve:
        option = f" --base {shlex.quote(commits)}" if commits else ""
        paths = f" -- {shlex.join(files)}" if len(files) <= _MOST_PATHS_IN_A_COMMAND else ""
        result.waiting.append(
            WaitingItem(
                kind="approve",
                text=call.say(Note("to_approve", listing(files))),
                next=f"crossagent approve{option}{paths}",
                files=files,
                base=commits,
            )
        )
    uncovered = len(checked.uncovered)
    return Agreement(
        agreed=checked.passed, files=len(checked.covered) + uncovered, uncovered=uncovered, base=base
    )


def _add_open_items(call: Call, by_path: dict[str, WorktreeStatus]) -> None:
    """Add the open escalations, the agents' doings and the reviews to read to their worktrees."""

    def status_of(path: str, branch: str | None = None) -> WorktreeStatus:
        # A worktree that git no longer lists is still shown while something is open in it.
        unlisted = WorktreeStatus(worktree=path, branch=branch, missing=not Path(path).is_dir())
        return by_path.setdefault(path, unlisted)

    for tracked in call.store.escalations.open():
        escalation = tracked.escalation
        status_of(escalation.worktree, tracked.branch).waiting.append(_to_decide(call, escalation))
    for path, activities in activity_by_worktree(call).items():
        found = status_of(path)
        found.waiting += [activity for activity in activities if isinstance(activity, WaitingItem)]
        found.working += [activity for activity in activities if isinstance(activity, Worker)]
    for round_ in call.store.rounds.unread_by_human():
        if Path(round_.worktree).is_dir() and (item := _to_read(call, round_)):
            status_of(round_.worktree).waiting.append(item)
    for round_ in call.store.rounds.owed():
        if awaits_human(call, round_) and (item := _to_read(call, round_)):
            status_of(round_.worktree).waiting.append(item)


def _to_decide(call: Call, escalation: Escalation) -> WaitingItem:
    return WaitingItem(
        kind="escalation",
        text=call.say(Note("to_decide", escalation.id, Note("text", escalation.question))),
        next="crossagent escalations",
        id=escalation.id,
        topic=escalation.topic,
    )


def _to_read(call: Call, round_: Round) -> WaitingItem | None:
    """Return the item for an unread review, or None if it has no result or is listed as an escalation."""
    requests = call.store.requests.of_round(round_.id)
    progress = rules.joint_status(requests)
    if round_.escalation or progress in ("pending", "cancelled"):
        return None
    summary = f"{rules.joint_verdict(requests) or progress} · {shortened(round_.message, 120)}"
    return WaitingItem(
        kind="review",
        text=call.say(
            Note("to_read_for_driver" if round_.owed_to else "to_read", round_.id, Note("text", summary))
        ),
        next=f"crossagent wait {round_.id}",
        id=round_.id,
        topic=round_.topic,
    )


def _urgency(item: WaitingItem) -> int:
    return _URGENCY.index(item.kind)


def _rank(found: WorktreeStatus) -> tuple[int, bool, bool]:
    """Return a worktree's sort key: by what waits there, then the caller's own, then those at work."""
    return min(map(_urgency, found.waiting), default=len(_URGENCY)), not found.current, not found.working
