"""Finds the caller's tmux server and pane, and opens peers beside it."""

import contextlib
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crossagent.agents.base import Agent
from crossagent.agents.known import AGENTS, installed_agents
from crossagent.agents.sandbox import sandbox_for
from crossagent.agents.terminal.processes import Process, own_process
from crossagent.changes.workspace import Workspace
from crossagent.config import Config, Profile
from crossagent.errors import CrossagentError
from crossagent.hook_markers import PEER_VARIABLE
from crossagent.model.participants import Caller, Choice, PeerAddress
from crossagent.model.text import shortened
from crossagent.store import Store
from crossagent.transports.base import Alert, Holder, NoSuchPeer, Unreachable
from crossagent.transports.pane import announcing, driving, launching, layout, pane_lock
from crossagent.transports.pane.discovery import Occupant, occupants
from crossagent.transports.pane.sockets import own_socket, servers_in
from crossagent.transports.pane.tmux import Pane, Tmux, TmuxGone
from crossagent.waiting import Wait

_LAUNCH_SECONDS = 10


@dataclass(frozen=True)
class CallSource:
    """The processes that a call comes from."""

    lineage: list[Process]  # from the host, or our parent, upwards
    host: Agent | None = None  # the agent that is calling, when it is one that we know
    thread: str | None = None
    thread_address: PeerAddress | None = None  # the pane that shows that thread, if it was found


