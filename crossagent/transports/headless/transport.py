"""The headless transport, which moves a request forward by starting a run and reading its events."""

import shutil
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from crossagent import environment
from crossagent.agents.headless.base import Order
from crossagent.agents.headless.registry import MODES, mode_of, program_of
from crossagent.agents.known import AGENTS
from crossagent.agents.sandbox import sandbox_for
from crossagent.agents.terminal.processes import own_process
from crossagent.changes.untracked import untracked_files
from crossagent.changes.workspace import Workspace, locate
from crossagent.config import Config, config_path
from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.model.participants import PeerAddress
from crossagent.model.records import PeerFilter
from crossagent.model.requests import Delivered, Progress, Queued, Request, Sending, Unfinished
from crossagent.model.sandbox import Sandbox
from crossagent.model.text import encodable
from crossagent.model.turns import Turn
from crossagent.prompts.prompt import Prompt
from crossagent.store import Store, open_store, store_folder
from crossagent.transports.base import (
    Arrived,
    CopyPlace,
    Ended,
    Event,
    NoSuchPeer,
    PeerStatus,
    Ready,
    Waiting,
    Working,
)
from crossagent.transports.headless import changed_files, tree
from crossagent.transports.headless.runs import Run, remove_ended_runs

# These variables describe the caller's own pane, editor or git hook, so a peer must not inherit them.
_NOT_PASSED_ON = ("TMUX", "TMUX_PANE", "NVIM", "GIT_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_WORK_TREE")
_ANOTHER_CONVERSATION = "(not resumed)"


class Headless:
    """The transport for peers that have no pane. `transports/base.py` describes its public methods."""

    def __init__(
        self,
        config: Config,
        workspace: Workspace,
        without: Collection[str],
        variables_for: Callable[[Request], Mapping[str, str]],
    ) -> None:
        """Create the transport.

        `variables_for` gives the variables of a request's driver, which its peer inherits. `without` names
        those to drop, because the driver's agent sets them to mark its own commands.
        """
        self._config = config
        self._workspace = workspace
        self._without = without
        self._variables_for = variables_for

    def peers(self, scope: PeerFilter) -> list[PeerStatus]:
        names = dict.fromkeys([*self._config.peer, *MODES])
        return [self._status_of(name) for name in names if not self._why_unavailable(name)]

    def find(self, name: str) -> PeerAddress:
        if reason := self._why_unavailable(name):
            raise NoSuchPeer(reason)
        return self._status_of(name).address

    def look(self, address: PeerAddress) -> PeerStatus | None:
        return None if self._why_unavailable(address.name) else self._status_of(address.name)

    def renewed(self, address: PeerAddress) -> PeerAddress:
        return address  # each turn has a new sandbox

    def step(self, store: Store, request: Request) -> tuple[Event | None, Progress]:
        run = Run.of(store, request)
        has_runner = (
            run.has_runner()
        )  # We ask this first, because the runner may end before the turn is read.
        turn = run.turn()
        if not has_runner and (turn or isinstance(request.stage, Delivered)):
            return Ended(_report_lost_conversation(_outcome(run, turn), request)), {}
        if not has_runner:
            return self._offer(store, request), {}
        if not turn or not turn.conversation:
            return (Working(turn.stalled) if turn and turn.stalled else None), {}
        if isinstance(request.stage, Sending):
            return Arrived(turn), {}
        return Working(turn.retrying or turn.stalled, turn.activity), {}

    def cancel(self, request: Request) -> list[Note]:
        worktree = Path(request.worktree)
        workspace = locate(worktree) if worktree.is_dir() else self._workspace
        store = open_store(store_folder(workspace.common_dir))
        run = Run.of(store, request)
        notes = []
        if request.state == "cancelled" and run.folder.exists():
            run.stop()
            notes = changed_files.warnings(run.folder)
        remove_ended_runs(store)
        return notes

    def _offer(self, store: Store, request: Request) -> Ready | Waiting:
        """Return the event that lets the core send the request, unless its conversation is busy."""
        resumes = _conversation_for(request)
        if resumes and _is_in_use(store, resumes, request):
            return Waiting(Note("behind"))
        sandbox = self._sandbox_for(store, request)
        send = partial(self._send, store, request, resumes, sandbox)
        allowed = self._config.profile(request.peer.name).allow
        return Ready(
            resumes,
            send,
            folder=Path(request.worktree),
            allowed_commands=allowed,
            sandbox=sandbox,
            copy_place=partial(self._copy_place, store, request),
        )

    def _copy_place(self, store: Store, request: Request) -> CopyPlace:
        agent = AGENTS.get(self._config.profile(request.peer.name).agent or "")
        with environment.using(self._variables_for(request)):
            denied = agent.denied_files(own_process(), Path(request.worktree)) if agent else []
        return CopyPlace(Run.of(store, request).copy_folder, tuple(denied))

    def _sandbox_for(self, store: Store, request: Request) -> Sandbox | None:
        """Return the limits of the peer's shell, or None if its agent cannot hold it to them."""
        agent = AGENTS.get(self._config.profile(request.peer.name).agent or "")
        worktree = Path(request.worktree)
        with environment.using(self._variables_for(request)):
            if not agent or agent.why_no_sandbox(worktree, in_pane=False):
                return None
            run = Run.of(store, request)
            denied = agent.denied_files(own_process(), worktree)
            sandbox = sandbox_for(worktree, run.scratch, self._config.redact, denied)
        return sandbox.model_copy(update={"copies": run.copy_folder})

    def _send(
        self,
        store: Store,
        request: Request,
        resumes: str | None,
        sandbox: Sandbox | None,
        prompt: Prompt | None,
        store_first: Callable[[Progress], bool],
    ) -> Note | None:
        """Start the request's run, unless another process has. Return why it could not start, if so."""
        variables = self._variables_for(request)
        with environment.using(variables):
            reason = self._why_unavailable(request.peer.name)
        if reason:
            return Note("text", reason)
        if not prompt:
            return Note("nothing_to_reset")
        run = Run.of(store, request)
        try:
            with environment.using(variables), run.claimed() as lock:
                if lock is not None and store_first({"resumes": resumes}):
                    self._launch(run, lock, self._order(run, request, resumes, sandbox, prompt))
                else:  # the request may have ended, and claiming it has made its folder again
                    remove_ended_runs(store)
        except CrossagentError as error:
            return Note("text", error)
        except OSError as error:
            return Note("would_not_start", error)
        return None

    def _order(
        self, run: Run, request: Request, resumes: str | None, sandbox: Sandbox | None, prompt: Prompt
    ) -> Order:
        profile = self._config.profile(request.peer.name)
        text = encodable(f"{prompt.heading}\n{prompt.body}\n{prompt.ending}")
        copy_folder = run.copy_folder if not sandbox and run.copy_folder.exists() else None
        return Order(profile, Path(request.worktree), run.scratch, text, resumes, sandbox, copy_folder)

    def _launch(self, run: Run, lock: int, order: Order) -> None:
        """Prepare the peer's folders, command and variables, and start its runner."""
        run.make_scratch()
        if order.sandbox:
            order.sandbox.make_folders()
        mode = mode_of(order.profile)(order)
        start = mode.start(untracked_files(order.folder, mode.local_files))
        if (order.profile.allow and not order.sandbox) or not mode.is_restricted:
            changed_files.record_before(run.folder, order.folder)
        dropped = {*_NOT_PASSED_ON, *self._without}
        env = {name: value for name, value in environment.current().items() if name not in dropped}
        run.launch(lock, order, start, env, self._config.defaults.max_turn_seconds)

    def _why_unavailable(self, name: str) -> str | None:
        """Return why the named peer cannot be run, or None if it can."""
        profile = self._config.profile(name)
        if not (program := program_of(profile)):
            known = ", ".join(dict.fromkeys([*self._config.peer, *MODES]))
            if name not in self._config.peer:
                return (
                    f"There is no peer {name!r}. Name one of {known}, or add [peer.NAME] to {config_path()}."
                )
            return (
                f"The peer {name} has the agent {profile.agent!r}, but only {', '.join(MODES)} or a "
                "`command` can run with no pane. Correct the name, or open that agent in a pane."
            )
        if not shutil.which(program, path=environment.current().get("PATH")):
            return (
                f"The peer {name} cannot run, as {program} is not on PATH. Install it, or ask another peer."
            )
        if tree.RUN_VARIABLE in environment.current():
            return "A headless peer cannot ask another. Give your own review."
        return None

    def _status_of(self, name: str) -> PeerStatus:
        harness = self._config.profile(name).agent or name
        address = PeerAddress(transport="headless", name=name, harness=harness)
        return PeerStatus(address, "idle", folder=self._workspace.worktree, can_reset=False)


