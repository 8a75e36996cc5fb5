"""Finding, choosing, showing and starting peers."""

import shutil
from pathlib import Path

from crossagent.agents import AGENTS
from crossagent.agents.jsonl import shows_since
from crossagent.context import locate
from crossagent.errors import CrossagentError
from crossagent.pairing.caller import Caller
from crossagent.pairing.claims import claim_on, is_driving
from crossagent.pairing.seats import Occupant, occupants
from crossagent.pairing.waiting import Wait
from crossagent.panes import launching
from crossagent.panes.screen import Screen
from crossagent.panes.tmux import PANE_ID, Sight, TmuxDenied, TmuxGone
from crossagent.protocol.records import PaneText, Peer, PeerList, Ping, Scope
from crossagent.protocol.state import Choice
from crossagent.protocol.text import printable, shortened
from crossagent.store import Store

_NO_PEER = (
    "No other agent is open in this repository: tell the user, who can open one with `crossagent start` "
    "or :PairStart, and go on alone."
)
_LOST = "The caller's own pane was not found"
_MAX_LINES = 2000
_LAUNCH_SECONDS = 10


class NoPeer(CrossagentError):
    pass


class SeveralPeers(CrossagentError):
    def __init__(self, peers: list[Peer]) -> None:
        names = ", ".join(f"{peer.pane} ({peer.harness})" for peer in peers)
        super().__init__(f"Several peers are open: {names}. The user must pick one; pass it as `pane`.")
        self.peers = peers


def ping(caller: Caller, pane: str | None = None) -> Ping:
    harness = caller.host.name if caller.host else None
    try:
        caller.panes  # noqa: B018 - raises when there is no tmux
    except (TmuxGone, TmuxDenied) as error:
        advice = "Tell the user that pairing needs tmux, and go on alone."
        return Ping(
            mode="degraded", reason=str(error), pane=None, harness=harness, repo=caller.worktree, next=advice
        )
    if pane and not caller.pane:
        told = agent_in(caller, pane)
        caller.store.choices.put(Choice(id=f"self:{caller.key}", seat=told.seat))
        caller.pane = told.pane
    if not caller.pane:
        advice = (
            "Call ping with your own `pane` if the user can tell you; else pass `pane` to brief and discuss."
        )
        reason = f"{_LOST}: it runs outside tmux, or no one pane shows its conversation."
        return Ping(
            mode="degraded", reason=reason, pane=None, harness=harness, repo=caller.worktree, next=advice
        )
    harness = caller.seat.harness if caller.seat else harness
    return Ping(
        mode="tmux", pane=caller.pane.id, harness=harness, repo=caller.worktree, next="Call list_peers."
    )


def list_peers(caller: Caller, scope: Scope = "repo") -> PeerList:
    found = _in_scope(caller, scope)
    sights = caller.tmux.look_at_all([each.seat.pane for each in found])
    peers = [_peer(caller, each, sights[each.seat.pane]) for each in found if each.seat.pane in sights]
    paired = next((peer for peer in peers if peer.paired), None)
    if not peers:
        advice = _NO_PEER
    elif not caller.pane and not caller.human:
        advice = (
            f"{_LOST}, so it may be listed: ask the user which is the peer, and pass it to discuss as `pane`."
        )
    elif paired or len(peers) == 1:
        advice = f"Keep {(paired or peers[0]).pane} as your peer: call discuss, which briefs it by itself."
    else:
        advice = "Ask the user which peer to pair with, then pass it to discuss as `pane`."
    return PeerList(peers=peers, next=advice)


def pick(caller: Caller, pane: str | None) -> Occupant:
    """The named peer, else the one last paired with, else the only one. Never a guess."""
    if pane:
        peer = agent_in(caller, pane)
        if not caller.human and caller.pane and caller.pane.id == peer.seat.pane:
            raise CrossagentError(f"{pane} is your own pane. Call list_peers and pass a peer's pane.")
        return peer
    last = caller.store.choices.get(caller.key)
    if last and (there := caller.occupant(last.seat.pane)) and there.seat == last.seat:
        return there
    found = _in_scope(caller, "repo")
    if not found:
        raise NoPeer(_NO_PEER)
    if not caller.pane and not caller.human:
        raise CrossagentError(f"{_LOST}, so name the peer: call list_peers and pass its `pane`.")
    if len(found) > 1:
        raise SeveralPeers(list_peers(caller).peers)
    return found[0]


def agent_in(caller: Caller, pane: str) -> Occupant:
    pane = f"%{pane}" if pane.isdecimal() else pane
    listed = "list_peers, or `crossagent peers`, shows the panes that have one."
    if not PANE_ID.fullmatch(pane) or all(each.id != pane for each in caller.panes):
        raise CrossagentError(f"There is no pane {shortened(pane, 40)!r}, so no agent in it; {listed}")
    if there := caller.occupant(pane):
        return there
    raise CrossagentError(f"No agent that crossagent knows runs in pane {pane}; {listed}")


