"""Splits the text of a block into the items that are findings or follow-ups. The rest is prose."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from crossagent.replies.citations import find_citations, opens
from crossagent.replies.fences import Fence, find_fences, indent_of
from crossagent.replies.files import KnownFiles
from crossagent.replies.follow_ups import FollowUp, read_follow_up
from crossagent.replies.proofs import is_proof
from crossagent.replies.suggestions import is_suggestion
from crossagent.replies.tags import bare_tag, bracketed_tag

_BULLET = r"(?:[-*+–—]\s|-(?=\[)|[•●◦‣▪・·]|\(?\d{1,4}[.)]\s|\d{1,4}[、．）]|[a-z][.)]\s)"
_MARKER = re.compile(rf"\s*+(?P<bullet>(?:{_BULLET}\s*+)*+)(?P<heading>#{{1,6}}\s++)?")
_RULE = re.compile(r"\s*+(?:-{3,}+|\*{3,}+|_{3,}+)\s*$")


@dataclass
class Item:
    """A list item, or a heading or line that opens like one, with all that belongs to it."""

    form: Literal["bullet", "heading", "line"]
    indent: int
    head: str  # its first line, without the bullet
    start: int  # the indexes of its lines
    end: int
    fences: list[Fence] = field(default_factory=list)
    follow_up: FollowUp | None = None
    file_above: str = ""  # the file that the title over it names


def find_items(lines: Sequence[str], files: KnownFiles, listed: Collection[str]) -> list[Item]:
    """Return the items that open with a tag, a location, or one of the `listed` ids."""
    fences = {fence.start: fence for fence in find_fences(lines)}
    items: list[Item] = []
    file_above = ""
    current: Item | None = None
    index = 0
    while index < len(lines):
        if fence := fences.get(index):
            if current:
                current.fences.append(fence)
                current.end = fence.end
            index = fence.end
            continue
        if lines[index].strip():
            candidate = _candidate(lines[index], index)
            parent = current if current and _continues(current, candidate, lines, fences) else None
            if not parent:
                file_above = _title_file(candidate, files) or (
                    file_above if candidate.form == "bullet" else ""
                )
            candidate.file_above = file_above
            if _is_item(candidate, parent, files, listed):
                if parent and parent.end == parent.start + 1 and _title_file(parent, files):
                    items.pop()  # it only groups the findings under it
                items.append(candidate)
                current = candidate
            elif parent:
                parent.end = index + 1
            else:
                current = None
        index += 1
    return items


def _candidate(line: str, index: int) -> Item:
    """Return the item that a line would open."""
    marker = _MARKER.match(line)
    assert marker
    form: Literal["bullet", "heading", "line"] = "line"
    if marker["bullet"]:
        form = "bullet"
    elif marker["heading"]:
        form = "heading"
    return Item(form, indent_of(line), line[marker.end() :].rstrip(), index, index + 1)


def _title_file(line: Item, files: KnownFiles) -> str:
    """Return the file that a line names, if it says nothing else."""
    cited = next(iter(find_citations(line.head, files)), None)
    if not cited or cited.line or not opens(line.head, cited) or re.search(r"[^\W_]", line.head[cited.end :]):
        return ""
    return cited.path


def _continues(item: Item, line: Item, lines: Sequence[str], fences: dict[int, Fence]) -> bool:
    """Return whether a line stands within an item, as Markdown would nest it."""
    if line.indent >= item.indent + 2:
        return True
    if line.form == "heading" or _RULE.match(lines[line.start]):
        return False
    if item.form == "heading":
        return True
    if line.form == "bullet":
        return False
    follows_fence = bool(item.fences) and item.fences[-1].end == item.end
    if line.start == item.end and not follows_fence:
        return True
    # Models often leave a fix or a proof, and the line that introduces it, outside the item.
    fence = fences.get(line.start + 1) or fences.get(line.start + 2)
    return fence is not None and (is_suggestion(fence) or is_proof(fence))


def _is_item(candidate: Item, parent: Item | None, files: KnownFiles, listed: Collection[str]) -> bool:
    """Return whether a line opens an item. If it opens with ids, note the follow-up or drop the ids."""
    is_nested = parent is not None and (candidate.indent > parent.indent or parent.form == "heading")
    is_listed_item = candidate.form != "line" and not is_nested
    follow_up = read_follow_up(candidate.head)
    # Within a finding's own text, `f1` may be a name in the code, so it can only keep a finding open.
    is_in_finding = parent is not None and not parent.follow_up and candidate.indent > parent.indent
    is_listed = follow_up is not None and any(id_ in listed for id_ in follow_up.ids)
    if follow_up and is_listed and (follow_up.state == "standing" or not is_in_finding):
        candidate.follow_up = follow_up
        return follow_up.state != "unclear" or is_listed_item or not parent
    if follow_up:  # the peer's own numbering, a name in the code, or an id that we did not ask about
        candidate.head = follow_up.rest
        if follow_up.state in ("fixed", "withdrawn"):
            return _has_known_tag(candidate.head)
    if _opens_with_tag(candidate, is_nested, files):
        return True
    # A nested item that opens with a location is evidence for the finding above it, and stays in its text.
    return candidate.form == "bullet" and not is_nested and _opens_with_location(candidate.head, files)


def _opens_with_tag(candidate: Item, is_nested: bool, files: KnownFiles) -> bool:
    text = candidate.head
    tag = bracketed_tag(text)
    if not tag:
        # A severity with no brackets may begin any sentence, so it needs a location right after it.
        tag = bare_tag(text)
        if not tag or (is_nested and candidate.form == "line"):
            return False
        return _opens_with_location(text[tag.end :], files)
    if candidate.form != "line":
        return tag.is_wordlike or not is_nested
    # Without a bullet it could be a line of a log or of a config file.
    rest = text[tag.end :]
    if not is_nested and (tag.severity or (tag.is_wordlike and rest)):
        return True
    return tag.is_wordlike and _opens_with_location(rest, files)


def _has_known_tag(text: str) -> bool:
    tag = bracketed_tag(text)
    return bool(tag and tag.severity)


def _opens_with_location(text: str, files: KnownFiles) -> bool:
    citations = find_citations(text, files)
    return bool(citations) and opens(text, citations[0])
