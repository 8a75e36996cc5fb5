"""Orders findings for a reader, and separates their text from the rest of a review's text."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple, get_args

from crossagent.model.records import Finding, Severity

# A full stop ends no sentence inside a code span, or after initials such as "e.g".
_CODE_OR_SENTENCE_END = re.compile(
    r"`[^`\n]+`|(?P<end>(?<!\.\w)[.!?][*_\"')”]*(?=\s)|[。！？।؟]|(?=\n\s*\n|\n\s*```))"
)


class Prose(NamedTuple):
    """What a review's text says besides its findings."""

    opening: str  # the exact start of the text, up to the first finding
    later: str  # what stands between the findings and after them


def most_severe_first(findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings sorted by `rank`. Those of one rank keep their order."""
    return sorted(findings, key=rank)


def rank(finding: Finding) -> tuple[int, bool]:
    """Return the key that sorts findings by severity, and within one puts the reproduced first."""
    return get_args(Severity).index(finding.severity), not finding.reproduced


def first_sentence(message: str) -> str:
    """Return the start of a message, up to the end of its first sentence or paragraph."""
    for found in _CODE_OR_SENTENCE_END.finditer(message):
        if found["end"] is not None:
            return message[: found.end()]
    return message


def prose_of(text: str, findings: Sequence[Finding]) -> Prose:
    """Return a review's text without the lines that these findings repeat. A line in doubt is kept."""
    headed = [(_letters(finding.message.partition("\n")[0]), finding) for finding in findings]
    opening: list[str] = []
    later: list[str] = []
    kept = opening
    own_lines: set[str] = set()  # of the finding that the last line belonged to
    for line in text.split("\n"):
        if finding := _finding_opened_by(line, headed):
            own_lines = _lines_of(finding)
            kept = later
        elif not (own_lines and (_letters(line) in own_lines or line.lstrip().startswith(("```", "~~~")))):
            own_lines = set()
            kept.append(line)
    if kept is opening:
        return Prose(text, "")
    return Prose("\n".join(opening).rstrip(), "\n".join(later).strip())


def _finding_opened_by(line: str, headed: Sequence[tuple[str, Finding]]) -> Finding | None:
    """Return the finding whose first line this is. Only a bullet, a tag or its file may come before it."""
    letters = _letters(line)
    for head, finding in headed:
        if head and letters.endswith(head):
            lead_in = letters.removesuffix(head)
            file_name = _letters(PurePosixPath(finding.path).name)
            if not lead_in or (file_name in lead_in if file_name else not line.lstrip()[0].isalpha()):
                return finding
    return None


def _lines_of(finding: Finding) -> set[str]:
    """Return the letters of each line of a finding's message, fix and proof, and those of a blank line."""
    texts = ["", finding.message, finding.suggestion or "", *(edit.text for edit in finding.edits)]
    if finding.proof:
        texts += [finding.proof, "proof", "Proof", f"proof{finding.proof}", f"Proof{finding.proof}"]
    return {_letters(line) for text in texts for line in text.split("\n")}


def _letters(line: str) -> str:
    """Return a line's letters and digits, which stay the same when its markup and indent are taken off."""
    return re.sub(r"[\W_]+", "", line)
