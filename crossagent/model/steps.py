"""What an agreement is about: a step from one content of a file to another."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from crossagent.model.records import StoredRecord

DIGEST_BYTES = 8
_FEW_LINES = 2
_ALWAYS_TRIED = 6  # of a file's latest steps
Digests = tuple[bytes, ...]  # one for each line, so that the store need not hold a file's text

# "shown": the peer saw this very change. "implied": it follows from that and from earlier agreements.
# "quoted": the peer saw only some lines of the new side. "undated": the peer saw all of the new side, and
# the release that stored the step did not record the old one.
# "merging": it is implied with the help of a merge's other parent, so it holds only as it is, and in a merge.
Seen = Literal["shown", "implied", "quoted", "undated", "merging"]


class FileContent(NamedTuple):
    """A file's mode and lines. A file that cannot be compared by lines has one digest, of its id."""

    mode: str = ""  # "" if the file is absent
    lines: Digests = ()


class Step(NamedTuple):
    """A change of one file. Its sides are written as in a `Version`.

    It belongs to a round or to a voucher, whose verdict says whether it is agreed. With neither, it is what
    the other parent of a merge brings.
    """

    path: str
    before: str
    after: str
    source: str | None = None  # the path that it renames, whose content is `before`
    seen: Seen = "shown"
    unseen: str | None = None
    hidden: str | None = None
    added: bytes | None = None  # the digests of the lines that it adds, joined; None if they are not known
    removed: bytes | None = None
    round: str | None = None
    voucher: str | None = None

    @property
    def is_merged_in(self) -> bool:
        return not (self.round or self.voucher)

    @property
    def changed_lines(self) -> "ChangedLines | None":
        if self.added is None or self.removed is None:
            return None
        return _counted(self.added, self.removed)


class ChangedLines(NamedTuple):
    """The lines that a change adds and removes, wherever they are in the file."""

    added: Counter[bytes]
    removed: Counter[bytes]

    @classmethod
    def between(cls, old: FileContent, new: FileContent) -> "ChangedLines":
        old_lines = Counter(old.lines)
        new_lines = Counter(new.lines)
        return cls(new_lines - old_lines, old_lines - new_lines)

    @property
    def total(self) -> int:
        return self.added.total() + self.removed.total()

    def shared_with(self, other: "ChangedLines") -> int:
        """Return how many of these additions and removals the other change makes too."""
        if self.added.keys().isdisjoint(other.added) and self.removed.keys().isdisjoint(other.removed):
            return 0  # this is the usual case, and far quicker to see
        return (self.added & other.added).total() + (self.removed & other.removed).total()


class Voucher(StoredRecord):
    """A word for some steps that is no peer's: the human's approval, or the work of a commit hook."""

    by: Literal["human", "hook"]
    at: float
    branch: str  # the id of the record of the branch on which it was given
    files: list[str]
    errors: list[str] | None = None  # for a hunk, the only errors that it overrules; else all of its files'


@lru_cache(maxsize=512)
def _counted(added: bytes, removed: bytes) -> ChangedLines:
    return ChangedLines(Counter(split_digests(added)), Counter(split_digests(removed)))


def split_digests(joined: bytes) -> Digests:
    """Return the digests that were joined to be stored."""
    return tuple(joined[start : start + DIGEST_BYTES] for start in range(0, len(joined), DIGEST_BYTES))


def steps_that_may_help(steps: Sequence[Step], start: FileContent, goal: FileContent) -> list[Step]:
    """Return the steps that could be on the way from one content to another, in their order.

    It is costly to try a step, and most steps of an old file were committed long ago. A step can help if the
    goal needs one of its lines, or a later step that can help starts from one.
    """
    wanted = ChangedLines.between(start, goal)
    to_add = set(wanted.added)
    to_remove = set(wanted.removed)
    commonplace = set(start.lines) & set(goal.lines)  # such as blank lines, which nearly all steps have
    helpful: list[Step] = []
    starts: set[str] = set()
    for age, step in enumerate(reversed(steps)):
        lines = step.changed_lines or ChangedLines(Counter(), Counter())
        touched = lines.added.keys() | lines.removed.keys()
        needed = (lines.added.keys() & to_add) | (lines.removed.keys() & to_remove)
        is_needed = needed - commonplace or (needed and needed == touched)
        # A step that only moves lines, or changes a mode or a blank line, is known by what follows it.
        leads_on = step.after in starts and touched <= commonplace and len(touched) <= _FEW_LINES
        if age < _ALWAYS_TRIED or is_needed or leads_on or step.is_merged_in:
            helpful.append(step)
            starts.add(step.before)
            to_add.update(lines.removed.keys() - commonplace)
            to_remove.update(lines.added.keys() - commonplace)
    return helpful[::-1]
