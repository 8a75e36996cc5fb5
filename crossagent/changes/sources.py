"""Reads lines of a file in the worktree, and of no other."""

import codecs
import os
from pathlib import Path

from crossagent.changes.encoding import HEAD_BYTES, decode, encoding_remark, has_wide_bom, is_text
from crossagent.changes.patches import decode_name
from crossagent.changes.workspace import Workspace
from crossagent.errors import CrossagentError
from crossagent.model.attachments import Excerpt
from crossagent.model.text import one_line
from crossagent.redaction.redactor import (
    Hit,
    Redactor,
    SpansByLine,
    has_secret_structure,
    secrets_by_structure,
)

CONTEXT_LINES = 3
MAX_FILE_BYTES = 50_000_000
_LINES_SCANNED_AROUND = 200  # more than the longest private key, so that its BEGIN line is seen


def name_in(workspace: Workspace, file: Path) -> str | None:
    """Return the file's real path relative to the worktree, or None if it is outside."""
    real = Path(os.path.realpath(file))
    if not real.is_relative_to(workspace.worktree):
        return None
    return decode_name(os.fsencode(real.relative_to(workspace.worktree)))


def entry_name_in(workspace: Workspace, path: Path) -> str | None:
    """Return a path relative to the worktree, or None if it is outside. A link in it stands for itself."""
    folder = name_in(workspace, path.parent) if path.is_symlink() else None
    if folder is None:
        return name_in(workspace, path)
    return str(Path(folder, decode_name(os.fsencode(path.name))))


def is_git_data(path: str) -> bool:
    """Return whether the path leads into a `.git` folder."""
    return ".git" in path.lower().split("/")


def is_secret(workspace: Workspace, redactor: Redactor, file: Path) -> bool:
    """Return whether the file is withheld. A link is judged by its own name and by its target's."""
    own = f"{name_in(workspace, file.parent) or file.parent}/{file.name}".removeprefix("./")
    target = name_in(workspace, file) or os.path.realpath(file)
    return redactor.withholds(own) or redactor.withholds(target)


def checked_name(workspace: Workspace, file: Path) -> str:
    """Return the file's path in the worktree. Raise if it is outside, missing, git's own or no file."""
    path = name_in(workspace, file)
    label = one_line(str(file))[:300]
    if path is None:
        raise CrossagentError(f"{label} leads outside {workspace.worktree}. Name a file inside it.")
    if is_git_data(path):
        raise CrossagentError(f"{label} is git's own data, which is never sent. Name a file of the project.")
    if not os.access(file, os.F_OK):
        raise CrossagentError(f"{label} does not exist. Name a file as path, path:12 or path:12-30.")
    if not file.is_file():
        raise CrossagentError(f"{label} is not a file. Name each file as path, path:12 or path:12-30.")
    return path


def read_lines(file: Path) -> list[bytes] | None:
    """Return the file's lines without their LF, or None if it is binary or UTF-16."""
    try:
        with file.open("rb") as stream:
            head = stream.read(HEAD_BYTES)
            if not is_text(head):
                return None
            if file.stat().st_size > MAX_FILE_BYTES:
                raise CrossagentError(
                    f"{one_line(str(file))} is over {MAX_FILE_BYTES:,} bytes. Quote its lines in the message."
                )
            data = head + stream.read()
    except OSError as error:
        raise CrossagentError(
            f"Cannot read {one_line(str(file))}: {error.strerror}. Correct that, or leave the file out."
        ) from error
    return text_lines(data)


def searchable_text(file: Path) -> str:
    """Return a file's text to look for lines in, or "" if it is binary. It is never to be sent.

    UTF-16 is decoded, because an editor can send a selection of such a file.
    """
    lines = read_lines(file)
    if lines is not None:
        return decode(b"\n".join(lines))
    with file.open("rb") as stream:
        data = stream.read(MAX_FILE_BYTES if has_wide_bom(stream.peek()) else 0)
    is_utf32 = data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE))
    return data.decode("utf-32" if is_utf32 else "utf-16", "replace")


def text_lines(data: bytes) -> list[bytes] | None:
    """Split a file's content into lines without their LF. Return None if it is binary or UTF-16."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    if not is_text(data):
        return None
    return data.removesuffix(b"\n").split(b"\n") if data else []


def secrets_from_line(lines: list[bytes], first: int) -> SpansByLine:
    """Return the secrets that the whole file's structure shows, with its line `first` counted as line 1."""
    content = b"\n".join(lines)
    if not has_secret_structure(content):
        return {}
    return {line - first + 1: spans for line, spans in secrets_by_structure(decode(content)).items()}


def masked_excerpt(lines: list[str], line: int, end_line: int, redactor: Redactor) -> Excerpt:
    """Return these lines of a text and a few around them, masked."""
    first = max(1, line - CONTEXT_LINES)
    encoded = [text.removesuffix("\r").encode(errors="replace") for text in lines]
    masked, _, _ = masked_lines(encoded, first, end_line + CONTEXT_LINES, redactor)
    return Excerpt(first_line=first, lines=masked)


def masked_lines(
    lines: list[bytes], first: int, last: int, redactor: Redactor
) -> tuple[list[str], list[Hit], str | None]:
    """Return lines `first` to `last` masked, the masks in them, and a remark if they are not UTF-8."""
    skipped = max(0, first - 1 - _LINES_SCANNED_AROUND)
    plain = decode(b"\n".join(lines[skipped : last + _LINES_SCANNED_AROUND]))
    masked, hits = redactor.mask(plain, secrets_from_line(lines, skipped + 1))
    wanted = slice(first - 1 - skipped, last - skipped)
    quoted = masked.split("\n")[wanted]
    inside = [Hit(skipped + line, kind) for line, kind in hits if first <= skipped + line <= last]
    earlier = [kind for line, kind in hits if skipped + line < first]
    if earlier and quoted[:1] != plain.split("\n")[wanted][:1] and not (inside and inside[0].line == first):
        inside.insert(0, Hit(first, earlier[-1]))  # a secret of several lines that began further up
    return quoted, inside, encoding_remark(b"\n".join(lines[first - 1 : last]))
