"""Finds out whom a driver's next `discuss` would ask, without asking anyone."""

from contextlib import suppress

from crossagent.errors import CrossagentError
from crossagent.model.reminders import ExpectedPeers
from crossagent.pairing import asking, naming, topics
from crossagent.pairing.asking import Ask
from crossagent.pairing.call import Call
from crossagent.pairing.choosing import SeveralPeers, choose_peers


def expected_peers(call: Call, ask: Ask) -> ExpectedPeers | None:
    """Return the peers that this call would go to, or None if it would find nobody to ask."""
    match = topics.find_topic(call, asking.topic_query(call, ask, asking.named_code(call, ask)))
    try:
        peers = choose_peers(call, ask, match)
    except SeveralPeers as several:
        return ExpectedPeers([str(status.address) for status in several.candidates], user_chooses=True)
    except CrossagentError:
        return None if call.desk.pane() else _peers_to_name(call)
    still_there = [str(peer) for peer in peers if call.look(peer)]
    return ExpectedPeers(still_there) if still_there else None


def _peers_to_name(call: Call) -> ExpectedPeers | None:
    """Return the peers of a driver whose own pane is not known. Any pane of its own agent may be itself."""
    with suppress(CrossagentError):
        free = [status.address for status in call.panes.peers("repo") if not status.drives]
        others = [peer for peer in free if peer.name or peer.harness != call.caller.harness]
        if len(others) > 1:
            return ExpectedPeers([*map(str, others)], user_chooses=True)
        if others:
            return ExpectedPeers([str(others[0])], must_pass=others[0].handle)
        if default := call.config.defaults.peer:
            return ExpectedPeers([str(naming.peer_named(call, default))], must_pass=default)
    return None
