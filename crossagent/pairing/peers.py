"""Lists peers, starts one, and shows what is on a peer's screen."""

from crossagent.changes.workspace import locate
from crossagent.model.notes import Note
from crossagent.model.records import HeadlessPeer, PaneText, Peer, PeerFilter, PeerList, Ping
from crossagent.model.text import printable
from crossagent.pairing import naming
from crossagent.pairing.call import Call
from crossagent.pairing.choosing import (
    advice_without_panes,
    choice_holds,
    is_own_driver,
    remember_choice,
    without_free_peer,
)
from crossagent.pairing.escalations import news
from crossagent.transports.base import PeerStatus, Unreachable

_MAX_LINES = 2000


def ping(call: Call, told_pane: str | None = None) -> Ping:
    """Report whether pairing works from where the caller runs. It may name its pane if we cannot find it."""
    result = Ping(mode="degraded", pane=None, harness=call.caller.harness, repo=call.worktree, next="")
    try:
        call.desk.require_panes()
    except Unreachable as error:
        result.reason = str(error)
        result.next = _with_news(call, advice_without_panes(call, "no_tmux"))
        return result
    if pane := call.desk.pane(told_pane):
        result.mode = "tmux"
        result.pane = pane
        result.next = _with_news(call, Note("list_peers"))
        if address := call.desk.address():
            result.harness = address.harness
    else:
        result.reason = call.say(Note("pane_lost"))
        result.next = _with_news(call, Note("tell_pane"))
    return result


def list_peers(call: Call, scope: PeerFilter = "repo") -> PeerList:
    """Return the agents that are open in panes, and those that can be asked by name with no pane.

    Busy drivers come last, and the advice does not count them.
    """
    headless = [_present_headless(call, status) for status in call.headless.peers(scope)]
    try:
        open_agents = sorted(call.panes.peers(scope), key=lambda status: status.drives)
    except Unreachable as error:
        if not headless:
            raise
        advice = advice_without_panes(call, "no_tmux")
        return PeerList(peers=[], headless=headless, next=f"{error} {_with_news(call, advice)}")
    call.desk.mark_as_driver()  # an agent that looks for a peer is about to drive
    peers = [present_peer(call, status) for status in open_agents]
    offered = [peer for peer in peers if peer.paired] or [peer for peer in peers if peer.role != "driver"]
    offered = offered or [present_peer(call, status) for status in open_agents if is_own_driver(call, status)]
    if not offered:
        next_step = " ".join([*news(call), without_free_peer(call, open_agents)])
        return PeerList(peers=peers, headless=headless, next=next_step)
    if not call.caller.human and not call.desk.pane():
        advice = Note("may_be_listed")
    elif len(offered) == 1:
        advice = Note("keep_peer", offered[0].pane)
    else:
        advice = Note("pick_peer", ", ".join(peer.pane for peer in offered))
    return PeerList(peers=peers, headless=headless, next=_with_news(call, advice))


def start(call: Call, agent: str | None = None) -> str:
    """Open a peer that cannot write, and pair with it. Return its pane."""
    return remember_choice(call, call.desk.start(agent))


def read(call: Call, name: str, lines: int | None = None) -> PaneText:
    """Return a peer's screen, or its last `lines` with scrollback, with secrets masked."""
    pane = naming.peer_named(call, name).pane
    if not pane:
        raise call.refusal("no_pane", name)
    if lines is not None and not 0 < lines <= _MAX_LINES:
        raise call.refusal("bad_lines", _MAX_LINES)
    masked = call.redactor.redact(printable(call.desk.screen(pane, lines or 0)), f"pane {pane}")
    rows = [row.rstrip() for row in masked.text.rstrip().split("\n")]
    return PaneText(
        pane=pane,
        content="\n".join(rows[-lines:] if lines else rows),
        warnings=[*map(call.say, masked.warnings)],
        next=call.say(Note("only_the_screen")),
    )


def present_peer(call: Call, status: PeerStatus) -> Peer:
    """Return an agent in a pane as the fronts list it."""
    peer = Peer(
        pane=status.address.pane,
        peer=status.address.profile_name,
        harness=status.address.harness,
        state=status.state,
        reason=call.say(status.why) if status.why else None,
        cwd=str(status.folder),
        worktree=str(locate(status.folder).worktree),
        window=status.window,
        briefed=status.briefed,
        paired=_is_chosen(call, status),
    )
    if status.drives:
        peer.role = "driver"
    elif status.briefed or status.reviews:
        peer.role = "peer"
    return peer


def _present_headless(call: Call, status: PeerStatus) -> HeadlessPeer:
    """Return a peer with no pane as the fronts list it."""
    address = status.address
    model = call.config.profile(address.name).model
    return HeadlessPeer(
        peer=address.name, harness=address.harness, model=model, paired=_is_chosen(call, status)
    )


def _is_chosen(call: Call, status: PeerStatus) -> bool:
    """Return whether the caller's next new topic goes to this peer."""
    return choice_holds(call.store.choices.get(call.caller.key), status)


def _with_news(call: Call, advice: Note) -> str:
    """Put advice into words, after any decisions that the caller has yet to hear."""
    return " ".join([*news(call), call.say(advice)])