@dataclass
class TmuxDesk:
    """Implements `Desk` for one call. Whatever needs tmux is looked up on first use."""

    caller: Caller
    source: CallSource
    config: Config
    agents: Mapping[str, Agent]
    workspace: Workspace
    store: Store

    @cached_property
    def tmux(self) -> Tmux:
        known = self.source.thread_address
        return Tmux(known.socket if known else own_socket(self.source.lineage))

    @cached_property
    def panes(self) -> list[Pane]:
        """All panes of the caller's tmux server. With no server, this raises an error with a remedy."""
        try:
            return self.tmux.panes()
        except TmuxGone as error:
            if others := ", ".join(path.name for path in servers_in(Path(self.tmux.socket).parent)):
                raise TmuxGone(
                    f"tmux runs only on named sockets ({others}). Run this in a pane of one."
                ) from error
            raise TmuxGone(
                "No tmux server was found. Start the driver and a peer in tmux panes, or run `crossagent up`."
            ) from error

    @cached_property
    def own_pane(self) -> Pane | None:
        """The pane that the caller runs in, as we detect it or else as the caller once named it."""
        with contextlib.suppress(Unreachable):
            return self._detected_pane() or self._named_pane()
        return None

    def _detected_pane(self) -> Pane | None:
        """Find the caller's pane by Unix session ids, or by conversation if its agent shares a process."""
        if self.source.thread:
            known = self.source.thread_address
            return next((pane for pane in self.panes if known and pane.id == known.pane), None)
        sessions = [process.session() for process in (own_process(), *self.source.lineage)]
        return next((pane for session in sessions for pane in self.panes if pane.pid == session), None)

    def _named_pane(self) -> Pane | None:
        """Return the pane that the caller gave to `ping`, if the same agent still runs there."""
        named = self.store.choices.get(f"self:{self.caller.key}")
        occupant = self.occupant(named.peer.pane) if named else None
        return occupant.pane if named and occupant and occupant.address == named.peer else None

    @cached_property
    def _address(self) -> PeerAddress | None:
        occupant = self.occupant(self.own_pane.id) if not self.caller.human and self.own_pane else None
        return occupant.address if occupant and self.source.host in (None, occupant.agent) else None

    def occupant(self, pane_id: str) -> Occupant | None:
        found = occupants(self.tmux, [pane for pane in self.panes if pane.id == pane_id], self.agents)
        return found[0] if found else None

    def _has_pane(self, pane_id: str) -> bool:
        return any(pane.id == pane_id for pane in self.panes)

    def agent_in(self, name: str) -> Occupant:
        """Return the agent in the pane with this id, such as "%3" or "3", or raise `NoSuchPeer`."""
        pane = f"%{name}" if name.isdecimal() else name
        way = "`crossagent peers`" if self.caller.human else "list_peers"
        listed = f"{way} shows the panes that have one."
        if not self._has_pane(pane):
            raise NoSuchPeer(f"There is no pane {shortened(pane, 40)!r}, so no agent in it; {listed}")
        if occupant := self.occupant(pane):
            return occupant
        raise NoSuchPeer(f"No agent that crossagent knows runs in pane {pane}; {listed}")

    def pane(self, told: str | None = None) -> str | None:
        if told and not self.own_pane:
            occupant = self.agent_in(told)
            self.store.choices.put(Choice(id=f"self:{self.caller.key}", peer=occupant.address))
            self.own_pane = occupant.pane
        return self.own_pane.id if self.own_pane else None

    def address(self) -> PeerAddress | None:
        return self._address

    def require_panes(self) -> None:
        self.panes  # noqa: B018 - it raises

    def holder(self) -> Holder | None:
        return pane_lock.holder_of(self.own_pane) if self.own_pane else None

    def mark_as_driver(self) -> None:
        if self._address and self.own_pane:
            driving.mark_as_driver(self.own_pane, self._address, self.store)

    def conversation(self) -> str | None:
        host = self.source.host
        if self.source.thread or not host:
            return self.source.thread
        process = self.source.lineage[0]
        if not host.recognises(process):  # it was known only by its name as a client
            return None
        if found := host.conversation(process, None):
            return found
        capture = self.tmux.look(self._address.pane) if self._address else None
        return host.conversation(process, capture.screen) if capture else None

    def announce(self, alert: Alert) -> None:
        announcing.announce(alert, self.config.notify, lambda: self.tmux)

    def screen(self, pane: str, lines: int) -> str:
        return self.tmux.scrollback(pane, lines)

    def show(self, pane: str) -> None:
        self.tmux.show(self.agent_in(pane).pane.id)

    def start(self, name: str | None, beside: str | None = None) -> PeerAddress:
        name = name or next(iter(installed_agents()), None)
        if name is None:
            raise CrossagentError(f"No agent is on PATH. Install one of: {', '.join(AGENTS)}.")
        worktree = self.workspace.worktree
        return self._launch(
            name,
            worktree,
            lambda command: layout.open_pane(self.tmux, beside or self.pane(), worktree, command),
        )

    def restart(self, peer: PeerAddress, worktree: Path) -> PeerAddress:
        """End a peer that `start` opened, and open it again in the same pane."""
        return self._launch(
            peer.name, worktree, lambda command: layout.respawn_pane(self.tmux, peer.pane, worktree, command)
        )

    def _launch(self, name: str, worktree: Path, run_in_pane: Callable[[list[str]], str]) -> PeerAddress:
        """Have a pane run the named peer, with a contained shell if its agent can give one."""
        profile = self.config.profile(name)
        chosen = self._agent_for(name, profile)
        self.require_panes()  # in bounded time, which libtmux is not
        scratch = launching.new_scratch()
        if chosen.why_no_sandbox(worktree, in_pane=True):
            launch = chosen.read_only(worktree, scratch, profile)
        else:
            sandbox = sandbox_for(
                worktree, scratch, self.config.redact, chosen.denied_files(own_process(), worktree)
            )
            launching.keep_sandbox(scratch, sandbox, chosen.reloaded_settings(worktree))
            launch = chosen.sandboxed(scratch, profile, sandbox)
        without = self.source.host.session_variables if self.source.host else ()
        variables = launch.env | {PEER_VARIABLE: "1"}
        # An agent hides keys from the commands that it runs, so there tmux's variables fill in.
        command = launching.command_for(scratch, launch.argv, variables, without, not self.caller.human)
        pane = run_in_pane(command)
        launching.remember(self.tmux, pane, launching.Started(name, profile.allow, scratch))
        for _ in Wait(_LAUNCH_SECONDS).ticks(0.02):
            self.panes = self.tmux.panes()
            if occupant := self.occupant(pane):
                return occupant.address
            if not self._has_pane(pane):
                break
        raise CrossagentError(f"{name} did not start. Run `{launch.argv[0]}` in a shell to see why.")

    def _agent_for(self, name: str, profile: Profile) -> Agent:
        """Return the installed agent that `start` opens for this name, or raise why there is none."""
        if profile.command:
            raise CrossagentError(
                f"[peer.{name}] has a command, which runs with no pane and needs no start. "
                f"Ask it by name: `crossagent discuss --peer {name}`."
            )
        if not (chosen := self.agents.get(profile.agent or name)):
            if name in self.config.peer:
                raise CrossagentError(f"[peer.{name}] needs an `agent` that is one of: {', '.join(AGENTS)}.")
            names = dict.fromkeys(
                [*AGENTS, *(peer for peer, table in self.config.peer.items() if table.agent)]
            )
            raise CrossagentError(
                f"{shortened(name, 40)!r} is not an agent that crossagent can start. "
                f"Use one of: {', '.join(names)}."
            )
        if chosen.name in AGENTS and not shutil.which(chosen.command):
            raise CrossagentError(f"{chosen.command} is not on PATH. Install {chosen.title}.")
        return chosen
