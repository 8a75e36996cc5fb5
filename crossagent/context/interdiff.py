"""What changed between two rounds, worked out from the two redacted patch sets, so nothing is kept in git.

Two patches on the same base show, between them, every line of it that either touches. Applying each to
those stretches gives both versions of all that can differ.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from crossagent.context.alignment import Alignment
from crossagent.context.notices import one_line
from crossagent.context.patches import numbered_rows
from crossagent.context.sources import CONTEXT_LINES
from crossagent.protocol.attachments import Attachment

_BASE = re.compile(r"\nindex (\w{7})")
_NEW_MODE = re.compile(r"\n(?:new (?:file )?mode|index \S+) (\d+)")


def delta(before: list[Attachment], after: list[Attachment]) -> list[Attachment]:
    """Refs and selections pass through. Of the diff, only what the peer has not seen is left."""
    seen = {each.path: each for each in before if each.kind == "diff"}
    changes = []
    for now in after:
        then = seen.pop(now.path, None) if now.kind == "diff" else None
        if then is None:
            changes.append(now)
        elif then != now:
            changes.append(_since(then, now))
    if any(each.kind == "diff" for each in after) or not after:  # refs alone say nothing of the change
        for path in seen:
            title = f"{one_line(path)}: no longer part of the change"
            changes.append(Attachment(kind="diff", path=path, title=title, text=""))
    return changes


def _since(then: Attachment, now: Attachment) -> Attachment:
    base = _base(now.text)
    if not now.text:
        return now
    if base is None or base != _base(then.text):
        return now.model_copy(update={"title": f"{now.title}; replaces its earlier patch"})
    hunks = "".join(_hunks(_Edits.of(then.text), _Edits.of(now.text)))
    old_mode, mode = (_NEW_MODE.findall(each.text)[:1] for each in (then, now))
    notes = ["only what changed since the last round"] * bool(hunks)
    notes += [f"its mode is now {each}" for each in mode if mode != old_mode]
    title = f"{now.title}; {'; '.join(notes) or 'only masked text changed since the last round'}"
    name = one_line(now.path)
    text = f"--- a/{name}\n+++ b/{name}\n{hunks}" if hunks else ""
    return Attachment(kind="diff", path=now.path, title=title, text=text)


def _base(patch: str) -> str | None:
    """The blob that the patch applies to. None where a comparison of hunks would not tell the story."""
    blobs = _BASE.findall(patch)
    return blobs[0] if len(blobs) == 1 and "\ndeleted file mode" not in patch else None


@dataclass
class _Edits:
    """A patch, by line number of its base."""

    shown: dict[int, str] = field(default_factory=dict)
    removed: set[int] = field(default_factory=set)
    added_before: dict[int, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, patch: str) -> "_Edits":
        edits = cls()
        for _, line in numbered_rows(patch):
            if line.sign == "+":
                edits.added_before.setdefault(line.old, []).append(line.text)
            else:
                edits.shown[line.old] = line.text
            if line.sign == "-":
                edits.removed.add(line.old)
        return edits

    def apply(self, base: dict[int, str], numbers: list[int]) -> list[str]:
        lines: list[str] = []
        for number in numbers:
            lines += self.added_before.get(number, ())
            if number in base and number not in self.removed:
                lines.append(base[number])
        return lines


def _hunks(then: _Edits, now: _Edits) -> Iterator[str]:
    base = then.shown | now.shown
    known = sorted({*base, *then.added_before, *now.added_before})
    old_growth = new_growth = 0
    for _, run in groupby(enumerate(known), key=lambda each: each[1] - each[0]):
        numbers = [number for _, number in run]
        old, new = then.apply(base, numbers), now.apply(base, numbers)
        if old != new:
            yield from _compare(old, new, numbers[0] + old_growth, numbers[0] + new_growth)
        length = sum(number in base for number in numbers)
        old_growth, new_growth = old_growth + len(old) - length, new_growth + len(new) - length


def _compare(old: list[str], new: list[str], old_first: int, new_first: int) -> Iterator[str]:
    for group in Alignment(old, new).get_grouped_opcodes(CONTEXT_LINES):
        old_range = _range(old_first + group[0][1], group[-1][2] - group[0][1])
        new_range = _range(new_first + group[0][3], group[-1][4] - group[0][3])
        yield f"@@ -{old_range} +{new_range} @@\n"
        for tag, old_start, old_end, new_start, new_end in group:
            if tag != "equal":
                yield from (_row("-", line) for line in old[old_start:old_end])
            yield from (_row(" " if tag == "equal" else "+", line) for line in new[new_start:new_end])


def _range(first: int, count: int) -> str:
    return f"{first if count else first - 1},{count}"


def _row(sign: str, line: str) -> str:
    return sign + line if line.endswith("\n") else f"{sign}{line}\n\\ No newline at end of file\n"
