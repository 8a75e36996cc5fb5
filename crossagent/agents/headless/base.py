"""The base class of headless modes, which run an agent for one turn with no pane, and its records."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import Popen
from typing import IO

from crossagent.agents.api_errors import RetryStreak, failure_of
from crossagent.agents.jsonl import Json
from crossagent.config import Profile
from crossagent.model.notes import Note
from crossagent.model.records import Usage
from crossagent.model.sandbox import Sandbox
from crossagent.model.turns import Turn

# These kinds of failure end a turn at once. Left alone, an agent would retry them for minutes.
ACCOUNT_FAILURES = ("out_of_quota", "signed_out")
EXIT_SECONDS = 2  # for an agent that has answered to save its conversation


@dataclass(frozen=True)
class Order:
    """The input of one headless turn: which peer is asked what, and where."""

    profile: Profile
    folder: Path  # the top of the worktree
    scratch: Path  # private and empty, and removed after the turn
    prompt: str  # it starts with a fixed word, so no agent takes it for a command
    resumes: str | None = None  # the id of the conversation to resume
    sandbox: Sandbox | None = None  # set if the peer is to have a shell, which the agent's sandbox contains
    copy_folder: Path | None = None  # holds a copy of the reviewed tree, for a peer with no sandbox to read


@dataclass(frozen=True)
class StartCommand:
    """The command that starts an agent, with the variables that are added to the driver's."""

    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)
    folder: Path | None = None  # the working directory, if it is not the worktree
    takes_prompt: bool = False  # its standard input is the prompt, and not a pipe


class TurnFailed(Exception):
    """The turn has ended with no reply. `why` is the reason that the user is given."""

    def __init__(self, why: Note) -> None:
        self.why = why


class ConversationLost(Exception):
    """The conversation cannot be resumed, and the prompt has not reached a model."""


class HeadlessMode(ABC):
    """The way to run one agent for one turn, with no pane. Each agent has a subclass.

    A front calls `start`. The runner starts that command, and calls `converse` on an instance of its own.
    """

    is_restricted = True  # the agent cannot write, except by way of an allowed command
    ends_with_input = True  # the agent exits by itself once its standard input is closed
    # These files of a worktree may hold the user's own login. They count only while git does not track them.
    local_files: tuple[str, ...] = ()

    def __init__(self, order: Order, on_progress: Callable[[Turn], None] = lambda _: None) -> None:
        self.order = order
        self.turn = Turn()
        self._on_progress = on_progress
        self._retries = RetryStreak()

    @abstractmethod
    def start(self, untracked: list[Path]) -> StartCommand:
        """Return the command that starts the agent. Run no program here, because the caller is waiting.

        `untracked` holds those of `local_files` that exist and that git does not track.
        """

    @abstractmethod
    def converse(self, agent: Popen[bytes]) -> None:
        """Talk to the agent and fill in `turn`, until the turn ends. Raise `EOFError` if the agent exits."""

    def ask_to_stop(self) -> bool:
        """Tell the agent to abandon its turn, and return whether it was told. Another thread calls this."""
        return False

    def clean_up(self) -> None:  # noqa: B027 (few agents need it)
        """Remove what the agent has left outside the scratch folder, however its turn ended."""

    def silent_seconds(self) -> float:
        """Return how long the agent has given no sign of work, or 0 if it reports its stalls by itself."""
        return 0

    def report_started(self, conversation: str) -> None:
        """Report that the agent has taken the prompt, in the conversation with this id."""
        self.turn.conversation = conversation
        self._on_progress(self.turn)

    def report_activity(self, activity: Note) -> None:
        """Report a tool call of the agent's, which the user sees as progress."""
        self.report_recovery()
        self.turn.activity.append(activity)
        self._on_progress(self.turn)

    def report_retry(
        self, message: str, status: int | None = None, code: str = "", wait_seconds: float = 0
    ) -> None:
        """Report that the agent will retry after this API error, which becomes the request's reason.

        Call it for every retry. It raises `TurnFailed` with that error once waiting is of no more use.
        """
        failure = failure_of(message, status, code)
        if not self._retries.add(message, status, code, wait_seconds):
            raise TurnFailed(failure)
        self.turn.retrying = Note("retrying_after", failure.detail)
        self._on_progress(self.turn)

    def report_recovery(self) -> None:
        """Report that the model answers again. A tool call (`report_activity`) implies it."""
        if self.turn.retrying:
            self.turn.retrying = None
            self._retries = RetryStreak()
            self._on_progress(self.turn)

    def add_usage(self, usage: Usage) -> None:
        """Add these tokens and this cost to the turn's usage."""
        self.turn.usage = usage.plus(self.turn.usage)


def json_records(stream: IO[bytes] | None) -> Iterator[Json]:
    """Yield each line of the stream that is a JSON object. Raise `EOFError` at the end of the stream."""
    for line in stream or ():
        try:
            record = json.loads(line)
        except ValueError:
            continue
        if isinstance(record, dict):
            yield record
    raise EOFError
