"""Marks the pane of an agent that drives, and determines whether it is still busy with that.

One pane option names the store in which the agent drives. Another holds its pid and the nonce of the pane's
claim at that time, so a different nonce shows that it has been sent a request since.
"""

import contextlib

from crossagent.errors import CrossagentError
from crossagent.model import rules
from crossagent.model.participants import PeerAddress
from crossagent.model.topics import Topic
from crossagent.store import Store
from crossagent.transports.pane.discovery import PeerView
from crossagent.transports.pane.pane_lock import claim_on, holder_of, store_named, store_token
from crossagent.transports.pane.tmux import DRIVER, DRIVES, Pane, Tmux


def mark_as_driver(pane: Pane, address: PeerAddress, store: Store) -> None:
    """Record on its pane that this agent drives in this store, unless its turn is a review."""
    tmux = Tmux(address.socket)
    if pane.drives != store_token(store):
        tmux.run("set-option", "-pt", pane.id, DRIVES, store_token(store))
    holder = holder_of(pane)
    is_reviewing = holder is not None and holder.request.wants_reply
    if not is_reviewing and pane.driver != _driver_option(pane, address):
        tmux.run("set-option", "-pt", pane.id, DRIVER, _driver_option(pane, address))


def is_driving(view: PeerView, own_store: Store) -> bool:
    """Return whether an agent is in a turn as a driver, has a topic under way or waits on an escalation."""
    with contextlib.suppress(CrossagentError, ValueError):  # another repository's store may be unreadable
        if view.state in ("busy", "blocked") and _last_drove(view.pane, view.occupant.address):
            return True
        store = store_named(view.pane.drives) if view.pane.drives else own_store
        return _waits_on_escalation(view, store) or _has_topic_under_way(view, store)
    return False


def _driver_option(pane: Pane, address: PeerAddress) -> str:
    """Return the value that the driver option has if this agent has driven since its last request."""
    claim = claim_on(pane)
    return f"{address.pid}:{claim.nonce if claim else ''}"


def _last_drove(pane: Pane, address: PeerAddress) -> bool:
    """Return whether the agent has driven, or been handed work, since it was last asked as a peer."""
    if pane.driver == _driver_option(pane, address):
        return True
    claim = claim_on(pane)
    request = store_named(claim.store_token).requests.get(claim.request) if claim else None
    return request is not None and request.goes_to_driver and request.peer == address


def _waits_on_escalation(view: PeerView, store: Store) -> bool:
    return any(tracked.driver.address == view.occupant.address for tracked in store.escalations.open())


def _has_topic_under_way(view: PeerView, store: Store) -> bool:
    """Return whether the agent has an open topic, and is not known to have left that conversation."""
    topics = store.topics.open_in_pane(view.pane.id)
    own = [topic for topic in topics if topic.driver.address == view.occupant.address]
    drivers = [topic.driver for topic in own if not _has_lapsed(store, topic)]
    if not drivers:
        return False
    present = view.agent.conversation(view.process, view.screen)
    return present is None or any(driver.conversation in (None, present) for driver in drivers)


def _has_lapsed(store: Store, topic: Topic) -> bool:
    """Return whether a topic was left open while later work of its branch has landed."""
    rounds = store.rounds.of_topic(topic.id)
    branch = store.branches.get(rounds[-1].branch) if rounds else None
    return branch is not None and rules.has_lapsed(topic, branch)
