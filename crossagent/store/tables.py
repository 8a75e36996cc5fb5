"""The store's tables, with every query that is made of them. Values are always passed as parameters."""

import json
import time
from collections.abc import Collection
from typing import Generic, TypeVar

from pydantic import ValidationError

from crossagent.errors import CrossagentError
from crossagent.model.participants import PeerAddress, human_key
from crossagent.model.records import StoredRecord
from crossagent.model.requests import Request
from crossagent.model.topics import Round, Topic, TrackedEscalation, TrackedFinding
from crossagent.store.database import Database

FRESH_SECONDS = 24 * 3600  # how long an unread review or an open finding is put before the human
_R = TypeVar("_R", bound=StoredRecord)


class Table(Generic[_R]):
    """A table that holds records of one class, each as JSON under its id."""

    def __init__(self, database: Database, name: str, record: type[_R], prefix: str = "") -> None:
        self._database = database
        self._name = name
        self._record = record
        self._prefix = prefix

    def _where(self, condition: str, *values: object) -> list[_R]:
        """Return the records that meet this SQL condition."""
        rows = self._database.query(f"SELECT data FROM {self._name} WHERE {condition}", *values)
        try:
            return [self._record.model_validate_json(data) for (data,) in rows]
        except ValidationError as error:
            self._database.check_format()
            raise CrossagentError(
                f"The store {self._database.path} has a damaged record in {self._name}. "
                "Move its folder aside to start afresh; crossagent has not changed it."
            ) from error

    def _first(self, condition: str, *values: object) -> _R | None:
        return next(iter(self._where(f"{condition} LIMIT 1", *values)), None)

    def get(self, id_: str | None) -> _R | None:
        return self._first("id = ?", id_)

    def all(self) -> list[_R]:
        return self._where("TRUE ORDER BY rowid")

    def new_id(self) -> str:
        """Return an id that has never been used, not even by a record that has been forgotten."""
        bump = "INSERT INTO counters VALUES (?, 1) ON CONFLICT (prefix) DO UPDATE SET last = last + 1"
        with self._database.transaction():
            self._database.query(bump, self._prefix)
            [(last,)] = self._database.query("SELECT last FROM counters WHERE prefix = ?", self._prefix)
            return self.new_id() if self.get(f"{self._prefix}{last}") else f"{self._prefix}{last}"

    def put(self, record: _R) -> _R:
        """Insert or update the record, and return it. A record with no id is given one."""
        upsert = f"INSERT INTO {self._name} VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET data = excluded.data"
        with self._database.transaction():
            record.id = record.id or self.new_id()
            self._database.query(upsert, record.id, record.model_dump_json(by_alias=True))
        return record

    def delete(self, id_: str | None) -> None:
        with self._database.transaction():
            self._database.query(f"DELETE FROM {self._name} WHERE id = ?", id_)

    def delete_all(self) -> None:
        with self._database.transaction():
            self._database.query(f"DELETE FROM {self._name}")


class Topics(Table[Topic]):
    """The table of topics."""

    def open_of(self, driver: str, since: float = 0) -> list[Topic]:
        """Return the driver's open topics that were active after `since`, the latest first."""
        return self._where(
            "driver = ? AND status = 'open' AND active_at > ? ORDER BY active_at DESC", driver, since
        )

    def open_in(self, worktree: str, since: float) -> list[Topic]:
        """Return the worktree's open topics that were active after `since`."""
        return self._where("worktree = ? AND active_at > ? AND status = 'open'", worktree, since)

    def open_in_pane(self, pane: str) -> list[Topic]:
        """Return the open topics of the driver in this pane."""
        return self._where("pane = ? AND status = 'open'", pane)

    def latest(self, worktree: str, offset: int, limit: int) -> list[Topic]:
        """Return one page of the worktree's topics, the most recently active first."""
        return self._where("worktree = ? ORDER BY active_at DESC LIMIT ? OFFSET ?", worktree, limit, offset)


class Rounds(Table[Round]):
    """The table of rounds."""

    def of_topic(self, topic: str) -> list[Round]:
        return self._where("topic = ? ORDER BY rowid", topic)

    def latest_of(self, driver: str, topic: str | None = None) -> Round | None:
        """Return the driver's latest round, in this topic if one is given."""
        return self._first("driver = ? AND topic = coalesce(?, topic) ORDER BY rowid DESC", driver, topic)

    def latest_in(self, worktree: str) -> Round | None:
        """Return the latest round of the worktree's most recently active topic."""
        last_topic = "(SELECT id FROM topics WHERE worktree = ? ORDER BY active_at DESC LIMIT 1)"
        return self._first(f"topic = {last_topic} ORDER BY rowid DESC", worktree)

    def unread(self) -> list[Round]:
        """Return the rounds whose result has not been read, oldest first."""
        return self._where("NOT read ORDER BY created_at")

    def unread_by_human(self) -> list[Round]:
        """Return the human's own rounds, of all worktrees, whose result has not been read, oldest first."""
        return self._where("NOT read AND instr(driver, ?) = 1 ORDER BY created_at", human_key(""))


