"""Works out who is calling, and builds the `Call` that the core needs: config, worktree, store and peers.

The agents and transports are half of our start-up time, so only a call that needs them imports `sources`.
"""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from crossagent import debug, environment, wording
from crossagent.changes.workspace import locate
from crossagent.config import Config, load_config
from crossagent.errors import CrossagentError
from crossagent.model.participants import Caller, human_key
from crossagent.model.records import DecidedVia
from crossagent.pairing.call import Call, Reach
from crossagent.store import open_store, store_folder

if TYPE_CHECKING:
    from crossagent.transports.pane.desk import CallSource, TmuxDesk


def as_human(cwd: Path, is_probe: bool = False) -> Call:
    """Return a call from the human.

    With `is_probe` it is a driver of its own, which never joins, reads or cancels a review of the human's.
    """
    caller = _human_caller(cwd)
    if is_probe:
        from crossagent.agents.terminal.processes import own_process

        caller = caller._replace(key=f"probe:{own_process().identity()}")
    return _call(caller, load_config())


def as_client(cwd: Path, client_name: str | None = None, thread: str | None = None) -> Call:
    """Return a call from the agent that started this server, or from any other MCP client."""
    from crossagent.calling import sources, variables

    config = load_config()
    source = sources.of_client(config, client_name, thread)
    environment.use(variables.of_caller(source))
    return _call(sources.agent_caller(sources.present_folder(cwd, source), source), config, source)


def as_shell_user(cwd: Path, git_index: Path | None = None) -> Call:
    """Return a call from the command line: an agent's if one ran the command, and else the human's."""
    from crossagent.calling import sources, variables

    config = load_config()
    source = sources.of_command(config)
    environment.use(variables.of_caller(source))
    caller = sources.agent_caller(cwd, source) if source.host else _human_caller(cwd)
    return _call(caller._replace(git_index=git_index, from_shell=True), config, source)


def as_hook(cwd: Path, agent_name: str, conversation: str) -> Call:
    """Return a call from the agent whose hook this is, as the same driver that it is over MCP.

    `cwd` is the folder that the agent says it works in now.
    """
    from crossagent.calling import sources, variables

    config = load_config()
    source = sources.of_hook(config, agent_name, conversation)
    environment.use(variables.of_caller(source))
    return _call(sources.agent_caller(cwd, source), config, source)


def as_reader(cwd: Path, git_index: Path | None = None) -> Call:
    """Return a call for a command that changes nothing, and shows the same to a person and to an agent."""
    return _call(_human_caller(cwd)._replace(git_index=git_index), load_config())


def decided_via(front: DecidedVia, is_attended: bool) -> DecidedVia:
    """Return `front` if what this process decides is a person's own word, and else "relayed".

    `is_attended` says whether the front has a terminal or a screen. Without one, a person's script looks the
    same as an agent that we do not know.
    """
    from crossagent.calling import sources

    return front if is_attended and not sources.is_run_by_agent(load_config()) else "relayed"


def desk_of(call: Call) -> "TmuxDesk":
    """Return the call's view of tmux, for `up` and `doctor`."""
    from crossagent.transports.pane.desk import TmuxDesk

    assert isinstance(call.desk, TmuxDesk)
    return call.desk


def current_folder() -> Path:
    """Return the working folder, or raise a plain error if it has been removed."""
    try:
        return Path.cwd()
    except FileNotFoundError as error:
        raise CrossagentError(
            "The current folder has been removed. Start again in one that exists."
        ) from error


def _human_caller(cwd: Path) -> Caller:
    return Caller(cwd, human_key(locate(cwd).worktree), human=True)


def _call(caller: Caller, config: Config, source: "CallSource | None" = None) -> Call:
    """Open the caller's worktree and store. The transports are built only when the call first needs them."""
    debug.set_logging(config.debug.log)
    workspace = locate(caller.cwd)
    store = open_store(store_folder(workspace.common_dir))
    if workspace.checkout:
        store.follow_move(workspace.checkout, str(workspace.worktree))

    @cache
    def reach() -> Reach:
        from crossagent.calling import sources

        return sources.reach_from(source, caller, config, workspace, store)

    return Call(
        caller, config, workspace, store, reach, wording.say_to_person if caller.human else wording.say
    )
