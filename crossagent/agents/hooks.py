"""The interface to an agent's hooks, which tell a driver that it pairs and what it has left unreviewed."""

import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from crossagent.agents.setting import Setting
from crossagent.agents.terminal.processes import Process
from crossagent.model.hook_events import FinishedTurn

Json = dict[str, Any]

PROGRAM = "crossagent.hooks.agent_hook"  # a hook whose command has this is ours, from any installation
TIMEOUT_SECONDS = 30  # the program gives up well before this


def hook_arguments(agent: str) -> list[str]:
    """Return the hook's command line, less its event. `-EP` keeps a repository's modules out of its reach."""
    return [sys.executable, "-EP", "-m", PROGRAM, agent]


def hook_command(agent: str, event: str) -> str:
    """Return the shell command for `start` or `end`. It fails in silence, even once crossagent has gone."""
    return f"{shlex.join([*hook_arguments(agent), event])} 2>/dev/null || true"


def hook_setting(path: Path, agent_event: str, hook: Json) -> Setting:
    """Return the setting that adds a hook to the user's own, in the layout that three agents share."""
    return Setting(path, ("hooks", agent_event), {"hooks": [hook]}, in_list=True, marker=PROGRAM)


def added_context(agent_event: str, text: str) -> Json:
    """Return the answer that gives a text to the model, in the form that three agents share."""
    return {"hookSpecificOutput": {"hookEventName": agent_event, "additionalContext": text}}


class Hooks(ABC):
    """How one agent's hooks are installed, what they report, and how they answer.

    `payload` is what the agent gives the hook as input, and `process` is the agent.
    """

    def settings(self) -> Sequence[Setting]:
        """Return the settings that `setup` adds to the agent's files."""
        return []

    def files(self) -> dict[Path, str]:
        """Return the files that `setup` writes whole, with their content."""
        return {}

    @abstractmethod
    def obstacles(self, folder: Path) -> list[str]:
        """Describe each thing that keeps the installed hooks from running in this folder, with its remedy."""

    def new_conversation(self, process: Process, payload: Json) -> str | None:
        """Return the id of the conversation that starts, or None if it is a subagent's or is not new."""
        return str(payload["session_id"])

    @abstractmethod
    def finished_turn(self, process: Process, payload: Json) -> FinishedTurn | None:
        """Return the turn that has ended, or None if it is a subagent's, was cut short or cannot be read."""

    def start_answer(self, text: str) -> Json:
        """Return the answer that adds a text to a new conversation."""
        return added_context("SessionStart", text)

    def turn_end_answer(self, text: str) -> Json:
        """Return the answer that has the agent go on with this text."""
        return {"decision": "block", "reason": text}
