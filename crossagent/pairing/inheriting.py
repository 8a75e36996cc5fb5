"""Finds the code that a call is about when it names none: that of an earlier round, as it is now."""

from contextlib import suppress

from crossagent.changes import ancestry
from crossagent.changes.scope import is_ancestor, resolve_scope
from crossagent.changes.snapshots import Change
from crossagent.errors import CrossagentError
from crossagent.model.topics import Round
from crossagent.pairing.asking import Ask, answered_topic, change_of
from crossagent.pairing.branches import branch_of
from crossagent.pairing.call import Call
from crossagent.pairing.topics import TopicMatch


def earlier_rounds(call: Call, ask: Ask, match: TopicMatch) -> list[Round]:
    """Return the rounds of the call's topic. A reply that starts a new one gets those that it answers."""
    store = call.store
    if topic := match.topic or match.predecessor:
        return store.rounds.of_topic(topic.id)
    if ask.diff or ask.refs or ask.selection or ask.kind in ("plan", "question"):
        return []
    topic = store.topics.get(ask.topic) or answered_topic(call, ask)
    if not topic:
        return []
    is_on_branch = any(branch.id == match.query.branch.id for branch in store.branches.of_topic(topic.id))
    return store.rounds.of_topic(topic.id) if is_on_branch or topic.worktree == call.worktree else []


def inherited_change(call: Call, last: Round) -> tuple[bool | str, Change] | None:
    """Return a `diff` argument for an earlier round's change, and that change as it is now, if any."""
    is_of_commits = last.target == "commit"
    for diff in _ranges_for(call, last) if is_of_commits else _diffs_for(call, last):
        with suppress(CrossagentError):  # a branch or commit that it names is gone
            change = change_of(call, diff)
            # After a switch, `HEAD` means another branch.
            if change.versions and (not is_of_commits or branch_of(call, change.scope).id == last.branch):
                return diff, change
    return None


def _ranges_for(call: Call, last: Round) -> list[bool | str]:
    """Return the ways to name a round's commits, the one that follows their branch best first."""
    branch = call.store.branches.get(last.branch)
    by_name = [f"{last.base}..refs/heads/{branch.name}"] if branch and branch.name else []
    return [last.diff, *by_name, f"{last.base}..{last.head}"]


def _diffs_for(call: Call, last: Round) -> list[bool | str]:
    """Return the ways to name a round's work in the worktree, some of which may have been committed since."""
    worktree = call.workspace.worktree
    diff = True if last.target == "hook" and not call.caller.git_index else last.diff
    # After an amend or a rebase, this is the last commit that both histories share.
    base = ancestry.merge_base(worktree, last.base, "HEAD") if last.base else None
    if not base:
        return [diff]
    # What a rebase or a pull has brought in from the trunk is not the topic's work.
    trunk = ancestry.find_trunk(worktree)
    fork_point = trunk and ancestry.merge_base(worktree, trunk.ref, "HEAD")
    is_own_trunk = trunk and not trunk.upstream and trunk.name == call.workspace.branch()
    bases: list[bool | str] = [base]
    if fork_point and not is_own_trunk and is_ancestor(worktree, base, fork_point):
        bases.insert(0, fork_point)
    names_a_ref = isinstance(diff, str) and diff not in ("staged", last.base)
    is_uncommitted = resolve_scope(call.workspace, True).head == last.base
    still_fits = names_a_ref or is_uncommitted or diff == "staged"
    return list(dict.fromkeys([diff, *bases] if still_fits else [*bases, diff]))