def _conversation_for(request: Request) -> str | None:
    """Return the id of the conversation that the request resumes, or None if it starts a new one."""
    assert isinstance(request.stage, Unfinished)
    retry = request.stage.retry
    if retry.unparsed is not None:
        return retry.conversation
    return None if retry.whole else request.follows


def _is_in_use(store: Store, conversation: str, request: Request) -> bool:
    """Return whether another request's runner is at work in this conversation.

    Two processes in one conversation would each miss the other's turn.
    """
    return any(
        other.progress.get("resumes") == conversation and Run.of(store, other).has_runner()
        for other in store.requests.unfinished()
        if other.id != request.id and not isinstance(other.stage, Queued)
    )


def _outcome(run: Run, turn: Turn | None) -> Turn:
    """Return the final turn of a run whose runner has gone. The runner may have been killed at any point."""
    ended = turn if turn and turn.ended else Turn.failed(run.why_no_outcome())
    return (
        ended
        if run.is_cleaned_up()
        else replace(ended, notes=[*ended.notes, *changed_files.warnings(run.folder)])
    )


def _report_lost_conversation(turn: Turn, request: Request) -> Turn:
    """Turn a failure to resume into a turn of another conversation, and leave any other turn as it is.

    The core then asks again with the whole topic, as it does when a pane's conversation has changed.
    """
    stage = request.stage
    was_assumed = isinstance(stage, Sending | Delivered) and stage.carried.assumes
    if was_assumed and turn.failure == Note("not_resumed"):
        return replace(turn, conversation=_ANOTHER_CONVERSATION, failure=None, notes=[])
    return turn
