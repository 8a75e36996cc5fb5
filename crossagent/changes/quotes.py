"""Turns refs and selections, the lines that the driver points at, into attachments."""

import os
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from crossagent.changes import sources
from crossagent.changes.encoding import BINARY_OR_UTF16, decode, is_text
from crossagent.changes.limits import too_large
from crossagent.changes.patches import decode_name
from crossagent.changes.prepared import WITHHELD, PreparedAttachment
from crossagent.changes.workspace import Workspace
from crossagent.errors import CrossagentError
from crossagent.model.attachments import UNNAMED, Attachment, Excerpt, Quote, Selection
from crossagent.model.location import Location
from crossagent.model.text import one_line
from crossagent.redaction.redactor import Redactor

_DRIFT_LINES = 100  # unsaved edits may have moved a line this far
_GUTTER = re.compile(r" *([0-9]+)\| ")
_MASK = re.compile(r"\[REDACTED:([\w-]+)\]")


def prepare_ref(
    workspace: Workspace, redactor: Redactor, cwd: Path, ref: str, withheld: Container[str], limit: int
) -> PreparedAttachment:
    """Return the lines that a ref names, masked and numbered, with a few lines on each side."""
    file, named = _resolve(workspace, cwd, ref)
    path = sources.checked_name(workspace, file)
    if path in withheld or sources.is_secret(workspace, redactor, file):
        return _only_named("ref", Location(path), WITHHELD, withheld=True)
    lines = sources.read_lines(file)
    if not lines and (lines is None or named.line is None):
        reason = f"not included: {BINARY_OR_UTF16}" if lines is None else "empty"
        return _only_named("ref", Location(path), reason)
    line, end_line = (1, len(lines)) if named.line is None else (named.line, named.end_line or 0)
    if not 1 <= line <= end_line <= len(lines):
        raise CrossagentError(
            f"{one_line(path)} has {len(lines):,} lines, so {line}-{end_line} is not a range in it. "
            "Give first-last, counting from 1."
        )
    first = max(1, line - sources.CONTEXT_LINES)
    last = min(len(lines), end_line + sources.CONTEXT_LINES)
    if (size := sum(map(len, lines[first - 1 : last]))) > limit:
        raise too_large({path: size}, limit)
    masked, hits, remark = sources.masked_lines(lines, first, last, redactor)
    location = Location(path, line, end_line)
    title = one_line(str(location)) + (f": {remark}" if remark else "")
    attachment = Attachment(kind="ref", path=path, title=title, text=_with_numbers(masked, first))
    if named.line is not None:
        context = Excerpt(first_line=first, lines=[text.removesuffix("\r") for text in masked])
        attachment.quote = Quote(context=context, line=line, end_line=end_line)
    return PreparedAttachment(
        attachment,
        [f"{kind} in {path}:{number}" for number, kind in hits],
        remark,
        location,
        is_whole_file=(first, last) == (1, len(lines)),
    )


def located(workspace: Workspace, cwd: Path, ref: str) -> Location:
    """Return the location that a ref names, relative to the worktree. The file need not exist."""
    file, named = _resolve(workspace, cwd, ref)
    return replace(named, path=sources.name_in(workspace, file) or named.path)


def _resolve(workspace: Workspace, cwd: Path, ref: str) -> tuple[Path, Location]:
    """Return the file and the lines that a ref names, trying `cwd` first and then the worktree."""
    if not ref.strip() or "\0" in ref:
        raise CrossagentError("A ref names no file. Give each as path, path:12 or path:12-30.")
    meanings = (Location(ref), Location.parse(ref))  # a name may itself end in `:12`
    candidates = [(folder / named.path, named) for named in meanings for folder in (cwd, workspace.worktree)]
    return next(((file, named) for file, named in candidates if os.path.lexists(file)), candidates[-1])


