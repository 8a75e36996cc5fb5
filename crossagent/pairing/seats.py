"""Which agent sits in which pane, and what it is doing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from crossagent.agents.base import Agent, Reading
from crossagent.panes.processes import Process, ancestors
from crossagent.panes.terminals import by_pane, draws_on
from crossagent.panes.tmux import Pane, Sight, Tmux
from crossagent.protocol.state import Seat


@dataclass(frozen=True)
class Occupant:
    seat: Seat
    pane: Pane
    agent: Agent
    process: Process

    @property
    def folder(self) -> Path | None:
        return self.agent.folder(self.process)

    def read(self, sight: Sight) -> Reading:
        if self.process.is_stopped():
            return Reading("blocked", "it is suspended, and a person must resume it with fg")
        if sight.input_off:
            return Reading("blocked", "tmux has input turned off for its pane")
        reading = self.agent.read_screen(self.process, sight.screen)
        if reading.state == "idle" and sight.unbracketed:
            return Reading("blocked", "it does not take bracketed pastes, so each line would run by itself")
        return reading


@dataclass(frozen=True)
class Observation:
    occupant: Occupant
    sight: Sight
    reading: Reading


def recognise(process: Process, agents: Mapping[str, Agent]) -> Agent | None:
    return next((agent for agent in agents.values() if agent.recognises(process)), None)


def occupants(tmux: Tmux, panes: Sequence[Pane], agents: Mapping[str, Agent]) -> list[Occupant]:
    sessions = by_pane({pane.pid for pane in panes})
    found = []
    for pane in panes:
        known = {process: agent for process in sessions[pane.pid] if (agent := recognise(process, agents))}
        # A suspended agent gives way to one started after it; a launcher stands for its children.
        outermost = [
            process for process in known if len(known) == 1 or known.keys().isdisjoint(ancestors(process))
        ]
        if process := min(outermost, key=Process.is_stopped, default=None):
            agent = known[process]
            seat = Seat(
                socket=tmux.socket, server=pane.server, pane=pane.id, harness=agent.name, pid=process.pid
            )
            found.append(Occupant(seat, pane, agent, process))
    return found


def observe(seat: Seat, agents: Mapping[str, Agent]) -> Observation | None:
    """None once the agent has left, whatever has taken its pane or the pane's id."""
    sight = Tmux(seat.socket).look(seat.pane)
    process, agent = Process(seat.pid), agents.get(seat.harness)
    if not sight or sight.pane.server != seat.server or not draws_on(process, sight.pane.pid):
        return None
    if not agent or not agent.recognises(process):
        return None
    occupant = Occupant(seat, sight.pane, agent, process)
    return Observation(occupant, sight, occupant.read(sight))
