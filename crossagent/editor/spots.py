"""Findings and escalations with their place in the code, as lua/crossagent/anchors.lua takes them."""

import contextlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from crossagent.context.sources import CONTEXT_LINES
from crossagent.editor import wording
from crossagent.editor.placement import MASK, Seen, Text
from crossagent.protocol.attachments import PARTLY_SEEN, UNNAMED, Excerpt, Selection
from crossagent.protocol.location import Location
from crossagent.protocol.records import Escalation
from crossagent.protocol.state import TrackedFinding
from crossagent.protocol.text import printable


@dataclass(frozen=True)
class Origin:
    """The buffer that a selection came from. It knows more than the store: whole lines, and their context."""

    buffer: int
    selection: Selection
    around: Excerpt  # redacted

    def seen(self, worktree: Path, path: str, line: int, end_line: int) -> Seen | None:
        own = self.selection.path
        same = (worktree / path).resolve() == Path(own).resolve() if own else UNNAMED.strip("[]") in path
        if not (same and self.selection.line <= line <= end_line <= self.selection.end_line):
            return None
        seen = _within(self.around, line, end_line)
        seen.doubt = None if self.selection.whole_lines else PARTLY_SEEN
        return seen


class Spots:
    """Reads each file once, so make a new one for each look at the store."""

    def __init__(self, worktree: Path, origins: dict[str, Origin], cards: dict[str, Seen]) -> None:
        """`cards` is from the look before: the lines at which each open escalation was first shown."""
        self._worktree, self._origins, self._earlier_cards = worktree, origins, cards
        self.cards: dict[str, Seen] = {}
        self._texts: dict[Path, Text | None] = {}

    def finding(self, tracked: TrackedFinding) -> dict[str, Any]:
        finding = tracked.finding
        shown = {
            "id": finding.id,
            "path": printable(finding.path),
            "line": finding.line,
            "end_line": finding.end_line,
            "severity": finding.severity,
            "message": printable(finding.message),
            "author": f"{tracked.harness} {finding.author}",
            "suggestion": finding.suggestion,  # exact, as it goes into the buffer
        }
        return shown | self._of_finding(tracked)

    def escalation(self, escalation: Escalation, findings: list[TrackedFinding]) -> dict[str, Any]:
        shown = wording.shown(escalation)
        if not escalation.ref:
            return shown
        ref = Location.parse(escalation.ref)
        path, line = ref.path, 1 if ref.line is None else ref.line
        end_line = max(line, ref.end_line or line)
        key = f"{escalation.id} {escalation.ref}"
        if key in self._earlier_cards:
            self.cards[key] = self._earlier_cards[key]
        for tracked in reversed(findings):
            finding = tracked.finding
            if (tracked.topic, finding.path, finding.line) == (escalation.topic, path, line):
                if tracked.excerpt:
                    self.cards[key] = _within(tracked.excerpt, line, finding.end_line)
                return shown | self._of_finding(tracked)
        text = self._text((self._worktree / path).resolve())
        if text and key not in self.cards and 1 <= line <= len(text.lines):
            saved = Excerpt.model_construct(first_line=1, lines=text.lines)
            self.cards[key] = _within(saved, line, min(end_line, len(text.lines)))
        return shown | self._spot(path, self.cards[key]) if text and key in self.cards else shown

    def _of_finding(self, tracked: TrackedFinding) -> dict[str, Any]:
        finding, origin = tracked.finding, self._origins.get(tracked.review)
        seen = _within(tracked.excerpt, finding.line, finding.end_line) if tracked.excerpt else None
        ours = origin and origin.seen(self._worktree, finding.path, finding.line, finding.end_line)
        if origin and ours and not origin.selection.path:
            return {"buffer": origin.buffer, "seen": ours.model_dump_json()}
        if ours and not (seen and any(MASK in line for line in seen.own)):
            seen = ours
        return self._spot(finding.path, seen) if seen else {}

    def _spot(self, path: str, seen: Seen) -> dict[str, Any]:
        file = (self._worktree / path).resolve()
        text = self._text(file)
        saved = asdict(text.place(seen)) if text else {}
        return {"file": str(file), "seen": seen.model_dump_json(), **saved}

    def _text(self, file: Path) -> Text | None:
        if file not in self._texts:
            self._texts[file] = None
            with contextlib.suppress(OSError):
                if file.is_file():
                    self._texts[file] = Text(file.read_text("utf-8-sig", "replace").removesuffix("\n"))
        return self._texts[file]


def _within(excerpt: Excerpt, line: int, end_line: int) -> Seen:
    first = max(excerpt.first_line, line - CONTEXT_LINES)
    lines = excerpt.lines[first - excerpt.first_line : end_line + CONTEXT_LINES - excerpt.first_line + 1]
    return Seen(first_line=first, lines=lines, line=line, end_line=end_line, doubt=excerpt.doubt)
