"""Who takes part in pairing: the caller, the driver and its peers. A new stored field needs a default."""

from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AliasChoices, ConfigDict, Field

from crossagent.model.records import Record, StoredRecord, TransportName, peer_label

PRACTICE = "practice"  # the built-in peer, which reviews by a few fixed patterns and has no model
YOU = "you"  # the author of the human's comments, which no peer may be called
# The store's JSON calls a peer's address "seat".
STORED_AS_SEAT = Field(validation_alias=AliasChoices("seat", "peer", "address"), serialization_alias="seat")


def human_key(worktree: Path | str) -> str:
    """Return the key under which the person who works in this worktree drives."""
    return f"human:{worktree}"


class Caller(NamedTuple):
    """Who is calling, and from where."""

    cwd: Path
    key: str  # the same for each of its calls
    human: bool
    harness: str | None = None
    patience: float | None = None  # seconds before its client gives up on a call; a person has Ctrl-C
    git_index: Path | None = None  # in a git hook, the index that is about to be committed
    from_shell: bool = False  # it runs a command, whose process ends with the call


class PeerAddress(Record):
    """Where a peer is reached, and what it can do.

    The core reads the properties, and the fields are for the peer's transport. tmux reuses pane ids when it
    restarts, so the server is part of the address. A headless peer has only its names.
    """

    model_config = ConfigDict(frozen=True)

    transport: TransportName = "pane"
    socket: str = ""
    server: str = ""
    pane: str = ""
    harness: str
    pid: int = 0
    name: str = ""  # that it was started under

    @property
    def key(self) -> str:
        """A string that is the same only for the very same running peer."""
        return f"{self.server}{self.handle}:{self.pid}"

    @property
    def handle(self) -> str:
        """The word by which a driver asks for this peer: its pane id, else its name."""
        return self.pane or self.name

    @property
    def profile_name(self) -> str:
        """The name of its `[peer.NAME]` table in the config, else that of its agent."""
        return self.name or self.harness

    @property
    def stays_open(self) -> bool:
        """Whether it runs between requests, in a person's sight.

        Such a peer can be briefed ahead, and is chosen again without being named. Any other is started for
        each request, with the variables of the process that sends it, and spends money unseen.
        """
        return self.transport == "pane"

    @property
    def is_real(self) -> bool:
        """Whether a model writes its reviews. No other review opens the gate or reaches an agent."""
        return self.harness != PRACTICE

    def __str__(self) -> str:
        return peer_label(self.profile_name, self.pane)


class Driver(Record):
    """The agent or person who asks for reviews."""

    key: str
    label: str
    human: bool = False
    address: Annotated[PeerAddress | None, STORED_AS_SEAT] = None
    conversation: str | None = None  # the one that it called from, where its agent tells
    called_at: float = 0

    def is_caller(self, other: "Driver") -> bool:
        """Return whether both make their calls as one driver. The human is one in all worktrees."""
        return self.key == other.key or (self.human and other.human)

    def is_same_as(self, other: "Driver") -> bool:
        """Return whether both are one agent, even if it was resumed, or cleared or restarted in its pane."""
        if self.key == other.key or (self.conversation and self.conversation == other.conversation):
            return True
        ours = self.address
        theirs = other.address
        if not ours or not theirs:
            return False
        return (ours.server, ours.pane, ours.harness) == (theirs.server, theirs.pane, theirs.harness)


class Choice(StoredRecord):
    """The peer that a driver's next request goes to. The id is the driver's key."""

    peer: Annotated[PeerAddress, STORED_AS_SEAT]
    while_driving: bool = False  # it was chosen although it was driving


class Briefing(StoredRecord):
    """The conversation in which a peer was told its role. The id is the key of the peer's address."""

    conversation: str | None
    at: float
    mark: dict[str, int] = {}  # where our last request is in its transcript
    rules: list[str] = []  # digests of the project's guidelines that it was sent
    nonce: str = ""  # of our last request
    topics: list[str] = []  # the latest ones that it has reviewed in this conversation
    only_ours: bool = False  # up to our last request; see `Ready.only_ours`
    knows_role: bool = True  # false while a peer that we started has had only the human's questions
