"""Finds which agent runs in which pane, and what it is doing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from crossagent.agents.base import Agent, ScreenState, blocked
from crossagent.agents.jsonl import shows_since
from crossagent.agents.terminal.processes import Process, ancestors
from crossagent.agents.terminal.screen import Screen
from crossagent.agents.terminal.terminals import by_pane, draws_on
from crossagent.debug import log
from crossagent.model.participants import PeerAddress
from crossagent.model.records import PaneState
from crossagent.store import Store
from crossagent.transports.pane.launching import started_in
from crossagent.transports.pane.tmux import Capture, Pane, Tmux

_SCROLLBACK = 2000  # lines


@dataclass(frozen=True)
class Occupant:
    """An agent's process, and the pane that it runs in."""

    address: PeerAddress
    pane: Pane
    agent: Agent
    process: Process

    @property
    def folder(self) -> Path | None:
        return self.agent.folder(self.process)

    def view(self, capture: Capture) -> "PeerView":
        """Work out the agent's state from a capture of its pane."""
        screen = capture.screen
        screen_state = self.agent.read_screen(self.process, screen)
        if self.process.is_stopped():
            screen_state = blocked("it is suspended, and a person must resume it with fg")
        elif capture.input_off:
            screen_state = blocked("tmux has input turned off for its pane")
        elif screen_state.state == "idle" and capture.unbracketed:
            screen_state = blocked("it does not take bracketed pastes, so each line would run by itself")
        cursor = (screen.cursor_x, screen.cursor_y, screen.cursor_visible)
        log.debug(
            "screen of %s: %s, cursor %s, %s", self.address, screen_state.state, cursor, screen_state.reason
        )
        return PeerView(self, capture, screen_state)


@dataclass(frozen=True)
class PeerView:
    """An agent in its pane at one instant: what tmux captured, and what that means."""

    occupant: Occupant
    capture: Capture
    screen_state: ScreenState

    @property
    def agent(self) -> Agent:
        return self.occupant.agent

    @property
    def process(self) -> Process:
        return self.occupant.process

    @property
    def pane(self) -> Pane:
        return self.capture.pane

    @property
    def screen(self) -> Screen:
        return self.capture.screen

    @property
    def state(self) -> PaneState:
        return self.screen_state.state

    @property
    def tmux(self) -> Tmux:
        return Tmux(self.occupant.address.socket)

    @property
    def folder(self) -> Path | None:
        return self.agent.folder_on_screen(self.process, self.screen) or self.occupant.folder

    def is_still_in(self, conversation: str, since: float) -> bool:
        """Return whether the agent is still in a conversation that it was seen in at the time `since`."""
        return self.agent.continues(self.process, self.screen, conversation, since)

    def briefed_in(self, store: Store) -> str | None:
        """Return the conversation in which the peer was briefed, if it is still in it and remembers it."""
        briefing = store.briefings.get(self.occupant.address.key)
        if not briefing or not briefing.conversation or not briefing.knows_role:
            return None
        if not self.is_still_in(briefing.conversation, briefing.at):
            return None
        is_compacted = self.agent.compaction_sign and shows_since(briefing.mark, self.agent.compaction_sign)
        return None if is_compacted else briefing.conversation

    def is_only_ours(self, store: Store) -> bool:
        """Return whether we started this peer, can clear it, and sent every prompt of its conversation."""
        if not started_in(self.pane).name or not self.agent.reset_command:
            return False
        briefing = store.briefings.get(self.occupant.address.key)
        if not (briefing and briefing.conversation and self.is_still_in(briefing.conversation, briefing.at)):
            # A long answer pushes its prompt off the screen.
            with_scrollback = Screen(self.tmux.scrollback(self.pane.id, _SCROLLBACK), self.screen.title)
            return not self.agent.has_prompts(self.process, with_scrollback)
        if not briefing.only_ours:
            return False
        reader = self.agent.follow(self.process, briefing.nonce, briefing.mark)
        last_turn = reader.poll() if reader else None
        return last_turn is not None and not last_turn.followed and not last_turn.typed_into


def recognise(process: Process, agents: Mapping[str, Agent]) -> Agent | None:
    """Return the agent that a process is, if it is one of these."""
    return next((agent for agent in agents.values() if agent.recognises(process)), None)


def occupants(tmux: Tmux, panes: Sequence[Pane], agents: Mapping[str, Agent]) -> list[Occupant]:
    """Return the agent that takes input in each of these panes. A pane with none is left out."""
    processes = by_pane({pane.pid for pane in panes})
    found = []
    for pane in panes:
        known = {process: agent for process in processes[pane.pid] if (agent := recognise(process, agents))}
        if process := _foreground_agent(known):
            address = PeerAddress(
                socket=tmux.socket,
                server=pane.server,
                pane=pane.id,
                harness=known[process].name,
                pid=process.pid,
                name=started_in(pane).name,
            )
            found.append(Occupant(address, pane, known[process], process))
    return found


def view_peer(address: PeerAddress, agents: Mapping[str, Agent]) -> PeerView | None:
    """Look at a peer's pane. Return None if that agent has left, whatever has taken the pane or its id."""
    capture = Tmux(address.socket).look(address.pane)
    process = Process(address.pid)
    if not capture or capture.pane.server != address.server or not draws_on(process, capture.pane.pid):
        return None
    agent = agents.get(address.harness)
    if not agent or not agent.recognises(process):
        return None
    return Occupant(address, capture.pane, agent, process).view(capture)


def _foreground_agent(known: Mapping[Process, Agent]) -> Process | None:
    """Pick a pane's agent process: a launcher over its children, and a running over a suspended one."""
    outermost = [
        process for process in known if len(known) == 1 or known.keys().isdisjoint(ancestors(process))
    ]
    interactive = [process for process in outermost if known[process].takes_input(process)]
    return min(interactive, key=Process.is_stopped, default=None)
