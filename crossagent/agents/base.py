"""What crossagent needs to know about an agent. A module fills this in; see doc/agents.md."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from crossagent.agents.setting import Launch, Setting
from crossagent.errors import CrossagentError
from crossagent.panes.keys import ENTER
from crossagent.panes.processes import Process
from crossagent.panes.screen import Screen
from crossagent.protocol.prompts import Letter
from crossagent.protocol.records import PaneState
from crossagent.protocol.reply import has_verdict
from crossagent.protocol.text import spelled_out
from crossagent.protocol.turns import reply_in

Mark = dict[str, int]
SURE = 5
# After this, a missing sign of readiness is put down to a new release or the user's config.
START_SECONDS = 15
_SLOW_START_SECONDS = 90


@dataclass(frozen=True)
class Reading:
    """What a screen says about its agent."""

    state: PaneState
    reason: str | None = None
    draft: str = ""  # the text in the input box
    # Keys that change nothing that a person has, and after which the screen tells more.
    nudge: str = ""
    may_be_hint: bool = False  # the draft is only a placeholder if the nudge leaves this reading as it is


IDLE = Reading("idle")
BUSY = Reading("busy", "it is in the middle of a turn")
STARTING = Reading("starting", "it is starting")
DIALOG = Reading("blocked", "a dialog is open, which a person must answer")
SHELL_MODE = Reading("blocked", "its input is in shell mode, which a person must leave")
DRAFT = Reading("draft", "unsent text is in its input, which a person must send or clear")
END_KEY = "\x1b[F"


def unknown(failed_test: str) -> Reading:
    """`failed_test` says which sign was looked for in vain, for `doctor --probe` and bug reports."""
    return Reading("unknown", f"its screen is not one that crossagent understands ({failed_test})")


def starting_or_unknown(process: Process, failed_test: str) -> Reading:
    """On a busy machine an agent loads for longer, and all that time it computes."""
    age = process.age()
    is_loading = age < START_SECONDS or (age < _SLOW_START_SECONDS and process.is_computing())
    return STARTING if is_loading else unknown(failed_test)


def drafted(text: str) -> Reading:
    return Reading("draft", DRAFT.reason, text) if text.strip() else IDLE


@dataclass
class Turn:
    """What a transcript shows from our request on."""

    conversation: str
    mark: Mark  # enough to find this turn again
    ended: bool = False
    ended_in_menu: bool = False  # so the screen will not come to rest until a person answers it
    messages: dict[str, str] = field(default_factory=dict)  # all that the peer said, in order, by any id
    failure: str | None = None  # completes "The peer ..."
    typed_into: bool = False
    followed: bool = False  # by another prompt, so the screen shows more than this turn
    tasks: set[str] = field(default_factory=set)  # started by the turn and still running
    written: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        """The reply, wherever in the turn it stands."""
        return reply_in([*self.messages.values()])

    @property
    def ends_on_verdict(self) -> bool:
        """A verdict that more words follow may be an interim one, while the turn or a task of it runs."""
        said = [text for text in self.messages.values() if text.strip()]
        return bool(said) and has_verdict(said[-1])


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
    oldest_version: str = ""  # on which a review has been seen to go there and back
    reset_command: str | None = None
    client_name: str | None = None  # as an MCP client
    wait_seconds: float = 50  # a call returns `pending` by then, before the client gives up on it
    enter_delay: float = 0  # above zero, an early Enter adds a newline to the draft, and is pressed again
    exact_end: bool = True  # the transcript says when a turn is over; otherwise the screen must agree
    expands_at_signs: bool = False  # a pasted `@path` pulls that file in, unmasked
    compaction_sign: bytes | None = None  # in the transcript, where the agent summarised and forgot its past
    thread_variable: str | None = None  # set where one process serves the conversations of several panes
    # What it sets for the commands that it runs. A peer that it starts must not take itself for one of them.
    session_variables: tuple[str, ...] = ()

    def recognises(self, process: Process) -> bool:
        return process.program == self.command

    def folder(self, process: Process) -> Path | None:
        """Where it works."""
        return process.cwd

    def submit_key(self, process: Process) -> str:
        """What a terminal sends for the user's submit key. An error names a binding that we cannot press."""
        return ENTER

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

    def obstacles(self, folder: Path) -> list[str]:
        """Each of the user's settings that keeps our tools from an agent in this folder, with its remedy."""
        return []

    def skill_folder(self) -> Path:
        return Path.home() / ".agents/skills"

    def read_only(self, folder: Path, scratch: Path) -> Launch:
        """The user's own agent in this folder, less the power to write.

        `scratch` is a private, empty folder for files that the agent needs. It may outlast the agent.
        """
        raise CrossagentError(f"crossagent knows no read-only mode of {self.title}. Start it yourself.")
