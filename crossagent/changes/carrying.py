"""Carries agreed changes over to another content of their file, as git's three-way merge would.

Contents are compared by the digests of their lines, so no text is needed and none is written anywhere.
"""

import re
import tempfile
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.git import git_without_config
from crossagent.model.steps import ChangedLines, Digests, FileContent

_HUNK_HEADER = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
# These are the options with which git's merge compares two files.
_COMPARE = ("diff", "--no-index", "--unified=0", "--histogram", "--no-indent-heuristic")


class Replacement(NamedTuple):
    """One hunk with no context: the lines from `start` up to `end`, counted from 0, become `lines`."""

    start: int
    end: int
    lines: Digests

    @property
    def growth(self) -> int:
        return len(self.lines) - (self.end - self.start)


class Route(NamedTuple):
    """A content that agreed changes lead to, and the positions of those changes in the list of all."""

    content: FileContent
    used: tuple[int, ...] = ()


class _Change(NamedTuple):
    """An agreed change, and its position in the list of all."""

    position: int
    old: FileContent
    new: FileContent


def nearest_route(
    start: FileContent, goal: FileContent, changes: Sequence[tuple[FileContent, FileContent]]
) -> Route:
    """Return the content nearest to `goal` that these changes, or some of their hunks, make of `start`.

    Each change is its old and its new content, and the oldest comes first.
    """
    forwards = [_Change(position, old, new) for position, (old, new) in enumerate(changes)]
    backwards = [_Change(position, new, old) for position, old, new in reversed(forwards)]
    # We first take the changes back out of the goal, newest first. Only a hunk that is in the goal fits
    # there, so the changes of other branches and of long ago do not lead the search astray.
    undone = _search([Route(goal)], start, backwards)
    if undone.content == start:
        return Route(goal, undone.used)
    # That misses an agreed hunk that has been edited since, which only fits from the start.
    origins = [Route(start)]
    if undone.used:
        origins += [Route(content, undone.used) for content in _carried(undone.content, goal, start, goal)]
    return _search(origins, goal, forwards)


def _search(origins: list[Route], goal: FileContent, changes: Sequence[_Change]) -> Route:
    """Make each change in turn, and return the route that has come nearest to the goal.

    Trying every combination would take too long. A change is tried on its own old content or else the first
    origin, on the nearest content so far, and on the content to which all changes so far have led.
    """
    distance = cache(lambda route: _distance(route.content, goal))
    routes = {route.content: route for route in reversed(origins)}
    nearest = min(origins, key=distance)
    latest = origins[0]
    for position, old, new in changes:
        if nearest.content == goal:
            break
        continued = latest
        for origin in dict.fromkeys([continued, routes.get(old, origins[0]), nearest]):
            for content in _carried(old, new, origin.content, goal):
                route = routes.setdefault(content, Route(content, (*origin.used, position)))
                if content == goal:
                    return route
                nearest = min(route, nearest, key=distance)  # on a tie, what is agreed is the better start
                if origin == continued:
                    latest = route
    return nearest


def _distance(content: FileContent, goal: FileContent) -> tuple[bool, int, bool]:
    """Return how far a content is from the goal. Pairs of lines count too, or a move would cost nothing."""
    # They count double, so that half of a move is a gain even where its other half is in conflict.
    count = ChangedLines.between(content, goal).total + 2 * _changed_pairs(content, goal).total
    return content != goal, count, content.mode != goal.mode


@lru_cache(maxsize=16)
def _changed_pairs(old: FileContent, new: FileContent) -> ChangedLines:
    """Return the pairs of neighbouring lines that a change adds and removes."""

    def paired(content: FileContent) -> FileContent:
        return FileContent(lines=tuple(map(b"\n".join, pairwise((b"", *content.lines, b"")))))

    return ChangedLines.between(paired(old), paired(new))


@lru_cache(maxsize=64)
def replacements(old: Digests, new: Digests) -> list[Replacement]:
    """Return the hunks that make `new` of `old`, in their order."""
    return replacements_of_each([(old, new)])[0]


