"""The store: every topic, request, finding and decision of one repository."""

import threading
import time
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Generic, TypeVar

import msgpack
from pydantic import ValidationError

from crossagent.errors import CrossagentError
from crossagent.protocol import state
from crossagent.protocol.attachments import Attachment
from crossagent.store.database import Database

FRESH_SECONDS = 24 * 3600  # how long an unread review or an open finding is put before the human
_NEEDS_ATTENTION = """
    SELECT EXISTS (SELECT 1 FROM escalations WHERE open) OR EXISTS (SELECT 1 FROM requests WHERE unfinished)
    OR EXISTS (SELECT 1 FROM rounds WHERE NOT read AND created_at > ?1)
    OR EXISTS (SELECT 1 FROM findings WHERE open AND raised_at > ?1)"""
_R = TypeVar("_R", bound=state.Row)


class Table(Generic[_R]):
    """Conditions are SQL written in this package; all values are bound."""

    def __init__(self, database: Database, name: str, record: type[_R], prefix: str = "") -> None:
        self._database, self._name, self._record, self._prefix = database, name, record, prefix

    def where(self, condition: str, *values: object) -> list[_R]:
        rows = self._database.query(f"SELECT data FROM {self._name} WHERE {condition}", *values)
        try:
            return [self._record.model_validate_json(data) for (data,) in rows]
        except ValidationError as error:
            raise CrossagentError(
                f"The store {self._database.path} has a damaged record in {self._name}. "
                "Move its folder aside to start afresh; crossagent has not changed it."
            ) from error

    def first(self, condition: str, *values: object) -> _R | None:
        return next(iter(self.where(f"{condition} LIMIT 1", *values)), None)

    def get(self, id_: str | None) -> _R | None:
        return self.first("id = ?", id_)

    def new_id(self) -> str:
        """Never one that was used before, even by a row that has been forgotten."""
        bump = "INSERT INTO counters VALUES (?, 1) ON CONFLICT (prefix) DO UPDATE SET last = last + 1"
        with self._database.transaction():
            self._database.query(bump, self._prefix)
            [(last,)] = self._database.query("SELECT last FROM counters WHERE prefix = ?", self._prefix)
            return self.new_id() if self.get(f"{self._prefix}{last}") else f"{self._prefix}{last}"

    def put(self, row: _R) -> _R:
        upsert = f"INSERT INTO {self._name} VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET data = excluded.data"
        with self._database.transaction():
            row.id = row.id or self.new_id()
            self._database.query(upsert, row.id, row.model_dump_json())
        return row

    def delete(self, condition: str, *values: object) -> None:
        with self._database.transaction():
            self._database.query(f"DELETE FROM {self._name} WHERE {condition}", *values)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database = database = Database(folder / "store.sqlite3", self._flag_attention)
        self.transaction, self.revision, self.close = database.transaction, database.revision, database.close
        self.topics = Table(database, "topics", state.Topic, "t")
        self.rounds = Table(database, "rounds", state.Round, "r")
        self.requests = Table(database, "requests", state.Request, "q")
        self.findings = Table(database, "findings", state.TrackedFinding, "f")
        self.escalations = Table(database, "escalations", state.TrackedEscalation, "e")
        self.choices = Table(database, "choices", state.Choice)
        self.briefings = Table(database, "briefings", state.Briefing)

    def attach(self, round_id: str, attachments: list[Attachment]) -> None:
        if attachments:
            packed = zlib.compress(msgpack.packb([each.model_dump() for each in attachments]), 1)
            self._database.query("INSERT INTO attachments VALUES (?, ?)", round_id, packed)

    def attachments(self, round_id: str) -> list[Attachment]:
        rows = self._database.query("SELECT packed FROM attachments WHERE round = ?", round_id)
        return [Attachment(**each) for (packed,) in rows for each in msgpack.unpackb(zlib.decompress(packed))]

    def requests_of(self, round_id: str) -> list[state.Request]:
        return self.requests.where("round = ? ORDER BY rowid", round_id)

    def open_escalation(self, driver: str) -> state.TrackedEscalation | None:
        return self.escalations.first("driver = ? AND open ORDER BY rowid", driver)

    def purge(self) -> None:
        """Drop deleted text from the write-ahead log too."""
        self._database.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def _flag_attention(self) -> None:
        """Neovim watches this file, so that it starts no Python while there is nothing to show."""
        flag = self.folder / "attention"
        if not self._database.query(_NEEDS_ATTENTION, time.time() - FRESH_SECONDS)[0][0]:
            flag.unlink(missing_ok=True)
        elif not flag.exists():
            flag.touch()


_opening = threading.Lock()
_stores = lru_cache(maxsize=16)(Store)


def open_store(folder: Path) -> Store:
    """The process's one connection to that store."""
    with _opening:
        return _stores(folder)


def store_folder(git_common_dir: Path | None) -> Path:
    # Not XDG_STATE_HOME: Codex strips it from its servers, and every front must find the same store.
    return (git_common_dir or Path.home() / ".local/state") / "crossagent"
