"""Makes a finding of an item: its severity, its location, its message and its fix."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from crossagent.model.records import Finding, Severity
from crossagent.replies.citations import Citation, find_citations, opens
from crossagent.replies.fences import Fence
from crossagent.replies.files import KnownFiles
from crossagent.replies.items import Item
from crossagent.replies.proofs import read_proof
from crossagent.replies.suggestions import is_suggestion, read_edits
from crossagent.replies.tags import bare_tag, bracketed_tag

_SIGNS_AFTER_LOCATION = re.compile(
    r"(?:[`*\])】）]|_++(?=\W|$))*+[\s:：,，.。]*+(?:\*++\s)?(?:(?:[–—]|--?(?=\s))\s*)?"
)
_JOINS_LOCATIONS = re.compile(r"[`*]*+(?:,? and |, | & |[、，和])[`*]*+")


class ReadFinding(NamedTuple):
    finding: Finding
    has_unknown_tag: bool


def read_finding(item: Item, lines: Sequence[str], files: KnownFiles) -> ReadFinding:
    """Read an item as a finding. Its lines are not yet checked against the file."""
    head = item.follow_up.rest if item.follow_up else item.head
    severity, head, has_unknown_tag = _split_tag(head, files)
    proof = read_proof(lines, item.start, item.end, item.fences)
    proof_lines = proof.lines if proof else ()
    prose = "\n".join([head, *_lines_below(item, lines, item.fences, proof_lines)])
    citations = find_citations(prose, files, item.file_above)
    location, is_certain = _own_location(prose, citations)

    is_whole = location and location.path and not location.has_more and location.end <= len(head)
    if location and is_whole and opens(head, location):
        head = _after(head, location.end + _signs_after(head, location))
        if not severity:
            severity, head = _split_tag_after_location(head)

    edits = read_edits(lines, item.start, item.fences, location if is_certain else None, files)
    offered = [fence for fence in item.fences if is_suggestion(fence)] if edits else []
    below = textwrap.dedent("\n".join(_lines_below(item, lines, offered, proof_lines)))
    finding = Finding(
        path="", line=0, end_line=0, severity=severity or "warning", message=f"{head}\n{below}".strip()
    )
    if location and location.path:
        finding.path = location.path
        finding.line = location.line
        finding.end_line = location.end_line
    finding.edits = edits
    finding.proof = proof.command if proof else None
    return ReadFinding(finding, has_unknown_tag and not severity)


def _split_tag(head: str, files: KnownFiles) -> tuple[Severity | None, str, bool]:
    """Return the severity that an item opens with, the rest of it, and whether it has an unknown tag.

    An unknown tag stays in the message, unless a location follows it: then it goes after the location.
    """
    tag = bracketed_tag(head)
    if tag and tag.severity:
        return tag.severity, _after(head, tag.end), False
    citations = find_citations(head, files)
    if citations and opens(head, citations[0]):  # as in `[id]/page.tsx:2` or `error.py:2`
        return None, head, False
    if tag:
        rest = _after(head, tag.end)
        cited = next(iter(find_citations(rest, files)), None)
        if cited and opens(rest, cited):
            end = cited.end + _signs_after(rest, cited)
            label = head[: tag.end].strip("*_: ")
            head = f"{rest[:end].rstrip()} {label} {rest[end:]}"
        return None, head, True
    if tag := bare_tag(head):
        return tag.severity, _after(head, tag.end), False
    return None, head, False


def _split_tag_after_location(text: str) -> tuple[Severity | None, str]:
    """Return the severity in `app.py:2 [error] ...` or `app.py:2: error: ...`, and the text after it."""
    tag = bracketed_tag(text)
    if not tag and re.match(r"[*_]*+[\w-]++[*_]*+[:：][*_]*+\s", text):
        tag = bare_tag(text)
    return (tag.severity, _after(text, tag.end)) if tag and tag.severity else (None, text)


def _own_location(prose: str, citations: Sequence[Citation]) -> tuple[Citation | None, bool]:
    """Return a finding's location, and whether it is certain enough to apply a fix there.

    It is the citation that opens the finding, else the first with lines, else the first file.
    """
    if not citations:
        return None, False
    first = citations[0]
    with_lines = [cited for cited in citations if cited.line]
    if opens(prose, first) and first.line:
        if len(citations) > 1 and _JOINS_LOCATIONS.fullmatch(prose, first.end, citations[1].start):
            return replace(first, has_more=True), False
        return first, True
    # Lines that are written after the name of no real file may be the ones that the fix is for.
    starts = [0, *(cited.end for cited in citations)]
    ends = [*(cited.start for cited in citations), len(prose)]
    has_stray_lines = any(
        re.search(r"\S:\d", prose[start:end]) for start, end in zip(starts, ends, strict=True)
    )
    is_certain = (
        not has_stray_lines and len({(cited.path, cited.line, cited.end_line) for cited in with_lines}) == 1
    )
    if opens(prose, first):  # lines of another file only support it
        with_lines = [cited for cited in with_lines if cited.path == first.path]
    return (with_lines[0], is_certain) if with_lines else (first, False)


def _signs_after(text: str, citation: Citation) -> int:
    """Return the length of the closing emphasis and the punctuation after a citation."""
    signs = _SIGNS_AFTER_LOCATION.match(text, citation.end)
    return len(signs[0]) if signs else 0


def _after(text: str, position: int) -> str:
    """Return a text from a position on, without the closing half of bold type that began before it."""
    rest = text[position:]
    return rest.replace("**", "", 1) if text.count("**", 0, position) % 2 else rest


def _lines_below(
    item: Item, lines: Sequence[str], fences: Sequence[Fence], others: Sequence[int]
) -> list[str]:
    """Return an item's lines after its first, without these fences and the lines with these indexes."""
    left_out = {*others, *(index for fence in fences for index in range(fence.start, fence.end))}
    return [lines[index] for index in range(item.start + 1, item.end) if index not in left_out]
