"""Finds the lines that a peer wrote about in a text that has been edited since."""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from crossagent.changes import file_encodings
from crossagent.model.attachments import MASK, CitedLines

_NEAREST = 8  # of a line that occurs all over the file, this many each way are tried
_PROBES = 12  # lines at each end of a long excerpt that are looked for

# The cited lines count for less than all of their context, so that a changed line is not traded for its
# twin elsewhere; but for more than one side of the context loses by an insertion.
_CITED_SCORE = 2.0
_ADJACENT_SCORE = 1.0
_DISPLACED_SCORE = 0.5


@dataclass(frozen=True)
class LineMatch:
    """Where cited lines are in a text now."""

    line: int
    end_line: int
    exact: bool  # the lines are there as the peer saw them
    lost: bool = False  # neither they nor any line around them is left


class SourceText:
    """The present text of a buffer or a file, indexed by line."""

    def __init__(self, text: str, file_encoding: str = "") -> None:
        self.raw_lines = text.split("\n")  # with the CR that a buffer of mixed line endings shows
        self.lines = [line.removesuffix("\r") for line in self.raw_lines]
        self.codec = file_encodings.codec_of(file_encoding)
        self._rows: defaultdict[str, list[int]] = defaultdict(list)
        for row, line in enumerate(self.lines):
            self._rows[line.strip()].append(row)

    def decoded(self, seen: CitedLines) -> CitedLines:
        """Return the excerpt with this text's own lines in place of those that the peer saw as bytes."""
        return seen.model_copy(update={"lines": [self._by_sent_form.get(line, line) for line in seen.lines]})

    def find(self, seen: CitedLines) -> LineMatch:
        """Return the best match for the cited lines. Of equal matches, the nearest to their old line wins."""
        seen = self.decoded(seen)
        starts = {min(max(start, 0), len(self.lines) - 1) for start in self._candidate_starts(seen)}
        start = max(starts, key=lambda row: (self._score(seen, row), -abs(row - (seen.line - 1)), row))
        context = seen.above + seen.below
        if seen.above and seen.below and self._score(seen, start) < len(context):
            for gap in starts:  # the lines were deleted, and their context has closed up
                if all(self._has_line(row, line) for row, line in enumerate(context, gap - len(seen.above))):
                    return LineMatch(gap + 1, gap + 1, exact=False)
        found = self.lines[start : start + len(seen.cited)]
        is_exact = len(found) == len(seen.cited) and all(
            old == new or MASK in old for old, new in zip(seen.cited, found, strict=True)
        )
        is_any_left = any(line.strip() in self._rows for line in seen.lines if line.strip())
        is_lost = any(map(str.strip, context)) and not (is_exact or is_any_left)
        return LineMatch(start + 1, start + len(found), is_exact, is_lost)

    @cached_property
    def _by_sent_form(self) -> dict[str, str]:
        """Map how a peer sees each line that is not ASCII to that line."""
        lines = {file_encodings.as_sent(line, self.codec): line for line in self.lines if not line.isascii()}
        return {sent: line for sent, line in lines.items() if sent.strip() not in self._rows}

    def _candidate_starts(self, seen: CitedLines) -> set[int]:
        """Return the rows at which the cited lines would begin, going by each line that is still there."""
        starts = {seen.line - 1}
        probes = list(enumerate(seen.lines, seen.first_line))
        if len(probes) > 2 * _PROBES:
            probes = probes[:_PROBES] + probes[-_PROBES:]
        for number, line in probes:
            rows = self._rows.get(line.strip(), []) if line.strip() else []
            near = bisect(rows, number - 1)
            starts.update(row + seen.line - number for row in rows[max(0, near - _NEAREST) : near + _NEAREST])
        return starts

    def _has_line(self, row: int, line: str) -> bool:
        return 0 <= row < len(self.lines) and self.lines[row].strip() == line.strip()

    def _score(self, seen: CitedLines, start: int) -> float:
        """Rate how well the excerpt fits if its cited lines begin at this row."""
        end = start + len(seen.cited)
        matching = sum(self._has_line(row, line) for row, line in enumerate(seen.cited, start))
        score = _CITED_SCORE * matching / len(seen.cited)
        for row, line in [*enumerate(seen.above, start - len(seen.above)), *enumerate(seen.below, end)]:
            if self._has_line(row, line):
                score += _ADJACENT_SCORE
            elif rows := self._rows.get(line.strip()):
                is_on_its_side = rows[0] < start if row < start else rows[-1] >= end
                if is_on_its_side:
                    score += _DISPLACED_SCORE
        return score
