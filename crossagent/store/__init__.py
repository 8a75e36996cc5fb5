"""The store holds every topic, request, finding and decision of one repository. All SQL is in this folder."""

import threading
import zlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgpack

from crossagent.errors import CrossagentError
from crossagent.model.attachments import Attachment
from crossagent.model.branches import Branch, ReflogPosition
from crossagent.model.participants import Briefing, Choice
from crossagent.model.reminders import Conversation
from crossagent.model.requests import Request
from crossagent.model.snapshots import Snapshot, Version
from crossagent.model.steps import Voucher
from crossagent.model.topics import Round, Topic, TrackedEscalation, TrackedFinding
from crossagent.store import moving, tables, unsaved
from crossagent.store.attention import update_attention_file
from crossagent.store.conversations import Conversations
from crossagent.store.database import Database
from crossagent.store.markers import Markers
from crossagent.store.steps import Steps

_VERSION = ", ".join(Version._fields)


class Store:
    """One repository's records, with an attribute for each table."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        database = Database(
            folder / "store.sqlite3", lambda: update_attention_file(self._database, folder / "attention")
        )
        self._database = database
        self.transaction = database.transaction
        self.revision = database.revision
        self.close = database.close
        self.branches = tables.Branches(database, "branches", Branch, "b")
        self.reflog_positions = tables.Table(database, "reflog_positions", ReflogPosition)
        self.steps = Steps(database)
        self.vouchers = tables.Vouchers(database, "vouchers", Voucher, "v")
        self.topics = tables.Topics(database, "topics", Topic, "t")
        self.rounds = tables.Rounds(database, "rounds", Round, "r")
        self.requests = tables.Requests(database, "requests", Request, "q")
        self.findings = tables.Findings(database, "findings", TrackedFinding, "f")
        self.escalations = tables.Escalations(database, "escalations", TrackedEscalation, "e")
        self.choices = tables.Table(database, "choices", Choice)
        self.briefings = tables.Table(database, "briefings", Briefing)
        self.conversations = Conversations(database, "conversations", Conversation)
        self.markers = Markers(folder)

    def unsaved_files(self) -> list[str]:
        """Return the files that have unsaved changes in an editor that is running."""
        return unsaved.unsaved_files(self.folder)

    def attach(self, round_id: str, attachments: list[Attachment]) -> None:
        """Save the code that a round sends."""
        if attachments:
            packed = zlib.compress(msgpack.packb([attachment.model_dump() for attachment in attachments]), 1)
            self._database.query("INSERT INTO attachments VALUES (?, ?)", round_id, packed)

    def attachments(self, round_id: str) -> list[Attachment]:
        """Return the code that a round sends, as `attach` saved it."""
        rows = self._database.query("SELECT packed FROM attachments WHERE round = ?", round_id)
        unpacked = (fields for (packed,) in rows for fields in msgpack.unpackb(zlib.decompress(packed)))
        return [Attachment(**_upgrade_attachment(fields)) for fields in unpacked]

    def keep_versions(self, round_id: str, versions: Iterable[Version]) -> None:
        """Save the version of each file that a round shows to its peers."""
        for version in versions:
            self._database.query("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", round_id, *version)

    def snapshot(self, round_: Round) -> Snapshot:
        """Return the versions of the files that the round showed to its peers."""
        rows = self._database.query(f"SELECT {_VERSION} FROM versions WHERE round = ?", round_.id)
        return Snapshot(tuple(Version(*row) for row in rows), round_.base, round_.target, round_.head)

    def forget_unused(self) -> None:
        """Delete what only deleted topics needed: line digests, and the records of branches left empty."""
        used = "SELECT branch FROM branch_topics UNION SELECT branch FROM vouchers"
        self._database.query(f"DELETE FROM branches WHERE id NOT IN ({used})")
        self.steps.forget_unused_digests()

    def follow_move(self, checkout: str, worktree: str) -> None:
        """Give this worktree the records that were stored under an earlier path of its folder."""
        moving.follow_move(self._database, checkout, worktree)

    def compact(self) -> None:
        """Give the space of deleted rows back to the disk, and drop their text from the write-ahead log."""
        try:
            self._database.query("PRAGMA wal_checkpoint(TRUNCATE)")  # makes room for VACUUM's copy
            self._database.query("VACUUM")
            self._database.query("PRAGMA wal_checkpoint(TRUNCATE)")
        except CrossagentError as error:
            raise CrossagentError(f"The records are deleted, but the file has not shrunk. {error}") from error


def _upgrade_attachment(attachment: dict[str, Any]) -> dict[str, Any]:
    """Add the fields `withheld` and `partial` to an attachment of format 1, which had them in its title."""
    if "partial" in attachment:
        return attachment
    withheld = not attachment["text"] and "withheld because it may hold secrets" in attachment["title"]
    return attachment | {
        "withheld": withheld,
        "partial": "part of the lines, without numbers" in attachment["title"],
    }


_opening = threading.Lock()
_stores = lru_cache(maxsize=16)(Store)


def open_store(folder: Path) -> Store:
    """Return the store in this folder. All callers in one process share its connection."""
    with _opening:
        return _stores(folder)


def store_folder(git_common_dir: Path | None) -> Path:
    """Return the folder of a repository's store, or of the one for work outside git."""
    # We ignore XDG_STATE_HOME, because Codex strips it from its servers and all fronts must find one store.
    return (git_common_dir or Path.home() / ".local/state") / "crossagent"
