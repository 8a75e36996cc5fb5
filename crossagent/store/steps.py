"""The tables of what was agreed: steps between the contents of files, and the digests of their lines."""

import json
from collections.abc import Collection, Iterable, Mapping

from crossagent.model.steps import Digests, Step, split_digests
from crossagent.store.database import Database

_COLUMNS = ", ".join(Step._fields)
_LATEST = "ORDER BY rowid DESC LIMIT 200"  # so that a file's long history does not slow the gate


class Steps:
    """The steps of all rounds and vouchers."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, steps: Iterable[Step], branch: str) -> None:
        """Save steps that were made on the branch with this id."""
        insert = f"INSERT INTO steps ({_COLUMNS}, branch) VALUES ({'?, ' * len(Step._fields)}?)"
        for step in steps:
            self._database.query(insert, *step, branch)

    def of_file(self, path: str, content: str, branch: str) -> list[Step]:
        """Return a file's steps, oldest first: its latest, those to this content, and this branch's."""
        latest = " UNION ".join(
            f"SELECT * FROM (SELECT rowid FROM steps WHERE {condition} {_LATEST})"
            for condition in ("path = ?1", "path = ?1 AND after = ?2", "path = ?1 AND branch = ?3")
        )
        return self._where(f"rowid IN ({latest}) ORDER BY rowid", path, content, branch)

    def files_of_round(self, round_id: str) -> list[str]:
        """Return the files that an agreement to this round covers, with the old names of renamed ones."""
        query = "SELECT path, source FROM steps WHERE round = ? AND seen != 'quoted'"
        return sorted({name for names in self._database.query(query, round_id) for name in names if name})

    def renaming(self, source: str) -> list[Step]:
        """Return the latest steps that rename this file, newest first."""
        return self._where(f"source = ? {_LATEST}", source)

    def keep_digests(self, lines: Mapping[str, Digests]) -> None:
        """Save the digests of the lines of each blob."""
        for blob, digests in lines.items():
            self._database.query("INSERT OR IGNORE INTO line_digests VALUES (?, ?)", blob, b"".join(digests))

    def digests(self, blobs: Collection[str]) -> dict[str, Digests]:
        """Return the digests of the lines of those of these blobs that have been saved."""
        wanted = "SELECT blob, digests FROM line_digests WHERE blob IN (SELECT value FROM json_each(?))"
        rows = self._database.query(wanted, json.dumps([*blobs]))
        return {blob: split_digests(joined) for blob, joined in rows}

    def forget_unused_digests(self) -> None:
        """Delete the digests of each blob that is no side of a step."""
        blobs = "SELECT substr({0}, instr({0}, ' ') + 1) FROM steps"
        used = f"{blobs.format('before')} UNION {blobs.format('after')}"
        self._database.query(f"DELETE FROM line_digests WHERE blob NOT IN ({used})")

    def _where(self, condition: str, *values: object) -> list[Step]:
        rows = self._database.query(f"SELECT {_COLUMNS} FROM steps WHERE {condition}", *values)
        return [Step(*row) for row in rows]
