"""Follows a started peer through a restart, which gives it a new sandbox and a new process in its pane."""

from contextlib import suppress

from crossagent.model.participants import PeerAddress
from crossagent.pairing.call import Call
from crossagent.transports.base import NoSuchPeer, Unreachable


def renewed(call: Call, peer: PeerAddress) -> PeerAddress:
    """Restart a peer if its sandbox is out of date, and return its address. Whoever chose it keeps it."""
    present = call.transport_to(peer).renewed(peer)
    if present != peer:
        with call.store.transaction():
            for choice in call.store.choices.all():
                if choice.peer.key == peer.key:
                    call.store.choices.put(choice.model_copy(update={"peer": present}))
    return present


def present_address(call: Call, peer: PeerAddress) -> PeerAddress | None:
    """Return where a peer of an earlier request is now, or None if it has gone."""
    if call.look(peer):
        return peer
    if peer.name and peer.stays_open:
        with suppress(NoSuchPeer, Unreachable):
            found = call.transport_to(peer).find(peer.handle)
            if found == peer.model_copy(update={"pid": found.pid}):
                return found
    return None
