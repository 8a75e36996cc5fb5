"""The store's tables, with every query that is made of them. Values are always passed as parameters."""

import json
from collections.abc import Collection
from typing import Generic, TypeVar

from pydantic import ValidationError

from crossagent.errors import CrossagentError
from crossagent.model.branches import Branch
from crossagent.model.participants import human_key
from crossagent.model.records import Kind, Severity, StoredRecord
from crossagent.model.requests import Request
from crossagent.model.steps import Voucher
from crossagent.model.topics import Round, Topic, TrackedEscalation, TrackedFinding
from crossagent.store.database import Database

FRESH_SECONDS = 24 * 3600  # how long an unread review is put before the human
_MOST_TOPICS = 200  # of a branch's present work
_ON_BRANCH = "SELECT topic FROM branch_topics WHERE branch = ?1"
_OF_WORK = f"{_ON_BRANCH} AND active_at > ?2 ORDER BY active_at DESC LIMIT {_MOST_TOPICS}"
_OF_COMMENTS = f"{_ON_BRANCH} AND active_at = 0"  # see `Topic`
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


class Branches(Table[Branch]):
    """The table of branch records."""

    def named(self, name: str) -> list[Branch]:
        """Return the records of the branches that had this name when they were last seen, newest first."""
        return self._where("name = ? ORDER BY rowid DESC", name)

    def nameless_in(self, worktree: str) -> Branch | None:
        """Return the record of the work that is done on no branch in this folder."""
        return self._first("name IS NULL AND worktree = ?", worktree)

    def of_topic(self, topic: str) -> list[Branch]:
        """Return the branches that a topic is on, the newest first."""
        return self._where(
            "id IN (SELECT branch FROM branch_topics WHERE topic = ?) ORDER BY rowid DESC", topic
        )

    def rename(self, branch: Branch, name: str) -> Branch:
        """Give a record, and its topics, the name that its branch has now."""
        rewrite = f"""UPDATE topics SET data = json_set(data, '$.branch', ?3)
            WHERE id IN ({_ON_BRANCH}) AND json_extract(data, '$.branch') = ?2"""
        with self._database.transaction():
            self._database.query(rewrite, branch.id, branch.name, name)
            return self.put(branch.model_copy(update={"name": name}))


class Vouchers(Table[Voucher]):
    """The table of the human's approvals, and of the runs of commit hooks that changed files."""

    def of_branch(self, branch: str) -> list[Voucher]:
        """Return those that were given on the branch with this id, oldest first."""
        return self._where("branch = ? ORDER BY rowid", branch)


class Topics(Table[Topic]):
    """The table of topics, and of the branches that each is on."""

    def put(self, record: Topic) -> Topic:
        with self._database.transaction():
            super().put(record)
            touch = "UPDATE branch_topics SET active_at = ? WHERE topic = ?"
            self._database.query(touch, record.active_at, record.id)
        return record

    def add_to(self, branch: Branch, topic: Topic) -> None:
        """Put a stored topic on a branch, unless it is there."""
        insert = "INSERT OR IGNORE INTO branch_topics VALUES (?, ?, ?)"
        self._database.query(insert, branch.id, topic.id, topic.active_at)

    def move(self, topic: Topic, old: Branch, new: Branch) -> None:
        """Take a topic and its rounds from one branch to another."""
        query = self._database.query
        query(
            "UPDATE branch_topics SET branch = ?3 WHERE topic = ?1 AND branch = ?2", topic.id, old.id, new.id
        )
        query("UPDATE rounds SET data = json_set(data, '$.branch', ?2) WHERE topic = ?1", topic.id, new.id)
        query(
            "UPDATE steps SET branch = ?2 WHERE round IN (SELECT id FROM rounds WHERE topic = ?1)",
            topic.id,
            new.id,
        )
        self.put(topic.model_copy(update={"branch": new.name}))

    def of_branch(self, branch: str, offset: int, limit: int) -> list[Topic]:
        """Return one page of the topics of the branch with this id, the most recently active first."""
        page = f"{_ON_BRANCH} AND active_at > 0 ORDER BY active_at DESC LIMIT ?2 OFFSET ?3"
        return self._where(f"id IN ({page}) ORDER BY active_at DESC", branch, limit, offset)

    def of_all_branches(self, offset: int, limit: int) -> list[Topic]:
        """Return one page of all topics, the most recently active first."""
        return self._where("active_at > 0 ORDER BY active_at DESC LIMIT ? OFFSET ?", limit, offset)

    def of_work(self, branch: Branch, kind: Kind | None = None) -> list[Topic]:
        """Return the topics of a branch's present work, or those of one kind, the latest first."""
        of_kind = "json_extract(data, '$.kind') = coalesce(?3, json_extract(data, '$.kind'))"
        return self._where(
            f"id IN ({_OF_WORK}) AND {of_kind} ORDER BY active_at DESC", branch.id, branch.landed_at, kind
        )

    def open_in_conversation(self, conversation: str) -> list[Topic]:
        """Return the open topics whose driver last called from this conversation."""
        return self._where(
            "json_extract(data, '$.driver.conversation') = ? AND status = 'open'", conversation
        )

    def open_in_pane(self, pane: str) -> list[Topic]:
        """Return the open topics of the driver in this pane."""
        return self._where("pane = ? AND status = 'open'", pane)

    def latest(self, worktree: str, offset: int, limit: int) -> list[Topic]:
        """Return one page of the worktree's topics, the most recently active first."""
        here = "worktree = ? AND active_at > 0"
        return self._where(f"{here} ORDER BY active_at DESC LIMIT ? OFFSET ?", worktree, limit, offset)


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

    def latest_from_conversation(self, names: Collection[str]) -> Round | None:
        """Return the latest round of the recent topics that one of these conversations drives."""
        topics = f"""SELECT id FROM (SELECT id, data FROM topics ORDER BY rowid DESC LIMIT {_MOST_TOPICS})
            WHERE json_extract(data, '$.driver.conversation') IN (SELECT value FROM json_each(?))"""
        is_driver_s = "json_extract(data, '$.aside') IS NOT TRUE"
        return self._first(f"topic IN ({topics}) AND {is_driver_s} ORDER BY rowid DESC", json.dumps([*names]))

    def of_work(self, branch: Branch) -> list[Round]:
        """Return the latest thirty rounds of a branch's present work, newest first."""
        return self._where(f"topic IN ({_OF_WORK}) ORDER BY rowid DESC LIMIT 30", branch.id, branch.landed_at)

    def newest(self, count: int) -> list[Round]:
        """Return the latest rounds of the whole repository, newest first."""
        return self._where("TRUE ORDER BY rowid DESC LIMIT ?", count)

    def unread(self) -> list[Round]:
        """Return the rounds whose result has not been read, oldest first."""
        return self._where("NOT read ORDER BY created_at")

    def owed(self) -> list[Round]:
        """Return the agents' finished rounds of whose end somebody has yet to hear, oldest first."""
        is_owed = "json_extract(data, '$.finished') AND json_extract(data, '$.owed_to') IS NOT NULL"
        return self._where(f"NOT read AND {is_owed} ORDER BY created_at")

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

    def with_nonce(self, nonce: str) -> Request | None:
        """Return the request that last went out under this nonce, if it is among the latest."""
        latest = "rowid IN (SELECT rowid FROM requests ORDER BY rowid DESC LIMIT 100)"
        return self._first(f"{latest} AND json_extract(data, '$.nonce') = ?", nonce)

    def if_unfinished(self, id_: str | None) -> Request | None:
        """Return the request with this id, or None if it has ended or does not exist."""
        return self._first("id = ? AND unfinished", id_)


