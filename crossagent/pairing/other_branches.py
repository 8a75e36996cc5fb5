"""Recognises the reviews of a branch that is not checked out, and reads the text that they were about."""

from typing import NamedTuple

from crossagent.changes import sources
from crossagent.changes.excerpts import sent_views
from crossagent.changes.reviewed_files import ReviewedFiles
from crossagent.model.branches import Branch
from crossagent.model.notes import Note
from crossagent.model.text import one_line
from crossagent.model.topics import Round
from crossagent.pairing.branches import current_branch
from crossagent.pairing.call import Call


class ReviewedText(NamedTuple):
    """One file as a review had it, masked."""

    lines: list[str]
    gap: Note | None = None  # why it has only the lines that the peer saw, and the others are empty


def other_branch(call: Call, topic: str, current: Branch | None = None) -> str | None:
    """Return the name of a topic's branch, or None if the topic is on the one that is checked out."""
    current = current or current_branch(call)
    branches = call.store.branches.of_topic(topic)
    if not branches or any(branch.id == current.id for branch in branches):
        return None
    return one_line(branches[0].name or call.say(Note("no_branch")))


def is_at_hand(call: Call, round_: Round) -> bool:
    """Return whether a round's code can be read from here: it is of this branch, or it is a commit."""
    return round_.target == "commit" or not other_branch(call, round_.topic)


def latest_round(call: Call) -> Round | None:
    """Return the latest round of this branch, or this worktree's latest if that is newer and at hand."""
    store = call.store
    topics = store.topics.of_branch(current_branch(call).id, 0, 1)
    candidates = store.rounds.of_topic(topics[0].id)[-1:] if topics else []
    if (in_worktree := store.rounds.latest_in(call.worktree)) and is_at_hand(call, in_worktree):
        candidates.append(in_worktree)
    return max(candidates, key=lambda round_: round_.created_at, default=None)


def reviewed_files(call: Call, round_: Round) -> ReviewedFiles:
    """Return the files as they were on the new side of a round's change."""
    return ReviewedFiles(call.workspace, call.store.snapshot(round_))


def reviewed_text(call: Call, round_: Round, path: str) -> ReviewedText:
    """Return a file as a round had it: from git if git has that content, else the lines that were stored."""
    files = reviewed_files(call, round_)
    sent = [
        attachment
        for attachment in call.store.attachments(round_.id)
        if attachment.is_code and attachment.path == path
    ]
    if files.is_withheld(path, call.redactor) or any(attachment.withheld for attachment in sent):
        raise call.refusal("withheld_text", one_line(path))
    lines = files.read_lines(path, call.redactor)
    if lines is not None:
        masked, _, _ = sources.masked_lines(lines, 1, len(lines), call.redactor)
        return ReviewedText([line.removesuffix("\r") for line in masked])

    seen = _excerpted_lines(call, round_, path)
    for view in sent_views(sent, diff_first=True):
        seen = view | seen
    gap = Note("commit_pruned", (round_.head or round_.base or "")[:7]) if files.is_pruned else None
    padded = [seen.get(number, "").removesuffix("\r") for number in range(1, max(seen, default=0) + 1)]
    return ReviewedText(padded, gap or Note("text_not_in_git", one_line(path)))


def _excerpted_lines(call: Call, round_: Round, path: str) -> dict[int, str]:
    """Return the lines of a file that are stored with a round's findings, by number."""
    lines: dict[int, str] = {}
    for tracked in call.store.findings.of_topic(round_.topic):
        if tracked.review == round_.id and tracked.finding.path == path and tracked.excerpt:
            lines.update(enumerate(tracked.excerpt.lines, tracked.excerpt.first_line))
    return lines
