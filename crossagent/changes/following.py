"""Follows a range of lines through edits that may have moved it, or made it longer or shorter."""

from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

from crossagent.changes.matching import SourceText
from crossagent.changes.sources import CONTEXT_LINES
from crossagent.model.attachments import CitedLines

_REACH = 300  # with no context to bound it, the range is looked for this many lines each way
# These stand for the two ends of a text, which bound a range as its context does. No stripped line is one.
_TOP = " top"
_BOTTOM = " bottom"


class LineRange(NamedTuple):
    """The first and the last line of a range, counted from 1."""

    line: int
    end_line: int


class _Line(NamedTuple):
    """A line that is not blank."""

    number: int
    text: str  # stripped
    indent: int


class _Found(NamedTuple):
    """The lines that a range has become, and how many of its old lines are among them."""

    lines: list[_Line]
    kept: int


def follow(seen: CitedLines, text: SourceText) -> LineRange | None:
    """Return the range that the cited lines have become in a text, or None if they are gone."""
    match = text.find(seen)
    seen = text.decoded(seen)
    above = _filled_lines(seen.above, seen.first_line)
    cited = _filled_lines(seen.cited, seen.line)
    below = _filled_lines(seen.below, seen.end_line + 1)
    if seen.first_line == 1:
        above.insert(0, _Line(0, _TOP, 0))
    if len(seen.below) < CONTEXT_LINES:
        below.append(_Line(0, _BOTTOM, 0))
    now = [_Line(0, _TOP, 0), *_filled_lines(text.lines, 1), _Line(len(text.lines) + 1, _BOTTOM, 0)]
    if not cited:
        return LineRange(match.line, match.end_line) if match.exact else None
    if [line.text for line in (*above, *below)] == [_TOP, _BOTTOM]:  # it was the whole text
        return LineRange(1, len(text.lines)) if len(now) > 2 else None

    found = _align(above, cited, below, _between_context(above, cited, below, now, match.line))
    has_first_line = any(line.text == cited[0].text for line in found.lines)
    if not has_first_line and 2 * found.kept <= len(cited):
        found = _moved(cited, now) or found
    if not found.lines:
        return None
    first = found.lines[0].number
    last = found.lines[-1].number
    if match.exact and match.line <= first and last <= match.end_line:
        return LineRange(match.line, match.end_line)  # with the blank lines at its ends
    return LineRange(first, last)


def _filled_lines(lines: list[str], first: int) -> list[_Line]:
    """Return the lines that are not blank, numbered from `first`."""
    return [
        _Line(number, line.strip(), len(line) - len(line.lstrip()))
        for number, line in enumerate(lines, first)
        if line.strip()
    ]


def _between_context(
    above: list[_Line], cited: list[_Line], below: list[_Line], now: list[_Line], start: int
) -> list[_Line]:
    """Return the lines around `start`, as far as the old context. That keeps like code further on out."""
    end = start + cited[-1].number - cited[0].number
    counts = Counter(line.text for line in now)

    def bound(context: list[_Line], number: int) -> int | None:
        """Return where the rarest line of this context is now. Of several, the nearest to `number` wins."""
        texts = {line.text for line in context} - {line.text for line in cited}
        left = [line for line in now if line.text in texts]
        best = min(left, key=lambda line: (counts[line.text], abs(line.number - number)), default=None)
        return best.number if best else None

    top = bound(above, start)
    bottom = bound(below, end)
    if top is not None and bottom is not None and top >= bottom:  # the context itself has been moved
        top = top if top < start else None
        bottom = bottom if bottom > start else None
    first = start - _REACH if top is None else top
    last = end + _REACH if bottom is None else bottom
    return [line for line in now if first <= line.number <= last]


def _align(above: list[_Line], cited: list[_Line], below: list[_Line], now: list[_Line]) -> _Found:
    """Compare the old lines and their context with the lines now, and return what the cited ones became."""
    old = [line.text for line in (*above, *cited, *below)]
    # In a long range, difflib's `autojunk` keeps lines that are repeated all over from costing minutes.
    matcher = SequenceMatcher(None, old, [line.text for line in now], autojunk=len(cited) > _REACH)
    new_index = {
        block.a + offset: block.b + offset
        for block in matcher.get_matching_blocks()
        for offset in range(block.size)
    }
    start = len(above)
    end = start + len(cited) - 1
    kept = [index for index in new_index if start <= index <= end]
    floor = max((new_index[index] for index in new_index if index < start), default=None)
    ceiling = min((new_index[index] for index in new_index if index > end), default=None)
    if not kept:  # it was rewritten or deleted, and only its context on both sides can show which
        return _Found([] if floor is None or ceiling is None else now[floor + 1 : ceiling], 0)

    first = new_index[kept[0]]
    if kept[0] != start:
        first = max(first - (kept[0] - start), 0) if floor is None else floor + 1
    last = new_index[kept[-1]]
    if kept[-1] != end:
        last = last + (end - kept[-1]) if ceiling is None else ceiling - 1
    # New lines at the end are part of the range for as long as they are inside the block that it opens.
    indent = min(line.indent for line in now[first : last + 1] if line.text != _TOP)
    limit = len(now) if ceiling is None else ceiling
    while last + 1 < limit and now[last + 1].indent > indent:
        last += 1
    return _Found([line for line in now[first : last + 1] if line.text not in (_TOP, _BOTTOM)], len(kept))


def _moved(cited: list[_Line], now: list[_Line]) -> _Found | None:
    """Find lines that were moved away from their context: by their first line, and most of the rest."""
    starts = [index for index, line in enumerate(now) if line.text == cited[0].text]
    if len(cited) < 2 or len(starts) != 1:
        return None
    found = _align([], cited, [], now[starts[0] : starts[0] + 2 * len(cited)])
    return found if 2 * found.kept > len(cited) else None