class Findings(Table[TrackedFinding]):
    """The table of findings."""

    def of_topic(self, topic: str) -> list[TrackedFinding]:
        """Return the topic's findings, including those that a later topic has raised again."""
        raised = """SELECT json_extract(value, '$.id')
            FROM requests, json_each(requests.data, '$.stage.findings')
            WHERE round IN (SELECT id FROM rounds WHERE topic = ?1)"""
        return self._where(f"topic = ?1 OR id IN ({raised}) ORDER BY rowid", topic)

    def open_on(self, branch: Branch, severity: Severity | None = None) -> list[TrackedFinding]:
        """Return the findings of a branch that are stored as open, or those of one severity, oldest first."""
        severe = "(?2 IS NULL OR json_extract(data, '$.finding.severity') = ?2)"
        return self._where(
            f"open AND topic IN ({_ON_BRANCH}) AND {severe} ORDER BY raised_at, rowid", branch.id, severity
        )

    def of_work(self, branch: Branch) -> list[TrackedFinding]:
        """Return the findings of a branch's present work, in any state, oldest first."""
        return self._where(f"topic IN ({_OF_WORK}) ORDER BY rowid", branch.id, branch.landed_at)

    def comments_on(self, branch: str) -> list[TrackedFinding]:
        """Return the human's comments on the branch with this id, in any state, oldest first."""
        return self._where(f"topic IN ({_OF_COMMENTS}) ORDER BY rowid", branch)

    def open_comments_on(self, branch: str) -> list[TrackedFinding]:
        """Return the human's open comments on the branch with this id, oldest first."""
        return self._where(f"open AND topic IN ({_OF_COMMENTS}) ORDER BY rowid", branch)

    def open_comments_beside(self, branch: str) -> list[TrackedFinding]:
        """Return the human's open comments that are not on the branch with this id."""
        is_comment = "json_extract(data, '$.comment') IS NOT NULL"
        return self._where(f"open AND {is_comment} AND topic NOT IN ({_OF_COMMENTS})", branch)

    def dismissed_in(self, paths: Collection[str]) -> list[TrackedFinding]:
        """Return the latest thirty dismissed findings in these files, newest first."""
        here = "json_extract(data, '$.finding.path') IN (SELECT value FROM json_each(?))"
        dismissed = "json_extract(data, '$.finding.state') = 'dismissed'"
        return self._where(f"{dismissed} AND {here} ORDER BY raised_at DESC LIMIT 30", json.dumps([*paths]))

    def any_open_from(self, review: Round) -> bool:
        """Return whether a review has a finding that is still open."""
        own = "open AND topic = ? AND json_extract(data, '$.review') = ?"
        return self._first(own, review.topic, review.id) is not None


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

    def of_work(self, branch: Branch) -> list[TrackedEscalation]:
        """Return the escalations of a branch's present work, newest first."""
        return self._where(f"topic IN ({_OF_WORK}) ORDER BY rowid DESC", branch.id, branch.landed_at)

    def decided_in(self, paths: Collection[str]) -> list[TrackedEscalation]:
        """Return those of the latest 300 decisions whose topic had one of these files, newest first."""
        latest = "rowid IN (SELECT rowid FROM escalations WHERE NOT open ORDER BY rowid DESC LIMIT 300)"
        here = "EXISTS (SELECT 1 FROM json_each(data, '$.files') JOIN json_each(?) USING (value))"
        return self._where(f"{latest} AND {here} ORDER BY rowid DESC LIMIT 20", json.dumps([*paths]))
