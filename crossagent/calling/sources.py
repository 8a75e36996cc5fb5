"""Finds out which agent, if any, a call comes from, and what can be reached from there."""

import contextlib
from dataclasses import replace
from functools import partial
from pathlib import Path

from crossagent import environment
from crossagent.agents.base import Agent
from crossagent.agents.known import known_agents
from crossagent.agents.terminal.processes import ancestors, own_process
from crossagent.calling import variables
from crossagent.changes.workspace import Workspace, locate
from crossagent.config import Config
from crossagent.errors import CrossagentError
from crossagent.model.participants import Caller
from crossagent.pairing.call import Reach
from crossagent.store import Store
from crossagent.transports.base import Unreachable
from crossagent.transports.headless.transport import Headless
from crossagent.transports.pane.desk import CallSource, TmuxDesk
from crossagent.transports.pane.discovery import recognise
from crossagent.transports.pane.shared_process import find_thread
from crossagent.transports.pane.sockets import own_socket
from crossagent.transports.pane.tmux import Tmux
from crossagent.transports.pane.transport import PaneTransport


def of_client(config: Config, client_name: str | None, thread: str | None) -> CallSource:
    """Return the source of an MCP call: an agent among our ancestors, or the one that the client names."""
    source = _nearest_agent(config)
    named = (agent for agent in known_agents(config).values() if agent.client_name == (client_name or ""))
    return _with_thread(replace(source, host=source.host or next(named, None)), thread, config)


def of_command(config: Config) -> CallSource:
    """Return the source of a command line, with the thread that its agent's variable names."""
    source = _nearest_agent(config)
    variable = source.host and source.host.thread_variable
    return _with_thread(source, environment.own().get(variable) if variable else None, config)


def of_hook(config: Config, agent_name: str, conversation: str) -> CallSource:
    """Return the source of a hook's run. An agent that names a thread in its calls is known by that."""
    source = _nearest_agent(config)
    host = source.host or known_agents(config)[agent_name]
    return _with_thread(replace(source, host=host), conversation if host.thread_variable else None, config)


def is_run_by_agent(config: Config) -> bool:
    """Return whether an agent started this process, at whatever remove.

    A sandbox hides the agent's process, and a command in the background loses it as an ancestor. Both keep
    the variable that the agent sets for its commands.
    """
    markers = [agent.command_marker for agent in known_agents(config).values() if agent.command_marker]
    return any(environment.own().get(marker) for marker in markers) or bool(_nearest_agent(config).host)


def present_folder(cwd: Path, source: CallSource) -> Path:
    """Return the folder that the calling agent works in now, as its server stays behind when it moves."""
    if not source.host or not source.host.changes_worktree or not source.host.recognises(source.lineage[0]):
        return cwd
    folder = source.host.folder(source.lineage[0])
    if not folder or not folder.is_dir():
        raise CrossagentError(
            "Could not determine your worktree, or it has been removed. "
            "Ask the user which one is meant, and run `crossagent discuss` there."
        )
    started_in = locate(cwd)
    working_in = locate(folder)
    has_moved = working_in.common_dir == started_in.common_dir and working_in.worktree != started_in.worktree
    return folder if has_moved else cwd


def agent_caller(cwd: Path, source: CallSource) -> Caller:
    """Return the record of a calling agent, keyed by its thread or else by its process."""
    key = f"thread:{source.thread}" if source.thread else f"process:{source.lineage[0].identity()}"
    return Caller(
        cwd, key, False, source.host.name if source.host else None, (source.host or Agent).wait_seconds
    )


def reach_from(
    source: CallSource | None, caller: Caller, config: Config, workspace: Workspace, store: Store
) -> Reach:
    """Build the transports by which this caller reaches peers. With no source, the caller is a person."""
    source = source or CallSource(ancestors(own_process()))
    desk = TmuxDesk(caller, source, config, _agents(source, config), workspace, store)
    markers = source.host.session_variables if source.host else ()
    holder = variables.holding_process(source).identity()
    headless = Headless(config, workspace, markers, partial(variables.of_sender, own_holder=holder))
    return Reach({"pane": PaneTransport(desk), "headless": headless}, desk, holder)


def _with_thread(source: CallSource, thread: str | None, config: Config) -> CallSource:
    """Add the conversation that a call names, and the pane that shows it."""
    if not thread:
        return source
    address = None
    with contextlib.suppress(Unreachable):
        address = find_thread(thread, source.host, Tmux(own_socket(source.lineage)), _agents(source, config))
    return replace(source, thread=thread, thread_address=address)


def _agents(source: CallSource, config: Config) -> dict[str, Agent]:
    """Return the known agents, with the caller's own as the very object that `source` holds."""
    return known_agents(config) | ({source.host.name: source.host} if source.host else {})


def _nearest_agent(config: Config) -> CallSource:
    """Return the nearest of our ancestors that is a known agent, or a source with no agent."""
    lineage = ancestors(own_process())
    agents = known_agents(config)
    for depth, process in enumerate(lineage):
        if host := recognise(process, agents):
            return CallSource(lineage[depth:], host)
    return CallSource(lineage)
