"""Lays out a finding in full, for an agent that may never have seen it."""

from typing import NamedTuple

from crossagent.model.attachments import CitedLines, Excerpt
from crossagent.model.comments import response_text
from crossagent.model.location import Location
from crossagent.model.records import Edit
from crossagent.model.text import one_line
from crossagent.model.topics import TrackedFinding
from crossagent.prompts.listing import fenced

_MOST_LINES = 80  # of one finding's code; the agent can read the rest
_LONGEST_LINE = 300  # minified code would otherwise fill every request
_MOST_RESPONSES = 4
_REPRODUCED = "The peer ran this, and it failed. It can be the start of a regression test:"
_NOT_REPRODUCED = "The peer gave this as its proof, but was not seen to run it and get a failure:"


class FindingWithCode(NamedTuple):
    """A finding, and its lines as they are now, if those could be read."""

    tracked: TrackedFinding
    now: CitedLines | None = None
    is_gone: bool = False
    is_withheld: bool = False  # its file is now, although its lines were stored


def finding_section(found: FindingWithCode) -> str:
    """Return a finding as a section of a prompt, with its code, its fix and what has been said of it."""
    tracked = found.tracked
    finding = tracked.finding
    now = found.now
    location = Location(finding.path, now.line, now.end_line) if now else finding.location
    label = "the human's comment" if tracked.comment else finding.severity
    rows = [f"### {finding.id} [{label}] {one_line(str(location))}".rstrip(), finding.message]
    if finding.proof:
        rows += [_REPRODUCED if finding.reproduced else _NOT_REPRODUCED, fenced(finding.proof)]
    rows += _code_rows(found)
    own = Edit(path=finding.path, line=finding.line, end_line=finding.end_line, text=finding.suggestion or "")
    is_changed = found.is_gone or (now and tracked.cited and now.cited != tracked.cited.cited)
    fix = finding.edits if finding.suggestion is None else [own]
    for edit in () if found.is_withheld else fix:
        lines = location if edit is own and now else Location(edit.path, edit.line, edit.end_line)
        target = "the lines as they were" if edit is own and is_changed else one_line(str(lines))
        rows += [f"Suggested in place of {target}:", fenced(edit.text)]
    for remark in tracked.remarks:
        if remark.answer:
            rows += [f"The human asked: {remark.question}", f"The answer: {remark.answer}"]
    rows += [f"Answer from {response_text(response)}" for response in tracked.responses[-_MOST_RESPONSES:]]
    return "\n".join(rows)


def _code_rows(found: FindingWithCode) -> list[str]:
    """Return a finding's lines as they are now, and as they were then if that differs."""
    then = found.tracked.cited
    now = found.now
    if not then:
        return []
    if then.is_withheld or found.is_withheld:
        return ["The lines are withheld, because they may hold secrets."]
    if not now:
        gone = ["These lines are gone now."] if found.is_gone else []
        return ["The lines, as they were then:", _numbered(then), *gone]
    before = [] if now.cited == then.cited else ["The lines, as they were then:", _fenced_lines(then.cited)]
    return [*before, "The code now:", _numbered(now)]


def _numbered(excerpt: Excerpt) -> str:
    return _fenced_lines(
        [f"{number}| {line}" for number, line in enumerate(excerpt.lines, excerpt.first_line)]
    )


def _fenced_lines(lines: list[str]) -> str:
    rest = len(lines) - _MOST_LINES
    shown = [
        line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…" for line in lines[:_MOST_LINES]
    ]
    return fenced("\n".join(shown)) + (f"\n{rest} more lines follow." if rest > 0 else "")