class Requests(Table[Request]):
    """The table of requests to peers."""

    def of_round(self, round_: str) -> list[Request]:
        return self._where("round = ? ORDER BY rowid", round_)

    def of_topic(self, topic: str) -> list[Request]:
        return self._where("round IN (SELECT id FROM rounds WHERE topic = ?) ORDER BY rowid", topic)

    def about(self, findings: list[str]) -> list[Request]:
        """Return the requests outside any round that are about one of the findings with these ids."""
        named = "SELECT 1 FROM json_each(data, '$.about') JOIN json_each(?) USING (value)"
        return self._where(f"round IS NULL AND EXISTS ({named})", json.dumps(findings))

    def reviews(self) -> list[Request]:
        """Return every review request that a peer has answered, oldest first."""
        return self._where("round IS NOT NULL AND json_extract(data, '$.state') = 'answered' ORDER BY rowid")

    def unfinished(self) -> list[Request]:
        return self._where("unfinished")

    def if_unfinished(self, id_: str | None) -> Request | None:
        """Return the request with this id, or None if it has ended or does not exist."""
        return self._first("id = ? AND unfinished", id_)


class Findings(Table[TrackedFinding]):
    """The table of findings. Its queries for open findings leave out those older than `FRESH_SECONDS`."""

    def of_topic(self, topic: str) -> list[TrackedFinding]:
        """Return the topic's findings, including those that a later topic has raised again."""
        raised = """SELECT json_extract(value, '$.id')
            FROM requests, json_each(requests.data, '$.stage.findings')
            WHERE round IN (SELECT id FROM rounds WHERE topic = ?1)"""
        return self._where(f"topic = ?1 OR id IN ({raised}) ORDER BY rowid", topic)

    def open_on(self, worktree: str, branches: Collection[str | None]) -> list[TrackedFinding]:
        """Return the worktree's recent open findings on these branches, oldest first."""
        branch = "(SELECT json_extract(data, '$.branch') FROM topics WHERE id = topic)"
        on_branch = f"EXISTS (SELECT 1 FROM json_each(?) WHERE value IS {branch})"
        fresh = f"open AND raised_at > ? AND worktree = ? AND {on_branch} ORDER BY raised_at, rowid"
        return self._where(fresh, time.time() - FRESH_SECONDS, worktree, json.dumps([*branches]))

    def dismissed_in(self, paths: Collection[str]) -> list[TrackedFinding]:
        """Return the latest thirty dismissed findings in these files, newest first."""
        here = "json_extract(data, '$.finding.path') IN (SELECT value FROM json_each(?))"
        dismissed = "json_extract(data, '$.finding.state') = 'dismissed'"
        return self._where(f"{dismissed} AND {here} ORDER BY raised_at DESC LIMIT 30", json.dumps([*paths]))

    def any_open_from(self, review: str) -> bool:
        """Return whether the review with this id has a recent finding that is still open."""
        own = "open AND raised_at > ? AND json_extract(data, '$.review') = ?"
        return self._first(own, time.time() - FRESH_SECONDS, review) is not None


class Escalations(Table[TrackedEscalation]):
    """The table of escalations, which are the questions that only the human can decide."""

    def of_topic(self, topic: str) -> list[TrackedEscalation]:
        return self._where("topic = ? ORDER BY rowid", topic)

    def open(self, worktree: str | None = None) -> list[TrackedEscalation]:
        """Return the undecided escalations of this worktree, or of all worktrees, oldest first."""
        return self._where("open AND worktree = coalesce(?, worktree) ORDER BY rowid", worktree)

    def open_of(self, driver: str) -> TrackedEscalation | None:
        """Return the driver's oldest undecided escalation, if it has one."""
        return self._first("driver = ? AND open ORDER BY rowid", driver)

    def open_on(self, topic: str) -> TrackedEscalation | None:
        """Return the topic's undecided escalation, if it has one."""
        return self._first("topic = ? AND open", topic)

    def latest_of(self, driver: str) -> TrackedEscalation | None:
        """Return the driver's latest undecided escalation, or else its latest decided one."""
        return self._first("driver = ? ORDER BY open DESC, rowid DESC", driver)

    def owed(self) -> list[TrackedEscalation]:
        """Return the escalations that are undecided, or whose driver has yet to hear the decision."""
        return self._where("NOT json_extract(data, '$.heard')")

    def unheard_by(self, driver: str) -> list[TrackedEscalation]:
        """Return the decided escalations that this driver has yet to hear of."""
        return self._where("driver = ? AND NOT open AND NOT json_extract(data, '$.heard')", driver)

    def bearing_on(self, topic: Topic, peer: PeerAddress) -> list[TrackedEscalation]:
        """Return the six decisions that matter most to this peer in this topic.

        First come those that it has yet to hear, then those on the same files, then those on the branch.
        """
        ties = (
            "?1 IN (SELECT value FROM json_each(data, '$.peers'))",
            "EXISTS (SELECT 1 FROM json_each(data, '$.files') JOIN json_each(?2) USING (value))",
            "(json_extract(data, '$.branch') IS ?3 AND (?3 IS NOT NULL OR worktree = ?4))",
        )
        relevant = f"""rowid IN (SELECT rowid FROM escalations WHERE NOT open ORDER BY rowid DESC LIMIT 300)
            AND NOT json_extract(data, '$.escalation.withdrawn')
            AND (?5 OR json_extract(data, '$.practice') IS NOT TRUE) AND ({" OR ".join(ties)})
            ORDER BY {" DESC, ".join(ties)} DESC, rowid DESC LIMIT 6"""
        return self._where(
            relevant, peer.key, json.dumps(topic.files), topic.branch, topic.worktree, not peer.is_real
        )
