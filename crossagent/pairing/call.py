"""What a front hands to the core: who is calling, and what the call needs."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from crossagent.changes.workspace import Workspace
from crossagent.config import Config
from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.model.notes.pairing import Refusal
from crossagent.model.notes.reminders import AutoRefusal
from crossagent.model.participants import Caller, Driver, PeerAddress
from crossagent.model.records import MAX_FIELD
from crossagent.model.text import encodable
from crossagent.redaction.redactor import Redactor
from crossagent.store import Store
from crossagent.transports.base import Alert, Desk, PeerStatus, Transport

_TOPIC_NAME = re.compile(r"\w[\w ./:-]{0,79}")


class Reach(NamedTuple):
    """The ways to reach peers and the human. They are built only for a call that needs them."""

    transports: Mapping[str, Transport]
    desk: Desk
    variables_from: str = ""  # the identity of the process that holds the caller's environment variables


@dataclass(frozen=True)
class Call:
    """One call from a front. `say` puts a note into words that suit the caller."""

    caller: Caller
    config: Config
    workspace: Workspace
    store: Store
    reach: Callable[[], Reach]
    say: Callable[[Note], str]

    @property
    def panes(self) -> Transport:
        return self.reach().transports["pane"]

    @property
    def headless(self) -> Transport:
        return self.reach().transports["headless"]

    @property
    def desk(self) -> Desk:
        return self.reach().desk

    @property
    def redactor(self) -> Redactor:
        return Redactor(self.config.redact)

    @property
    def worktree(self) -> str:
        return str(self.workspace.worktree)

    @cached_property
    def driver(self) -> Driver:
        """The caller as it is stored with a topic: with its pane and conversation, if it is an agent."""
        if self.caller.human:
            return Driver(key=self.caller.key, label="the human", human=True)
        address = self.desk.address()
        label = str(address or self.caller.harness or "an agent")
        return Driver(
            key=self.caller.key,
            label=label,
            address=address,
            conversation=self.desk.conversation(),
            called_at=time.time(),
        )

    def refusal(self, kind: Refusal | AutoRefusal, detail: object = "") -> CrossagentError:
        """Return the error with which the call is refused, for the caller to raise."""
        return CrossagentError(self.say(Note(kind, detail)))

    def alert(self, note: Note, worktree: str, near: PeerAddress | None = None) -> None:
        """Get the human's attention, in the tmux session of `near` if that is given."""
        self.desk.announce(Alert(note.kind, self.say(note), worktree, near))

    def transport_to(self, peer: PeerAddress) -> Transport:
        return self.reach().transports[peer.transport]

    def look(self, address: PeerAddress) -> PeerStatus | None:
        """Return a peer's present status, or None if it has gone."""
        return self.transport_to(address).look(address)

    def topic_name(self, name: str | None) -> str | None:
        """Return a topic's name, or refuse one that is unfit to be stored and shown unmasked as its id."""
        if name and not (_TOPIC_NAME.fullmatch(name) and self.redactor.redact(name, "").text == name):
            raise self.refusal("bad_topic_name")
        return name or None

    def short_text(self, text: str, name: str) -> str:
        """Return the text of the field `name` with its secrets masked, or refuse it if it is too long."""
        if len(text) > MAX_FIELD:
            raise self.refusal("long_field", name)
        return self.redactor.redact(encodable(text), name).text.strip() if text else ""

    def patience(self, timeout_ms: int | None) -> float | None:
        """Return the seconds to wait: as the call says, else the config, else the caller's own time limit."""
        timeout_ms = self.config.defaults.timeout_ms if timeout_ms is None else timeout_ms
        return self.caller.patience if timeout_ms is None else timeout_ms / 1000
