"""Finds the peer that a name stands for: a pane of this worktree that goes by it, else a headless run."""

from crossagent.changes.workspace import locate
from crossagent.model.participants import PeerAddress
from crossagent.model.requests import Request
from crossagent.pairing.call import Call
from crossagent.transports.base import PeerStatus, Unreachable


def peer_named(call: Call, name: str, may_drive: bool = True) -> PeerAddress:
    """Return the peer with this pane id or name. Among several, prefer the last choice, then a non-driver.

    Without `may_drive`, a name never means a pane whose agent is busy driving.
    """
    if name.startswith("%") or name.isdecimal():
        return call.panes.find(name)
    panes = [pane for pane in _panes_named(call, name, call.worktree) if may_drive or not pane.drives]
    if not call.caller.human and not call.desk.pane():  # any pane of its own agent may be itself
        panes = [pane for pane in panes if pane.address.name or pane.address.harness != call.caller.harness]
    choice = call.store.choices.get(call.caller.key)
    chosen = [pane for pane in panes if choice and pane.address.key == choice.peer.key]
    panes = chosen or [pane for pane in panes if not pane.drives] or panes
    if len(panes) > 1:
        raise call.refusal("several_peers", ", ".join(str(pane.address) for pane in panes))
    return panes[0].address if panes else call.headless.find(name)


def fallback_for(call: Call, request: Request) -> PeerAddress | None:
    """Return the peer to ask in place of one that is out of quota or signed out. No round asks one twice."""
    name = call.config.profile(request.peer.profile_name).fallback
    of_round = call.store.requests.of_round(request.round or "")
    passed_over = [earlier for sibling in of_round for earlier in sibling.passed_over]
    if not name or name in (request.peer.profile_name, *passed_over):
        return None
    free_panes = [
        pane.address
        for pane in _panes_named(call, name, request.worktree)
        if not pane.drives and pane.address != request.sender
    ]
    peer = free_panes[0] if free_panes else call.headless.find(name)
    is_on_the_panel = any(sibling.peer == peer for sibling in of_round)
    return None if is_on_the_panel else peer


def _panes_named(call: Call, name: str, worktree: str) -> list[PeerStatus]:
    """Return the worktree's panes that were started under this name, else those that run an agent of it."""
    try:
        panes = call.panes.peers("repo")
    except Unreachable:
        return []
    here = [pane for pane in panes if str(locate(pane.folder).worktree) == worktree]
    exact = [pane for pane in here if pane.address.profile_name == name]
    return exact or [pane for pane in here if pane.address.harness == name]
