"""Decides whether the code that a finding is about is still there."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from crossagent.changes import sources
from crossagent.changes.encoding import decode
from crossagent.changes.snapshots import saved_versions
from crossagent.errors import CrossagentError
from crossagent.model.branches import Branch
from crossagent.model.findings import has_cited_line, has_line_around
from crossagent.model.topics import TrackedFinding
from crossagent.store import Store


def still_there(
    store: Store, branch: Branch, worktree: Path, findings: Sequence[TrackedFinding]
) -> list[TrackedFinding]:
    """Return those of a branch's findings whose code a worktree still has.

    While a finding's topic awaits its next round, an edit to its lines may be half a fix, so it stays for the
    peer to judge unless its change was taken back. A finding on no code ends when its work has landed.
    """
    if not findings:
        return []
    implemented = store.topics.last_implemented(branch)
    agreed_at = implemented.active_at if implemented else branch.landed_at
    topic_of = cache(store.topics.get)
    text_of = cache(lambda path: _saved_text(worktree / path))

    @cache
    def reviewed(review: str) -> dict[str, tuple[str, str]]:
        round_ = store.rounds.get(review)
        versions = store.snapshot(round_).versions if round_ else ()
        return {version.path: (version.before, version.after) for version in versions}

    @cache
    def is_taken_back(review: str, path: str) -> bool:
        before = reviewed(review).get(path, ("", ""))[0]
        return bool(before) and saved_versions(worktree, [path])[path] == before

    def is_there(tracked: TrackedFinding) -> bool:
        topic = topic_of(tracked.topic)
        path = tracked.finding.path
        has_landed = tracked.raised_at <= branch.landed_at
        if not topic or (topic.kind == "plan" and has_landed):
            return False
        text = text_of(path) if path else None
        if text is None:  # a finding may be about a file that is missing, or that its change deletes
            had_file = tracked.excerpt or reviewed(tracked.review).get(path, ("", ""))[1]
            return not has_landed and not (path and had_file)
        if not tracked.excerpt:
            return not has_landed and not is_taken_back(tracked.review, path)
        if has_cited_line(tracked, text):
            return True
        awaits_round = topic.status == "open" and topic.active_at > agreed_at
        if not awaits_round or is_taken_back(tracked.review, path):
            return False
        # A selection may be of unsaved lines, which no file has had yet.
        return has_line_around(tracked, text) or path not in reviewed(tracked.review)

    return [*filter(is_there, findings)]


def _saved_text(file: Path) -> str | None:
    """Return a file's text, "" if it cannot be read as text, or None if there is no such file."""
    with suppress(CrossagentError, OSError, ValueError):
        return decode(b"\n".join(sources.read_lines(file) or [])) if file.is_file() else None
    return ""
