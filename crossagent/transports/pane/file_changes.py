"""Names the files that changed while a peer could run commands, as no transcript shows what those write."""

import json
from pathlib import Path

from crossagent.changes.stamps import stamps_of
from crossagent.changes.workspace import locate
from crossagent.debug import passed_over
from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.model.requests import Request
from crossagent.store import Store
from crossagent.transports.pane.discovery import Occupant
from crossagent.transports.pane.launching import started_in
from crossagent.transports.pane.pasting import write_whole
from crossagent.transports.writes import notes_on_changes


def record_files_before(store: Store, request: Request, peer: Occupant) -> list[str]:
    """Save the state of the worktree's files, if the peer's commands can write. Return the file with it.

    The state is too large for a request's progress.
    """
    started = started_in(peer.pane)
    if not (request.wants_reply and peer.folder and started.allowed_commands) or started.sandbox:
        return []
    path = _stamps_file(store, request)
    worktree = locate(peer.folder).worktree
    with passed_over(OSError, CrossagentError):
        if not path.exists():  # another process may have begun the same send
            write_whole(path, json.dumps([str(worktree), stamps_of(worktree)]))
    return [str(path)]


def notes_on_files_since(store: Store, request: Request) -> list[Note] | None:
    """Return warnings about the files that changed since the send, or None if the peer runs no commands."""
    path = _stamps_file(store, request)
    if str(path) not in request.progress.get("files", ()):
        return None
    with passed_over(OSError, ValueError, CrossagentError):
        worktree, before = json.loads(path.read_text())
        return notes_on_changes(before, Path(worktree))
    return [Note("not_watched")]


def _stamps_file(store: Store, request: Request) -> Path:
    return store.folder / f"crossagent-{request.nonce}-stamps.json"
