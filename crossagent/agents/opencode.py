"""OpenCode. All its instances share one SQLite database, in which nothing ties a session to a pane."""

import contextlib
import json
import re
import sqlite3
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from crossagent.agents import base
from crossagent.agents.base import Agent, Follower, Mark, Parcel, Reading, Turn
from crossagent.agents.jsonl import Json
from crossagent.agents.setting import Launch, Setting
from crossagent.agents.shell import written_by
from crossagent.panes.processes import Process, own_process
from crossagent.panes.screen import Screen
from crossagent.protocol.prompts import Letter
from crossagent.protocol.text import spelled_out

_BAR = "┃  "
_HOME_PLACEHOLDER = re.compile(r'Ask\s+anything(…|\.\.\.)\s+"[^"]*"?')
_WORKING = re.compile(r"[⬝■]{3}|\[⋯\]|esc\s+(again to )?interr|retrying")
_DIALOG = re.compile(r"Permission required|esc\s+(dismiss|cancel)|enter\s+confirm|\S {3,}esc( {3}|$)", re.M)
_REFUSED = "The user rejected permission to use this specific tool call."
_TASK = re.compile(r'<task id="(\w+)" state="(\w+)">')
_CLOCK_SLACK_MS = 2000
_ONE_READ = 3800  # bytes of a letter that, with its heading, fit a terminal's input queue
_UNEXPECTED = (ValueError, LookupError, TypeError, AttributeError)

# The newest rows come last, so this reads no part that is older than the request. A rowid would not do as
# the mark: after /undo, the next prompt deletes rows and takes their numbers. A subagent may repeat the tag.
_FIND_PROMPT = """
SELECT message.id, message.session_id, message.time_created, instr(part.data, :ending)
FROM part CROSS JOIN message ON message.id = part.message_id
  CROSS JOIN session ON session.id = part.session_id
WHERE part.rowid > ifnull((SELECT rowid FROM part WHERE time_created < :since ORDER BY 1 DESC LIMIT 1), 0)
  AND instr(part.data, :tag) AND session.parent_id IS NULL AND json_extract(message.data, '$.role') = 'user'
ORDER BY part.rowid LIMIT 1"""
_LATER_MESSAGES = """
SELECT time_created, id, data FROM message
WHERE session_id = ? AND (time_created, id) > (?, ?) ORDER BY time_created, id"""
_COMPACTED = """
SELECT 1 FROM message WHERE session_id = ? AND time_created > ? AND json_type(data, '$.summary') = 'true'"""
_NEWER_TITLES = """
SELECT newer.title FROM session own JOIN session newer ON newer.rowid > own.rowid
WHERE own.id = ? AND newer.directory = own.directory AND newer.parent_id IS NULL AND newer.time_created > ?"""


