"""The rules of a finding's identity: what a follow-up may change, and which findings share their lines."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from crossagent.model.attachments import Excerpt
from crossagent.model.records import Finding
from crossagent.model.topics import TrackedFinding

# What a peer says of an earlier finding. It is "unclear" if the peer names the finding in other words.
FollowUpState = Literal["fixed", "standing", "withdrawn", "unclear"]
FollowUps = dict[str, FollowUpState]  # by the earlier finding's id

_LAYOUT = re.compile(r"""[\s"'`,;()]""")  # what a formatter may add, drop or change
_MASK = re.compile(r"\[REDACTED:[\w-]+\]|\\x[0-9a-f]{2}|\\u[0-9a-f]{4}")
_ESCAPED_BYTE = re.compile(r"\\x[89a-f][0-9a-f]")
_SourceLine = tuple[str, int, str | None]  # a path, a line's number, and its text if that is known


def backers(finding: Finding) -> list[str]:
    """Return the peer that raised a stored finding, and those that have since upheld it by its id."""
    return [finding.author, *finding.also_by]


def is_exact_repeat(old: TrackedFinding, new: TrackedFinding) -> bool:
    """Return whether a peer has raised its own open finding again, word for word and on the same code."""
    if old.finding.state != "open" or new.finding.author not in backers(old.finding):
        return False
    fields = ("path", "line", "end_line", "severity", "message", "suggestion", "edits")
    is_same_text = all(getattr(old.finding, name) == getattr(new.finding, name) for name in fields)
    return is_same_text and old.is_real == new.is_real and _source_lines(old) == _source_lines(new)


def restate(old: TrackedFinding, new: TrackedFinding) -> None:
    """Give a finding the lines, fix, proof and further words that a peer wrote after its id."""
    finding = old.finding
    if new.finding.message not in finding.message:
        finding.message = f"{finding.message}\n\nUpdate: {new.finding.message}"
    if new.finding.proof and (new.finding.reproduced or not finding.reproduced):
        finding.proof = new.finding.proof
        finding.reproduced = new.finding.reproduced
    if not new.finding.line:
        return
    if new.finding.has_fix or _source_lines(old) != _source_lines(new):
        finding.path = new.finding.path
        finding.line = new.finding.line
        finding.end_line = new.finding.end_line
        finding.suggestion = new.finding.suggestion
        finding.edits = new.finding.edits
        old.excerpt = new.excerpt
        old.edit_excerpts = new.edit_excerpts


def has_cited_line(tracked: TrackedFinding, text: str) -> bool:
    """Return whether a text has one of a finding's lines, in any layout. Without known lines, it may have."""
    if tracked.excerpt and tracked.excerpt.is_common:
        return has_line_in_place(tracked, text)
    return mentions_cited_line(tracked, text)


def mentions_cited_line(tracked: TrackedFinding, text: str) -> bool:
    """Return whether a text has a line that reads like one of a finding's, wherever that stands."""
    return _has_any([line or "" for _, _, line in _source_lines(tracked)], text)


def has_line_in_place(tracked: TrackedFinding, text: str) -> bool:
    """Return whether a text has one of a finding's lines next to a line that stood beside it."""
    finding = tracked.finding
    excerpt = tracked.excerpt or Excerpt(first_line=1, lines=[])
    filled = [(number, line) for number, line in enumerate(excerpt.lines, excerpt.first_line) if line.strip()]
    pairs = [
        line + next_line
        for (number, line), (next_number, next_line) in pairwise(filled)
        if number <= finding.end_line and next_number >= finding.line
    ]
    return _has_any(pairs or [line for _, line in filled], text)


def has_line_around(tracked: TrackedFinding, text: str) -> bool:
    """Return whether a text has one of a finding's lines, or of those that stood around them."""
    return _has_any(tracked.excerpt.lines if tracked.excerpt else [], text)


def _has_any(lines: list[str], text: str) -> bool:
    """Return whether a text has one of these lines. A line with no word, such as a brace, shows nothing."""
    if _ESCAPED_BYTE.search(text):  # the file is not UTF-8, and an editor may have sent its lines decoded
        lines = [line.encode("ascii", "backslashreplace").decode() for line in lines]
    pieces = [max(_MASK.split(_LAYOUT.sub("", line)), key=len) for line in lines]
    telling = [piece for piece in pieces if re.search(r"\w", piece)]
    return not telling or any(piece in _without_layout(text) for piece in telling)


@lru_cache(maxsize=16)  # all of a file's findings are looked for in the same text
def _without_layout(text: str) -> str:
    return _LAYOUT.sub("", text)


def other_peers(findings: Collection[TrackedFinding]) -> dict[str, list[str]]:
    """Return, for each finding's id, the other peers that uphold it or have a finding on one of its lines."""
    lines_of = {tracked.id: _source_lines(tracked) for tracked in findings}
    peers_at: defaultdict[_SourceLine, set[str]] = defaultdict(set)
    for tracked in findings:
        for line in lines_of[tracked.id]:
            peers_at[line].update(backers(tracked.finding))
    others = {}
    for tracked in findings:
        peers = set(tracked.finding.also_by).union(*(peers_at[line] for line in lines_of[tracked.id]))
        others[tracked.id] = sorted(peers - {tracked.finding.author})
    return others


def _source_lines(tracked: TrackedFinding) -> list[_SourceLine]:
    """Return the lines that a finding is on. Their text shows whether a number still means the same line."""
    finding = tracked.finding
    if not finding.line:
        return []
    if not tracked.excerpt:
        return [(finding.path, finding.line, None)]
    numbered = enumerate(tracked.excerpt.lines, tracked.excerpt.first_line)
    return [
        (finding.path, number, text)
        for number, text in numbered
        if finding.line <= number <= finding.end_line
    ]
