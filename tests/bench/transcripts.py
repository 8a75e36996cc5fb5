"""The agents' transcripts, read and padded with none of the product's code."""

import contextlib
import json
import sqlite3
import time

_FILES = {
    "claude": ".claude/projects/*/*.jsonl",
    "codex": ".codex/sessions/*/*/*/*.jsonl",
    "gemini": ".gemini/tmp/*/chats/*.jsonl",
    "copilot": ".copilot/session-state/*/events.jsonl",
}
_FILLER = json.dumps({"type": "padding", "text": "x" * 10_000})


def transcript_of(rig, agent):
    return Files(rig.home, _FILES[agent]) if agent in _FILES else Database(rig.home)


class Files:
    def __init__(self, home, pattern):
        self._home, self._pattern = home, pattern

    @contextlib.contextmanager
    def watch(self):
        """Gives a function that says whether a text has been written since."""
        sizes = {path: path.stat().st_size for path in self._home.glob(self._pattern)}

        def holds(text):
            return any(text.encode() in _tail(path, sizes.get(path, 0)) for path in sizes or self._paths())

        yield holds

    def pad(self, size):
        with max(self._paths(), key=lambda path: path.stat().st_mtime).open("a") as file:
            file.writelines([_FILLER + "\n"] * (size // len(_FILLER)))

    def _paths(self):
        return self._home.glob(self._pattern)


class Database:
    """OpenCode's. Padding goes to another session, because it sends its own to the model with each prompt."""

    def __init__(self, home):
        self._path = home / ".local/share/opencode/opencode.db"

    @contextlib.contextmanager
    def watch(self):
        newest = "SELECT 1 FROM (SELECT data FROM part ORDER BY rowid DESC LIMIT 5) WHERE instr(data, ?)"
        with contextlib.closing(sqlite3.connect(self._path)) as database:
            yield lambda text: bool(database.execute(newest, [text]).fetchall())

    def pad(self, size):
        columns = "id, message_id, session_id, time_created, time_updated, data"
        insert = f"INSERT INTO part ({columns}) VALUES (?1, 'padding', 'padding', ?2, ?2, ?3)"
        then = int(time.time() - 3600) * 1000
        with contextlib.closing(sqlite3.connect(self._path, 30)) as database, database:
            database.executemany(
                insert, ((f"padding{n}", then, _FILLER) for n in range(size // len(_FILLER)))
            )


def _tail(path, offset):
    with path.open("rb") as file:
        file.seek(offset)
        return file.read()
