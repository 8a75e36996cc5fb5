"""Puts a request into a pane: paste, see the paste in the input box, and only then press Enter."""

import contextlib
import time
from collections.abc import Iterable
from pathlib import Path

from crossagent.errors import CrossagentError
from crossagent.pairing import ledger
from crossagent.pairing.claims import new_claim
from crossagent.pairing.letters import compose
from crossagent.pairing.peers import briefed_in
from crossagent.pairing.seats import Observation
from crossagent.panes.tmux import Tmux
from crossagent.protocol.scraping import verdict_digest
from crossagent.protocol.state import Request
from crossagent.store import Store


def paste(store: Store, request: Request, seen: Observation) -> bool:
    """Store first, then send. False when the request or the pane has moved on since it was seen."""
    peer, screen = seen.occupant, seen.sight.screen
    changes: dict[str, object] = {"state": "sending", "reason": None}
    if request.state == "queued":
        # Never again later: by then the transcript may be past our prompt.
        changes |= {"mark": peer.agent.mark(peer.process), "old_reply": verdict_digest(screen.text)}
    texts, files = [request.notice], {}
    if request.purpose != "reset":
        composed = compose(store, request, briefed_in(store, peer, screen))
        try:
            parcel = peer.agent.pack(peer.process, composed.letter)
        except CrossagentError as error:
            ledger.update(store, request, state="failed", reason=str(error))
            return False
        # Pasted apart, the heading stays in sight when the agent folds the rest.
        texts, files = [f"{composed.letter.heading} ", parcel.text], parcel.files
        changes |= {"briefs": composed.briefs, "assumes": composed.assumes, "decisions": composed.decisions}
    stored = ledger.update(store, request, **changes, files=[*map(str, files)])
    if not stored:
        return False
    try:
        for path, text in files.items():
            _write_whole(path, text)
    except OSError as error:
        remove_files(stored.files)
        ledger.update(
            store, stored, state="failed", reason=f"Cannot write the request: {error}. Free some space."
        )
        return False
    return Tmux(request.seat.socket).paste(seen.sight, new_claim(store, request, "pasted"), texts)


def is_in_input(request: Request, seen: Observation) -> bool:
    """Whether the input box has the focus and holds our paste, with nothing typed after it."""
    draft = "".join(seen.reading.draft.split())
    if request.purpose == "reset":
        return draft == "".join(request.notice.split())
    return seen.reading.state == "draft" and request.nonce in draft and draft.endswith("]")


def press_enter(store: Store, request: Request, seen: Observation) -> bool:
    return Tmux(request.seat.socket).submit(seen.sight, new_claim(store, request, "entered"))


def remove_files(paths: Iterable[str]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            Path(path).unlink()


def _write_whole(path: Path, text: str) -> None:
    """Another process may be sending the same request, and the agent must never read half a file."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial = path.with_suffix(f".{time.monotonic_ns()}")
    try:
        partial.touch(mode=0o600)
        partial.write_bytes(text.encode())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
