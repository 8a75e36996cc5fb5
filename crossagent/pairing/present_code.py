"""Reads the code that a finding is about as it is now, for a prompt."""

from contextlib import suppress
from pathlib import Path

from crossagent.changes import sources
from crossagent.changes.following import follow
from crossagent.changes.matching import SourceText
from crossagent.changes.workspace import Workspace, locate
from crossagent.errors import CrossagentError
from crossagent.model.attachments import CitedLines
from crossagent.model.branches import Branch
from crossagent.model.topics import TrackedFinding
from crossagent.pairing.presence import where_they_are
from crossagent.prompts.findings import FindingWithCode
from crossagent.redaction.redactor import Redactor
from crossagent.store import Store


def with_present_code(
    store: Store, workspace: Workspace, redactor: Redactor, findings: list[TrackedFinding]
) -> list[FindingWithCode]:
    """Return findings with their masked code. Nothing is read for those of a branch that is elsewhere."""
    name = workspace.branch() if findings else None
    here = [
        tracked
        for tracked in findings
        if any(branch.name == name for branch in store.branches.of_topic(tracked.topic))
    ]
    moved = {tracked.id: tracked for tracked in where_they_are(store, Branch(name=name), workspace, here)}
    return [
        _with_code(workspace, redactor, moved[tracked.id])
        if tracked.id in moved
        else FindingWithCode(tracked, is_withheld=redactor.withholds(tracked.finding.path))
        for tracked in findings
    ]


def as_asked_about(store: Store, redactor: Redactor, tracked: TrackedFinding) -> FindingWithCode:
    """Return a finding as a question shows it. If its lines have only moved, it has their present numbers."""
    round_ = store.rounds.get(tracked.review)
    if round_ and round_.target == "worktree" and tracked.cited:
        [found] = with_present_code(store, locate(Path(tracked.worktree)), redactor, [tracked])
        if found.now and found.now.cited == tracked.cited.cited:
            return found
    return FindingWithCode(tracked)


def _with_code(workspace: Workspace, redactor: Redactor, tracked: TrackedFinding) -> FindingWithCode:
    seen = tracked.cited
    file = workspace.worktree / tracked.finding.path
    is_inside = sources.name_in(workspace, file) is not None
    if not seen or seen.is_withheld or not is_inside:
        return FindingWithCode(tracked)
    if sources.is_secret(workspace, redactor, file):  # by a new name or a new rule
        return FindingWithCode(tracked, is_withheld=True)
    with suppress(CrossagentError, OSError):
        saved = sources.searchable_text(file) if file.is_file() else ""
        text = SourceText(saved.removesuffix("\n"))
        if not saved or not (now := follow(seen, text)):
            return FindingWithCode(tracked, is_gone=True)
        excerpt = sources.masked_excerpt(text.lines, now.line, now.end_line, redactor)
        return FindingWithCode(
            tracked, CitedLines(first_line=excerpt.first_line, lines=excerpt.lines, **now._asdict())
        )
    return FindingWithCode(tracked)
