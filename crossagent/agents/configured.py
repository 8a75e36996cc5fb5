"""An agent with no module, described by a `[harness.NAME]` table and read from its screen."""

from crossagent.agents import base
from crossagent.agents.base import Agent, Reading
from crossagent.config import Harness
from crossagent.panes.processes import Process
from crossagent.panes.screen import Screen


class Configured(Agent):
    def __init__(self, name: str, harness: Harness) -> None:
        self.name = self.title = name
        self.command = harness.command
        self.reset_command = harness.reset_command
        self._harness = harness

    def read_screen(self, process: Process, screen: Screen) -> Reading:
        return base.UNKNOWN
