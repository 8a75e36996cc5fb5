"""Finds out whether an agent has our hooks, for `setup`, `doctor` and `auto`."""

from collections.abc import Iterable
from pathlib import Path

from crossagent.agents.base import Agent
from crossagent.agents.hooks import PROGRAM, Hooks
from crossagent.debug import passed_over
from crossagent.errors import CrossagentError
from crossagent.install.config_file import ConfigFile


def is_installed(hooks: Hooks) -> bool:
    """Return whether the agent has any hook of crossagent's, from this installation or from another."""
    with passed_over(CrossagentError):  # a file that cannot be read gives the agent no hook either
        if any(ConfigFile(setting.path).has_hook(setting) for setting in hooks.settings() if setting.marker):
            return True
    return any(PROGRAM in _text_of(path) for path in hooks.files())


def outdated_file(hooks: Hooks) -> Path | None:
    """Return a file that lacks one of this installation's hooks."""
    for setting in hooks.settings():
        if setting.marker and ConfigFile(setting.path).lacks(setting):
            return setting.path
    for path, text in hooks.files().items():
        if PROGRAM in text and text != _text_of(path):
            return path
    return None


def without_hooks(agents: Iterable[Agent]) -> list[Agent]:
    """Return those of the agents that lack a hook of this installation's."""
    return [agent for agent in agents if agent.hooks and not _is_up_to_date(agent.hooks)]


def _is_up_to_date(hooks: Hooks) -> bool:
    with passed_over(CrossagentError):
        return is_installed(hooks) and not outdated_file(hooks)
    return False


def _text_of(path: Path) -> str:
    with passed_over(OSError):
        return path.read_text(encoding="utf-8", errors="replace")
    return ""
