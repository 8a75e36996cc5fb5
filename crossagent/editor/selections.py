"""Turns the text that was selected in a buffer into the core's selection, less any withheld file's lines."""

import os
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from crossagent.changes import sources
from crossagent.editor import buffer_files
from crossagent.editor.quoted_files import quoted_files
from crossagent.model.attachments import WITHHELD_LINE, Excerpt, Selection
from crossagent.model.text import encodable
from crossagent.pairing.call import Call


@dataclass(frozen=True)
class BufferSelection:
    """A selection, with what only its buffer knows: the whole of its lines, and their context."""

    selection: Selection
    buffer: int
    is_file: bool  # whether the buffer is an ordinary one, which edits the file at the selection's path
    context: Excerpt  # redacted


def read_selection(call: Call, selected: dict[str, Any]) -> BufferSelection:
    """Build the selection from a `crossagent.Selection` of the Lua side."""
    first = selected["line"]
    last = selected["end_line"]
    is_file = selected["is_file"]
    lines = encodable(selected["buffer_text"]).split("\n")
    file = Path(selected["name"]) if is_file else buffer_files.file_of(call, selected["name"])

    if withheld_file := _withheld_file_of(call, selected, file):
        file = call.workspace.worktree / withheld_file
        withheld = dict.fromkeys(range(1, len(lines) + 1), withheld_file)
    else:
        withheld = _withheld_quotes(call, lines, is_file)
    withheld_files = [withheld[number] for number in range(first, last + 1) if number in withheld]
    context = sources.masked_excerpt(_hide(lines, 1, withheld).split("\n"), first, last, call.redactor)

    selection = Selection(
        path=str(file) if file else None,
        line=first,
        end_line=last,
        text=_hide(encodable(selected["text"]).split("\n"), first, withheld),
        whole_lines=selected["whole_lines"],
        unsaved=selected["unsaved"],
        diagnostics=[] if withheld_files else [encodable(text) for text in selected["diagnostics"]],
        withheld_files=list(dict.fromkeys(withheld_files)),
        context=context,
        # Only the editor knows which lines of a file quote a withheld one, so such a file is not read later.
        buffer=None if is_file and not withheld else selected["key"],
    )
    return BufferSelection(selection, selected["buffer"], is_file, context)


def read_buffers(call: Call, buffers: list[dict[str, Any]]) -> dict[str, str]:
    """Return the text of each `crossagent.Buffer`, less any withheld file's lines, as `Ask.buffers`."""
    texts = {}
    for buffer in buffers:
        is_file = buffer["is_file"]
        file = Path(buffer["name"]) if is_file else buffer_files.file_of(call, buffer["name"])
        if _withheld_file_of(call, buffer, file):
            continue
        lines = [line.removesuffix("\r") for line in encodable(buffer["buffer_text"]).split("\n")]
        text = _hide(lines, 1, _withheld_quotes(call, lines, is_file))
        texts[buffer["key"]] = text
        # An agent may have edited the saved file since it was loaded, but only the editor can decode it.
        if is_file and (buffer["unsaved"] or buffer["encoding"] not in ("", "utf-8")):
            texts[os.path.realpath(buffer["name"])] = text
    return texts


def followed_selections(call: Call, review: str, buffers: list[dict[str, Any]]) -> list[BufferSelection]:
    """Return the selections that a round took over from an earlier one, if they are in these buffers."""
    by_key = {buffer["key"]: buffer for buffer in buffers}
    followed = []
    for attachment in call.store.attachments(review) if buffers else []:
        quote = attachment.quote
        if quote and attachment.inherited and (buffer := by_key.get(quote.buffer)):
            selection = Selection(
                path=attachment.path or None,
                line=quote.line,
                end_line=quote.end_line,
                text=attachment.text,
                whole_lines=not attachment.partial,
            )
            followed.append(BufferSelection(selection, buffer["buffer"], buffer["is_file"], quote.context))
    return followed


def _withheld_file_of(call: Call, selected: dict[str, Any], file: Path | None) -> str | None:
    """Return the withheld file that the whole buffer stands for.

    A buffer that is no file of the worktree also stands for what it is compared with, what it floats over,
    and what the command that made it names.
    """
    names = [selected["name"]]
    if not (file and sources.name_in(call.workspace, file)):
        names += selected["related_names"]
    return next(filter(None, (buffer_files.withheld_file_of(call, name) for name in names)), None)


def _withheld_quotes(call: Call, lines: list[str], is_file: bool) -> dict[int, str]:
    """Map the number of each line that quotes a withheld file to that file."""
    withheld_file_named_by = cache(partial(buffer_files.withheld_file_named_by, call))
    withheld = {}
    for number, names in enumerate(quoted_files(lines, is_file), 1):
        path = next(filter(None, map(withheld_file_named_by, names)), None)
        if not path and not is_file:
            path = buffer_files.withheld_file_at_start(call, lines[number - 1])
        if path:
            withheld[number] = path
    return withheld


def _hide(lines: list[str], first: int, withheld: dict[int, str]) -> str:
    """Join lines that are numbered from `first`, with a mask in place of each withheld one."""
    return "\n".join(
        WITHHELD_LINE if number in withheld else line for number, line in enumerate(lines, first)
    )
