"""Finds out who is calling, and puts together what the core needs for one call."""

import os
from dataclasses import replace
from pathlib import Path

from crossagent import debug, wording
from crossagent.agents import known_agents
from crossagent.agents.base import Agent
from crossagent.config import Config, load_config
from crossagent.context import locate
from crossagent.errors import CrossagentError
from crossagent.pairing.call import Call
from crossagent.panes.processes import ancestors, own_process
from crossagent.protocol.state import Caller
from crossagent.store import open_store, store_folder
from crossagent.transports.terminal import Terminal
from crossagent.transports.terminal.desk import Origin, TmuxDesk
from crossagent.transports.terminal.discovery import recognise


def as_human(cwd: Path, apart: bool = False) -> Call:
    """`apart` makes it a driver of its own, which never joins, reads or cancels a review of the human's."""
    key = f"probe:{own_process().identity()}" if apart else f"human:{locate(cwd).worktree}"
    return _call(Caller(cwd, key, human=True), load_config(), Origin(ancestors(own_process())))


def as_client(cwd: Path, client_name: str | None = None, thread: str | None = None) -> Call:
    """The agent that started this server, or any other MCP client."""
    config = load_config()
    origin = _origin(config)
    named = (each for each in known_agents(config).values() if each.client_name == (client_name or ""))
    return _as_agent(cwd, config, replace(origin, host=origin.host or next(named, None), thread=thread))


def as_shell_user(cwd: Path) -> Call:
    """A person, unless an agent ran the command: the rules bind it here too."""
    config = load_config()
    if not (origin := _origin(config)).host:
        return as_human(cwd)
    return _as_agent(cwd, config, replace(origin, thread=os.environ.get(origin.host.thread_variable or "")))


def desk_of(call: Call) -> TmuxDesk:
    """For `up` and `doctor`, which are about tmux itself."""
    assert isinstance(call.desk, TmuxDesk)
    return call.desk


def current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError as error:
        raise CrossagentError(
            "The current folder has been removed. Start again in one that exists."
        ) from error


def _origin(config: Config) -> Origin:
    lineage, agents = ancestors(own_process()), known_agents(config)
    found = (Origin(lineage[n:], host) for n, each in enumerate(lineage) if (host := recognise(each, agents)))
    return next(found, Origin(lineage))


def _as_agent(cwd: Path, config: Config, origin: Origin) -> Call:
    key = f"thread:{origin.thread}" if origin.thread else f"process:{origin.lineage[0].identity()}"
    harness = origin.host.name if origin.host else None
    return _call(Caller(cwd, key, False, harness, (origin.host or Agent).wait_seconds), config, origin)


def _call(caller: Caller, config: Config, origin: Origin) -> Call:
    debug.set_logging(config.debug.log)
    workspace = locate(caller.cwd)
    store = open_store(store_folder(workspace.common_dir))
    desk = TmuxDesk(caller, origin, known_agents(config), workspace, store)
    return Call(caller, config, workspace, store, {"pane": Terminal(desk)}, desk, wording.say)
