"""Gathers what is stored of a branch or a topic, and has it written as markdown."""

import math
import sys
from collections.abc import Sequence

from crossagent.changes import reflog
from crossagent.changes.ancestry import find_trunk
from crossagent.changes.worktrees import list_worktrees
from crossagent.exports import markdown
from crossagent.exports.local_paths import without_local_paths
from crossagent.model.branches import Branch
from crossagent.model.records import Finding
from crossagent.model.topics import Round, Topic
from crossagent.pairing import history, memory
from crossagent.pairing.branches import current_branch
from crossagent.pairing.call import Call
from crossagent.pairing.findings import as_they_stand
from crossagent.pairing.landing import end_landed_work
from crossagent.pairing.reviews import present_escalation, stored_review

_MOST_CONVERSATIONS = 10
_MOST_COMMENTS = 50


def branch_record(call: Call) -> str:
    """Return the record of the checked-out branch for a pull request, or "" if nothing is stored for it."""
    branch = current_branch(call)
    if not branch.id:
        return ""
    trunk = find_trunk(call.workspace.worktree)
    if branch.name and not (trunk and trunk.name == branch.name):
        return _record(call, branch, is_checked_out=True)
    # The trunk never ends, and neither does the work on no branch, so their record is one piece of work.
    branch = end_landed_work(call, branch)
    if call.store.topics.of_work(branch):
        return _record(call, branch, is_checked_out=True, after=branch.landed_at)
    return _record(call, branch, is_checked_out=True, after=branch.landed_before)


def records_of_all_branches(call: Call) -> str:
    """Return the whole record of each branch, one after the other."""
    current = current_branch(call)
    records = [_record(call, branch, branch.id == current.id) for branch in call.store.branches.all()]
    return "\n".join(filter(None, records))


def topic_record(call: Call, id_: str) -> str:
    """Return the record of one topic for a pull request."""
    topic = history.find_topic(call, id_)
    return _published(call, markdown.topic_record(*_logged(call, topic)), [topic])


def conversations(call: Call, id_: str | None = None, all_branches: bool = False) -> str:
    """Return all that was said in one topic, or in the latest ones of this branch or of every branch."""
    if id_:
        topics = [history.find_topic(call, id_)]
    else:
        topics = history.latest_topics(call, 0, _MOST_CONVERSATIONS, all_branches)
    said = [markdown.conversation(*_logged(call, topic)) for topic in reversed(topics)]
    own = [] if id_ else call.store.findings.comments_on(current_branch(call).id)[-_MOST_COMMENTS:]
    return "\n".join(filter(None, [*said, markdown.comments(as_they_stand(call, own))]))


def _record(call: Call, branch: Branch, is_checked_out: bool, after: float = 0) -> str:
    """Return the record of what was done on a branch after a time, or "" if nothing was."""
    store = call.store
    topics = [topic for topic in store.topics.of_branch(branch.id, 0, sys.maxsize) if topic.active_at > after]
    topics.reverse()
    approved = {
        file
        for voucher in store.vouchers.of_branch(branch.id)
        if voucher.by == "human" and voucher.at > after
        for file in voucher.files
    }
    comments = [
        tracked
        for tracked in store.findings.comments_on(branch.id)
        if tracked.raised_at > after or tracked.finding.state == "open"
    ]
    if not topics and not approved and not comments:
        return ""
    work = branch.model_copy(update={"landed_at": after})
    plan = memory.agreed_plan(store, work)
    logged = [_logged(call, topic, branch) for topic in topics]
    record = markdown.LoggedBranch(
        name=branch.name,
        task=memory.task_of(store, work),
        plan=[round_.message for round_ in plan.rounds if _is_on(round_, branch)] if plan else [],
        topics=logged,
        findings=_findings(call, logged, is_checked_out),
        comments=as_they_stand(call, comments),
        approved=sorted(approved),
    )
    return _published(call, markdown.branch_record(record), topics)


def _logged(call: Call, topic: Topic, branch: Branch | None = None) -> markdown.LoggedTopic:
    """Return a topic with its rounds and escalations. With a branch, leave out those of other branches."""
    rounds = call.store.rounds.of_topic(topic.id)
    escalations = call.store.escalations.of_topic(topic.id)
    summary = history.summary_of(call, topic)
    if branch and not all(_is_on(round_, branch) for round_ in rounds):
        rounds = [round_ for round_ in rounds if _is_on(round_, branch)]
        raised = {round_.escalation for round_ in rounds}
        escalations = [
            tracked for tracked in escalations if tracked.id in raised or tracked.branch == branch.name
        ]
    if branch:
        summary = summary.model_copy(update={"branch": None, "verdict": None})  # the record has its own
    return markdown.LoggedTopic(
        summary,
        [(round_.message, stored_review(call, round_)) for round_ in rounds],
        [present_escalation(call, tracked) for tracked in escalations],
    )


def _is_on(round_: Round, branch: Branch) -> bool:
    """Return whether a round was held on this branch, or before this one was made from the round's."""
    return round_.branch == branch.id or math.floor(round_.created_at) <= reflog.time_of(branch.birth)


def _findings(call: Call, topics: Sequence[markdown.LoggedTopic], is_checked_out: bool) -> list[Finding]:
    """Return each finding of these topics once, in its present state."""
    ids = [finding.id for topic in topics for _, review in topic.rounds for finding in review.findings]
    stored = [*filter(None, map(call.store.findings.get, dict.fromkeys(ids)))]
    return [tracked.finding for tracked in (as_they_stand(call, stored) if is_checked_out else stored)]


def _published(call: Call, text: str, topics: Sequence[Topic]) -> str:
    """Return a record of these topics with the paths of this machine taken out."""
    worktrees = {str(worktree.path) for worktree in list_worktrees(call.workspace)}
    worktrees |= {topic.worktree for topic in topics}
    return without_local_paths(text, worktrees, [file for topic in topics for file in topic.files])
