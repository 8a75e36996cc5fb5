"""Finds out where a topic's change has got to, and ends a branch's present work once that has landed."""

from collections.abc import Mapping

from crossagent.changes import ancestry
from crossagent.changes.contents import ContentReader
from crossagent.changes.scope import is_ancestor
from crossagent.changes.snapshots import saved_versions
from crossagent.model.branches import Branch
from crossagent.model.continuity import is_unrelated_task
from crossagent.model.snapshots import Version
from crossagent.model.steps import ChangedLines
from crossagent.model.topics import Round, Topic
from crossagent.pairing.call import Call
from crossagent.pairing.presence import GONE, still_there

_JUST_AFTER_SECONDS = 0.001


def end_landed_work(call: Call, branch: Branch, head: str = "HEAD") -> Branch:
    """Store that a branch's work has landed, if its last agreed implementation has. Return the record.

    `head` stands in for the trunk where that has no remote copy and is the branch itself.
    """
    store = call.store
    work = store.topics.of_work(branch)
    if not branch.name and work and _was_left_behind(call, work[0], head):
        return _end_work(call, branch, work[0], [])
    implemented = (topic for topic in work if topic.is_implemented and _last_diff(call, topic))
    landed = next(implemented, None)
    if not landed or not has_landed(call, branch, landed, head):
        return branch
    earlier = [topic for topic in work if topic.active_at < landed.active_at]
    going_on = [topic for topic in earlier if _goes_on(call, branch, topic, work, head)]
    _settle_findings_on_replaced_code(call, branch)
    return _end_work(call, branch, landed, going_on)


def has_landed(call: Call, branch: Branch, topic: Topic, head: str = "HEAD") -> bool:
    """Return whether the trunk has most of a topic's change, and of the branch's commits before it."""
    reviewed = _last_diff(call, topic)
    if not reviewed:
        return False
    worktree = call.workspace.worktree
    trunk = ancestry.find_trunk(worktree)
    if trunk and branch.name and (trunk.upstream or trunk.name != branch.name):
        head = trunk.ref
    if not _is_mostly_in_commit(call, head, _changed_files(call, reviewed)):
        return False
    # A change that only takes the branch's own lines out looks landed, as the trunk lacks them too.
    is_on_own_commits = reviewed.target == "commit" and branch.name and trunk and trunk.name != branch.name
    tip = f"refs/heads/{branch.name}" if is_on_own_commits else reviewed.head
    fork_point = tip and ancestry.merge_base(worktree, head, tip)
    committed = ancestry.changes_between(worktree, fork_point, tip) if fork_point and tip else []
    return not committed or _is_mostly_in_commit(call, head, committed)


def is_on_disk(call: Call, topic: Topic) -> bool:
    """Return whether the worktree has most of the change that a topic last sent, committed or not."""
    reviewed = _last_diff(call, topic)
    versions = _changed_files(call, reviewed) if reviewed else []
    sides = saved_versions(call.workspace.worktree, [version.path for version in versions])
    reader = ContentReader(call.workspace.worktree, call.store.steps.digests)
    reader.look_on_disk(sides)
    return _has_most_lines(reader, sides, versions)


def is_taken_back(call: Call, topic: Topic) -> bool:
    """Return whether each file of the change that a topic last sent is as it was before that change."""
    reviewed = _last_diff(call, topic)
    before = {version.path: version.before for version in _changed_files(call, reviewed)} if reviewed else {}
    return bool(before) and saved_versions(call.workspace.worktree, before) == before


def _was_left_behind(call: Call, topic: Topic, head: str) -> bool:
    """Return whether a detached HEAD has moved to a commit that has nothing to do with a topic."""
    reviewed = _last_diff(call, topic)
    if not reviewed or not reviewed.head or is_ancestor(call.workspace.worktree, reviewed.head, head):
        return False
    return not is_on_disk(call, topic)


def _goes_on(call: Call, branch: Branch, topic: Topic, work: list[Topic], head: str) -> bool:
    """Return whether an earlier topic is other work than that which has landed, and is still under way."""
    if topic.kind == "plan":
        later = [other for other in work if other.active_at > topic.active_at]
        is_taken_up = any(
            other.is_implemented and not is_unrelated_task(topic.task, other.task) for other in later
        )
        return topic.status != "lapsed" and not is_taken_up and all(other.kind != "plan" for other in later)
    return topic.status == "open" and is_on_disk(call, topic) and not has_landed(call, branch, topic, head)


def _settle_findings_on_replaced_code(call: Call, branch: Branch) -> None:
    """Settle earlier work's findings whose code a commit has removed, so that they do not pile up."""
    if call.workspace.branch() != branch.name:
        return
    store = call.store
    worktree = call.workspace.worktree
    work = {topic.id for topic in store.topics.of_work(branch)}
    earlier = [tracked for tracked in store.findings.open_on(branch) if tracked.topic not in work]
    left = {tracked.id for tracked in still_there(store, branch, call.workspace, earlier)}
    gone = [tracked for tracked in earlier if tracked.id not in left]
    paths = {tracked.finding.path for tracked in gone}
    on_disk = saved_versions(worktree, paths)
    committed = ancestry.sides_in(worktree, "HEAD", paths)
    with store.transaction():
        for tracked in filter(None, (store.findings.get(tracked.id) for tracked in gone)):
            finding = tracked.finding
            if finding.state == "open" and on_disk.get(finding.path) == committed.get(finding.path):
                finding.state = "settled"
                finding.reason = GONE
                tracked.told = True
                store.findings.put(tracked)


def _end_work(call: Call, branch: Branch, last: Topic, going_on: list[Topic]) -> Branch:
    """End the present work with its last topic. Those that go on become the start of the next."""
    store = call.store
    ended = {"landed_at": last.active_at, "landed_before": branch.landed_at}
    with store.transaction():
        for topic in filter(None, (store.topics.get(topic.id) for topic in going_on)):
            topic.active_at = max(topic.active_at, last.active_at + _JUST_AFTER_SECONDS)
            store.topics.put(topic)
        return store.branches.put(branch.model_copy(update=ended))


def _last_diff(call: Call, topic: Topic) -> Round | None:
    return next((round_ for round_ in reversed(call.store.rounds.of_topic(topic.id)) if round_.base), None)


def _changed_files(call: Call, round_: Round) -> list[Version]:
    return [version for version in call.store.snapshot(round_).versions if version.shown_as == "diff"]


def _is_mostly_in_commit(call: Call, commit: str, versions: list[Version]) -> bool:
    sides = ancestry.sides_in(call.workspace.worktree, commit, [version.path for version in versions])
    return _has_most_lines(ContentReader(call.workspace.worktree, call.store.steps.digests), sides, versions)


def _has_most_lines(reader: ContentReader, sides: Mapping[str, str], versions: list[Version]) -> bool:
    """Return whether these contents have over half of a change's lines, squashed or formatted as may be."""
    if all(sides[version.path] == version.after for version in versions):
        return bool(versions)
    if all(sides[version.path] == ("" if version.source else version.before) for version in versions):
        return False
    reader.load(
        [*sides.values(), *(side for version in versions for side in (version.before, version.after))]
    )
    changed = found = 0
    for version in versions:
        before = reader.content(version.before)
        lines = ChangedLines.between(before, reader.content(version.after))
        changed += lines.total
        found += lines.shared_with(ChangedLines.between(before, reader.content(sides[version.path])))
    return 2 * found > changed