def choose(caller: Caller, pane: str) -> None:
    caller.store.choices.put(Choice(id=caller.key, seat=pick(caller, pane).seat))


def show(caller: Caller, pane: str) -> None:
    caller.tmux.show(agent_in(caller, pane).seat.pane)


def read(caller: Caller, pane: str, lines: int | None = None) -> PaneText:
    pane = agent_in(caller, pane).seat.pane
    if lines is not None and not 0 < lines <= _MAX_LINES:
        raise CrossagentError(f"`lines` must be from 1 to {_MAX_LINES}.")
    masked = caller.redactor.redact(printable(caller.tmux.scrollback(pane, lines or 0)), f"pane {pane}")
    rows = [row.rstrip() for row in masked.text.rstrip().split("\n")]
    advice = "This is only the screen: take a review from discuss or wait_reply."
    return PaneText(
        pane=pane, content="\n".join(rows[-(lines or 0) :]), warnings=masked.warnings, next=advice
    )


def installed_agents() -> list[str]:
    return [name for name, agent in AGENTS.items() if shutil.which(agent.command)]


def start(caller: Caller, agent: str | None = None) -> str:
    """Open a peer that cannot write, and pair with it."""
    names = ", ".join(AGENTS)
    name = agent or next(iter(installed_agents()), None)
    if name is None:
        raise CrossagentError(f"No agent is on PATH. Install one of: {names}.")
    if name not in caller.agents:
        raise CrossagentError(
            f"{shortened(name, 40)!r} is not an agent that crossagent can start. Use one of: {names}."
        )
    chosen, worktree = caller.agents[name], caller.workspace.worktree
    if name in AGENTS and not shutil.which(chosen.command):
        raise CrossagentError(f"{chosen.command} is not on PATH. Install {chosen.title}.")
    caller.panes  # noqa: B018 - raises when there is no tmux, and in bounded time when it hangs
    scratch = launching.new_scratch()
    launch = chosen.read_only(worktree, scratch)
    without = caller.host.session_variables if caller.host else ()
    # An agent hides keys from the commands that it runs, so there tmux's variables fill in.
    command = launching.command_for(scratch, launch.argv, launch.env, without, fills_in=not caller.human)
    pane = caller.tmux.open_pane(caller.pane.id if caller.pane else None, worktree, command)
    for _ in Wait(_LAUNCH_SECONDS).ticks(0.02):
        caller.panes = caller.tmux.panes()
        if all(each.id != pane for each in caller.panes):
            break
        if there := caller.occupant(pane):
            caller.store.choices.put(Choice(id=caller.key, seat=there.seat))
            return pane
    raise CrossagentError(f"{name} did not start. Run `{launch.argv[0]}` in a shell to see why.")


def briefed_in(store: Store, peer: Occupant, screen: Screen) -> str | None:
    """The conversation in which the peer was briefed, if it is still in it and remembers it."""
    briefing = store.briefings.get(peer.seat.key)
    if not briefing or not briefing.conversation:
        return None
    if not peer.agent.continues(peer.process, screen, briefing.conversation, briefing.at):
        return None
    sign = peer.agent.compaction_sign
    return None if sign and shows_since(briefing.mark, sign) else briefing.conversation


def _in_scope(caller: Caller, scope: Scope) -> list[Occupant]:
    panes, own = caller.panes, caller.pane
    if scope == "window":
        if not own:
            raise CrossagentError(f"{_LOST}, so it has no window. Use the scope `repo` or `all`.")
        panes = [pane for pane in panes if pane.window_id == own.window_id]
    found = occupants(caller.tmux, [pane for pane in panes if pane != own], caller.agents)
    return [each for each in found if scope != "repo" or _shares_repository(caller, each.folder)]


def _shares_repository(caller: Caller, folder: Path | None) -> bool:
    if folder and caller.workspace.common_dir:
        return locate(folder).common_dir == caller.workspace.common_dir
    return folder is not None and folder.is_relative_to(caller.workspace.worktree)


def _peer(caller: Caller, occupant: Occupant, sight: Sight) -> Peer:
    reading, cwd = occupant.read(sight), occupant.folder or Path("/")
    last = caller.store.choices.get(caller.key)
    briefed = briefed_in(caller.store, occupant, sight.screen) is not None
    reviews = briefed or bool((claim := claim_on(sight.pane)) and (held := claim.holder()) and held.round)
    return Peer(
        pane=occupant.seat.pane,
        harness=occupant.seat.harness,
        state=reading.state,
        reason=reading.reason,
        cwd=str(cwd),
        worktree=str(locate(cwd).worktree),
        window=occupant.pane.window,
        role="driver" if is_driving(sight.pane, occupant.seat) else "peer" if reviews else None,
        briefed=briefed,
        paired=last is not None and last.seat == occupant.seat,
    )
