"""Finds the changes that masks hide. The values are compared here, and nothing of them is passed on."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from crossagent.changes.hunks import HunkLine, hunk_lines
from crossagent.redaction.redactor import split_at_masks


class _MaskedLine(NamedTuple):
    """A line of a hunk, divided into what the peer sees and what its masks hide."""

    line: HunkLine
    visible: tuple[str, ...]  # the text around the masks, without white space
    secrets: tuple[tuple[str, str], ...]  # the kind and the value of each mask

    @property
    def is_only_masks(self) -> bool:
        return bool(self.secrets) and not any(self.visible)

    @property
    def content(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return what two lines must share to be the same but for white space."""
        return self.visible, tuple(value for _, value in self.secrets)


def lines_changed_inside_masks(plain_hunks: str, masked_hunks: str) -> list[int]:
    """Return the new numbers of the lines at which a masked value is replaced, or grows or shrinks."""
    lines = [
        _compare(plain, masked)
        for plain, masked in zip(hunk_lines(plain_hunks), hunk_lines(masked_hunks), strict=True)
    ]
    # The whole file shows a line that has moved and changed. Only a run shows two values that were swapped.
    changed = _lookalikes(lines)
    for _, grouped in groupby(lines, key=lambda masked: masked.line.hunk):
        runs = [list(run) for _, run in groupby(grouped, key=lambda masked: masked.line.sign == " ")]
        for position, run in enumerate(runs):
            if run[0].line.sign == " ":
                continue
            changed += _lookalikes(run) + _replacements(run)
            above = runs[position - 1][-1:] if position else []
            below = runs[position + 1][:1] if position + 1 < len(runs) else []
            if _resizes_a_secret(run, above + below):
                changed.append(run[0])
    return sorted({masked.line.new for masked in changed})


def _compare(plain: HunkLine, masked: HunkLine) -> _MaskedLine:
    """Work out the value behind each mask of a line."""
    pieces, kinds = split_at_masks(masked.text.rstrip())
    text = plain.text.rstrip()
    start = len(pieces[0])
    values = []
    for following in pieces[1:-1]:
        end = max(text.find(following, start + 1), start)
        values.append(text[start:end])
        start = end + len(following)
    if kinds:
        values.append(text[start:].removesuffix(pieces[-1]))
    visible = tuple("".join(piece.split()) for piece in pieces)
    return _MaskedLine(masked, visible, tuple(zip(kinds, values, strict=True)))


def _with_masks(lines: Iterable[_MaskedLine], sign: str) -> list[_MaskedLine]:
    return [masked for masked in lines if masked.line.sign == sign and masked.secrets]


def _lookalikes(lines: list[_MaskedLine]) -> list[_MaskedLine]:
    """Return the added lines that look like a removed one, and differ from it inside a mask."""
    added = _with_masks(lines, "+")
    old = Counter(masked.content for masked in _with_masks(lines, "-"))
    new = Counter(masked.content for masked in added)
    gone = {visible for visible, _ in old - new}
    fresh = new - old
    return [masked for masked in added if masked.visible in gone and masked.content in fresh]


def _replacements(run: list[_MaskedLine]) -> list[_MaskedLine]:
    """Return the added lines with a new value, where a value of the same kind has gone from the same run."""
    added = _with_masks(run, "+")
    old = [secret for masked in _with_masks(run, "-") for secret in masked.secrets]
    old_values = {value for _, value in old}
    new_values = {value for masked in added for _, value in masked.secrets}
    gone_kinds = {kind for kind, value in old if value not in new_values}
    return [
        masked
        for masked in added
        if any(kind in gone_kinds and value not in old_values for kind, value in masked.secrets)
    ]


def _resizes_a_secret(run: list[_MaskedLine], neighbours: list[_MaskedLine]) -> bool:
    """Return whether the run only adds lines to a secret of many lines, or takes some from it."""
    if not all(masked.is_only_masks for masked in run):
        return False
    old = [masked.secrets for masked in _with_masks(run, "-")]
    new = [masked.secrets for masked in _with_masks(run, "+")]
    return old != new and (bool(old and new) or any(masked.is_only_masks for masked in neighbours))