class OpenCode(Agent):
    name = command = "opencode"
    title = "OpenCode"
    tested_version = "1.19.5"
    reset_command = "/new"
    client_name = "opencode"
    wait_seconds = 50  # a call times out after 60 s without progress

    def recognises(self, process: Process) -> bool:
        return process.program == "opencode"

    def read_screen(self, process: Process, screen: Screen) -> Reading:
        box = _input_box(screen)
        if not box:
            if _DIALOG.search(screen.text):
                return base.DIALOG
            return base.starting_or_unknown(process, "no input box at the cursor")
        if _WORKING.search("\n".join(screen.rows[box.stop :])):
            return base.BUSY
        left, edge = screen.rows[box.start].index("┃") + len(_BAR), re.match(" *╹▀+", screen.rows[box.stop])
        # A wide pane has a sidebar on the same rows. The box holds: a gap, the text, a gap, the agent's name.
        inside = [row[left : edge and edge.end()].rstrip() for row in screen.rows[box.start : box.stop]]
        gap = max((n for n, row in enumerate(inside) if not row), default=0)
        draft, agent = "\n".join(inside[1:gap]), " ".join(inside[gap:]).strip()
        if agent == "Shell":
            return base.SHELL_MODE
        at_start = (screen.cursor_x, screen.cursor_y) == (left, box.start + 1)
        if not at_start or (draft and not _HOME_PLACEHOLDER.fullmatch(draft)):
            return replace(base.DRAFT, draft=draft)
        return base.IDLE if agent else base.STARTING

    def pack(self, process: Process, letter: Letter) -> Parcel:
        """A paste turns CR into LF. A pasted path with this suffix is replaced by its file's exact text."""
        # If OpenCode died within a long paste, its shell would get the rest as typed lines.
        if "\r" not in letter.body and len(letter.body.encode()) < _ONE_READ:
            return self.inline(letter)
        path = _database(process).with_name(f"crossagent-{letter.nonce}.svg")
        body = "\r".join(map(spelled_out, letter.body.split("\r")))
        return Parcel(str(path), {path: f"\n{body}\n{letter.ending}"})

    def mark(self, process: Process) -> Mark:
        return {str(_database(process)): int(time.time() * 1000)}

    def follow(self, process: Process, nonce: str, mark: Mark) -> Follower:
        path, since = next(iter((mark or self.mark(process)).items()))
        return OpenCodeFollower(Path(path), nonce, since)

    def continues(self, process: Process, screen: Screen, conversation: str, since: float) -> bool:
        with contextlib.suppress(sqlite3.Error, TypeError), _reading(_database(process)) as database:
            if database.execute(_COMPACTED, (conversation, since * 1000)).fetchone():
                return False
            (own,) = database.execute("SELECT title FROM session WHERE id = ?", (conversation,)).fetchone()
            newer = [title for (title,) in database.execute(_NEWER_TITLES, (conversation, since * 1000))]
            if not screen.title.startswith("OC | "):  # the home screen, or a session that has no title yet
                return not newer and not _HOME_PLACEHOLDER.search(screen.text)
            shown = screen.title.removeprefix("OC | ").rstrip(".…")
            return own.startswith(shown) and not any(title.startswith(shown) for title in newer)
        return False

    def settings(self, serve: list[str]) -> Sequence[Setting]:
        folder = own_process().folder("XDG_CONFIG_HOME", ".config") / "opencode"
        commented = folder / "opencode.jsonc"  # where both exist, this one wins
        path, server = commented if commented.exists() else folder / "opencode.json", ("mcp", "crossagent")
        return [Setting(path, (*server, "type"), "local"), Setting(path, (*server, "command"), [*serve])]

    def read_only(self, folder: Path, scratch: Path) -> Launch:
        # The plan agent still has a shell. An agent's own rules come after the user's, and the last wins.
        reading = {"*": "allow", "*.env": "deny", "*.env.*": "deny"}
        peer = {
            "mode": "primary",
            "permission": {"*": "deny", "read": reading, "grep": "allow", "glob": "allow"},
        }
        config = json.dumps({"agent": {"crossagent-peer": peer}})
        return Launch(["opencode", "--agent", "crossagent-peer"], {"OPENCODE_CONFIG_CONTENT": config})


class OpenCodeFollower(Follower):
    """Rows are updated in place, so each message is taken once, when it is complete."""

    def __init__(self, path: Path, nonce: str, since: int) -> None:
        self._path = path
        self._search = {
            "tag": f"[crossagent {nonce}]",
            "ending": f"[end of crossagent {nonce}]",
            "since": since - _CLOCK_SLACK_MS,
        }
        self._turn: Turn | None = None
        self._last = (0, "")
        self._aside = False  # in a person's own turn, while a task of ours runs

    def poll(self) -> Turn | None:
        # A database that is missing, busy or laid out otherwise shows nothing, and the screen is read.
        with contextlib.suppress(sqlite3.Error), _reading(self._path) as database:
            if not self._turn and (found := database.execute(_FIND_PROMPT, self._search).fetchone()):
                message, session, created, is_whole = found
                self._turn, self._last = Turn(session, {str(self._path): created}), (created, message)
                self._turn.warnings += [] if is_whole else [base.NOT_ATTACHED]
            if self._turn:
                self._read_on(database, self._turn)
        return self._turn

    def _read_on(self, database: sqlite3.Connection, turn: Turn) -> None:
        for created, id_, data in database.execute(_LATER_MESSAGES, (turn.conversation, *self._last)):
            with contextlib.suppress(*_UNEXPECTED):
                message = json.loads(data)
                if turn.ended and (turn.failure or not turn.tasks or turn.ends_on_verdict):
                    turn.followed = True
                    return
                if message["role"] == "assistant" and not message["time"].get("completed"):
                    return
                parts = _parts(database, "message_id", id_)
                if message["role"] == "user":
                    if not parts:  # they are written after their message
                        return
                    self._take_prompt([part for part in parts if part["type"] == "text"], turn)
                elif message["role"] == "assistant" and turn.ended:
                    self._aside = any(part["type"] == "tool" for part in parts)
                elif message["role"] == "assistant":
                    turn.written += _written(database, parts)
                    _take_step(id_, message, parts, turn)
            self._last = (created, id_)

    def _take_prompt(self, texts: list[Json], turn: Turn) -> None:
        """A prompt joins the running turn. Compaction adds prompts of its own, and so does a task's end."""
        for part in texts:
            if _is_said(part) and turn.ended:
                turn.followed = self._aside = True
            elif _is_said(part):
                turn.typed_into = True
            elif (task := _TASK.match(part["text"])) and task[1] in turn.tasks:
                turn.tasks.remove(task[1])
                turn.ended = self._aside


