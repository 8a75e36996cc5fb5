"""Keeps a handover true while it waits for a busy agent, and the human goes on working."""

from collections.abc import Sequence
from pathlib import Path

from crossagent.model.notes import Note
from crossagent.model.requests import Queued, Request
from crossagent.model.topics import TrackedFinding
from crossagent.pairing.call import Call
from crossagent.pairing.findings import as_they_stand
from crossagent.pairing.other_branches import other_branch
from crossagent.store import Store


def unsaved_among(worktree: Path, handed: Sequence[TrackedFinding], unsaved: Sequence[str]) -> list[str]:
    """Return those of an editor's unsaved files that these findings are about. The agent would edit them."""
    paths = {tracked.finding.path for tracked in handed}
    paths |= {edit.path for tracked in handed for edit in tracked.finding.edits}
    files = {str((worktree / path).resolve()) for path in paths}
    return [file for file in unsaved if file in files]


def drop_closed(store: Store, request: Request) -> bool:
    """Take out of a waiting handover the findings that have been closed. Return whether there were any."""
    if not _is_waiting(request) or len(_still_open(store, request)) == len(request.about):
        return False
    with store.transaction():
        stored = store.requests.get(request.id)
        if stored and _is_waiting(stored):
            for tracked in filter(None, map(store.findings.get, stored.about)):
                if tracked.finding.state != "open":
                    store.findings.put(tracked.model_copy(update={"handed_to": None}))
            stored.about = [tracked.id for tracked in _still_open(store, stored)]
            store.requests.put(stored)
    return True


def obstacle(call: Call, request: Request) -> Note | None:
    """Return why a request must not go yet, if it is a handover: the agent would edit the wrong text."""
    if request.purpose != "hand":
        return None
    if branch := _absent_branch(call, request):
        return Note("awaits_branch", branch)
    handed = as_they_stand(call, _still_open(call.store, request))
    files = unsaved_among(Path(request.worktree), handed, call.store.unsaved_files())
    return Note("awaits_save", Path(files[0]).name) if files else None


def join_waiting(call: Call, request: Request) -> Request:
    """Return a new handover, joined with the one of this branch that waits for the same agent, if any."""
    for waiting in filter(_is_waiting, call.store.requests.unfinished()):
        if waiting.peer.key == request.peer.key and not _absent_branch(call, waiting):
            about = list(dict.fromkeys([*waiting.about, *request.about]))
            words = "\n".join(dict.fromkeys(filter(None, (waiting.words, request.words))))
            # The new nonce stops a process that is about to send the message as it was.
            return waiting.model_copy(update={"about": about, "words": words, "nonce": request.nonce})
    return request


def _is_waiting(request: Request) -> bool:
    return request.purpose == "hand" and isinstance(request.stage, Queued)


def _absent_branch(call: Call, request: Request) -> str | None:
    """Return the branch of a handover's findings, if that is no longer checked out."""
    topics = {tracked.topic for tracked in _still_open(call.store, request)}
    return next(filter(None, (other_branch(call, topic) for topic in topics)), None)


def _still_open(store: Store, request: Request) -> list[TrackedFinding]:
    handed = filter(None, map(store.findings.get, request.about))
    return [tracked for tracked in handed if tracked.finding.state == "open"]
