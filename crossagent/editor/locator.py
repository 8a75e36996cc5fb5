"""Gives findings and escalations their position in the code, as the Lua side's anchors take them."""

import contextlib
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from crossagent.changes.matching import SourceText
from crossagent.changes.sources import CONTEXT_LINES
from crossagent.editor.fixes import FixPart, Target
from crossagent.editor.reviewed_buffers import buffer_name
from crossagent.editor.selections import BufferSelection
from crossagent.errors import CrossagentError
from crossagent.exports.markdown import first_sentence
from crossagent.model.attachments import MASK, PARTLY_SEEN, UNNAMED, CitedLines, Excerpt
from crossagent.model.branches import Branch
from crossagent.model.comments import outcome_of
from crossagent.model.location import Location
from crossagent.model.notes import Note
from crossagent.model.records import Escalation
from crossagent.model.text import printable
from crossagent.model.topics import Response, TrackedFinding
from crossagent.pairing.branches import current_branch
from crossagent.pairing.call import Call
from crossagent.pairing.other_branches import other_branch, reviewed_text


class Locator:
    """Locates findings and escalations. It reads each file once, so make one for each scan of the store."""

    def __init__(
        self,
        call: Call,
        selections: dict[str, list[BufferSelection]],
        earlier_cards: dict[str, CitedLines],
    ) -> None:
        """`selections` is by review. `earlier_cards` has the lines at which each escalation first showed."""
        self._call = call
        self._worktree = call.workspace.worktree
        self._other_branches: dict[str, str | None] = {}
        self._selections = selections
        self._earlier_cards = earlier_cards
        self.cards: dict[str, CitedLines] = {}
        self._files: dict[str, str] = {}
        self._texts: dict[str, SourceText | None] = {}

    def other_branch(self, topic: str) -> str | None:
        """Return the name of a topic's branch, or None if that is the one that is checked out."""
        if topic not in self._other_branches:
            self._other_branches[topic] = other_branch(self._call, topic, self._current_branch)
        return self._other_branches[topic]

    def finding(self, tracked: TrackedFinding) -> dict[str, Any]:
        """Return a finding as the `crossagent.Finding` of the Lua side."""
        finding = tracked.finding
        parts = self.fix_parts(tracked)
        answers = [remark.answer or bool(remark.failure) for remark in tracked.remarks]
        fields: dict[str, Any] = {
            "id": finding.id,
            "key": f"{finding.id} {self._worktree}",
            "worktree": str(self._worktree),
            "topic": tracked.topic,
            "location": printable(str(finding.location)),
            "severity": finding.severity,
            "reproduced": finding.reproduced,
            "state": finding.state,
            "message": printable(finding.message),
            "summary": summary_of(tracked),
            "author": printable(author_of(tracked)),
            "fix": list(dict.fromkeys(part.target for part in parts if part.target)) if parts else None,
            "in_place": finding.suggestion is not None and not finding.edits,
            "comment_text": printable(tracked.comment.text) if tracked.comment else None,
            "responses": [response_line(response) for response in tracked.responses],
            "discussion": [bool(tracked.handed_to), *answers],  # only so that a change to it is reported
        }
        is_about_whole_file = finding.path and not finding.line
        if branch := self.other_branch(tracked.topic):
            label = printable(f"{branch}:{finding.path}")
            refusal = self._call.say(Note("not_checked_out", branch))
            fields |= {"fix": None, "other_branch": {"label": label, "refusal": refusal}}
            if is_about_whole_file:
                return fields | {"file": self._target(tracked, finding.path), "line": 1, "end_line": 1}
        if is_about_whole_file and self._saved_text(self._file(finding.path)):
            return fields | {"file": self._file(finding.path), "line": 1, "end_line": 1}
        return fields | self._finding_position(tracked)

    def fix_parts(self, tracked: TrackedFinding) -> list[FixPart]:
        """Return the parts of a finding's fix, each with the lines that the peer saw there."""
        finding = tracked.finding
        if not finding.edits and finding.suggestion is not None:
            target, seen = self._lines_seen(tracked, finding.location, tracked.excerpt)
            return [FixPart(finding.location, finding.suggestion, target, seen)]
        parts = []
        for index, edit in enumerate(finding.edits):
            location = Location(edit.path, edit.line, edit.end_line)
            excerpt = tracked.edit_excerpts[index] if index < len(tracked.edit_excerpts) else None
            parts.append(FixPart(location, edit.text, *self._lines_seen(tracked, location, excerpt)))
        return parts

    def escalation(self, escalation: Escalation, findings: list[TrackedFinding]) -> dict[str, Any]:
        """Return an escalation's key, and the position of its topic's finding there or of the saved lines."""
        fields = {"key": f"{escalation.id} {self._worktree}"}
        if not escalation.ref:
            return fields
        ref = Location.parse(escalation.ref)
        line = 1 if ref.line is None else ref.line
        end_line = max(line, ref.end_line or line)
        card = f"{escalation.id} {escalation.ref}"
        if card in self._earlier_cards:
            self.cards[card] = self._earlier_cards[card]
        is_elsewhere = self.other_branch(escalation.topic)
        if is_elsewhere:
            findings = self._call.store.findings.of_topic(escalation.topic)
        for tracked in reversed(findings):
            finding = tracked.finding
            if (tracked.topic, finding.path, finding.line) == (escalation.topic, ref.path, line):
                if tracked.excerpt:
                    self.cards[card] = _cite(tracked.excerpt, line, finding.end_line)
                return fields | self._finding_position(tracked)
        if is_elsewhere:
            return fields | self._card_on_reviewed_text(card, escalation.topic, ref.path, line, end_line)
        file = self._file(ref.path)
        text = self._saved_text(file)
        if not text:
            return fields
        self._pin_card(card, text.lines, line, end_line)
        return fields | self._position(file, self.cards.get(card))

    def _card_on_reviewed_text(
        self, card: str, topic: str, path: str, line: int, end_line: int
    ) -> dict[str, Any]:
        """Return a card's position in a file as the topic's last round had it. With no round, it has none."""
        rounds = self._call.store.rounds.of_topic(topic)
        if not rounds:
            return {}
        if card not in self.cards:
            with contextlib.suppress(CrossagentError):  # the file is withheld
                self._pin_card(card, reviewed_text(self._call, rounds[-1], path).lines, line, end_line)
        return self._position(buffer_name(self._call, rounds[-1].id, path), self.cards.get(card))

    def _pin_card(self, card: str, lines: list[str], line: int, end_line: int) -> None:
        """Remember these lines of a text as a card's, unless it has some already."""
        if card not in self.cards and 1 <= line <= len(lines):
            whole = Excerpt.model_construct(first_line=1, lines=lines)
            self.cards[card] = _cite(whole, line, min(end_line, len(lines)))

    @cached_property
    def _current_branch(self) -> Branch:
        return current_branch(self._call)

    def _target(self, tracked: TrackedFinding, path: str) -> str:
        """Return the file that a finding's path means: the live one, or the buffer with its reviewed text."""
        if self.other_branch(tracked.topic) and not path.startswith("/"):
            return buffer_name(self._call, tracked.review, path)
        return self._file(path)

    def _finding_position(self, tracked: TrackedFinding) -> dict[str, Any]:
        return self._position(*self._lines_seen(tracked, tracked.finding.location, tracked.excerpt))

    def _lines_seen(
        self, tracked: TrackedFinding, location: Location, excerpt: Excerpt | None
    ) -> tuple[Target | None, CitedLines | None]:
        """Return the file or the buffer that has these lines, and what the peer saw of them."""
        if not location.line or not location.end_line:
            return None, None
        seen = _cite(excerpt, location.line, location.end_line) if excerpt else None
        for selected in self._selections.get(tracked.review, []):
            if not self._is_selected(selected, location.path, location.line, location.end_line):
                continue
            if not (seen and any(MASK in line for line in seen.cited)):
                seen = _cite(selected.context, location.line, location.end_line)
                seen.doubt = None if selected.selection.whole_lines else PARTLY_SEEN
            if not selected.is_file:
                return selected.buffer, seen
        return (self._target(tracked, location.path), seen) if seen else (None, None)

    def _is_selected(self, selected: BufferSelection, path: str, line: int, end_line: int) -> bool:
        selection = selected.selection
        if selection.path:
            is_same_file = self._file(path) == self._file(selection.path)
        else:
            is_same_file = UNNAMED.strip("[]") in path
        return is_same_file and selection.line <= line <= end_line <= selection.end_line

    def _position(self, target: Target | None, seen: CitedLines | None) -> dict[str, Any]:
        """Return the fields of a `crossagent.Anchored`. A file's line numbers are those of its saved text."""
        if not target or not seen:
            return {}
        position = {"seen": seen.model_dump_json(), "line": seen.line, "end_line": seen.end_line}
        if isinstance(target, int):
            return position | {"buffer": target}
        text = self._saved_text(target)
        return position | {"file": target} | (asdict(text.find(seen)) if text else {})

    def _file(self, path: str) -> str:
        """Return the absolute path, with links resolved."""
        if path not in self._files:
            self._files[path] = str((self._worktree / path).resolve())
        return self._files[path]

    def _saved_text(self, file: str) -> SourceText | None:
        """Return a file's text as a peer would see it, or None if it cannot be read."""
        if file not in self._texts:
            self._texts[file] = None
            with contextlib.suppress(OSError):
                if file.startswith("/") and Path(file).is_file():
                    text = Path(file).read_text("utf-8-sig", "backslashreplace")
                    self._texts[file] = SourceText(text.removesuffix("\n"))
        return self._texts[file]


def summary_of(tracked: TrackedFinding) -> str:
    """Return the first sentence of a finding, as plain text."""
    return first_sentence(tracked.finding.message, 100).replace("`", "")


def response_line(response: Response) -> str:
    """Return a response as one line. Its outcome comes first, as the room beside the code may be small."""
    said = f"{outcome_of(response)} · {response.name}"
    return printable(f"{said}: {response.text}" if response.text else said)


def author_of(tracked: TrackedFinding) -> str:
    """Return the name of a finding's author. A pane's number says little, so it comes with its agent."""
    author = tracked.finding.author
    if author.startswith("%"):
        return f"{tracked.harness} {author}"
    return author or tracked.harness


def _cite(excerpt: Excerpt, line: int, end_line: int) -> CitedLines:
    """Cut an excerpt down to these lines and their context."""
    first = max(excerpt.first_line, line - CONTEXT_LINES)
    lines = excerpt.lines[first - excerpt.first_line : end_line + CONTEXT_LINES - excerpt.first_line + 1]
    return CitedLines(first_line=first, lines=lines, line=line, end_line=end_line, doubt=excerpt.doubt)
