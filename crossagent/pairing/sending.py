"""Puts a request into a pane: paste, see the paste in the input box, and only then press Enter."""

import contextlib
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from crossagent.agents.base import Parcel
from crossagent.errors import CrossagentError
from crossagent.pairing import ledger
from crossagent.pairing.claims import claim_on, new_claim
from crossagent.pairing.letters import compose
from crossagent.pairing.peers import briefed_in
from crossagent.pairing.seats import Observation, Occupant
from crossagent.panes.tmux import Tmux
from crossagent.protocol.prompts import Letter
from crossagent.protocol.scraping import verdict_digest
from crossagent.protocol.state import Request, Watched
from crossagent.store import Store


def paste(store: Store, request: Request, seen: Observation) -> bool:
    """Store first, then send. False when the request or the pane has moved on since it was seen."""
    peer, screen = seen.occupant, seen.sight.screen
    changes: dict[str, Any] = {"state": "sending", "reason": None, "watched": Watched()}
    if request.state == "queued":
        # Never again later: by then the transcript may be past our prompt.
        changes |= {"mark": peer.agent.mark(peer.process), "old_reply": verdict_digest(screen.text)}
    texts = [request.notice]
    composed = (
        None if request.purpose == "reset" else compose(store, request, briefed_in(store, peer, screen))
    )
    try:
        peer.agent.submit_key(peer.process)  # nothing is pasted that could not then be sent
        parcel = composed and _pack(peer, composed.letter, request.inline)
    except CrossagentError as error:
        ledger.update(store, request, state="failed", reason=str(error))
        return False
    if composed and parcel:
        # Pasted apart, the heading stays in sight when the agent folds the rest.
        texts = [f"{composed.letter.heading} ", parcel.text]
        changes |= {"briefs": composed.briefs, "assumes": composed.assumes, "decisions": composed.decisions}
        changes["files"] = [*map(str, parcel.files)]
    if not ledger.update(store, request, **changes):
        if not store.requests.first("id = ? AND unfinished", request.id):
            remove_files(changes.get("files", []))
        return False
    return Tmux(request.seat.socket).paste(seen.sight, new_claim(store, request, 0), texts)


def is_in_input(request: Request, seen: Observation) -> bool:
    """Whether the input box has the focus and holds our paste, with nothing typed before or after it."""
    draft = "".join(seen.reading.draft.split())
    if request.purpose == "reset":
        return draft == "".join(request.notice.split())
    endings = ("]", *(Path(path).name for path in request.files))
    is_alone = draft.find(f"[crossagent{request.nonce}]") <= 0  # the heading may have scrolled out
    return seen.reading.state == "draft" and request.nonce in draft and is_alone and draft.endswith(endings)


def press_enter(store: Store, request: Request, seen: Observation) -> bool:
    claim = claim_on(seen.sight.pane)
    enters = claim.entered + 1 if claim else 1
    key = seen.occupant.agent.submit_key(seen.occupant.process)
    return Tmux(request.seat.socket).press(seen.sight, new_claim(store, request, enters), key)


def remove_files(paths: Iterable[str]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            Path(path).unlink()
            if Path(path).parent.name.startswith("crossagent-"):
                Path(path).parent.rmdir()


def _pack(peer: Occupant, letter: Letter, inline: bool) -> Parcel:
    if not inline:
        parcel = peer.agent.pack(peer.process, letter)
        with contextlib.suppress(OSError):  # where a file can't be written, a paste still works
            for path, text in parcel.files.items():
                _write_whole(path, text)
            if peer.agent.takes(peer.process, parcel):
                return parcel
        remove_files(map(str, parcel.files))
    return peer.agent.inline(letter)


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
