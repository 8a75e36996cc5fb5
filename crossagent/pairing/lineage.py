"""Gathers the steps of each changed file, under its present name and those that it had before."""

import posixpath
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from crossagent.changes import ancestry, merges
from crossagent.changes.snapshots import Change
from crossagent.model.branches import Branch
from crossagent.model.notes import Note
from crossagent.model.snapshots import Version
from crossagent.model.steps import Step
from crossagent.pairing.call import Call
from crossagent.pairing.rulings import Ruling, Rulings

_MOST_BASES = 3  # that are compared with the present one, to find renames
_MOST_ROUNDS = 10  # whose bases come into question for that


class Lineage(NamedTuple):
    """A changed file's first content, and the steps that could lead on from it, oldest first."""

    start: str
    steps: list[Step]
    source: str | None = None  # the file of the same change that an agreed rename took it from


class FileSteps:
    """The steps of one change's files. `counts` can leave out the agreements of some peers."""

    def __init__(self, call: Call, change: Change, branch: Branch, counts: Callable[[Ruling], bool]) -> None:
        self._store = call.store
        self._scope = change.scope
        self._branch = branch
        self._counts = counts
        self._versions = {version.path: version for version in change.versions.values()}
        self._merged_in = merges.steps_merged_in(change.scope)
        self._stored: dict[str, list[Step]] = {}
        self.rulings = Rulings(call)

    def of(self, path: str) -> list[Step]:
        """Return the steps under one name, agreed or not, oldest first."""
        if path not in self._stored:
            content = self._versions[path].after if path in self._versions else ""
            stored = self._store.steps.of_file(path, content, self._branch.id)
            self._stored[path] = [step for step in stored if step.seen != "merging" or self._scope.merged]
        return [*self._merged_in.get(path, ()), *self._stored[path]]

    def is_agreed(self, step: Step) -> bool:
        ruling = self.rulings.on(step)
        return bool(ruling and self._counts(ruling)) and not self.why_not(step)

    def why_not(self, step: Step) -> Note | None:
        """Return why a step covers nothing, or None if it is agreed."""
        version = self._versions.get(step.path)
        return self.rulings.why_not(step, self.of(step.path), version.after if version else "")

    def lineages(self) -> dict[str, Lineage]:
        """Return the lineage of each file. A name that a rename has vacated starts from nothing."""
        found = {path: self._lineage(version) for path, version in self._versions.items()}
        for source in {lineage.source for lineage in found.values()}:
            if source:
                found[source] = found[source]._replace(start="")
        return found

    def under_names_in_other_bases(self, version: Version) -> list[Step]:
        """Return a file's steps under the names that it had in earlier bases, as before main renamed it."""
        renames = self._renames_in_base
        if version.before:
            names = renames.get(version.path, set())
        else:  # git puts a new file where the rest of its folder went
            folder, name = posixpath.split(version.path)
            neighbours = {old for new in renames if posixpath.dirname(new) == folder for old in renames[new]}
            folders = {posixpath.dirname(old) for old in neighbours} - {folder}
            gone = {
                old for old in folders if not ancestry.has_path(self._scope.worktree, self._scope.base, old)
            }
            names = {posixpath.join(old, name) for old in gone}
        return [step for name in sorted(names) for step in self.of(name)]

    def _lineage(self, version: Version) -> Lineage:
        """Follow a file back through its agreed renames, to one that the base has."""
        steps = self.of(version.path)
        source = None
        seen = {version.path}
        pending = self._agreed_sources(version.path)
        while pending:
            name = pending.pop()
            if name in seen:
                continue
            seen.add(name)
            pending += self._agreed_sources(name)
            # The end of a file under its old name is no step towards its content under the new one.
            steps = [step for step in self.of(name) if step.after] + steps
            if not source and not version.before and self._is_vacated(name):
                source = name
        return Lineage(self._versions[source].before if source else version.before, steps, source)

    def _agreed_sources(self, path: str) -> list[str]:
        return [step.source for step in self.of(path) if step.source and self.is_agreed(step)]

    def _is_vacated(self, path: str) -> bool:
        """Return whether the change deletes a file, or puts in its place one that was agreed as new."""
        version = self._versions.get(path)
        if not version or not version.before:
            return False
        return not version.after or any(
            not step.before and step.after == version.after and self.is_agreed(step) for step in self.of(path)
        )

    @cached_property
    def _renames_in_base(self) -> dict[str, set[str]]:
        """Return the other names of each file that was renamed between an earlier base and this one."""
        scope = self._scope
        names = defaultdict(set)
        for base in [*merges.fork_points(scope), *self._bases_with_lost_files()[:_MOST_BASES]]:
            for version in ancestry.changes_between(scope.worktree, base, scope.base):
                if version.source:
                    names[version.path].add(version.source)
        return names

    def _bases_with_lost_files(self) -> list[str]:
        """Return the bases of recent rounds that had a file which neither this base nor this change has."""
        store = self._store
        rounds = [*store.rounds.of_work(self._branch)[:_MOST_ROUNDS], *store.rounds.newest(_MOST_BASES)]
        files: dict[str, set[str]] = defaultdict(set)
        for round_ in rounds:
            if round_.base and round_.base != self._scope.base:
                files[round_.base] |= {
                    version.path for version in store.snapshot(round_).versions if version.after
                }
        elsewhere = {path for paths in files.values() for path in paths} - self._versions.keys()
        in_base = ancestry.sides_in(self._scope.worktree, self._scope.base, elsewhere)
        return [base for base, paths in files.items() if any(not in_base[path] for path in paths & elsewhere)]
