"""Decides how much of each file's change is covered: made only of steps that are agreed or vouched for."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import NamedTuple

from crossagent.changes import ancestry, merges
from crossagent.changes.carrying import nearest_route
from crossagent.changes.contents import ContentReader
from crossagent.changes.snapshots import Change
from crossagent.model.branches import Branch
from crossagent.model.notes import Note
from crossagent.model.snapshots import Version, blob_of
from crossagent.model.steps import ChangedLines, FileContent, Step, steps_that_may_help
from crossagent.pairing.blocking_errors import BlockingErrors
from crossagent.pairing.branches import branch_of
from crossagent.pairing.call import Call
from crossagent.pairing.rulings import Ruling, Rulings

_BASES_SEARCHED_FOR_RENAMES = 3


class FileCover(NamedTuple):
    """How far one file's change is covered."""

    why: Note | None  # None: all of it is
    unseen: str | None = None  # why the peer that agreed was only told the file's name
    partly: FileContent | None = None  # the nearest covered content, where some of the change is


class _Lineage(NamedTuple):
    """A changed file with what it had under its former names: its first content, and its steps."""

    start: str
    source: str | None  # the deleted file that it was renamed from
    steps: list[Step]


def judge(call: Call, change: Change) -> dict[str, FileCover]:
    """Return the cover of each file of a change. In a merge, a file is judged from each of the parents."""
    branch = branch_of(call, change.scope)
    covers: dict[str, FileCover] = {}
    for side in (change, *merges.from_other_parents(change)):
        for path, cover in Cover(call, side, branch).files_less_errors().items():
            if path not in covers or (cover.why and not covers[path].why):
                covers[path] = cover
    return covers


