"""Finds out who is calling, and puts together what the core needs for one call."""

import os
from collections.abc import Mapping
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
from crossagent.protocol.state import Caller, human_key
from crossagent.store import open_store, store_folder
from crossagent.transports.base import Transport
from crossagent.transports.headless import Headless
from crossagent.transports.terminal import Terminal
from crossagent.transports.terminal.desk import Origin, TmuxDesk
from crossagent.transports.terminal.discovery import recognise


def as_human(cwd: Path, apart: bool = False) -> Call:
    """`apart` makes it a driver of its own, which never joins, reads or cancels a review of the human's."""
    caller, config = _human_caller(cwd), load_config()
    if apart:
        caller = caller._replace(key=f"probe:{own_process().identity()}")
    return _call(caller, config, known_agents(config), Origin(ancestors(own_process())))


def as_client(cwd: Path, client_name: str | None = None, thread: str | None = None) -> Call:
    """The agent that started this server, or any other MCP client."""
    agents = known_agents(config := load_config())
    origin = _origin(agents)
    named = (each for each in agents.values() if each.client_name == (client_name or ""))
    origin = replace(origin, host=origin.host or next(named, None), thread=thread)
    return _call(_agent_caller(_present_folder(cwd, origin), origin), config, agents, origin)


def as_shell_user(cwd: Path) -> Call:
    """A person, unless an agent ran the command: the rules bind it here too."""
    agents = known_agents(config := load_config())
    origin = _origin(agents)
    if origin.host:
        origin = replace(origin, thread=os.environ.get(origin.host.thread_variable or ""))
    caller = _agent_caller(cwd, origin) if origin.host else _human_caller(cwd)
    index = os.environ.get("GIT_INDEX_FILE")
    return _call(caller._replace(git_index=cwd / index if index else None), config, agents, origin)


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


def _origin(agents: Mapping[str, Agent]) -> Origin:
    lineage = ancestors(own_process())
    found = (Origin(lineage[n:], host) for n, each in enumerate(lineage) if (host := recognise(each, agents)))
    return next(found, Origin(lineage))


def _present_folder(cwd: Path, origin: Origin) -> Path:
    """A server stays where it was started, when its agent moves to another worktree."""
    if not origin.host or not origin.host.changes_worktree or not origin.host.recognises(origin.lineage[0]):
        return cwd
    folder = origin.host.folder(origin.lineage[0])
    if not folder or not folder.is_dir():
        raise CrossagentError(
            "The worktree that you are in cannot be told, or has been removed. "
            "Ask the user which one is meant, and run `crossagent discuss` there."
        )
    here, there = locate(cwd), locate(folder)
    return folder if there.common_dir == here.common_dir and there.worktree != here.worktree else cwd


def _agent_caller(cwd: Path, origin: Origin) -> Caller:
    key = f"thread:{origin.thread}" if origin.thread else f"process:{origin.lineage[0].identity()}"
    return Caller(
        cwd, key, False, origin.host.name if origin.host else None, (origin.host or Agent).wait_seconds
    )


def _human_caller(cwd: Path) -> Caller:
    return Caller(cwd, human_key(locate(cwd).worktree), human=True)


def _call(caller: Caller, config: Config, agents: Mapping[str, Agent], origin: Origin) -> Call:
    debug.set_logging(config.debug.log)
    workspace = locate(caller.cwd)
    store = open_store(store_folder(workspace.common_dir))
    if workspace.checkout:
        store.follow_move(workspace.checkout, str(workspace.worktree))
    desk = TmuxDesk(caller, origin, config, agents, workspace, store)
    transports: dict[str, Transport] = {
        "pane": Terminal(desk),
        "headless": Headless(config, workspace, origin.host.session_variables if origin.host else ()),
    }
    say = wording.say_to_person if caller.human else wording.say
    return Call(caller, config, workspace, store, transports, desk, say)
