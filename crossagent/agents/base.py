"""The interface that each agent's package implements, and the records that it returns."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from crossagent.agents.hooks import Hooks
from crossagent.agents.setting import Launch, Setting
from crossagent.agents.terminal.keys import ENTER
from crossagent.agents.terminal.processes import Process
from crossagent.agents.terminal.screen import Screen
from crossagent.config import Profile
from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.model.records import PaneState
from crossagent.model.sandbox import Sandbox
from crossagent.model.text import spelled_out
from crossagent.model.turns import Turn
from crossagent.prompts.prompt import Prompt

Offsets = dict[str, int]  # a position in each transcript, by its path
CERTAIN_SCORE = 5
# After this long, we blame a screen that is not understood on a new release or on the user's config.
START_SECONDS = 15
_SLOW_START_SECONDS = 90


@dataclass(frozen=True)
class ScreenState:
    """The state of an agent, as its screen shows it."""

    state: PaneState
    reason: Note | None = None  # why nothing can be sent; None if it is idle
    draft: str = ""  # the text in the input box
    is_folded: bool = field(default=False, kw_only=True)  # the draft is one label, which hides a whole paste
    # These keys change none of a person's text, and make the screen easier to read.
    nudge: str = ""
    may_be_hint: bool = False  # the draft is only a placeholder if the nudge leaves this state as it is
    failure: Note | None = None  # a spent quota or a missing login, at which it waits or keeps trying
    retrying: Note | None = None  # an API error that may pass, not yet redacted


IDLE = ScreenState("idle")
BUSY = ScreenState("busy", Note("busy"))
STARTING = ScreenState("starting", Note("starting"))
DIALOG = ScreenState("blocked", Note("dialog"))
SHELL_MODE = ScreenState("blocked", Note("shell_mode"))
DRAFT = ScreenState("draft", Note("draft"))
END_KEY = "\x1b[F"
FOCUS_IN = "\x1b[I"  # a program that has not asked for focus events takes this for text


def unknown(failed_test: str) -> ScreenState:
    """Return the state of a screen that is not understood.

    `failed_test` names the sign that was missing, for `doctor --probe` and bug reports.
    """
    return ScreenState("unknown", Note("unknown_screen", failed_test))


def blocked(by: str) -> ScreenState:
    """Return a blocked state. `by` says what is in the way, and what a person can do about it."""
    return ScreenState("blocked", Note("blocked", by))


def signed_out(asks: str) -> ScreenState:
    """Return the state of an agent that wants a login. `asks` says what its screen asks for."""
    return replace(DIALOG, failure=Note("signed_out", asks))


def starting_or_unknown(process: Process, failed_test: str) -> ScreenState:
    """Return `starting` for a young process whose screen is not understood, and `unknown` for an old one.

    A process that is still computing gets longer, as an agent loads slowly on a busy machine.
    """
    age = process.age()
    is_loading = age < START_SECONDS or (age < _SLOW_START_SECONDS and process.is_computing())
    return STARTING if is_loading else unknown(failed_test)


def drafted(text: str) -> ScreenState:
    """Return the state of an input box that holds this text: `draft`, or `idle` if it is blank."""
    return ScreenState("draft", DRAFT.reason, text) if text.strip() else IDLE


def only(conversations: Collection[str]) -> str | None:
    """Return the conversation if there is exactly one, and otherwise None."""
    return next(iter(conversations)) if len(conversations) == 1 else None


INTERRUPTED = Note("interrupted")


class TranscriptReader(ABC):
    """A reader that watches a transcript for the turn whose prompt holds our nonce."""

    @abstractmethod
    def poll(self) -> Turn | None:
        """Return the turn so far, or None until the transcript shows the nonce.

        This is called often, so it must read only what is new.
        """


@dataclass(frozen=True)
class Paste:
    """A prompt in the form in which an agent takes it: text to paste, and files that the text attaches.

    The text is pasted after the prompt's heading, and on the screen it must end in `]`.
    """

    text: str
    files: dict[Path, str] = field(default_factory=dict)
    leading: Sequence[str] = ()  # pasted one by one before the text, for an agent that limits a paste's size
    after_each: str = ""  # a harmless key, for an agent that would join pastes which arrive together


class Agent(ABC):
    """One kind of coding agent: how to recognise it, read its screen and transcript, and set it up."""

    name: str
    title: str
    command: str
    tested_version: str = ""
    oldest_version: str = ""  # the oldest release on which a review has been seen to work
    reset_command: str | None = None
    client_name: str | None = None  # the name that it gives as an MCP client
    wait_seconds: float = 50  # a call returns `pending` by then, before the client gives up on it
    enter_delay: float = 0  # above zero, an early Enter adds a newline to the draft, and is pressed again
    exact_end: bool = True  # the transcript says when a turn is over; otherwise the screen must agree
    drops_prompts: bool = False  # one that is sent while a new conversation opens may never reach the model
    expands_at_signs: bool = False  # a pasted `@path` pulls that file in, unmasked
    compaction_sign: bytes | None = None  # the transcript has this where the agent summarised its past
    thread_variable: str | None = None  # set where one process serves the conversations of several panes
    without_input: tuple[str, ...] = ()  # subcommands and flags with which it can drive, but is no peer
    # It sets these variables for the commands that it runs. A peer must not inherit them.
    session_variables: tuple[str, ...] = ()
    command_marker: str | None = None  # one of those that no person's own shell has

    guideline_files: tuple[str, ...] = ()  # those that it loads from the top of a project
    sandbox_is_headless_only: bool = False  # in a pane it can never hold a shell to a `Sandbox`
    changes_worktree: bool = False  # it can move to another worktree and leave its MCP servers behind
    hooks: Hooks | None = None

    def recognises(self, process: Process) -> bool:
        """Return whether a process is this agent."""
        return process.program == self.command

    def takes_input(self, process: Process) -> bool:
        """Return whether the process has an input box, unlike `claude -p` or `codex exec`."""
        flags = [word.partition("=")[0] for word in process.command if word.startswith("-")]
        return {*process.command[1:2], *flags}.isdisjoint(self.without_input)

    def is_headless(self, process: Process) -> bool:
        """Return whether the process that runs our hook works for a script, and not in a person's window."""
        return not self.takes_input(process) or not process.terminal()

    def folder(self, process: Process) -> Path | None:
        """Return the folder in which the agent works."""
        return process.cwd

    def folder_on_screen(self, process: Process, screen: Screen) -> Path | None:
        """Return the folder that the screen names, for an agent that can move without its process."""
        return None

    def loaded_guidelines(self, process: Process) -> Sequence[str]:
        """Return the guideline files that the agent loads by itself, relative to the top of its worktree."""
        return self.guideline_files

    def submit_key(self, process: Process) -> str:
        """Return what a terminal sends for the user's submit key, or raise if we cannot press that key."""
        return ENTER

    @abstractmethod
    def read_screen(self, process: Process, screen: Screen) -> ScreenState:
        """Return the agent's state. It is `idle` only if an empty input box plainly has the focus."""

    def pack(self, process: Process, prompt: Prompt) -> Paste:
        """Return the prompt in the form that keeps its code exact, which may be attached files.

        If the agent then leaves out a file, the prompt is sent again as `inline` gives it.
        """
        return self.inline(prompt)

    def readable_folder(self, process: Process) -> Path | None:
        """Return a folder outside the project that the agent in a pane reads with no dialog, if any."""
        return None

    def denied_files(self, process: Process, worktree: Path) -> list[str]:
        """Return globs, as in `.gitignore`, of the worktree's files that its settings forbid it to read."""
        return []

    def inline(self, prompt: Prompt) -> Paste:
        """Return the prompt as one paste with no files, escaping what the agent would act on."""
        if (body := spelled_out(prompt.body)) != prompt.body:
            body = f"Control characters are shown as signs here.\n{body}"
        if self.expands_at_signs:
            body = "Read `\\@` as a plain at sign.\n" + body.replace("@", "\\@")
        return Paste(f"\n{body}\n{prompt.ending}")

    def transcript_offsets(self, process: Process) -> Offsets:
        """Return where each transcript ends now, so that `follow` need not read what came before."""
        return {}

    def follow(self, process: Process, nonce: str, offsets: Offsets) -> TranscriptReader | None:
        """Return a reader for the turn with this nonce, or None if replies must be read from the screen."""
        return None

    def conversation(self, process: Process, screen: Screen | None) -> str | None:
        """Return the id of the agent's current conversation, or None if that is in doubt.

        With no screen, the agent is calling one of our tools now. If that gives no id, we pass the screen.
        """
        return None

    def continues(self, process: Process, screen: Screen, conversation: str, since: float) -> bool:
        """Return whether the pane is certainly still in the conversation that it had at time `since`."""
        return False

    def has_prompts(self, process: Process, screen: Screen) -> bool:
        """Return whether anyone has sent a prompt in the conversation that the pane shows.

        The screen includes its scrollback. By default a conversation can be found only once it has a prompt.
        """
        return self.conversation(process, screen) is not None

    def thread_score(self, process: Process, screen: Screen, thread: str) -> int:
        """Score how likely it is that this pane shows a thread, for an agent with a `thread_variable`.

        0 rules the pane out, 1 is no evidence either way, and `CERTAIN_SCORE` needs no second look.
        """
        return 0

    def settings(self, serve: list[str]) -> Sequence[Setting]:
        """Return the settings that `setup` writes to register our server, whose command is `serve`."""
        return []

    def obstacles(self, folder: Path) -> list[str]:
        """Describe each setting that keeps our tools from the agent in this folder, with its remedy."""
        return []

    def skill_folder(self) -> Path:
        """Return the folder in which the agent looks for the user's skills."""
        return Path.home() / ".agents/skills"

    def read_only(self, folder: Path, scratch: Path, profile: Profile) -> Launch:
        """Return the command that starts the user's own agent in this folder, unable to write.

        It has the profile's model and effort, and may run the commands that the profile allows.
        `scratch` is a private, empty folder for files that the agent needs. It may outlast the agent.
        """
        raise CrossagentError(f"crossagent knows no read-only mode of {self.title}. Start it yourself.")

    def why_no_sandbox(self, folder: Path, in_pane: bool) -> str | None:
        """Return why the agent cannot hold a shell to all of a `Sandbox` here, with any remedy, or None.

        Every review with no pane asks this, so it must be quick.
        """
        return f"{self.title} has no sandbox that crossagent can use"

    def sandboxed(self, scratch: Path, profile: Profile, sandbox: Sandbox) -> Launch:
        """Return a command like that of `read_only`, for a peer whose shell the agent's sandbox contains.

        It is called only if `why_no_sandbox` gives None. The sandbox's folders exist.
        """
        raise NotImplementedError

    def reloaded_settings(self, worktree: Path) -> list[Path]:
        """Return the files that a `sandboxed` peer reads again as it runs, and that could loosen it.

        If one has changed by the next request, the peer is started afresh.
        """
        return []