class Cover:
    """Covers the files of one change. `counts` can leave out the agreements of some peers."""

    def __init__(
        self, call: Call, change: Change, branch: Branch, counts: Callable[[Ruling], bool] = lambda _: True
    ) -> None:
        self._call = call
        self._scope = change.scope
        self._branch = branch
        self._counts = counts
        self._versions = {version.path: version for version in change.versions.values()}
        self._rulings = Rulings(call)
        self._merged_in = merges.steps_merged_in(change.scope)
        self._stored: dict[str, list[Step]] = {}
        self.reader = ContentReader(change.scope.worktree, call.store.steps.digests, change)

    def files(self) -> dict[str, FileCover]:
        """Return the cover of each file, by its path."""
        lineages = {path: self._lineage(version) for path, version in self._versions.items()}
        renamed = {lineage.source for lineage in lineages.values()}
        covers = {
            path: FileCover(None) if path in renamed else self._exact_cover(self._versions[path], lineage)
            for path, lineage in lineages.items()
        }
        to_carry = {path: lineages[path] for path, cover in covers.items() if not cover}
        to_carry = {path: self._with_former_names(path, lineage) for path, lineage in to_carry.items()}
        self.reader.load(
            side
            for path, lineage in to_carry.items()
            if lineage.steps
            for side in (
                lineage.start,
                self._versions[path].after,
                lineage.steps[-1].before,
                lineage.steps[-1].after,
            )
        )
        return {
            path: cover or self._carried_cover(self._versions[path], to_carry[path])
            for path, cover in covers.items()
        }

    def files_less_errors(self) -> dict[str, FileCover]:
        """Return the cover of each file, less that which an open error of the branch takes away."""
        covers = self.files()
        errors = BlockingErrors(self._call, self._branch, self.reader)
        for path, cover in covers.items():
            for error in () if cover.why else errors.on(self._versions[path]):
                if not self._rulings.is_overruled(error, self.steps_of(path)):
                    covers[path] = FileCover(Note("open_error", error.id))
        return covers

    def steps_of(self, path: str) -> list[Step]:
        """Return the steps of a file, agreed or not, oldest first."""
        if path not in self._stored:
            content = self._versions[path].after if path in self._versions else ""
            self._stored[path] = self._call.store.steps.of_file(path, content, self._branch.id)
        return [*self._merged_in.get(path, ()), *self._stored[path]]

    def _is_agreed(self, step: Step) -> bool:
        ruling = self._rulings.on(step)
        return bool(ruling and self._counts(ruling)) and not self._why_not(step)

    def _why_not(self, step: Step) -> Note | None:
        return self._rulings.why_not(step, self.steps_of(step.path))

    def _lineage(self, version: Version) -> _Lineage:
        """Follow a file back through its agreed renames, to one that this change deletes."""
        names = [version.path]
        steps: list[Step] = []
        source = None
        for name in names:
            own = self.steps_of(name)
            # The end of a file under its old name is no step towards its content under the new one.
            steps = [step for step in own if step.after or name == version.path] + steps
            if (old := self._versions.get(name)) and not old.after and not version.before:
                source = source or name
            for step in own:
                if step.source and step.source not in names and self._is_agreed(step):
                    names.append(step.source)
        return _Lineage(self._versions[source].before if source else version.before, source, steps)

    def _with_former_names(self, path: str, lineage: _Lineage) -> _Lineage:
        """Add the steps from before the base renamed a file, as main may have under a branch's feet."""
        former = self._renamed_in_base.get(path) if self._versions[path].before else None
        return lineage._replace(steps=[*self.steps_of(former), *lineage.steps]) if former else lineage

    @cached_property
    def _renamed_in_base(self) -> dict[str, str]:
        """Return the former name of each file that was renamed between an earlier base and this one."""
        scope = self._scope
        bases = merges.fork_points(scope)
        for round_ in self._call.store.rounds.of_work(self._branch):
            if round_.base and round_.base not in (scope.base, *bases):
                bases.append(round_.base)
        return {
            version.path: version.source
            for base in bases[:_BASES_SEARCHED_FOR_RENAMES]
            for version in ancestry.changes_between(scope.worktree, base, scope.base)
            if version.source
        }

    def _exact_cover(self, version: Version, lineage: _Lineage) -> FileCover | None:
        """Return a cover if agreed steps lead from the very start to the very end, which needs no lines."""
        reached: dict[str, str | None] = {lineage.start: None}
        if lineage.start == version.after:  # it is only renamed
            return FileCover(None)
        for step in lineage.steps:
            if step.before in reached and step.after == version.after and self._is_agreed(step):
                return FileCover(None, step.unseen)
        for step in lineage.steps:
            if step.before in reached and step.after not in reached and self._is_agreed(step):
                reached[step.after] = step.unseen
        return FileCover(None, reached[version.after]) if version.after in reached else None

    def _carried_cover(self, version: Version, lineage: _Lineage) -> FileCover:
        """Return the cover that the agreed steps give when they are carried over to the file's start."""
        if not lineage.steps:
            return FileCover(self._why_uncovered(version, [], None))
        start = self.reader.content(lineage.start)
        goal = self.reader.content(version.after)
        wanted = ChangedLines.between(start, goal)
        steps = [step for step in steps_that_may_help(lineage.steps, start, goal) if self._is_agreed(step)]
        self.reader.load(side for step in steps for side in (step.before, step.after))
        changes = [(self.reader.content(step.before), self.reader.content(step.after)) for step in steps]
        route = nearest_route(start, goal, changes)
        if route.content == goal:
            return FileCover(None, next(filter(None, (steps[at].unseen for at in route.used)), None))
        to_here = [step for step in lineage.steps if step.after == version.after]
        if step := next((step for step in to_here if self._starts_here_too(step, version)), None):
            return FileCover(None, step.unseen)
        about_it = [step for step in lineage.steps if step in to_here or step.changed_lines == wanted]
        partly = route.content if route.used else None
        return FileCover(self._why_uncovered(version, about_it, partly), partly=partly)

    def _starts_here_too(self, step: Step, version: Version) -> bool:
        """Return whether an agreed step to the file's present content holds from the base's too."""
        round_ = self._call.store.rounds.get(step.round)
        if not round_ or not self._is_agreed(step):
            return False
        scope = self._scope
        if step.seen == "undated":
            return ancestry.last_changed_at(scope.worktree, scope.base, version.path) <= round_.created_at
        if not round_.base or step.seen != "shown" or step.source:
            return False
        # Work in progress may be tidied into what was agreed. If that was once committed, it is an old copy.
        since = ancestry.contents_of_own_commits(scope.worktree, round_.base, scope.base, version.path)
        return since is not None and blob_of(version.after) not in since

    def _why_uncovered(self, version: Version, about_it: list[Step], partly: FileContent | None) -> Note:
        """Return the most telling reason why a file is not covered, given the steps to its content."""
        if other_half := self._missing_half(version, about_it):
            return Note("half_renamed", other_half)
        if self._call.redactor.withholds(version.path) and version.after:
            return Note("needs_approval", "withheld")
        ruled = [(ruling.at, step) for step in about_it if (ruling := self._rulings.on(step))]
        latest = max(reversed(ruled), key=lambda pair: pair[0])[1] if ruled else None
        why = self._why_not(latest) if latest else None
        return why or Note("seen_in_part" if partly or latest else "unreviewed")

    def _missing_half(self, version: Version, about_it: Collection[Step]) -> str | None:
        """Return the other name of an agreed rename of which the change holds only this file."""
        if version.after:
            renames = [step for step in about_it if step.source and not version.before]
            others = [step.source for step in renames if step.source and self._is_agreed(step)]
            in_base = ancestry.sides_in(self._scope.worktree, self._scope.base, others)
            return next((name for name in others if in_base[name]), None)
        renames = self._call.store.steps.renaming(version.path)
        others = [step.path for step in renames if step.before == version.before and self._is_agreed(step)]
        return next((name for name in others if name not in self._versions), None)
