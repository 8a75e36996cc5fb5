"""Decides how much of each file's change is covered: made only of steps that are agreed or vouched for."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

from crossagent.changes import ancestry, merges, own_commits
from crossagent.changes.carrying import nearest_route
from crossagent.changes.contents import ContentReader
from crossagent.changes.snapshots import Change, file_status
from crossagent.model.branches import Branch
from crossagent.model.notes import Note
from crossagent.model.snapshots import Version
from crossagent.model.steps import ChangedLines, FileContent, Step, steps_that_may_help
from crossagent.pairing.blocking_comments import BlockingComments
from crossagent.pairing.blocking_errors import BlockingErrors
from crossagent.pairing.branches import branch_of
from crossagent.pairing.call import Call
from crossagent.pairing.lineage import FileSteps, Lineage
from crossagent.pairing.rulings import Ruling


class FileCover(NamedTuple):
    """How far one file's change is covered."""

    why: Note | None  # None: all of it is
    steps: tuple[Step, ...] = ()  # those that cover it, or cover `partly`
    partly: FileContent | None = None  # the nearest covered content, where some of the change is
    source: str | None = None  # the file that an agreed rename took it from

    @property
    def unseen(self) -> str | None:
        """Why a peer that agreed was only told the file's name, if one was."""
        return next((step.unseen for step in self.steps if step.unseen), None)


def judge(call: Call, change: Change) -> dict[str, FileCover]:
    """Return the cover of each file of a change. In a merge, a file is judged from each of the parents."""
    branch = branch_of(call, change.scope)
    covers: dict[str, FileCover] = {}
    for from_parent in (change, *merges.from_other_parents(change)):
        for path, cover in Cover(call, from_parent, branch).for_commit().items():
            if path not in covers or (cover.why and not covers[path].why):
                covers[path] = cover
    return covers