def replacements_of_each(pairs: Sequence[tuple[Digests, Digests]]) -> list[list[Replacement]]:
    """Return the hunks of each pair of an old and a new content, from at most one run of git."""
    plain = [_plain_replacements(old, new) for old, new in pairs]
    found = [hunks or [] for hunks in plain]
    for_git = [at for at, hunks in enumerate(plain) if hunks is None]
    if not for_git:
        return found
    with tempfile.TemporaryDirectory(prefix="crossagent-") as scratch:
        for side, folder in enumerate(("old", "new")):
            Path(scratch, folder).mkdir()
            for at in for_git:
                text = "\n".join(map(bytes.hex, pairs[at][side]))
                Path(scratch, folder, str(at)).write_text(f"{text}\n")
        output = git_without_config(Path(scratch), *_COMPARE, "old", "new")
    for patch in output.split(b"diff --git a/old/")[1:]:
        at = int(patch.partition(b" ")[0])
        for old_first, old_count, new_first, new_count in _HUNK_HEADER.findall(patch):
            removed = _range(old_first, old_count)
            added = _range(new_first, new_count)
            found[at].append(Replacement(removed.start, removed.stop, pairs[at][1][added.start : added.stop]))
    return found


def _plain_replacements(old: Digests, new: Digests) -> list[Replacement] | None:
    """Return the hunks if all the lines that both sides have pair up in order, which leaves no choice."""
    shared = set(old) & set(new)
    kept_old = [at for at, line in enumerate(old) if line in shared]
    kept_new = [at for at, line in enumerate(new) if line in shared]
    if [old[at] for at in kept_old] != [new[at] for at in kept_new]:
        return None
    kept = [(-1, -1), *zip(kept_old, kept_new, strict=True), (len(old), len(new))]
    return [
        Replacement(old_above + 1, old_below, new[new_above + 1 : new_below])
        for (old_above, new_above), (old_below, new_below) in pairwise(kept)
        if old_below - old_above > 1 or new_below - new_above > 1
    ]


def _range(first: bytes, count: bytes) -> range:
    """Return one side of a hunk's header, counted from 0. An empty side names the line before it."""
    length = int(count or 1)
    start = int(first) - 1 if length else int(first)
    return range(start, start + length)


def _carried(
    old: FileContent, new: FileContent, onto: FileContent, goal: FileContent
) -> Iterator[FileContent]:
    """Yield what a change makes of a content. The last one has only the hunks where the goal differs."""
    if onto == old:
        yield new
    if not (old.mode and new.mode and onto.mode and goal.mode):  # a file is added or deleted only whole
        return
    mode = new.mode if (onto.mode, goal.mode) == (old.mode, new.mode) else onto.mode
    # Most of a file's changes have nothing in common with the one that is wanted, and each diff runs git.
    if not _changed_pairs(old, new).shared_with(_changed_pairs(onto, goal)):
        yield FileContent(mode, onto.lines)
        return
    hunks = _moved(replacements(old.lines, new.lines), replacements(old.lines, onto.lines))
    if _some_lead_to(onto.lines, hunks, goal.lines):
        yield FileContent(mode, goal.lines)
        return
    differences = replacements(onto.lines, goal.lines) if hunks else []
    yield FileContent(mode, applied(onto.lines, [hunk for hunk in hunks if _touches(hunk, differences)]))


def _moved(hunks: list[Replacement], others: list[Replacement]) -> list[Replacement]:
    """Return the hunks as they are numbered after the others, less those that conflict with one."""
    shifts = [0, *accumulate(other.growth for other in others)]
    moved = []
    for hunk in hunks:
        if not _touches(hunk, others):
            shift = shifts[bisect_left(others, hunk.start, key=lambda other: other.end)]
            moved.append(Replacement(hunk.start + shift, hunk.end + shift, hunk.lines))
    return moved


def _touches(hunk: Replacement, others: list[Replacement]) -> bool:
    """Return whether a hunk overlaps or adjoins one of the others, which is a conflict to git."""
    first = bisect_left(others, hunk.start, key=lambda other: other.end)
    return first < len(others) and others[first].start <= hunk.end


def applied(lines: Digests, hunks: list[Replacement]) -> Digests:
    """Return the lines with these hunks made, which are in their order."""
    result: list[bytes] = []
    used = 0
    for hunk in hunks:
        result += lines[used : hunk.start] + hunk.lines
        used = hunk.end
    return (*result, *lines[used:])


def _some_lead_to(lines: Digests, hunks: list[Replacement], goal: Digests) -> bool:
    """Return whether taking some of the hunks, and leaving the others, gives exactly the goal."""
    matched = {0}  # how many of the goal's lines each choice so far accounts for
    used = 0
    for hunk in hunks:
        choices = (lines[used : hunk.end], lines[used : hunk.start] + hunk.lines)
        matched = {
            count + len(choice)
            for count in matched
            for choice in choices
            if goal[count : count + len(choice)] == choice
        }
        used = hunk.end
    return any(goal[count:] == lines[used:] for count in matched)
