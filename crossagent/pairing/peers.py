"""Listing, choosing and starting peers."""

import contextlib

from crossagent.context import locate
from crossagent.errors import CrossagentError
from crossagent.pairing.call import Call
from crossagent.protocol.notes import Note
from crossagent.protocol.records import PaneText, Peer, PeerList, Ping, Scope
from crossagent.protocol.state import Choice, PeerAddress
from crossagent.protocol.text import printable
from crossagent.transports.base import NoSuchPeer, Sighting, Unreachable

_MAX_LINES = 2000


class NoPeer(CrossagentError):
    pass


class SeveralPeers(CrossagentError):
    def __init__(self, message: str, peers: list[Peer]) -> None:
        super().__init__(message)
        self.peers = peers


def ping(call: Call, told: str | None = None) -> Ping:
    """`told` is the caller's own pane, for when that cannot be found."""
    result = Ping(mode="degraded", pane=None, harness=call.caller.harness, repo=call.worktree, next="")
    try:
        call.desk.check()
    except Unreachable as error:
        result.reason, result.next = str(error), call.say(Note("needs_tmux"))
        return result
    if pane := call.desk.pane(told):
        result.mode, result.pane, result.next = "tmux", pane, call.say(Note("list_peers"))
        result.harness = address.harness if (address := call.desk.address()) else result.harness
    else:
        result.reason, result.next = call.say(Note("pane_lost")), call.say(Note("tell_pane"))
    return result


def list_peers(call: Call, scope: Scope = "repo") -> PeerList:
    last = call.store.choices.get(call.caller.key)
    peers = [_shown(call, each, last) for each in _sightings(call, scope)]
    paired = next((peer for peer in peers if peer.paired), None)
    if not peers:
        advice = Note("no_peer")
    elif not call.caller.human and not call.desk.pane():
        advice = Note("may_be_listed")
    elif paired or len(peers) == 1:
        advice = Note("keep_peer", (paired or peers[0]).pane)
    else:
        advice = Note("pick_peer")
    return PeerList(peers=peers, next=call.say(advice))


def pick(call: Call, name: str | None) -> PeerAddress:
    """The named peer, else the one last paired with, else the only one. Never a guess."""
    if name:
        named = _find(call, name)
        if not call.caller.human and call.desk.pane() == named.pane:
            raise call.refusal("own_pane", name)
        return named
    with contextlib.suppress(NoSuchPeer):
        if (last := call.store.choices.get(call.caller.key)) and _find(
            call, last.peer.pane
        ).key == last.peer.key:
            return last.peer
    found = _sightings(call, "repo")
    if not found:
        raise NoPeer(call.say(Note("no_peer")))
    if not call.caller.human and not call.desk.pane():
        raise call.refusal("name_the_peer")
    if len(found) > 1:
        names = ", ".join(f"{each.address.pane} ({each.address.harness})" for each in found)
        raise SeveralPeers(
            call.say(Note("several_peers", names)), [_shown(call, each, last) for each in found]
        )
    return found[0].address


def choose(call: Call, peer: PeerAddress) -> str:
    """Send the caller's next requests to this peer. Returns its pane."""
    return call.store.choices.put(Choice(id=call.caller.key, peer=peer)).peer.pane


def start(call: Call, agent: str | None = None) -> str:
    """Open a peer that cannot write, and pair with it."""
    return choose(call, call.desk.start(agent))


def read(call: Call, name: str, lines: int | None = None) -> PaneText:
    pane = _find(call, name).pane
    if lines is not None and not 0 < lines <= _MAX_LINES:
        raise call.refusal("bad_lines", _MAX_LINES)
    masked = call.redactor.redact(printable(call.desk.screen(pane, lines or 0)), f"pane {pane}")
    content = "\n".join([row.rstrip() for row in masked.text.rstrip().split("\n")][-(lines or 0) :])
    warnings, advice = [*map(call.say, masked.warnings)], call.say(Note("only_the_screen"))
    return PaneText(pane=pane, content=content, warnings=warnings, next=advice)


def _find(call: Call, name: str) -> PeerAddress:
    return call.transports["pane" if name.lstrip("%").isdecimal() else "headless"].find(name)


def _sightings(call: Call, scope: Scope) -> list[Sighting]:
    return call.transports["pane"].peers(scope)


def _shown(call: Call, seen: Sighting, last: Choice | None) -> Peer:
    return Peer(
        pane=seen.address.pane,
        harness=seen.address.harness,
        state=seen.state,
        reason=call.say(seen.why) if seen.why else None,
        cwd=str(seen.folder),
        worktree=str(locate(seen.folder).worktree),
        window=seen.window,
        role="driver" if seen.drives else "peer" if seen.briefed or seen.reviews else None,
        briefed=seen.briefed,
        paired=last is not None and last.peer.key == seen.address.key,
    )
