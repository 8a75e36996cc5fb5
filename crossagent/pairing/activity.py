"""Finds out what the agents of a repository are doing, and which of them wait for a person.

It only looks at their panes: no request is moved on, and nothing is sent.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from crossagent.changes.workspace import locate
from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.model.participants import PeerAddress
from crossagent.model.requests import Request
from crossagent.model.status import WaitingItem, Worker
from crossagent.pairing.call import Call
from crossagent.pairing.reviews import progress_of
from crossagent.transports.base import PeerStatus

Activity = WaitingItem | Worker


def activity_by_worktree(call: Call) -> dict[str, list[Activity]]:
    """Return, for each worktree, the agents that are at work and those that a person must help."""
    found: dict[str, list[Activity]] = defaultdict(list)
    for worktree, activity in _activities(call):
        if activity not in found[worktree]:  # several requests may wait behind one dialog
            found[worktree].append(activity)
    return found


def _activities(call: Call) -> Iterator[tuple[str, Activity]]:
    """Yield a worktree and an activity for each unfinished request, and for each other agent not at rest."""
    in_panes = {}
    with suppress(CrossagentError):  # there is no tmux
        in_panes = {status.address.key: status for status in call.panes.peers("repo")}
    requests = call.store.requests.unfinished()
    for request in requests:
        yield request.worktree, _of_request(call, request, in_panes.get(request.peer.key))
    asked = {request.peer.key for request in requests}
    for key, status in in_panes.items():
        if key in asked:
            continue
        worktree = str(locate(status.folder).worktree)
        address = status.address
        if status.state == "blocked":
            yield worktree, _needs_person(call, address, status.why or Note("dialog"))
        elif status.state == "busy":
            activity = call.say(Note("driving" if status.drives else "busy"))
            yield worktree, Worker(peer=address.profile_name, pane=address.pane, activity=activity)


def _of_request(call: Call, request: Request, status: PeerStatus | None) -> Activity:
    """Return what a request's peer is doing. Its pane outranks the store, which nobody may be updating."""
    peer = request.peer
    activity = progress_of(call, request)
    if peer.stays_open:
        with suppress(CrossagentError):  # its tmux server cannot be reached, so the store's word stands
            status = status or call.look(peer)
            if not status:
                activity = call.say(Note("exited"))
    if status and (status.state == "blocked" or (status.state == "draft" and request.state == "queued")):
        return _needs_person(call, peer, status.why or Note("dialog"))
    if status and request.why and request.why.is_stuck:
        return _needs_person(call, peer, request.why)
    round_ = call.store.rounds.get(request.round)
    if status and status.state == "idle" and round_:
        activity = call.say(Note("at_rest", round_.id))
    return Worker(
        peer=peer.profile_name,
        pane=peer.pane or None,
        activity=activity,
        id=request.round,
        topic=round_.topic if round_ else None,
        since=request.queued_at,
    )


def _needs_person(call: Call, peer: PeerAddress, why: Note) -> WaitingItem:
    return WaitingItem(
        kind="dialog",
        text=f"{peer}: {call.say(why)}",
        next=f"tmux switch-client -t {peer.pane}",
        pane=peer.pane,
    )
