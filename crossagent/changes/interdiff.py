"""Works out what changed between two rounds from their redacted patches, so nothing is kept in git.

Two patches on the same base show, between them, every line of it that either touches. Applying each to
those stretches gives both versions of all that can differ.
"""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.git import git_without_config
from crossagent.changes.hunks import format_hunk, hunk_lines
from crossagent.changes.patches import split_diff
from crossagent.model.attachments import Attachment
from crossagent.model.text import one_line

_BASE = re.compile(r"\nindex (\w{7})")
_NEW_MODE = re.compile(r"\n(?:new (?:file )?mode|index \S+) (\d+)")
_COMPARE = ("diff", "--no-index", "--text", "--no-renames")


class _Stretch(NamedTuple):
    """Lines of a file that differ between the rounds, with those known around them."""

    path: str
    old: str
    new: str
    old_first: int
    new_first: int


def delta(before: list[Attachment], after: list[Attachment]) -> list[Attachment]:
    """Return the attachments of `after`, with each patch cut down to what has changed since `before`."""
    seen = {patch.path: patch for patch in before if _is_from_base(patch)}
    agreed = {attachment.path for attachment in after if attachment.kind == "agreed"}
    pairs = [(seen.pop(now.path, None) if _is_from_base(now) else None, now) for now in after]
    pairs = [(then, now) for then, now in pairs if not then or _identity(then) != _identity(now)]
    hunks = _compared(
        [
            stretch
            for then, now in pairs
            if then and _share_a_base(then, now)
            for stretch in _stretches(then, now)
        ]
    )
    changes = [_since(then, now, hunks.get(now.path, "")) if then else now for then, now in pairs]
    for path in seen:
        state = "as it was last agreed" if path in agreed else "no longer part of the change"
        title = f"{one_line(path)}: {state}"
        changes.append(Attachment(kind="diff", path=path, title=title, text=""))
    return changes


def _is_from_base(attachment: Attachment) -> bool:
    return attachment.kind == "diff" and not attachment.has_other_base


def _identity(patch: Attachment) -> list[str]:
    """Return the title and the ids of both sides. The hunks would not do, as their context varies."""
    return [patch.title, patch.text.partition("\n@@ ")[0], *re.findall(r"\nindex .*", patch.text)]


def _share_a_base(then: Attachment, now: Attachment) -> bool:
    return _base(now.text) is not None and _base(now.text) == _base(then.text)


def _since(then: Attachment, now: Attachment, hunks: str) -> Attachment:
    """Return the attachment for a file that has changed again, given the hunks between its rounds."""
    if not now.text or (now.is_remainder and not _share_a_base(then, now)):
        return now
    if not _share_a_base(then, now):
        return now.model_copy(update={"title": f"{now.title}; replaces its earlier patch"})
    old_mode = _NEW_MODE.findall(then.text)[:1]
    mode = _NEW_MODE.findall(now.text)[:1]
    notes = ["only what changed since the last round"] if hunks else []
    if mode and mode != old_mode:
        notes.append(f"its mode is now {mode[0]}")
    title = f"{now.title}; {'; '.join(notes) or 'only masked text changed since the last round'}"
    name = one_line(now.path)
    text = f"--- a/{name}\n+++ b/{name}{hunks}\n" if hunks else ""
    return Attachment(kind="diff", path=now.path, title=title, text=text)


def _base(patch: str) -> str | None:
    """Return the blob that the patch applies to, or None for a deletion or a change of type."""
    blobs = _BASE.findall(patch)
    return blobs[0] if len(blobs) == 1 and "\ndeleted file mode" not in patch else None


@dataclass
class _Edits:
    """What a patch shows, removes and adds, by the line numbers of its base."""

    base_lines: dict[int, str] = field(default_factory=dict)
    removed: set[int] = field(default_factory=set)
    added_before: dict[int, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, patch: str) -> "_Edits":
        edits = cls()
        for line in hunk_lines(patch):
            if line.sign == "+":
                edits.added_before.setdefault(line.old, []).append(line.text)
            else:
                edits.base_lines[line.old] = line.text
            if line.sign == "-":
                edits.removed.add(line.old)
        return edits

    def apply(self, base: dict[int, str], numbers: list[int]) -> list[str]:
        """Return what the patch makes of these lines of the base."""
        lines: list[str] = []
        for number in numbers:
            lines += self.added_before.get(number, ())
            if number in base and number not in self.removed:
                lines.append(base[number])
        return lines


def _stretches(earlier: Attachment, later: Attachment) -> Iterator[_Stretch]:
    """Yield each run of known lines in which the two rounds differ."""
    then = _Edits.of(earlier.text)
    now = _Edits.of(later.text)
    base = then.base_lines | now.base_lines
    known = sorted({*base, *then.added_before, *now.added_before})
    old_growth = new_growth = 0
    for _, run in groupby(enumerate(known), key=lambda pair: pair[1] - pair[0]):
        numbers = [number for _, number in run]
        old = then.apply(base, numbers)
        new = now.apply(base, numbers)
        if old != new:
            yield _Stretch(
                later.path, "".join(old), "".join(new), numbers[0] + old_growth, numbers[0] + new_growth
            )
        length = sum(number in base for number in numbers)
        old_growth += len(old) - length
        new_growth += len(new) - length


def _compared(stretches: list[_Stretch]) -> dict[str, str]:
    """Compare both versions of every stretch in one run of git, and return the hunks of each file."""
    if not stretches:
        return {}
    with tempfile.TemporaryDirectory(prefix="crossagent-") as scratch:
        for side in ("old", "new"):
            Path(scratch, side).mkdir()
            for number, stretch in enumerate(stretches):
                Path(scratch, side, str(number)).write_bytes(getattr(stretch, side).encode())
        patches = split_diff(git_without_config(Path(scratch), *_COMPARE, "old", "new"))
    bodies = {int(Path(patch.path).name): patch.body.decode() for patch in patches}
    hunks: dict[str, str] = {}
    for number, stretch in enumerate(stretches):
        hunks[stretch.path] = hunks.get(stretch.path, "") + _renumbered(bodies[number], stretch)
    return hunks


def _renumbered(body: str, stretch: _Stretch) -> str:
    """Return the hunks of a stretch with the line numbers of the whole file."""
    lines = (
        line._replace(old=line.old + stretch.old_first - 1, new=line.new + stretch.new_first - 1)
        for line in hunk_lines(body)
    )
    return "".join(format_hunk(list(hunk)) for _, hunk in groupby(lines, key=lambda line: line.hunk))
