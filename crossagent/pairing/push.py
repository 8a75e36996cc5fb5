"""The gate before a push: checks the net change of the commits that a remote is about to get."""

from collections.abc import Iterable
from dataclasses import replace

from crossagent.changes.pushed import PushedRange, RefUpdate, pushed_ranges
from crossagent.changes.scope import resolve_scope
from crossagent.changes.snapshots import survey
from crossagent.model.records import Check
from crossagent.pairing.branches import branch_of
from crossagent.pairing.call import Call
from crossagent.pairing.check import check
from crossagent.pairing.cover import Cover


def refused_refs(call: Call, updates: Iterable[RefUpdate]) -> dict[str, Check]:
    """Return the failed check of each of the remote's refs that would get code which is not covered."""
    refused = {}
    for pushed in pushed_ranges(call.workspace.worktree, updates):
        result = check(call, pushed.commits)
        if not result.passed:
            rewritten = _covered_by_replaced_commits(call, pushed)
            result.uncovered = [file for file in result.uncovered if file.path not in rewritten]
        if result.uncovered:
            refused[pushed.remote_ref] = result
    return refused


def _covered_by_replaced_commits(call: Call, pushed: PushedRange) -> set[str]:
    """Return the files that are covered once the work that a forced push replaces counts as covered.

    The remote has that work already, whoever wrote it, and a rebase only carries it over.
    """
    scope = resolve_scope(call.workspace, pushed.commits)
    if not pushed.replaced or scope.merged:  # a real merge must also be judged from its other parent
        return set()
    change = survey(replace(scope, merged=(pushed.replaced,)))
    covers = Cover(call, change, branch_of(call, scope)).for_commit()
    return {path for path, cover in covers.items() if not cover.why}