def _take_step(id_: str, message: Json, parts: list[Json], turn: Turn) -> None:
    error = message.get("error")
    calls = [part["state"] for part in parts if part["type"] == "tool"]
    turn.tasks.update(
        task[1] for call in calls if (task := _TASK.match(call.get("output", ""))) and task[2] == "running"
    )
    if (error and error["name"] == "MessageAbortedError") or any(c.get("error") == _REFUSED for c in calls):
        turn.ended, turn.failure = True, base.INTERRUPTED
    elif error:
        said = error.get("data", {}).get("message") or error["name"]
        turn.ended, turn.failure = True, f"had an API error: {said}"
    elif not message.get("summary"):
        turn.messages[id_] = "".join(
            each["text"] for each in parts if each["type"] == "text" and _is_said(each)
        )
        turn.ended = not calls and message["finish"] not in ("tool-calls", "unknown")


def _is_said(part: Json) -> bool:
    return not part.get("synthetic") and not part.get("ignored")


def _written(database: sqlite3.Connection, parts: list[Json]) -> list[str]:
    paths: list[str] = []
    for part in parts:
        with contextlib.suppress(*_UNEXPECTED):
            tool, state = part["tool"], part["state"]
            given = state["input"] if state["status"] == "completed" else {}
            if tool == "task":
                paths += _written(database, _parts(database, "session_id", state["metadata"]["sessionId"]))
            elif tool == "bash":
                paths += [str(Path(given.get("workdir", ""), to)) for to in written_by(given["command"])]
            elif tool == "apply_patch":
                paths += re.findall(r"^\*\*\* (?:\w+ File|Move to): (.+)", given["patchText"], re.MULTILINE)
            elif tool in ("write", "edit", "multiedit"):
                paths.append(given["filePath"])
    return paths


def _parts(database: sqlite3.Connection, owner: str, id_: str) -> list[Json]:
    rows = database.execute(f"SELECT data FROM part WHERE {owner} = ? ORDER BY id", (id_,))
    return [json.loads(data) for (data,) in rows]


def _input_box(screen: Screen) -> range | None:
    """The lowest rows behind a bar, if the cursor is in them. Messages and dialogs have the same bar."""
    rows = screen.rows
    last = max((n for n, row in enumerate(rows[:-1]) if row.lstrip().startswith("┃")), default=None)
    if last is None or not screen.cursor_visible:
        return None
    # A transparent theme draws no lower edge.
    if not rows[last + 1].lstrip().startswith("╹") and not re.match(r" *┃  (Shell|\S+ · )", rows[last]):
        return None
    margin = rows[last][: rows[last].index("┃")] + _BAR
    top = next((n + 1 for n in reversed(range(last)) if not f"{rows[n]}  ".startswith(margin)), 0)
    return range(top, last + 1) if top < screen.cursor_y < last else None


def _database(process: Process) -> Path:
    folder = process.folder("XDG_DATA_HOME", ".local/share") / "opencode"
    return folder / (process.variable("OPENCODE_DB") or "opencode.db")


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Closed after each use: a reader that stays open keeps OpenCode from trimming its log."""
    with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=0.2)) as database:
        yield database
