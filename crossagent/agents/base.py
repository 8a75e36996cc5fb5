"""What crossagent needs to know about an agent. A module fills this in; see doc/agents.md."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from crossagent.agents.setting import Launch, Setting
from crossagent.errors import CrossagentError
from crossagent.panes.processes import Process
from crossagent.panes.screen import Screen
from crossagent.protocol.prompts import Letter
from crossagent.protocol.records import PaneState
from crossagent.protocol.text import spelled_out

Mark = dict[str, int]
SURE = 5
START_SECONDS = (
    15  # after this, a missing sign of readiness is put down to a new release or the user's config
)


@dataclass(frozen=True)
class Reading:
    """What a screen says about its agent."""

    state: PaneState
    reason: str | None = None
    draft: str = ""  # the text in the input box


IDLE = Reading("idle")
BUSY = Reading("busy", "it is in the middle of a turn")
STARTING = Reading("starting", "it is starting")
DIALOG = Reading("blocked", "a dialog is open, which a person must answer")
SHELL_MODE = Reading("blocked", "its input is in shell mode, which a person must leave")
DRAFT = Reading("draft", "unsent text is in its input, which a person must send or clear")
UNKNOWN = Reading("unknown", "its screen is not one that crossagent understands")


def drafted(text: str) -> Reading:
    return Reading("draft", DRAFT.reason, text) if text.strip() else IDLE


@dataclass
class Turn:
    """What a transcript shows from our request on."""

    conversation: str
    mark: Mark  # enough to find this turn again
    ended: bool = False
    text: str = ""
    failure: str | None = None  # completes "The peer ..."
    typed_into: bool = False
    followed: bool = False  # by another prompt, so the screen shows more than this turn
    tasks: set[str] = field(default_factory=set)  # started by the turn and still running
    written: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


INTERRUPTED = "was interrupted"
NOT_ATTACHED = (
    "The peer left out an attached file, so it was asked again by paste, which may alter whitespace."
)


class Follower(ABC):
    """Watches a transcript for the turn that a nonce began."""

    @abstractmethod
    def poll(self) -> Turn | None:
        """None until the transcript shows the nonce. It is called often, and reads only what is new."""


@dataclass(frozen=True)
class Parcel:
    """A letter as an agent takes it. The text is pasted after the heading, and shows as ending in `]`."""

    text: str
    files: dict[Path, str] = field(default_factory=dict)


class Agent(ABC):
    name: str
    title: str
    command: str
    tested_version: str = ""
    reset_command: str | None = None
    client_name: str | None = None  # as an MCP client
    wait_seconds: float = 50  # a call returns `pending` by then, before the client gives up on it
    enter_delay: float = 0  # above zero, an early Enter adds a newline to the draft, and is pressed again
    exact_end: bool = True  # the transcript says when a turn is over; otherwise the screen must agree
    expands_at_signs: bool = False  # a pasted `@path` pulls that file in, unmasked
    compaction_sign: bytes | None = None  # in the transcript, where the agent summarised and forgot its past
    thread_variable: str | None = None  # set where one process serves the conversations of several panes

    def recognises(self, process: Process) -> bool:
        return process.program == self.command

    @abstractmethod
    def read_screen(self, process: Process, screen: Screen) -> Reading:
        """`idle` only on positive evidence of an empty input box that has the focus."""

    def pack(self, process: Process, letter: Letter) -> Parcel:
        """The way that keeps code exact. If the agent then leaves out a file, the letter goes `inline`."""
        return self.inline(letter)

    def takes(self, process: Process, parcel: Parcel) -> bool:
        """Called once the parcel's files are written, and before it is pasted."""
        return True

    def inline(self, letter: Letter) -> Parcel:
        body = spelled_out(letter.body)
        note = "Control characters are shown as signs here: ␍ is a carriage return.\n" * (body != letter.body)
        if self.expands_at_signs:
            note, body = f"{note}Read `\\@` as a plain at sign.\n", body.replace("@", "\\@")
        return Parcel(f"\n{note}{body}\n{letter.ending}")

    def mark(self, process: Process) -> Mark:
        """Where the transcript stands now, so that following it never reads what came before."""
        return {}

    def follow(self, process: Process, nonce: str, mark: Mark) -> Follower | None:
        """None for an agent that is read from its screen."""
        return None

    def continues(self, process: Process, screen: Screen, conversation: str, since: float) -> bool:
        """Whether the pane is still in the conversation that it had at `since`. In doubt, no."""
        return False

    def likeness(self, process: Process, screen: Screen, thread: str) -> int:
        """With `thread_variable`: how much a pane looks like the one that shows this thread.

        0 is not at all, 1 is no evidence either way, and `SURE` or more needs no second look.
        """
        return 0

    def settings(self, serve: list[str]) -> Sequence[Setting]:
        return []

    def skill_folder(self) -> Path:
        return Path.home() / ".agents/skills"

    def read_only(self) -> Launch:
        raise CrossagentError(f"crossagent knows no read-only mode of {self.title}. Start it yourself.")
