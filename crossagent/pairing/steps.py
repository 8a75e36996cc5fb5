"""Makes the steps that a verdict or an approval will be about."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from crossagent.changes import ancestry, own_commits
from crossagent.changes.contents import ContentReader
from crossagent.changes.gathering import Gathered
from crossagent.changes.remainder import Remainder
from crossagent.changes.snapshots import Change
from crossagent.model.snapshots import Snapshot, Version, blob_of
from crossagent.model.steps import ChangedLines, Digests, Step
from crossagent.pairing.call import Call
from crossagent.pairing.unagreed import Unagreed


class NewSteps(NamedTuple):
    """Steps that are yet to be stored, with the digests of the contents that git may never have."""

    steps: list[Step]
    digests: dict[str, Digests]


def steps_of_round(call: Call, change: Change | None, sent: Unagreed | None, gathered: Gathered) -> NewSteps:
    """Return the steps that a round's verdict is about. `sent` is the part of `change` that was gathered."""
    snapshot = gathered.snapshot
    steps = _steps_of_quotes(call, snapshot)
    reader = sent.reader if sent else ContentReader(call.workspace.worktree, call.store.steps.digests)
    reader.look_on_disk({step.path: step.after for step in steps})
    if not sent:
        return with_lines(call, reader, steps)
    narrowed = {attachment.path for attachment in gathered.attachments if attachment.is_remainder}
    shown = _steps_of_diff(snapshot.versions, {path: sent.remainders[path] for path in narrowed})
    by_path = {step.path: step for step in shown}
    changed = set(change.paths) if change else set()
    for step in own_commits.tidying_steps(change) if change else ():
        if like := by_path.get(step.path):
            steps.append(step._replace(after=like.after, unseen=like.unseen, hidden=like.hidden))
        elif step.path not in changed or (not step.after and step.path in sent.change.paths):
            steps.append(step)
    return with_lines(call, reader, [*shown, *steps])


def _steps_of_diff(shown: Iterable[Version], remainders: Mapping[str, Remainder]) -> list[Step]:
    """Return the step that the peer sees of each file, and that from the base where it sees only the rest."""
    versions = [version for version in shown if version.shown_as == "diff"]
    renamed = {version.source for version in versions}
    steps = []
    for version in versions:
        if version.path in renamed and not version.after:  # neither half of a rename stands alone
            continue
        step = Step(
            version.path,
            version.before,
            version.after,
            version.source,
            unseen=version.unseen,
            hidden=version.hidden,
        )
        if remainder := remainders.get(version.path):
            steps.append(step._replace(before=remainder.agreed_side))
            steps.append(step._replace(seen="merging" if remainder.has_merged_lines else "implied"))
        else:
            steps.append(step)
    return steps


def _steps_of_quotes(call: Call, snapshot: Snapshot) -> list[Step]:
    """Return the steps to quoted files. One that is quoted whole is seen with all its changes so far.

    Beside a diff, quoted lines are only evidence, and the verdict is not about them.
    """
    versions = [version for version in snapshot.versions if version.shown_as != "diff" and version.after]
    steps = [
        Step(version.path, "", version.after, seen="quoted") for version in versions if not snapshot.base
    ]
    whole = {version.path: version.after for version in versions if version.shown_as == "file"}
    if whole and call.workspace.git_dir:
        worktree = call.workspace.worktree
        trunk = ancestry.find_trunk(worktree)
        fork_point = trunk and ancestry.merge_base(worktree, trunk.ref, "HEAD")
        starts = ancestry.sides_in(worktree, "HEAD", whole)
        if fork_point:
            # A quote does not show that it undoes somebody's commit.
            for path, commits in own_commits.by_file(worktree, fork_point, "HEAD").items():
                if path in whole and not commits.may_be_replaced_by(whole[path]):
                    del starts[path]
        at_fork = ancestry.sides_in(worktree, fork_point, whole) if fork_point else {}
        for path, side in (*starts.items(), *at_fork.items()):
            steps.append(Step(path, side, whole[path], seen="implied"))
    return [step for step in dict.fromkeys(steps) if step.before != step.after]


def with_lines(call: Call, reader: ContentReader, steps: list[Step]) -> NewSteps:
    """Add to each step the digests of the lines that it changes. None is kept of a withheld file."""
    redactor = call.redactor

    def may_keep(step: Step) -> bool:
        return step.seen != "quoted" and step.unseen != "withheld" and not redactor.withholds(step.path)

    reader.load(side for step in steps if may_keep(step) for side in (step.before, step.after))
    new = NewSteps([], {})
    for step in steps:
        if may_keep(step):
            lines = ChangedLines.between(reader.content(step.before), reader.content(step.after))
            step = step._replace(
                added=b"".join(lines.added.elements()), removed=b"".join(lines.removed.elements())
            )
            for side in (step.before, step.after):
                if (digests := reader.digests(side)) is not None and reader.may_be_lost(side):
                    new.digests[blob_of(side)] = digests
        new.steps.append(step)
    return new
