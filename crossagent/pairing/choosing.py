"""Chooses the peers that a request goes to. It never guesses between several, or takes a busy driver."""

import contextlib
from collections.abc import Sequence
from typing import Literal

from crossagent.errors import CrossagentError
from crossagent.model.continuity import TopicQuery
from crossagent.model.notes import Note
from crossagent.model.participants import Choice, PeerAddress
from crossagent.model.topics import Topic
from crossagent.pairing import memory, naming, obstacles
from crossagent.pairing.asking import Ask
from crossagent.pairing.call import Call
from crossagent.pairing.restarts import present_address
from crossagent.pairing.topics import TopicMatch
from crossagent.transports.base import NoSuchPeer, PeerStatus, Unreachable


class NoPeer(CrossagentError):
    """No agent is open, and none is named."""


class SeveralPeers(CrossagentError):
    """Several agents are open, and the user must choose one."""

    def __init__(self, message: str, candidates: list[PeerStatus]) -> None:
        super().__init__(message)
        self.candidates = candidates


def choose_peers(call: Call, ask: Ask, match: TopicMatch) -> list[PeerAddress]:
    """Return the peers that a call names, else those of its topic or its branch, else the usual one."""
    if len([argument for argument in (ask.panel, ask.pane, ask.peer) if argument]) > 1:
        raise call.refusal("pane_and_panel")
    names = ask.panel or [ask.pane or ask.peer or ""]
    if not any(names) and match.topic and (peers := _peers_of_topic(call, match.topic)):
        return peers
    if not any(names) and (peers := _peers_of_branch(call, match.query)):
        return peers
    try:
        return list(dict.fromkeys(pick(call, name) for name in names))
    except CrossagentError:
        # A peer may have answered before it left. Its address leads to that review, and nothing is sent.
        if unread := obstacles.unread_rounds(call.store, call.driver):
            return [request.peer for request in call.store.requests.of_round(unread[-1].id)]
        raise


def pick(call: Call, name: str | None) -> PeerAddress:
    """Return the named peer, else the one last paired with, else the only open one, else the default."""
    if name:
        peer = naming.peer_named(call, name)
        if not call.caller.human and peer.pane and call.desk.pane() == peer.pane:
            raise call.refusal("own_pane", name)
        return peer
    choice = _last_choice(call)
    status = call.look(choice.peer) if choice else None
    return status.address if status and choice_holds(choice, status) else _only_or_default_peer(call)


def choice_holds(choice: Choice | None, status: PeerStatus) -> bool:
    """Return whether a new topic goes to this peer by that choice. It does not once the peer drives."""
    if not choice or choice.peer.key != status.address.key:
        return False
    return choice.while_driving or not status.drives


def remember_choice(call: Call, peer: PeerAddress) -> str:
    """Send the caller's next requests to this peer. Return its pane, or its name if it has none."""
    status = call.look(peer)
    call.store.choices.put(
        Choice(id=call.caller.key, peer=peer, while_driving=bool(status and status.drives))
    )
    return peer.handle


def is_own_driver(call: Call, status: PeerStatus) -> bool:
    """Return whether an agent drives a topic with the calling agent as its peer, so they may swap roles."""
    store = call.store
    own = call.driver.address
    for topic in store.topics.open_in_pane(status.address.pane) if own else ():
        is_free = topic.driver.address == status.address and not store.escalations.open_of(topic.driver.key)
        if is_free and any(request.peer == own for request in store.requests.of_topic(topic.id)):
            return True
    return False


def without_free_peer(call: Call, open_agents: Sequence[PeerStatus]) -> str:
    """Return what to do when no peer is open, naming the agents that are passed over as they drive."""
    advice = call.say(advice_without_panes(call, "only_named"))
    drivers = ", ".join(str(status.address) for status in open_agents)
    return f"{advice} {call.say(Note('busy_drivers', drivers))}" if drivers else advice


def advice_without_panes(call: Call, kind: Literal["no_tmux", "only_named"]) -> Note:
    """Return what a driver can do when no peer is open, because tmux is missing or no agent runs in it."""
    if default := call.config.defaults.peer:
        return Note("default_peer", default)
    if names := [status.address.name for status in call.headless.peers("repo")]:
        return Note(kind, ", ".join(names))
    return Note("needs_tmux" if kind == "no_tmux" else "no_peer")


def _peers_of_topic(call: Call, topic: Topic) -> list[PeerAddress]:
    """Return the peers of a topic's last round that are still there.

    A driver's single open peer is left out if the driver has chosen another pane since.
    """
    rounds = call.store.rounds.of_topic(topic.id)
    if not rounds:
        return []
    peers = [request.peer for request in call.store.requests.of_round(rounds[-1].id)]
    if len(peers) == 1 and peers[0].stays_open and topic.driver.key == call.caller.key:
        choice = _last_choice(call)
        return peers if choice and choice.peer.key == peers[0].key else []
    return [present for peer in peers if (present := present_address(call, peer))]


def _peers_of_branch(call: Call, query: TopicQuery) -> list[PeerAddress]:
    """Return the peer that last reviewed the branch's present work, unless the caller has chosen a pane.

    One that runs unseen spends the user's money, so it is asked again only about the branch's change.
    """
    peers = memory.last_peers(call.store, query.branch)
    if len(peers) != 1 or not peers[0].is_real or peers[0] == call.driver.address or _last_choice(call):
        return []
    status = call.look(peers[0]) if peers[0].stays_open or query.has_diff else None
    return peers if status and not status.drives else []


def _last_choice(call: Call) -> Choice | None:
    """Return the caller's last choice of a peer, if that very agent still runs."""
    choice = call.store.choices.get(call.caller.key)
    with contextlib.suppress(NoSuchPeer, Unreachable):
        if choice and call.transport_to(choice.peer).find(choice.peer.handle).key == choice.peer.key:
            return choice
    return None


def _only_or_default_peer(call: Call) -> PeerAddress:
    """Return the only open agent that is not driving, or with none the default peer of the config."""
    default = call.config.defaults.peer
    try:
        open_agents = call.panes.peers("repo")
    except Unreachable as error:
        if default:
            return naming.peer_named(call, default)
        advice = advice_without_panes(call, "no_tmux")
        raise Unreachable(f"{error} {call.say(advice)}" if advice.detail else str(error)) from error
    candidates = [status for status in open_agents if not status.drives]
    candidates = candidates or [status for status in open_agents if is_own_driver(call, status)]
    if not candidates:
        if default:
            return naming.peer_named(call, default, may_drive=False)
        raise NoPeer(without_free_peer(call, open_agents))
    if not call.caller.human and not call.desk.pane():
        raise call.refusal("name_the_peer")
    if len(candidates) > 1:
        names = ", ".join(f"{status.address.pane} ({status.address.harness})" for status in candidates)
        raise SeveralPeers(call.say(Note("several_peers", names)), candidates)
    return candidates[0].address
