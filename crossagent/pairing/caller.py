"""Who is calling, from which worktree and which pane."""

import contextlib
import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from crossagent.agents import known_agents
from crossagent.agents.base import SURE, Agent
from crossagent.config import Config, load_config
from crossagent.context import Redactor, Workspace, locate
from crossagent.errors import CrossagentError
from crossagent.pairing.seats import Occupant, observe, occupants, recognise
from crossagent.pairing.waiting import Wait
from crossagent.panes.processes import Process, ancestors, own_process
from crossagent.panes.sockets import own_socket, servers_in
from crossagent.panes.tmux import Pane, Tmux, TmuxDenied, TmuxGone
from crossagent.protocol.state import Driver, Seat
from crossagent.store import Store, open_store, store_folder

NO_TMUX = "No tmux server was found. Start the driver and a peer in tmux panes, or run `crossagent up`."
_SCREEN_LAG_SECONDS = 1.5
_TOPIC_NAME = re.compile(r"\w[\w ./:-]{0,79}")


@dataclass
class Caller:
    """Made for one call. What needs tmux is looked up on first use."""

    cwd: Path
    config: Config
    human: bool
    host: Agent | None = None  # the agent that is calling, when it is one that we know
    thread: str | None = None
    lineage: list[Process] = field(default_factory=list)  # from the host, or our parent, upwards

    @cached_property
    def workspace(self) -> Workspace:
        return locate(self.cwd)

    @cached_property
    def store(self) -> Store:
        return open_store(store_folder(self.workspace.common_dir))

    @cached_property
    def agents(self) -> dict[str, Agent]:
        return known_agents(self.config)

    @cached_property
    def redactor(self) -> Redactor:
        return Redactor(self.config.redact)

    @property
    def worktree(self) -> str:
        return str(self.workspace.worktree)

    @cached_property
    def key(self) -> str:
        if self.human:
            return f"human:{self.worktree}"
        return f"thread:{self.thread}" if self.thread else f"process:{self.lineage[0].identity()}"

    @property
    def driver(self) -> Driver:
        if self.human:
            return Driver(key=self.key, label="the human", human=True)
        label = str(self.seat or (self.host.name if self.host else "an agent"))
        return Driver(key=self.key, label=label, seat=self.seat)

    def topic_name(self, name: str | None) -> str | None:
        """A name becomes an id, which is stored and shown as it is."""
        if name and not (_TOPIC_NAME.fullmatch(name) and self.redactor.redact(name, "").text == name):
            raise CrossagentError(
                "Give the topic a name of up to 80 letters, digits, spaces and ./:_- signs, and no secret."
            )
        return name or None

    def patience(self, timeout_ms: int | None) -> float | None:
        """Seconds to wait. A person can press Ctrl-C; an agent must hear back before its client gives up."""
        timeout_ms = self.config.defaults.timeout_ms if timeout_ms is None else timeout_ms
        if timeout_ms is not None:
            return timeout_ms / 1000
        return None if self.human else (self.host or Agent).wait_seconds

    @cached_property
    def tmux(self) -> Tmux:
        return Tmux(own_socket(self.lineage))

    @cached_property
    def panes(self) -> list[Pane]:
        if self.thread and (seat := self._thread_seat):
            self.tmux = Tmux(seat.socket)
        try:
            return self.tmux.panes()
        except TmuxGone as error:
            if others := servers_in(Path(self.tmux.socket).parent):
                names = ", ".join(path.name for path in others)
                raise TmuxGone(
                    f"tmux runs only on named sockets ({names}). Run this in a pane of one."
                ) from error
            raise TmuxGone(NO_TMUX) from error

    def occupant(self, pane: str) -> Occupant | None:
        panes = [each for each in self.panes if each.id == pane]
        return next(iter(occupants(self.tmux, panes, self.agents)), None)

    @cached_property
    def pane(self) -> Pane | None:
        """The caller's own pane."""
        try:
            panes = self.panes
        except (TmuxGone, TmuxDenied):
            return None
        if self.thread:
            found = [pane for pane in panes if self._thread_seat and pane.id == self._thread_seat.pane]
        else:
            leaders = [process.session() for process in (own_process(), *self.lineage)]
            found = [pane for leader in leaders for pane in panes if pane.pid == leader]
        told = None if found else self.store.choices.get(f"self:{self.key}")
        if told and (there := self.occupant(told.seat.pane)) and there.seat == told.seat:
            return there.pane
        return found[0] if found else None

    @cached_property
    def seat(self) -> Seat | None:
        there = self.occupant(self.pane.id) if self.pane and not self.human else None
        return there.seat if there and self.host in (None, there.agent) else None

    @cached_property
    def _thread_seat(self) -> Seat | None:
        """One process serves many panes, and its variables and parents name the first: go by the screens."""
        assert self.thread
        known = _thread_seats.get(self.thread)
        if known and (seen := observe(known, self.agents)) and seen.reading.state == "busy":
            return known
        seat = None
        for _ in Wait(_SCREEN_LAG_SECONDS).ticks(0.05):
            ranked = sorted(self._likenesses(self.thread), key=lambda each: -each[0])
            best, second = [*(score for score, _ in ranked), 0, 0][:2]
            seat = ranked[0][1] if best > max(second, 1) else None
            if not ranked or (seat and (best >= SURE or len(ranked) == 1)):
                break
        if seat:
            for thread, old in list(_thread_seats.items()):
                if old == seat or Process(old.pid).session() is None:  # cleared, or gone
                    _thread_seats.pop(thread, None)
            _thread_seats[self.thread] = seat
        return seat

    def _likenesses(self, thread: str) -> list[tuple[int, Seat]]:
        scores = []
        folder = Path(self.tmux.socket).parent
        in_tmux_folder = folder.name.startswith("tmux-")
        for tmux in [Tmux(str(path)) for path in servers_in(folder)] if in_tmux_folder else [self.tmux]:
            with contextlib.suppress(CrossagentError):  # a server that hangs may not be the caller's
                same = [
                    each for each in occupants(tmux, tmux.panes(), self.agents) if each.agent is self.host
                ]
                sights = tmux.look_at_all([each.seat.pane for each in same])
                scores += [
                    (each.agent.likeness(each.process, sights[each.seat.pane].screen, thread), each.seat)
                    for each in same
                    if each.seat.pane in sights
                ]
        return scores


