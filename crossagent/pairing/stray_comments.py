"""Brings the human's comments onto the branch to which their code has gone.

A switch with uncommitted work, a stash and a squash all move code and leave no trace in the reflog.
"""

from collections.abc import Collection

from crossagent.changes.contents import ContentReader
from crossagent.changes.encoding import decode
from crossagent.changes.snapshots import Change
from crossagent.model.branches import Branch
from crossagent.model.findings import has_line_in_place
from crossagent.model.topics import TrackedFinding
from crossagent.pairing.branches import stored_branch
from crossagent.pairing.call import Call
from crossagent.pairing.cover import judge


def stray_comments(
    call: Call, branch: Branch, change: Change | None, answered: Collection[str]
) -> list[TrackedFinding]:
    """Return the open comments of other branches that hold this change at the gate, or are on its lines.

    The driver may have rewritten those lines, so for one that it has `answered` the file is enough.
    """
    elsewhere = call.store.findings.open_comments_beside(branch.id)
    if not elsewhere or not change:
        return []
    reasons = [cover.why for cover in judge(call, change).values() if cover.why]
    holding = {why.detail for why in reasons if why.kind == "open_comment"}
    return [
        tracked
        for tracked in elsewhere
        if tracked.id in holding
        or (
            tracked.id in answered
            and tracked.worktree == call.worktree
            and tracked.finding.path in change.paths
        )
        or _is_on_change(call, tracked, change)
    ]


def bring_along(call: Call, branch: Branch, strays: list[TrackedFinding]) -> None:
    """Put comments on a branch, and leave them on their own too. The caller holds the transaction."""
    for topic in filter(None, (call.store.topics.get(tracked.topic) for tracked in strays)):
        call.store.topics.add_to(stored_branch(call, branch), topic)


def _is_on_change(call: Call, tracked: TrackedFinding, change: Change) -> bool:
    """Return whether a change adds a comment's lines, or is the uncommitted work on which it was made."""
    versions = change.only({tracked.finding.path}).versions.values()
    if not tracked.comment or not (version := next(iter(versions), None)):
        return False
    if version.after and version.after == tracked.comment.side:
        return True
    reader = ContentReader(call.workspace.worktree, call.store.steps.digests, change)

    def has_its_lines(side: str) -> bool:
        return has_line_in_place(tracked, decode(b"".join(reader.text(side) or ())))

    is_same_work = tracked.worktree == call.worktree and tracked.comment.head == change.scope.head
    return has_its_lines(version.after) and (is_same_work or not has_its_lines(version.before))
