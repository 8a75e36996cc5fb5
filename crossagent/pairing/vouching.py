"""Stores the steps that no peer rules on: the human's approvals, and the work of commit hooks."""

import time
from collections.abc import Collection, Iterable
from typing import Literal

from crossagent.changes import merges
from crossagent.changes.contents import ContentReader
from crossagent.changes.own_commits import steps_from_head
from crossagent.changes.snapshots import Change
from crossagent.model.branches import Branch
from crossagent.model.snapshots import Version
from crossagent.model.steps import Step, Voucher
from crossagent.pairing.branches import branch_of, current_branch, stored_branch
from crossagent.pairing.call import Call
from crossagent.pairing.steps import NewSteps, with_lines


def approve_change(call: Call, change: Change, paths: Collection[str]) -> None:
    """Store that the human vouches for the change to these files, as it stands."""
    _vouch(call, "human", branch_of(call, change.scope), _steps_of_approval(call, change, paths))


def approve_steps(call: Call, steps: NewSteps, errors: list[str]) -> str | None:
    """Store that the human vouches for these steps over only these errors, and return the voucher's id."""
    return _vouch(call, "human", current_branch(call), steps, errors)


def _steps_of_approval(call: Call, change: Change, paths: Collection[str]) -> NewSteps:
    """Return the steps that cover the change to these files: from its base, its other parents and HEAD."""
    parts = [change, *merges.from_other_parents(change)]
    steps = [
        Step(version.path, version.before, version.after)
        for part in parts
        for version in part.versions.values()
    ]
    steps += steps_from_head(change)
    reader = ContentReader(call.workspace.worktree, call.store.steps.digests, *parts)
    return with_lines(call, reader, [step for step in steps if step.path in paths])


def keep_lines(call: Call, change: Change) -> None:
    """Store the digests of a change's new lines, so that a content that is only on disk can end a step."""
    reader = ContentReader(call.workspace.worktree, call.store.steps.digests, change)
    steps = [Step(version.path, "", version.after) for version in change.versions.values()]
    digests = with_lines(call, reader, steps).digests
    with call.store.transaction():
        call.store.steps.keep_digests(digests)


def vouch_for_hook(call: Call, versions: Iterable[Version]) -> None:
    """Store that the repository's own commit hooks made these changes to covered content."""
    reader = ContentReader(call.workspace.worktree, call.store.steps.digests)
    steps = [Step(version.path, version.before, version.after) for version in versions]
    _vouch(call, "hook", current_branch(call), with_lines(call, reader, steps))


def _vouch(
    call: Call, by: Literal["human", "hook"], branch: Branch, new: NewSteps, errors: list[str] | None = None
) -> str | None:
    if not new.steps:
        return None
    store = call.store
    with store.transaction():
        branch = stored_branch(call, branch)
        files = sorted({step.path for step in new.steps})
        voucher = store.vouchers.put(
            Voucher(by=by, at=time.time(), branch=branch.id, files=files, errors=errors)
        )
        store.steps.add((step._replace(voucher=voucher.id) for step in new.steps), branch.id)
        store.steps.keep_digests(new.digests)
    return voucher.id
