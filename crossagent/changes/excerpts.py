"""Finds the lines that a finding is about, as the peer saw them."""

import math
import os
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from crossagent.changes import sources
from crossagent.changes.hunks import hunk_lines
from crossagent.changes.quotes import quoted_lines
from crossagent.changes.reviewed_files import ReviewedFiles
from crossagent.changes.workspace import Workspace
from crossagent.errors import CrossagentError
from crossagent.model.attachments import PARTLY_SEEN, Attachment, Excerpt
from crossagent.redaction.redactor import Redactor

_SHIFTS = sorted(range(-200, 200), key=abs)
_PAGE = 500  # this many lines are redacted at a time


def relative_path(workspace: Workspace, path: str) -> str:
    """Make a path that a model wrote relative to the worktree. A path outside it stays as it is."""
    if "\0" in path or not path:
        return path
    path = os.path.normpath(path)
    if path.startswith("/"):
        folder = sources.name_in(workspace, Path(path).parent)
        return path if folder is None else str(Path(folder, Path(path).name))
    if path.startswith(("a/", "b/")) and not os.path.lexists(workspace.worktree / path):
        is_folder_here = os.path.lexists(workspace.worktree / path[0])
        if not is_folder_here or os.path.lexists(workspace.worktree / path[2:]):
            return path[2:]
    return path


class SeenFile:
    """One file as the peer saw it. It is read and redacted once, however often it is cited."""

    def __init__(
        self,
        workspace: Workspace,
        redactor: Redactor,
        path: str,
        sent: list[Attachment],
        sent_at: float,
        reviewed: ReviewedFiles | None = None,
    ) -> None:
        """`reviewed` has the files of a review of a commit or an index. Any other review is of the disk."""
        self._reviewed = reviewed
        self._path = path
        self._workspace = workspace
        self._redactor = redactor
        self._sent = sent
        self._sent_at = sent_at
        self._file = workspace.worktree / path
        self._is_hidden = (
            "\0" in path or path.startswith("/") or any(attachment.withheld for attachment in sent)
        )
        self._pages: dict[int, list[str]] = {}
        self._shifts: dict[int, int] = {}

    def excerpt(self, line: int, end_line: int) -> Excerpt | None:
        """Return these lines and a few around them as the peer saw them, or None if they cannot be shown."""
        found = None if self._is_hidden or not 1 <= line <= end_line else self._find_excerpt(line, end_line)
        if found:
            cited = found.lines[line - found.first_line : end_line - found.first_line + 1]
            found.is_common = all(
                self._line_counts[text.strip().encode()] > 1 for text in cited if text.strip()
            )
        return found

    @cached_property
    def _line_counts(self) -> Counter[bytes]:
        return Counter(line.strip() for line in self._saved or [])

    def _find_excerpt(self, line: int, end_line: int) -> Excerpt | None:
        """Return the lines from the request if it held them, and else from the file."""
        if found := next(filter(None, (_cut(view, line, end_line) for view in self._views)), None):
            return found
        # The peer opened the file itself, and it may have been saved since.
        if not self._saved:
            return None
        shift = self._shift(line)
        if line + shift < 1 or end_line + shift > len(self._saved):
            return None
        first = max(1, line + shift - sources.CONTEXT_LINES)
        last = min(len(self._saved), end_line + shift + sources.CONTEXT_LINES)
        masked = {number - shift: self._masked(number) for number in range(first, last + 1) if number > shift}
        found = _cut(masked, line, end_line)
        if found and any(attachment.partial for attachment in self._sent):
            found.doubt = PARTLY_SEEN
        elif found and (shift or self._has_changed):
            found.doubt = "This file changed during the review."
        return found

    def exists(self) -> bool:
        """Return whether the reviewed code has a file of this name."""
        return self._path in self._reviewed.paths if self._reviewed else os.path.lexists(self._file)

    def shows(self, line: int, end_line: int) -> bool:
        """Return whether the request itself held these lines."""
        return any(line in view and end_line in view for view in self._views)

    @cached_property
    def last_line(self) -> int | None:
        """Return the number of the file's last line, or None if its length at the time is not known."""
        if self._is_hidden or self._saved is None or self._has_changed:
            return None
        return max([len(self._saved), *(max(view, default=0) for view in self._views)])

    @cached_property
    def _views(self) -> list[dict[int, str]]:
        """Return the file's lines by number, once for each attachment that showed some."""
        return [*sent_views(self._sent, diff_first=self._reviewed is not None)]

    @cached_property
    def _numbers(self) -> list[int]:
        """Return the numbers of the lines in the likeliest view, in order."""
        return sorted(self._views[0]) if self._views else []

    @cached_property
    def _saved(self) -> list[bytes] | None:
        """Return the file's lines in the reviewed code, or None if they may not be read."""
        if self._reviewed:
            return self._reviewed.read_lines(self._path, self._redactor)
        try:
            sources.checked_name(self._workspace, self._file)
            is_secret = sources.is_secret(self._workspace, self._redactor, self._file)
            return None if is_secret else sources.read_lines(self._file)
        except CrossagentError:
            return None

    @cached_property
    def _has_changed(self) -> bool:
        if self._reviewed:
            return False
        try:
            return self._file.stat().st_mtime > self._sent_at
        except OSError:
            return True

    def _masked(self, line: int) -> str:
        """Return one line of the saved file, masked."""
        page, row = divmod(line - 1, _PAGE)
        if page not in self._pages:
            first = page * _PAGE + 1
            last = first + _PAGE - 1
            self._pages[page] = sources.masked_lines(self._saved or [], first, last, self._redactor)[0]
        return self._pages[page][row]

    def _shift(self, line: int) -> int:
        """Return by how many lines the sent text nearest to `line` has moved in the file."""
        if self._reviewed:
            return 0
        at = bisect_left(self._numbers, line)
        count = sources.CONTEXT_LINES
        around = self._numbers[max(at - count, 0) : at + count]
        nearest = sorted(around, key=lambda number: abs(number - line))[:count]
        if not nearest:
            return 0
        if nearest[0] not in self._shifts:
            near = {number: self._views[0][number].encode().strip() for number in nearest}
            self._shifts[nearest[0]] = _find_shift(near, self._saved or [])
        return self._shifts[nearest[0]]


