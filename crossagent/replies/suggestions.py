"""Reads a finding's `suggestion` fences. A fix that is in any doubt is not offered, and stays as text."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from crossagent.model.records import Edit
from crossagent.replies.citations import Citation, find_citations
from crossagent.replies.fences import Fence, find_fences, looks_like_finding
from crossagent.replies.files import KnownFiles

_INFO = re.compile(r"(?:\w+ )?suggestion(?:[ :]\s*+(?P<target>.*))?", re.IGNORECASE)
_NEXT_ITEM = re.compile(r"(?:[-*•]|\d+[.)]|#+) ")
# A line as the request shows it: `12 +text` in a diff, `12| text` in a quote.
_GUTTER = re.compile(r" *+(?P<number>\d{1,9})(?:\|(?: |$)| [ +]|\s*$)| *+(?P<sign>[-+])")


def is_suggestion(fence: Fence) -> bool:
    return bool(_INFO.fullmatch(fence.info))


def read_edits(
    lines: Sequence[str], head: int, fences: Sequence[Fence], own: Citation | None, files: KnownFiles
) -> list[Edit]:
    """Return all parts of an item's fix, or none. A fence that names no lines is for the finding's `own`."""
    edits: list[Edit] = []
    previous_end = head + 1
    for fence in fences:
        text_above = [line for line in lines[previous_end : fence.start] if line.strip()]
        previous_end = fence.end
        if not is_suggestion(fence):
            continue
        target = _target(fence, own, text_above[-1] if text_above else "", not edits, files)
        if not target or not target.path or not target.line or target.has_more or not fence.is_closed:
            return []
        code = _without_gutter(_code(fence, lines), target.line)
        if code is None or _is_diff(code) or _may_be_cut_short(fence, lines):
            return []
        edits.append(Edit(path=target.path, line=target.line, end_line=target.end_line, text="\n".join(code)))
    return [] if overlap(edits) else edits


def split_suggestion(text: str) -> tuple[str, str | None] | None:
    """Split a person's text into its words and its suggestion, if any. Return None if that is in doubt."""
    lines = text.split("\n")
    fences = [fence for fence in find_fences(lines) if is_suggestion(fence)]
    if not fences:
        return text, None
    fence = fences[0]
    names_lines = any(character.isdigit() for character in fence.info.lower().partition("suggestion")[2])
    if len(fences) > 1 or not fence.is_closed or names_lines:
        return None
    return "\n".join(lines[: fence.start] + lines[fence.end :]).strip(), "\n".join(_code(fence, lines))


def overlap(edits: Sequence[Edit]) -> bool:
    """Return whether two edits touch the same lines. They are then a choice, which is not ours to make."""
    ordered = sorted(edits, key=lambda edit: (edit.path, edit.line))
    return any(
        upper.path == lower.path and lower.line <= upper.end_line for upper, lower in pairwise(ordered)
    )


def as_text(edit: Edit) -> str:
    """Write an edit as the fence that a peer would write."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("```+", edit.text))])
    return f"{fence}suggestion {edit.path}:{edit.line}-{edit.end_line}\n{edit.text}\n{fence}"


def _target(
    fence: Fence, own: Citation | None, introduction: str, is_first: bool, files: KnownFiles
) -> Citation | None:
    """Return the lines that a fence replaces, or None if that is unclear."""
    info = _INFO.fullmatch(fence.info)
    named = (info and info["target"]) or ""
    if re.fullmatch(r"[A-Za-z+#]*", named):  # at most a language
        cited = next((cited for cited in find_citations(introduction, files) if cited.line), None)
        if not is_first:
            return cited or own
        # After "As in b.py:7:" it is for the finding's lines, and after "And in b.py:7:" it is not.
        points_at_fence = cited and introduction[cited.end :].strip("`*) ") in (":", "：")
        if cited and own and points_at_fence and (cited.path, cited.line) != (own.path, own.line):
            return None
        return own
    lines_only = re.fullmatch(r"(?:lines? |L)?(\d[\dL-]*)", named)
    if lines_only and own:
        cited = next(iter(find_citations(f"lines {lines_only[1]}", files)), None)
        return cited and replace(cited, path=own.path)
    cited = next(iter(find_citations(named, files)), None)
    return own if cited and own and not cited.line and cited.path == own.path else cited


def _code(fence: Fence, lines: Sequence[str]) -> list[str]:
    """Return a fence's code without the fence's own indentation. Code that starts further left is kept."""
    code = lines[fence.start + 1 : fence.end - 1]
    before_fence = re.split("[`~]", lines[fence.start], maxsplit=1)[0]
    margin = re.sub(r"\S", " ", before_fence)  # a bullet may stand in it
    if all(line.startswith(margin) for line in code if line.strip()):
        return [line.removeprefix(margin) if line.startswith(margin) else "" for line in code]
    return [*code]


def _without_gutter(code: list[str], first_line: int) -> list[str] | None:
    """Remove line numbers that were copied from the request. Return None if only some lines have them."""
    gutters = [_GUTTER.match(line) for line in code]
    numbered = [gutter for gutter in gutters if gutter and gutter["number"]]
    numbers = [int(gutter["number"]) for gutter in numbered]
    has_text = any(gutter.end() < len(gutter.string) for gutter in numbered)
    if not has_text or first_line not in numbers:
        return code
    if numbers[0] != first_line:
        return None
    kept = []
    for line, gutter in zip(code, gutters, strict=True):
        if not gutter and line.strip():
            return None
        if not gutter:
            kept.append("")
        elif gutter["sign"] != "-":
            kept.append(line[gutter.end() :])
    return kept


def _is_diff(code: Sequence[str]) -> bool:
    return {line[:1] for line in code} - {"", " ", "@"} == {"-", "+"}


def _may_be_cut_short(fence: Fence, lines: Sequence[str]) -> bool:
    """Return whether the closing line may instead open an inner fence, as the next fence is just as bare."""
    closing = lines[fence.end - 1].rstrip()
    for index in range(fence.end, len(lines)):
        line = lines[index]
        if line.lstrip().startswith(closing.lstrip()):
            return line.rstrip() == closing
        if _NEXT_ITEM.match(line) and (closing[0] == " " or looks_like_finding(line)):
            break
    return False
