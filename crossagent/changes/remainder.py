"""Cuts a file's patch down to what differs from its agreed content."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from crossagent.changes.carrying import replacements
from crossagent.changes.contents import line_digest
from crossagent.changes.enclosing import LEAST_LINES
from crossagent.changes.hunks import HunkLine, format_hunk
from crossagent.changes.patches import Patch


class Remainder(NamedTuple):
    """A file as far as it is agreed, and as it is now. The sides are written as in a `Version`."""

    agreed_side: str
    agreed_lines: list[bytes]
    side: str
    lines: list[bytes]
    source: str | None  # the file that an agreed rename took it from
    has_merged_lines: bool  # some of the agreed lines are covered only in this merge


def narrow(patches: list[Patch], remainders: Mapping[str, Remainder]) -> list[Patch]:
    """Return the patches, with each that is sent as one plain edit starting from its agreed content."""
    counts = Counter(patch.path for patch in patches)

    def is_plain(patch: Patch) -> bool:
        return (
            not (patch.omitted or patch.withheld)
            and counts[patch.path] == 1
            and patch.path in remainders
            and (patch.old_path == patch.path or patch.old_path == remainders[patch.path].source)
        )

    return [_narrowed(patch, remainders[patch.path]) if is_plain(patch) else patch for patch in patches]


def _narrowed(patch: Patch, remainder: Remainder) -> Patch:
    """Return a patch from the agreed content to the present one, in place of that from the base."""
    old_mode, old_id = remainder.agreed_side.split()
    mode, new_id = remainder.side.split()
    header = patch.header.partition("\n")[0]
    if mode != old_mode:
        header += f"\nold mode {old_mode}\nnew mode {mode}"
    header += f"\nindex {old_id[:7]}..{new_id[:7]} {mode}"
    lines = list(_compared(remainder.agreed_lines, remainder.lines))
    near = {
        at
        for changed, line in enumerate(lines)
        if line.sign != " "
        for at in range(changed - LEAST_LINES, changed + LEAST_LINES + 1)
    }
    runs = groupby(range(len(lines)), key=near.__contains__)
    body = "".join(format_hunk([lines[at] for at in run]) for is_near, run in runs if is_near)
    return Patch(
        patch.path,
        patch.old_path,
        header,
        body.encode(errors="surrogateescape"),
        hidden=patch.hidden,
        size=patch.size,
        old_content=b"".join(remainder.agreed_lines),
    )


def _compared(old: list[bytes], new: list[bytes]) -> Iterator[HunkLine]:
    """Yield every line of both contents, as one hunk with unlimited context would show them."""
    signs = ""
    used = 0
    for hunk in replacements(tuple(map(line_digest, old)), tuple(map(line_digest, new))):
        signs += " " * (hunk.start - used) + "-" * (hunk.end - hunk.start) + "+" * len(hunk.lines)
        used = hunk.end
    old_at = new_at = 0
    for sign in signs + " " * (len(old) - used):
        text = old[old_at] if sign == "-" else new[new_at]
        yield HunkLine(sign, old_at + 1, new_at + 1, text.decode(errors="surrogateescape"), row=0, hunk=0)
        if sign != "+":
            old_at += 1
        if sign != "-":
            new_at += 1