_thread_seats: dict[str, Seat] = {}


def as_human(cwd: Path) -> Caller:
    return Caller(cwd, load_config(), human=True, lineage=ancestors(own_process()))


def as_prober(cwd: Path) -> Caller:
    """A driver of its own, so that a test request never joins, reads or cancels one of the human's."""
    caller = as_human(cwd)
    caller.key = f"probe:{own_process().identity()}"
    return caller


def as_client(cwd: Path, client_name: str | None = None, thread: str | None = None) -> Caller:
    """The agent that started this server, or any other MCP client."""
    caller = _under_agent(cwd)
    named = next((agent for agent in caller.agents.values() if agent.client_name == client_name), None)
    caller.host = caller.host or (named if client_name else None)
    caller.human, caller.thread = False, thread
    return caller


def as_shell_user(cwd: Path) -> Caller:
    """A person, unless an agent ran the command: the rules bind it here too."""
    caller = _under_agent(cwd)
    if caller.host:
        caller.human = False
        caller.thread = os.environ.get(caller.host.thread_variable or "")
    return caller


def _under_agent(cwd: Path) -> Caller:
    caller = as_human(cwd)
    for n, process in enumerate(caller.lineage):
        if agent := recognise(process, caller.agents):
            caller.host, caller.lineage = agent, caller.lineage[n:]
            break
    return caller


def current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError as error:
        raise CrossagentError(
            "The current folder has been removed. Start again in one that exists."
        ) from error
