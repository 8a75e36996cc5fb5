"""Matches the lines of two versions of a file."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher


class Alignment(SequenceMatcher[str]):
    """Patience diff. Alone, difflib takes time in proportion to the number of edits times the length."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks = [Match(0, 0, 0)]
        for old_at, new_at in _pairs(self._old, self._new):
            last = blocks[-1]
            if (last.a + last.size, last.b + last.size) == (old_at, new_at):
                blocks[-1] = Match(last.a, last.b, last.size + 1)
            else:
                blocks.append(Match(old_at, new_at, 1))
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _pairs(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    old_start = new_start = 0
    for old_at, new_at in [*_anchors(old, new), (len(old), len(new))]:
        if old_start < old_at and new_start < new_at:
            between = _between(old[old_start:old_at], new[new_start:new_at])
            yield from ((old_start + left, new_start + right) for left, right in between)
        if old_at < len(old):
            yield old_at, new_at
        old_start, new_start = old_at + 1, new_at + 1


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest sequence of lines that occur once on each side, in the same order."""
    old_counts, new_counts = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(old) if old_counts[line] == new_counts[line] == 1}
    tails: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((places[line], at) for at, line in enumerate(new) if line in places):
        length = bisect_left(tails, pair)
        previous[pair] = tails[length - 1] if length else None
        tails[length : length + 1] = [pair]
    chain = tails[-1:]
    while chain and (earlier := previous[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]


def _between(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    old_end, new_end = len(old) - tail, len(new) - tail
    middle = SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_matching_blocks()
    blocks = [(0, 0, head), *((head + a, head + b, size) for a, b, size in middle), (old_end, new_end, tail)]
    return ((a + step, b + step) for a, b, size in blocks for step in range(size))


def _common_length(old: list[str], new: list[str]) -> int:
    differences = (at for at, (left, right) in enumerate(zip(old, new, strict=False)) if left != right)
    return next(differences, min(len(old), len(new)))