def prepare_selection(
    workspace: Workspace, redactor: Redactor, selection: Selection, withheld: Container[str]
) -> PreparedAttachment:
    """Return an editor's selection, masked, with its diagnostics.

    The human chose this text, so it may come from outside the worktree. It keeps its full path then.
    """
    file = Path(selection.path) if selection.path else None
    path = (sources.name_in(workspace, file) or decode_name(os.fsencode(file))) if file else ""
    location = Location(path, selection.line, selection.end_line)
    if file and (
        path in withheld or sources.is_git_data(path) or sources.is_secret(workspace, redactor, file)
    ):
        return _only_named("selection", location, WITHHELD, withheld=True)
    selected = selection.text.encode(errors="surrogatepass")
    if not is_text(selected):
        return _only_named("selection", location, f"not included: {BINARY_OR_UTF16}")
    saved = _saved_lines(file) if file else []
    known = None
    if selection.whole_lines:
        as_in_buffer = [*saved[: selection.line - 1], selected, *saved[selection.end_line :]]
        known = sources.secrets_from_line(as_in_buffer, min(selection.line, len(saved) + 1))
    text, hits = redactor.mask(selection.text, known)
    masked = [f"{kind} in {path or 'the selection'}:{selection.line + line - 1}" for line, kind in hits]
    masked += [f"the lines of {one_line(name)}" for name in selection.withheld_files]
    lines = text.split("\n")
    if file:
        lines, further = _mask_by_surroundings(lines, selection, saved, redactor)
        masked += [f"{kind} in {path}:{line}" for line, kind in further]
    if selection.whole_lines:
        has_final_newline = not lines[-1] and len(lines) > selection.end_line - selection.line + 1
        text = _with_numbers(lines[:-1] if has_final_newline else lines, selection.line)
    else:
        text = "\n".join(lines)
    partial = not selection.whole_lines
    quote = _quote_of(selection, text if partial else None)
    notes = []
    if selection.unsaved or not file:
        notes.append("unsaved")
    if partial:
        notes.append("part of the lines, without numbers")
    if selection.diagnostics:
        report, hits = redactor.mask("\n".join(f"- {diagnostic}" for diagnostic in selection.diagnostics))
        masked += [f"{kind} in a diagnostic" for _, kind in hits]
        text = text.removesuffix("\n") + f"\n\nThe editor's diagnostics for these lines:\n{report}\n"
    title = one_line(f"{'' if path else UNNAMED}{location}") + (f" ({'; '.join(notes)})" if notes else "")
    attachment = Attachment(kind="selection", path=path, title=title, text=text, partial=partial, quote=quote)
    return PreparedAttachment(attachment, masked, location=location)


def _quote_of(selection: Selection, part: str | None) -> Quote | None:
    """Return what a later round finds the selected lines by, if the editor has given their context."""
    if not selection.context:
        return None
    return Quote(
        context=selection.context,
        line=selection.line,
        end_line=selection.end_line,
        part=part,
        buffer=selection.buffer,
    )


def _saved_lines(file: Path) -> list[bytes]:
    """Return the lines of the file on disk, or none if it is missing, binary or huge."""
    if os.access(file, os.R_OK) and file.is_file():
        with suppress(CrossagentError):
            return sources.read_lines(file) or []
    return []


def _mask_by_surroundings(
    lines: list[str], selection: Selection, saved: list[bytes], redactor: Redactor
) -> tuple[list[str], list[tuple[int, str]]]:
    """Mask what only the saved file shows to be secret, such as a password without its name."""
    first = max(1, selection.line - _DRIFT_LINES)
    last = selection.end_line + _DRIFT_LINES
    masked_lines = sources.masked_lines(saved, first, last, redactor)[0]
    secrets: dict[str, str] = {}
    for plain, masked in zip(saved[first - 1 : last], masked_lines, strict=False):
        secrets.update(_masked_values(decode(plain), masked))
    hits = []
    for offset, line in enumerate(lines):
        for secret, kind in secrets.items():
            piece = secret if secret in line else line.strip().strip("\"'")
            if len(piece) >= 6 and piece in secret:
                lines[offset] = line = line.replace(piece, f"[REDACTED:{kind}]")
                hits.append((selection.line + offset, kind))
    return lines, hits


def _masked_values(plain: str, masked: str) -> Iterator[tuple[str, str]]:
    """Yield the value and the kind of each mask, by comparing the plain line with the masked one."""
    before, *pieces = _MASK.split(masked)
    start = len(before)
    for kind, after in zip(pieces[::2], pieces[1::2], strict=True):
        end = plain.find(after, start + 1) if after else len(plain)
        if plain != masked and end > start:
            yield plain[start:end], kind
        start = end + len(after)


def _only_named(
    kind: Literal["ref", "selection"], location: Location, remark: str, withheld: bool = False
) -> PreparedAttachment:
    """Return an attachment that names the lines and says why they are not shown."""
    title = f"{one_line(str(location))}: {remark}"
    attachment = Attachment(kind=kind, path=location.path, title=title, text="", withheld=withheld)
    return PreparedAttachment(attachment, remark=remark, location=location)


def _with_numbers(lines: list[str], first: int) -> str:
    width = len(str(first + len(lines) - 1))
    return "".join(f"{number:>{width}}| {line}\n" for number, line in enumerate(lines, first))


def quoted_lines(attachment: Attachment) -> dict[int, str]:
    """Return the whole lines that a ref or a selection shows, by number."""
    if attachment.partial:
        return {}
    lines = {}
    for row in attachment.text.split("\n"):
        if not (gutter := _GUTTER.match(row)):
            break
        lines[int(gutter[1])] = row[gutter.end() :]
    return lines
