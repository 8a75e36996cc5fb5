"""The lines that a finding is about, as the peer saw them."""

import os
from collections.abc import Iterator
from pathlib import Path

from crossagent.context import sources
from crossagent.context.parts import is_withheld
from crossagent.context.patches import numbered_rows
from crossagent.context.quotes import quoted_lines
from crossagent.context.redaction import Redactor
from crossagent.context.workspace import Workspace
from crossagent.errors import CrossagentError
from crossagent.protocol.attachments import Attachment, Excerpt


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
) -> Excerpt | None:
    own = [each for each in attachments if each.path == path]
    if not 1 <= line <= end_line or "\0" in path or path.startswith("/") or any(map(is_withheld, own)):
        return None
    for seen in _views(workspace, redactor, own, path, line, end_line):
        if all(number in seen for number in range(line, end_line + 1)):
            first, last = line, end_line
            while first - 1 in seen and line - first < sources.CONTEXT_LINES:
                first -= 1
            while last + 1 in seen and last - end_line < sources.CONTEXT_LINES:
                last += 1
            lines = [seen[number].removesuffix("\r") for number in range(first, last + 1)]
            if first == 1:
                lines[0] = lines[0].removeprefix("\ufeff")  # a diff shows the BOM; an editor does not
            return Excerpt(first_line=first, lines=lines)
    return None


def _views(
    workspace: Workspace, redactor: Redactor, own: list[Attachment], path: str, line: int, end_line: int
) -> Iterator[dict[int, str]]:
    """The file's lines by number, from each place where the peer could have read them, likeliest first."""
    for attachment in sorted(own, key=lambda each: ("selection", "ref", "diff").index(each.kind)):
        if attachment.kind == "diff":
            rows = numbered_rows(attachment.text)
            yield {each.new: each.text.removesuffix("\n") for _, each in rows if each.sign != "-"}
        else:
            yield quoted_lines(attachment)
    file = workspace.worktree / path
    try:
        sources.checked_name(workspace, file)
        saved = None if sources.is_secret(workspace, redactor, file) else sources.read_lines(file)
    except CrossagentError:
        return
    if saved and end_line <= len(saved):
        first, last = max(1, line - sources.CONTEXT_LINES), end_line + sources.CONTEXT_LINES
        yield dict(enumerate(sources.masked_lines(saved, first, last, redactor)[0], first))