def excerpt(
    workspace: Workspace,
    redactor: Redactor,
    attachments: list[Attachment],
    path: str,
    line: int,
    end_line: int,
    sent_at: float = math.inf,
) -> Excerpt | None:
    """Return these lines and a few around them as the peer saw them, or None if they cannot be shown."""
    own = [attachment for attachment in attachments if attachment.path == path]
    return SeenFile(workspace, redactor, path, own, sent_at).excerpt(line, end_line)


def _cut(seen: dict[int, str], line: int, end_line: int) -> Excerpt | None:
    """Return the excerpt around these lines, or None if any of them was not seen."""
    if not all(number in seen for number in range(line, end_line + 1)):
        return None
    first = line
    last = end_line
    while first - 1 in seen and line - first < sources.CONTEXT_LINES:
        first -= 1
    while last + 1 in seen and last - end_line < sources.CONTEXT_LINES:
        last += 1
    lines = [seen[number].removesuffix("\r") for number in range(first, last + 1)]
    if first == 1:
        lines[0] = lines[0].removeprefix("\ufeff")  # a diff shows the BOM; an editor does not
    return Excerpt(first_line=first, lines=lines)


def sent_views(own: list[Attachment], diff_first: bool = False) -> Iterator[dict[int, str]]:
    """Yield the file's lines by number from each attachment, the likeliest to be cited first.

    Refs and selections are read from the checkout, so `diff_first` is for a review of other code than that.
    """
    order = ("diff", "selection", "ref") if diff_first else ("selection", "ref", "diff")
    for attachment in sorted(own, key=lambda sent: order.index(sent.kind)):
        if attachment.kind == "diff":
            lines = hunk_lines(attachment.text)
            yield {line.new: line.text.removesuffix("\n") for line in lines if line.sign != "-"}
        else:
            yield quoted_lines(attachment)


def _find_shift(near: dict[int, bytes], saved: Sequence[bytes]) -> int:
    """Return how far these numbered lines have moved in the saved file, or 0 if they are not found."""
    for shift in _SHIFTS:
        if all(0 < n + shift <= len(saved) and saved[n + shift - 1].strip() == near[n] for n in near):
            return shift
    return 0