class Cover:
    """Covers the files of one change. `counts` can leave out the agreements of some peers."""

    def __init__(
        self, call: Call, change: Change, branch: Branch, counts: Callable[[Ruling], bool] = lambda _: True
    ) -> None:
        self._call = call
        self._change = change
        self._scope = change.scope
        self._branch = branch
        self._versions = {version.path: version for version in change.versions.values()}
        self._commits_since = cache(
            lambda base: own_commits.by_file(change.scope.worktree, base, change.scope.base)
        )
        self.steps = FileSteps(call, change, branch, counts)
        self.reader = ContentReader(change.scope.worktree, call.store.steps.digests, change)

    @cached_property
    def lineages(self) -> dict[str, Lineage]:
        return self.steps.lineages()

    def by_steps(self) -> dict[str, FileCover]:
        """Return the cover that the agreed steps give to each file, by its path."""
        covers = {}
        to_carry = {}
        for path, lineage in self.lineages.items():
            version = self._versions[path]
            if cover := self._exact_cover(version, lineage):
                covers[path] = cover
            else:
                earlier = self.steps.under_names_in_other_bases(version)
                to_carry[path] = lineage._replace(steps=[*earlier, *lineage.steps])
        self.reader.load(
            side
            for path, lineage in to_carry.items()
            for last in lineage.steps[-1:]
            for side in (lineage.start, self._versions[path].after, last.before, last.after)
        )
        for path, lineage in to_carry.items():
            covers[path] = self._carried_cover(self._versions[path], lineage)._replace(source=lineage.source)
        return covers

    def for_commit(self) -> dict[str, FileCover]:
        """Return the cover of each file, which an open error or comment can take away again."""
        covers = self.by_steps()
        errors = BlockingErrors(self._call, self._branch, self.reader)
        comments = BlockingComments(self._call, self._branch, self._change)
        for path, cover in covers.items():
            agreed_on = {ruling.branch for ruling in map(self.steps.rulings.on, cover.steps) if ruling}
            for error in () if cover.why else errors.on(self._versions[path], agreed_on):
                if not self.steps.rulings.is_overruled(error, self.steps.of(path)):
                    covers[path] = FileCover(Note("open_error", error.id))
            if not cover.why and (why := comments.why(self._versions[path], agreed_on)):
                covers[path] = FileCover(why)
        return covers

    def of_part(self, part: Version, counts: Callable[[Step], bool] = lambda _: True) -> FileCover:
        """Return the cover that a part of a file's change would have alone, from the steps that count."""
        earlier = self.steps.under_names_in_other_bases(self._versions[part.path])
        lineage = Lineage(part.before, [*filter(counts, (*earlier, *self.lineages[part.path].steps))])
        return self._exact_cover(part, lineage) or self._carried_cover(part, lineage)

    def _exact_cover(self, version: Version, lineage: Lineage) -> FileCover | None:
        """Return a cover if agreed steps lead from the very start to the very end, which needs no lines."""
        reached: dict[str, tuple[Step, ...]] = dict.fromkeys((lineage.start, version.before), ())
        if version.after in reached:  # it is one half of a rename, with no edit
            return FileCover(None)
        for step in lineage.steps:
            if step.before in reached and step.after == version.after and self.steps.is_agreed(step):
                return FileCover(None, (step,))
        for step in lineage.steps:
            if step.before in reached and step.after not in reached and self.steps.is_agreed(step):
                reached[step.after] = (*reached[step.before], step)
        return FileCover(None, reached[version.after]) if version.after in reached else None

    def _carried_cover(self, version: Version, lineage: Lineage) -> FileCover:
        """Return the cover that the agreed steps give when they are carried over to the file's start."""
        if not lineage.steps:
            return FileCover(self._why_uncovered(version, [], is_partly=False))
        start = self.reader.content(lineage.start)
        goal = self.reader.content(version.after)
        portable = [step for step in lineage.steps if step.seen != "merging"]
        steps = [*filter(self.steps.is_agreed, steps_that_may_help(portable, start, goal))]
        self.reader.load(side for step in steps for side in (step.before, step.after))
        changes = [(self.reader.content(step.before), self.reader.content(step.after)) for step in steps]
        route = nearest_route(start, goal, changes)
        used = tuple(steps[at] for at in route.used)
        if route.content == goal:
            return FileCover(None, used)
        for step in lineage.steps:
            if step.after == version.after and self.steps.is_agreed(step) and self._fits_base(step, version):
                return FileCover(None, (step,))
        wanted = ChangedLines.between(start, goal)
        alike = [
            step for step in lineage.steps if step.after == version.after or step.changed_lines == wanted
        ]
        why = self._why_uncovered(version, alike, is_partly=bool(route.used))
        return FileCover(why, used, route.content if used else None)

    def _fits_base(self, step: Step, version: Version) -> bool:
        """Return whether a step to a file's present content counts although it started from another."""
        round_ = self._call.store.rounds.get(step.round)
        scope = self._scope
        if round_ and step.seen == "undated":
            return ancestry.last_changed_at(scope.worktree, scope.base, version.path) <= round_.created_at
        if not round_ or not round_.base or step.seen != "shown" or step.source:
            return False
        # Work in progress may be tidied into what was agreed. What a peer has agreed is no such work.
        commits = self._commits_since(round_.base).get(version.path)
        if not commits or commits.is_shared or not commits.may_be_replaced_by(version.after):
            return False
        return not any(
            other.after == version.before and self.steps.is_agreed(other)
            for other in self.steps.of(version.path)
        )

    def _why_uncovered(self, version: Version, alike: list[Step], is_partly: bool) -> Note:
        """Return the most telling reason why a file is not covered, given the steps with the same change."""
        if other_half := self._missing_half(version, alike):
            return Note("half_renamed", other_half)
        if self._call.redactor.withholds(version.path) and version.after:
            return Note("needs_approval", "withheld")
        ruled = [(ruling.at, step) for step in alike if (ruling := self.steps.rulings.on(step))]
        latest = max(reversed(ruled), key=lambda pair: pair[0])[1] if ruled else None
        why = self.steps.why_not(latest) if latest else None
        return why or Note("seen_in_part" if is_partly or latest else "unreviewed")

    def _missing_half(self, version: Version, alike: list[Step]) -> str | None:
        """Return the other name of an agreed rename that is whole on disk, and of which this is one half."""
        worktree = self._scope.worktree
        if version.after:
            renames = [step for step in alike if step.source and not version.before]
            sources = [step.source for step in renames if step.source and self.steps.is_agreed(step)]
            in_base = ancestry.sides_in(worktree, self._scope.base, sources)
            others = [name for name in sources if in_base[name] and not file_status(worktree, name.encode())]
        else:
            renames = [
                step
                for step in self._call.store.steps.renaming(version.path)
                if step.before == version.before
            ]
            targets = [step.path for step in renames if self.steps.is_agreed(step)]
            in_base = ancestry.sides_in(worktree, self._scope.base, targets)
            others = [name for name in targets if not in_base[name] and file_status(worktree, name.encode())]
        return next((name for name in others if name not in self._versions), None)
