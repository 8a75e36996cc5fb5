"""The lines that a finding is about, as the peer saw them."""

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from crossagent.context import sources
from crossagent.context.patches import numbered_rows
from crossagent.context.quotes import quoted_lines
from crossagent.context.redaction import Redactor
from crossagent.context.workspace import Workspace
from crossagent.errors import CrossagentError
from crossagent.protocol.attachments import PARTLY_SEEN, Attachment, Excerpt

_MAX_SHIFT = 200


def relative_path(workspace: Workspace, path: str) -> str:
    """A path as a model writes it, made relative to the worktree. One that is outside stays as it is."""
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


def excerpt(
    workspace: Workspace,
    redactor: Redactor,
    attachments: list[Attachment],
    path: str,
    line: int,
    end_line: int,
    sent_at: float = math.inf,
) -> Excerpt | None:
    own = [each for each in attachments if each.path == path]
    if (
        not 1 <= line <= end_line
        or "\0" in path
        or path.startswith("/")
        or any(each.withheld for each in own)
    ):
        return None
    views = list(_sent_views(own))
    if found := next(filter(None, (_cut(view, line, end_line) for view in views)), None):
        return found
    # The peer opened the file itself, and it may have been saved since.
    file = workspace.worktree / path
    try:
        sources.checked_name(workspace, file)
        saved = None if sources.is_secret(workspace, redactor, file) else sources.read_lines(file)
    except CrossagentError:
        return None
    shift = _shift(views[0], saved, line) if views and saved else 0
    if not saved or line + shift < 1 or end_line + shift > len(saved):
        return None
    first, last = max(1, line + shift - sources.CONTEXT_LINES), end_line + shift + sources.CONTEXT_LINES
    masked = sources.masked_lines(saved, first, last, redactor)[0]
    found = _cut({n: text for n, text in enumerate(masked, first - shift) if n > 0}, line, end_line)
    if found and any(each.partial for each in own):
        found.doubt = PARTLY_SEEN
    elif found and (shift or file.stat().st_mtime > sent_at):
        found.doubt = "This file changed during the review."
    return found


def _cut(seen: dict[int, str], line: int, end_line: int) -> Excerpt | None:
    if not all(number in seen for number in range(line, end_line + 1)):
        return None
    first, last = line, end_line
    while first - 1 in seen and line - first < sources.CONTEXT_LINES:
        first -= 1
    while last + 1 in seen and last - end_line < sources.CONTEXT_LINES:
        last += 1
    lines = [seen[number].removesuffix("\r") for number in range(first, last + 1)]
    if first == 1:
        lines[0] = lines[0].removeprefix("\ufeff")  # a diff shows the BOM; an editor does not
    return Excerpt(first_line=first, lines=lines)


def _sent_views(own: list[Attachment]) -> Iterator[dict[int, str]]:
    """The file's lines by number, from each attachment in which the peer read them, likeliest first."""
    for attachment in sorted(own, key=lambda each: ("selection", "ref", "diff").index(each.kind)):
        if attachment.kind == "diff":
            rows = numbered_rows(attachment.text)
            yield {each.new: each.text.removesuffix("\n") for _, each in rows if each.sign != "-"}
        else:
            yield quoted_lines(attachment)


def _shift(sent: dict[int, str], saved: Sequence[bytes], line: int) -> int:
    """By how many lines the sent text nearest to `line` has moved in the file. 0 if it can't be found."""
    nearest = sorted(sent, key=lambda number: abs(number - line))[: sources.CONTEXT_LINES]
    near = {number: sent[number].encode().strip() for number in nearest}
    for shift in sorted(range(-_MAX_SHIFT, _MAX_SHIFT), key=abs):
        if all(0 < n + shift <= len(saved) and saved[n + shift - 1].strip() == near[n] for n in near):
            return shift
    return 0
