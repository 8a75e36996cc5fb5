"""Runs a peer with no pane: one process a turn."""

from collections.abc import Collection

from crossagent.agents import installed_agents
from crossagent.config import Config
from crossagent.context import Workspace
from crossagent.protocol.notes import Note
from crossagent.protocol.records import Scope
from crossagent.protocol.requests import Progress, Request
from crossagent.protocol.state import PeerAddress
from crossagent.protocol.turns import Turn
from crossagent.store import Store
from crossagent.transports.base import Ended, Event, NoSuchPeer, Sighting


class Headless:
    def __init__(self, config: Config, workspace: Workspace, without: Collection[str] = ()) -> None:
        """`without` names the variables by which a calling agent marks its own commands."""
        self._config, self._workspace, self._without = config, workspace, without

    def peers(self, scope: Scope) -> list[Sighting]:
        names = dict.fromkeys([*self._config.peer, *installed_agents()])
        return [Sighting(self._address(name), "idle") for name in names]

    def find(self, name: str) -> PeerAddress:
        if name not in self._config.peer and name not in installed_agents():
            raise NoSuchPeer(f"There is no peer {name!r}.")
        return self._address(name)

    def look(self, address: PeerAddress) -> Sighting | None:
        return Sighting(address, "idle")

    def step(self, store: Store, request: Request) -> tuple[Event | None, Progress]:
        return Ended(Turn.failed(Note("exited"))), {}

    def cancel(self, request: Request) -> None:
        return

    def _address(self, name: str) -> PeerAddress:
        return PeerAddress(transport="headless", name=name, harness=self._config.profile(name).agent or name)
