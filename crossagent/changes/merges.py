"""Works out what the other parents of a merge bring to a change."""

from collections import defaultdict
from dataclasses import replace

from crossagent.changes.ancestry import changes_between, merge_base
from crossagent.changes.scope import Scope, empty_tree
from crossagent.changes.snapshots import Change, survey
from crossagent.model.snapshots import Version
from crossagent.model.steps import Step


def fork_points(scope: Scope) -> list[str]:
    """Return the commit at which each parent that is merged in left the scope's base."""
    return [point for parent in scope.merged if (point := merge_base(scope.worktree, scope.base, parent))]


def steps_merged_in(scope: Scope) -> dict[str, list[Step]]:
    """Return, by path, what each parent that is merged in has done to a file since it left the base."""
    steps = defaultdict(list)
    for parent in scope.merged:
        for version in _brought_by(scope, parent):
            steps[version.path].append(Step(version.path, version.before, version.after, version.source))
    return steps


def from_other_parents(change: Change) -> list[Change]:
    """Return the change as each parent that is merged in sees it, in the files that this parent brings.

    Only from there does it show that the merge has dropped some of that parent's work.
    """
    scope = change.scope
    parts = []
    for parent in scope.merged:
        others = tuple(commit for commit in (scope.base, *scope.merged) if commit != parent)
        part = survey(replace(scope, base=parent, merged=others))
        brought = {path for version in _brought_by(scope, parent) for path in (version.path, version.source)}
        # One of those files may have another name on our side.
        ours = _brought_by(part.scope, scope.base)
        brought |= {version.path for version in ours if version.source and version.source in brought}
        parts.append(part.only(brought))
    return parts


def _brought_by(scope: Scope, parent: str) -> list[Version]:
    fork_point = merge_base(scope.worktree, scope.base, parent)
    return changes_between(scope.worktree, fork_point or empty_tree(scope.worktree), parent)
