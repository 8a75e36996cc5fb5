"""Notices that a branch's work has landed in the trunk, which ends its plan and its task."""

from crossagent.changes.ancestry import find_trunk, sides_in
from crossagent.changes.contents import ContentReader
from crossagent.model.branches import Branch
from crossagent.model.snapshots import Version
from crossagent.model.steps import ChangedLines
from crossagent.model.topics import Topic
from crossagent.pairing.call import Call


def note_landing(call: Call, branch: Branch, head: str = "HEAD") -> Branch:
    """Return the record as it is once the landing of its last agreed implementation, if any, is stored.

    `head` stands in for the trunk where that has no remote copy and is the branch itself.
    """
    topic = call.store.topics.last_implemented(branch)
    if not topic or not has_landed(call, branch, topic, head):
        return branch
    landed = {"landed_at": topic.active_at, "landed_before": branch.landed_at}
    return call.store.branches.put(branch.model_copy(update=landed))


def has_landed(call: Call, branch: Branch, topic: Topic, head: str) -> bool:
    """Return whether the trunk has most of the change that a topic of this branch last sent."""
    store = call.store
    reviewed = next((round_ for round_ in reversed(store.rounds.of_topic(topic.id)) if round_.base), None)
    if not reviewed or not call.workspace.git_dir:
        return False
    trunk = find_trunk(call.workspace.worktree)
    if trunk and branch.name and (trunk.upstream or trunk.name != branch.name):
        head = trunk.ref
    versions = [version for version in store.snapshot(reviewed).versions if version.shown_as == "diff"]
    return _is_mostly_in(call, head, versions)


def _is_mostly_in(call: Call, commit: str, versions: list[Version]) -> bool:
    """Return whether a commit has over half of a change's lines, however it was squashed or reformatted."""
    sides = sides_in(call.workspace.worktree, commit, [version.path for version in versions])
    if all(sides[version.path] == version.after for version in versions):
        return bool(versions)
    if all(sides[version.path] == ("" if version.source else version.before) for version in versions):
        return False
    reader = ContentReader(call.workspace.worktree, call.store.steps.digests)
    reader.load(
        [*sides.values(), *(side for version in versions for side in (version.before, version.after))]
    )
    changed = landed = 0
    for version in versions:
        before = reader.content(version.before)
        agreed = ChangedLines.between(before, reader.content(version.after))
        changed += agreed.total
        landed += agreed.shared_with(ChangedLines.between(before, reader.content(sides[version.path])))
    return 2 * landed > changed
