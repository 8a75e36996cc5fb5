"""Finds the record of a branch, and keeps it with the work through `switch -c`, renames and landings."""

from crossagent.changes import reflog
from crossagent.changes.ancestry import branch_of_range_end, find_trunk, sides_in
from crossagent.changes.reflog import Fork, Merge
from crossagent.changes.scope import Scope, is_ancestor
from crossagent.changes.snapshots import saved_versions
from crossagent.model.branches import Branch, ReflogPosition
from crossagent.model.snapshots import blob_of
from crossagent.model.topics import Topic, TrackedFinding
from crossagent.pairing.call import Call
from crossagent.pairing.landing import end_landed_work, has_landed, is_taken_back

_DAY_SECONDS = 24 * 3600


def current_branch(call: Call) -> Branch:
    """Return the record of the branch that is checked out. One that is not stored yet has no id."""
    _follow_reflog(call)
    return _record_of(call, call.workspace.branch())


def branch_of(call: Call, scope: Scope | None) -> Branch:
    """Return the record of the branch that a change belongs to. That of `A..B` is B."""
    current = current_branch(call)
    name = branch_of_range_end(scope.worktree, scope.end, scope.head) if scope and scope.end else None
    return _record_of(call, name) if name else current


def stored_branch(call: Call, branch: Branch) -> Branch:
    """Return a branch's record with an id. The caller holds a transaction, and stores new work in it."""
    record = call.store.branches.get(branch.id) or _record_of(call, branch.name)
    if record.name and not record.birth:
        record.birth = reflog.birth_of(call.workspace, record.name)
    # No fork that has already happened may take the new work along.
    _follow_reflog(call)
    call.store.reflog_positions.put(reflog.present_position(call.workspace))
    return call.store.branches.put(record)


def _record_of(call: Call, name: str | None) -> Branch:
    """Return the record of the branch that has this name now, and not that of a deleted namesake."""
    branches = call.store.branches
    if name is None:
        return branches.nameless_in(call.worktree) or Branch(name=None, worktree=call.worktree)
    birth = reflog.birth_of(call.workspace, name)

    def is_the_same(record: Branch) -> bool:
        return not (birth and record.birth) or birth == record.birth

    if record := next(filter(is_the_same, branches.named(name)), None):
        return record
    for former in reflog.former_names(call.workspace, name):
        if record := next(filter(is_the_same, branches.named(former)), None):
            return branches.rename(record, name)
    return Branch(name=name, birth=birth)


def _follow_reflog(call: Call) -> None:
    """Let the records follow the forks and merges that this worktree has seen since the last call."""
    if not _new_events(call):
        return
    with call.store.transaction():
        # A worktree has topics but no position only if an earlier release stored them.
        is_upgrade = not call.store.reflog_positions.get(call.workspace.checkout)
        for event in _new_events(call):  # another process may have followed them meanwhile
            if isinstance(event, Fork):
                _follow_fork(call, event, is_upgrade)
            elif not is_upgrade:
                _follow_merge(call, event)
        call.store.reflog_positions.put(reflog.present_position(call.workspace))


def _new_events(call: Call) -> list[Fork | Merge]:
    if not call.workspace.checkout:
        return []
    position = call.store.reflog_positions.get(call.workspace.checkout)
    if not position and call.store.topics.latest(call.worktree, 0, 1):
        position = ReflogPosition(at=0)  # an earlier release stored that topic, and followed no fork
    return reflog.events_since(call.workspace, position) if position else []


def _follow_merge(call: Call, merge: Merge) -> None:
    """Put the topics that have open findings on code on the branch into which that code was merged."""
    store = call.store
    merged = _record_of(call, merge.old)
    with_findings = dict.fromkeys(tracked.topic for tracked in store.findings.open_on(merged))
    topics = [topic for topic in map(store.topics.get, with_findings) if topic and topic.kind != "plan"]
    if topics:
        target = store.branches.put(_record_of(call, merge.new))
        for topic in topics:
            store.topics.add_to(target, topic)


