"""The interfaces through which the core reaches peers and the human, and the events that it gets back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.model.participants import PeerAddress
from crossagent.model.records import PaneState, PeerFilter, Source
from crossagent.model.requests import Progress, Request
from crossagent.model.sandbox import Sandbox
from crossagent.model.turns import Turn
from crossagent.store import Store

if TYPE_CHECKING:
    from crossagent.prompts.prompt import Prompt


class Unreachable(CrossagentError):
    """The transport cannot be used: tmux is missing, for example, or closed to this process."""


class NoSuchPeer(CrossagentError):
    """No peer goes by that name."""


class PeerStatus(NamedTuple):
    """What a peer is doing now, and where it works."""

    address: PeerAddress
    state: PaneState
    why: Note | None = None
    folder: Path = Path("/")
    window: str = ""
    briefed: bool = False  # and it still remembers
    drives: bool = False
    reviews: bool = False
    can_reset: bool = True


class Holder(NamedTuple):
    """The unfinished request that occupies a peer, from any repository. `nonce` is that of its last send."""

    store: Store
    request: Request
    nonce: str


@dataclass(frozen=True)
class Waiting:
    """The request cannot be sent yet."""

    why: Note
    behind: Holder | None = None


class CopyPlace(NamedTuple):
    """Where a peer can read a copy of the reviewed tree, and globs of what the user denies its agent."""

    folder: Path
    denied: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ready:
    """The peer can take the request now. `conversation` is the one it was briefed in, if it is still in it.

    `send` takes the prompt (None to reset the peer) and a function that stores the transport's progress. It
    calls that first, and sends only if that returns true. It returns why the peer can never take the prompt.
    `loaded_guidelines` names the files that the peer reads by itself, and `folder` is where it works.
    `only_ours` says that we started the peer, can clear it, and sent every prompt of its conversation.
    """

    conversation: str | None
    send: Callable[["Prompt | None", Callable[[Progress], bool]], Note | None]
    loaded_guidelines: Sequence[str] = ()
    folder: Path | None = None
    allowed_commands: Sequence[str] = ()
    only_ours: bool = False
    sandbox: Sandbox | None = None  # the limits of its shell, if we gave it a contained one
    copy_place: Callable[[], CopyPlace | None] = lambda: None


@dataclass(frozen=True)
class Arrived:
    """The peer has taken the request."""

    turn: Turn


@dataclass(frozen=True)
class Working:
    """The peer is at work on the request. `on` says what holds it up, if anything does."""

    on: Note | None = None
    activity: Sequence[Note] = ()  # all of the turn so far


@dataclass(frozen=True)
class Ended:
    """The peer's turn is over. If there is no reply, `turn.failure` says why."""

    turn: Turn
    source: Source = "transcript"


class Alert(NamedTuple):
    """Something that the human should hear of, wherever they are looking."""

    kind: str  # of its note
    text: str
    worktree: str
    near: PeerAddress | None = None


Event = Waiting | Ready | Arrived | Working | Ended


class Transport(Protocol):
    """A way to reach peers: in tmux panes, or headless."""

    def peers(self, scope: PeerFilter) -> list[PeerStatus]:
        """Return the peers that can be asked, other than the caller."""

    def find(self, name: str) -> PeerAddress:
        """Return the address of the peer with this name or pane id, or raise `NoSuchPeer`."""

    def look(self, address: PeerAddress) -> PeerStatus | None:
        """Return a peer's present status, or None if it has gone."""

    def renewed(self, address: PeerAddress) -> PeerAddress:
        """Return a peer's address, after starting it afresh if its shell could now read a withheld file."""

    def step(self, store: Store, request: Request) -> tuple[Event | None, Progress]:
        """Return what has happened to a request, and changes to its progress. Processes may call at once."""

    def cancel(self, request: Request) -> Sequence[Note]:
        """Free all that is kept for an attempt that has ended.

        Return warnings about files that it changed.
        """


class Desk(Protocol):
    """The panes around the caller, and the person who looks at them. Each fact is looked up on first use."""

    def pane(self, told: str | None = None) -> str | None:
        """Return the caller's pane id. If that cannot be found, remember and return the one `told`."""

    def address(self) -> PeerAddress | None:
        """Return the address at which a calling agent can itself be reached."""

    def require_panes(self) -> None:
        """Raise `Unreachable` if there is no tmux server to use."""

    def holder(self) -> Holder | None:
        """Return the request that the agent in the caller's pane is answering, if any."""

    def mark_as_driver(self) -> None:
        """Mark the caller's pane as a driver's, so that other repositories can see it too."""

    def conversation(self) -> str | None:
        """Return the id of the calling agent's conversation, if it can be determined."""

    def announce(self, alert: Alert) -> None:
        """Show the human an alert. This neither fails nor waits."""

    def start(self, name: str | None) -> PeerAddress:
        """Open a read-only peer in a new pane. The name is an agent's, or one from the config."""

    def screen(self, pane: str, lines: int) -> str:
        """Return a pane's text, with this many lines of scrollback."""

    def show(self, pane: str) -> None:
        """Give a pane the focus."""
