"""The messages that carry the human's words about findings."""

from collections.abc import Sequence

from crossagent.model.records import Edit
from crossagent.model.topics import TrackedFinding
from crossagent.prompts.copies import OffDisk, files_section, top_of
from crossagent.prompts.listing import fenced
from crossagent.prompts.prompt import Prompt

_REPRODUCED = "The peer ran this, and it failed. It can be the start of a regression test:"
_NOT_REPRODUCED = "The peer gave this as its proof, but was not seen to run it and get a failure:"


def ask_prompt(
    nonce: str, about: Sequence[TrackedFinding], question: str, off_disk: OffDisk | None
) -> Prompt:
    """Return the message that puts the human's question to the peer that raised a finding."""
    sections = [
        *(
            f"You raised this in a review. Paths are relative to {top_of(tracked.worktree, off_disk)}"
            for tracked in about
        ),
        files_section(off_disk),
        *(_finding(tracked, with_code=True) for tracked in about),
        f"## Question\n{question}",
        "## Reply\nRead the code again if you need to, and write nothing to disk. Answer in a few plain "
        "sentences, with no REVIEW block and no VERDICT. If you were wrong, say so. To propose a fix, add a "
        "fenced `suggestion` block, which replaces exactly the lines that the finding names.",
    ]
    return _prompt(nonce, "The human asks about a finding.", sections)


def hand_prompt(nonce: str, about: Sequence[TrackedFinding], note: str) -> Prompt:
    """Return the message that hands findings to the driver, with the human's note."""
    sections = [
        f"A peer raised what follows. Paths are relative to {about[0].worktree}" if about else "",
        *(_finding(tracked, with_code=False) for tracked in about),
        f"## The human's note\n{note}" if note else "",
        "Check each finding against the code, then fix it or say why not. With your next call to discuss, "
        "give `answers` for these ids.",
    ]
    return _prompt(nonce, "The human hands you findings.", sections)


def _prompt(nonce: str, subject: str, sections: list[str]) -> Prompt:
    return Prompt(nonce, subject, "\n\n".join(filter(None, sections)).replace("\r", "").replace("\0", "␀"))


def _finding(tracked: TrackedFinding, with_code: bool) -> str:
    """Return a finding as a section of a prompt, with its suggested fix and any earlier questions on it."""
    finding = tracked.finding
    excerpt = tracked.excerpt
    rows = [f"### {finding.id} [{finding.severity}] {finding.location}".rstrip(), finding.message]
    if with_code and excerpt:
        numbered = [f"{number}| {line}" for number, line in enumerate(excerpt.lines, excerpt.first_line)]
        rows += ["The lines, as they were then:", fenced("\n".join(numbered))]
    own = Edit(path=finding.path, line=finding.line, end_line=finding.end_line, text=finding.suggestion or "")
    for edit in finding.edits if finding.suggestion is None else [own]:
        rows += [f"Suggested in place of {edit.path}:{edit.line}-{edit.end_line}:", fenced(edit.text)]
    if finding.proof:
        rows += [_REPRODUCED if finding.reproduced else _NOT_REPRODUCED, fenced(finding.proof)]
    for remark in tracked.remarks:
        if remark.answer:
            rows += [f"The human asked: {remark.question}", f"The answer: {remark.answer}"]
    return "\n".join(rows)