def _follow_fork(call: Call, fork: Fork, is_upgrade: bool) -> None:
    """Put the old branch's present work on the new one. An old one with commits keeps it too."""
    store = call.store
    old = _record_of(call, fork.old)
    new = _record_of(call, fork.new)
    trunk = find_trunk(call.workspace.worktree)
    if not old.id or (new.id and not is_upgrade) or (trunk and trunk.name == fork.new and fork.old):
        return
    has_own_commits = False
    if old.name and trunk and old.name != trunk.name:
        has_own_commits = not is_ancestor(call.workspace.worktree, fork.commit, f"refs/heads/{trunk.name}")
    if is_upgrade:
        work = [topic for topic in store.topics.of_work(old) if int(topic.active_at) <= fork.at]
        work = work if has_own_commits else _last_stretch(call, old, work, fork)
        new.birth = reflog.birth_of(call.workspace, fork.new)
    else:
        old = end_landed_work(call, old, fork.commit)
        work = store.topics.of_work(old)
    store.branches.put(new)
    for topic in work:
        if has_own_commits:
            store.topics.add_to(new, topic)
        elif topic.worktree == call.worktree and not has_landed(call, old, topic, fork.commit):
            is_thrown_away = fork.new == call.workspace.branch() and is_taken_back(call, topic)
            if topic.status == "open" or not is_thrown_away:
                store.topics.move(topic, old, new)
    for topic in _topics_of_comments(call, old, fork):
        if has_own_commits:
            store.topics.add_to(new, topic)
        elif topic.worktree == call.worktree:
            store.topics.move(topic, old, new)


def _topics_of_comments(call: Call, branch: Branch, fork: Fork) -> list[Topic]:
    """Return the topics of the comments that a fork takes: the present work's, and open ones of any age."""
    topics = [
        call.store.topics.get(tracked.topic)
        for tracked in call.store.findings.comments_on(branch.id)
        if tracked.finding.state == "open" or tracked.raised_at > branch.landed_at
        if not _was_put_aside(call, tracked, fork)
    ]
    return [*filter(None, topics)]


def _was_put_aside(call: Call, tracked: TrackedFinding, fork: Fork) -> bool:
    """Return whether a comment is on uncommitted work that a fork did not take, as after `git stash`."""
    comment = tracked.comment
    if not comment or not comment.side or comment.head != fork.commit:
        return False
    worktree = call.workspace.worktree
    path = tracked.finding.path
    committed = blob_of(sides_in(worktree, fork.commit, [path])[path])
    if committed == blob_of(comment.side):
        return False
    has_work_now = blob_of(saved_versions(worktree, [path])[path]) != committed
    return call.workspace.branch() == (fork.old if has_work_now else fork.new)


def _last_stretch(call: Call, branch: Branch, topics: list[Topic], fork: Fork) -> list[Topic]:
    """Return those of an earlier release's topics, given newest first, that were under way at a fork.

    That release recorded no landings. So the work goes back to a topic that has landed, or to a day's pause.
    """
    stretch: list[Topic] = []
    for topic in topics:
        if topic.worktree != call.worktree:
            continue
        is_before_pause = bool(stretch) and stretch[-1].active_at - topic.active_at > _DAY_SECONDS
        if is_before_pause or _may_have_landed(call, branch, topic, fork):
            break
        stretch.append(topic)
    return stretch


def _may_have_landed(call: Call, branch: Branch, topic: Topic, fork: Fork) -> bool:
    """Return whether a topic's change had landed. Where none was stored, as in format 1, an AGREE counts."""
    if any(round_.base for round_ in call.store.rounds.of_topic(topic.id)):
        return has_landed(call, branch, topic, fork.commit)
    return topic.kind == "implementation" and topic.status == "agreed"
