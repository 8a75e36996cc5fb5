"""The messages that carry the human's words about findings."""

from collections.abc import Sequence

from crossagent.prompts.copies import OffDisk, files_section, top_of
from crossagent.prompts.findings import FindingWithCode, finding_section
from crossagent.prompts.prompt import Prompt

_ON_COMMENTS = (
    "Your answer does not close the human's comment. It holds up a commit until the peer finds it met, so "
    "call discuss even if you change nothing."
)
_ON_PLAN = "If a comment changes the plan, send the whole new plan, with kind plan."


def ask_prompt(
    nonce: str, about: Sequence[FindingWithCode], question: str, off_disk: OffDisk | None
) -> Prompt:
    """Return the message that puts the human's question to the peer that raised a finding."""
    sections = [
        *(
            f"You raised this in a review. Paths are relative to {top_of(found.tracked.worktree, off_disk)}"
            for found in about
        ),
        files_section(off_disk),
        *map(finding_section, about),
        f"## Question\n{question}",
        "## Reply\nRead the code again if you need to, and write nothing to disk. Answer in a few plain "
        "sentences, with no REVIEW block and no VERDICT. If you were wrong, say so. To propose a fix, add a "
        "fenced `suggestion` block, which replaces exactly the lines that the finding names.",
    ]
    return _prompt(nonce, "The human asks about a finding.", sections)


def hand_prompt(nonce: str, worktree: str, handed: Sequence[FindingWithCode], note: str) -> Prompt:
    """Return the message that hands findings to the driver, with the human's note."""
    comments = [found.tracked.comment for found in handed if found.tracked.comment]
    if not comments:
        origin = "A peer raised what follows."
    elif len(comments) == len(handed):
        origin = "The human, your user, wrote these comments."
    else:
        origin = "The human, your user, wrote those that are marked so. A peer raised the others."
    sections = [
        f"{origin} Paths are relative to {worktree}",
        *map(finding_section, handed),
        f"## The human's note\n{note}" if note else "",
        "Check each finding against the code, then fix it or say why not. Then call the crossagent tool "
        "discuss, with the diff, and give `answers` for these ids: each with its `id`, the `state` applied "
        "or dismissed, and a short `reason`, which the human reads at the line.",
        _ON_COMMENTS if comments else "",
        _ON_PLAN if any(comment.plan for comment in comments) else "",
    ]
    return _prompt(nonce, "The human hands you findings.", sections)


def _prompt(nonce: str, subject: str, sections: list[str]) -> Prompt:
    return Prompt(nonce, subject, "\n\n".join(filter(None, sections)).replace("\r", "").replace("\0", "␀"))
