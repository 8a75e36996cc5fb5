"""Reads OpenCode's transcript, which is one SQLite database for all of its instances."""

import contextlib
import json
import re
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from crossagent.agents import base
from crossagent.agents.activity import activity_of
from crossagent.agents.api_errors import failure_of
from crossagent.agents.base import TranscriptReader
from crossagent.agents.jsonl import Json
from crossagent.agents.opencode.commands import command_in
from crossagent.agents.shell import written_by
from crossagent.agents.terminal.processes import Process
from crossagent.debug import passed_over
from crossagent.model.records import Usage
from crossagent.model.turns import Turn
from crossagent.replies.turns import ends_on_verdict, gave_verdict

_REFUSALS = (
    "The user rejected permission to use this specific tool call.",
    "The user dismissed this question",
)
_TASK = re.compile(r'<task id="(\w+)" state="(\w+)">')
_CLOCK_SLACK_MS = 2000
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


def database_of(process: Process) -> Path:
    """Return the database that the process holds open, else the one that its variables name.

    A build of another channel has `opencode-CHANNEL.db`.
    """
    folder = process.folder("XDG_DATA_HOME", ".local/share") / "opencode"
    usual = folder / (process.variable("OPENCODE_DB") or "opencode.db")
    return next((path for path in process.open_files() if path.match("opencode*.db")), usual)


class OpenCodeReader(TranscriptReader):
    """Follows one turn in the database. Rows change in place, so it takes a message once it is complete."""

    def __init__(self, path: Path, nonce: str, since: int) -> None:
        self._path = path
        self._search = {
            "tag": f"[crossagent {nonce}]",
            "ending": f"[end of crossagent {nonce}]",
            "since": since - _CLOCK_SLACK_MS,
        }
        self._turn: Turn | None = None
        self._last = (0, "")  # the time and id of the last message that was taken
        self._calls_begun: set[str] = set()
        self._in_other_turn = False  # a person's own turn runs while a task of ours does

    def poll(self) -> Turn | None:
        # A database that is missing, busy or laid out otherwise shows nothing, and the screen is read.
        with passed_over(sqlite3.Error), open_database(self._path) as database:
            if not self._turn and (found := database.execute(_FIND_PROMPT, self._search).fetchone()):
                message, session, created, is_whole = found
                self._turn = Turn(session, {str(self._path): created})
                self._last = (created, message)
                self._turn.incomplete = not is_whole
            if self._turn:
                self._take_new_messages(database, self._turn)
        return self._turn

    def _take_new_messages(self, database: sqlite3.Connection, turn: Turn) -> None:
        """Update the turn from the messages after the last one taken, up to the first incomplete one."""
        for created, message_id, data in database.execute(_LATER_MESSAGES, (turn.conversation, *self._last)):
            with passed_over(*_UNEXPECTED):
                message = json.loads(data)
                if turn.ended and (turn.failure or not turn.tasks or ends_on_verdict(turn)):
                    turn.followed = True
                    return
                parts = _parts(database, "message_id", message_id)
                if message["role"] == "assistant" and not turn.ended:
                    self._take_calls(message, parts, turn)
                if message["role"] == "assistant" and not message["time"].get("completed"):
                    if not turn.ended and _offers_to_build(parts):
                        turn.messages |= _texts_of_step(message_id, parts)
                        turn.ended = gave_verdict(turn)  # its text may not have been stored yet
                    return
                if message["role"] == "user":
                    if not parts:  # they are written after their message
                        return
                    self._take_prompt([part for part in parts if part["type"] == "text"], turn)
                elif message["role"] == "assistant" and turn.ended:
                    self._in_other_turn = any(part["type"] == "tool" for part in parts)
                elif message["role"] == "assistant":
                    turn.written += _files_written(database, parts)
                    _take_usage(message, turn)
                    _take_step(message_id, message, parts, turn)
            self._last = (created, message_id)

    def _take_calls(self, message: Json, parts: list[Json], turn: Turn) -> None:
        """Record a step's tool calls and commands, even while it runs. A pending one has no arguments yet."""
        for part in parts:
            with passed_over(*_UNEXPECTED):
                if part["type"] != "tool" or part["state"]["status"] == "pending":
                    continue
                call = f"{message['time']['created']}/{part['callID']}"
                if command := command_in(part):
                    turn.ran[call] = command
                if call not in self._calls_begun:
                    self._calls_begun.add(call)
                    folder = Path(message["path"]["cwd"])
                    turn.activity.append(activity_of(part["tool"], part["state"]["input"], folder))

    def _take_prompt(self, texts: list[Json], turn: Turn) -> None:
        """Update the turn from a later prompt: a person's, a compaction's, or that of a task's end."""
        for part in texts:
            if _is_conversation(part) and turn.ended:
                turn.followed = True
                self._in_other_turn = True
            elif _is_conversation(part):
                turn.typed_into = True
            elif (task := _TASK.match(part["text"])) and task[1] in turn.tasks:
                turn.tasks.remove(task[1])
                turn.ended = self._in_other_turn


def _take_usage(message: Json, turn: Turn) -> None:
    """Record the model of one step, and add its tokens and cost to the turn's."""
    with passed_over(*_UNEXPECTED):
        if not message.get("summary"):  # compaction may have a model of its own
            turn.model = f"{message['providerID']}/{message['modelID']}"
        tokens = message["tokens"]
        step = Usage(
            input_tokens=tokens["input"] + tokens["cache"]["read"] + tokens["cache"]["write"],
            output_tokens=tokens["output"] + tokens["reasoning"],
            cost_usd=message["cost"] or None,  # it says 0 where it knows no price
        )
        if step.input_tokens or step.output_tokens:
            turn.usage = step.plus(turn.usage)


def _take_step(message_id: str, message: Json, parts: list[Json], turn: Turn) -> None:
    """Update the turn from a completed message of the model: its text, its tasks, and how it ended."""
    error = message.get("error")
    calls = [part["state"] for part in parts if part["type"] == "tool"]
    turn.tasks.update(
        task[1] for call in calls if (task := _TASK.match(call.get("output", ""))) and task[2] == "running"
    )
    if not error and not message.get("summary"):
        turn.messages |= _texts_of_step(message_id, parts)
    is_refused = any(call.get("error") in _REFUSALS for call in calls)
    if is_refused or (error and error["name"] == "MessageAbortedError"):
        turn.failure = base.INTERRUPTED
        turn.ended = True
    elif error:
        name = error["name"]
        details = error.get("data", {})
        turn.failure = failure_of(details.get("message") or name, details.get("statusCode"), name)
        turn.ended = True
    elif not message.get("summary"):
        turn.ended = not calls and message["finish"] not in ("tool-calls", "unknown")


def _texts_of_step(message_id: str, parts: list[Json]) -> dict[str, str]:
    """Return the texts of one step by key. Those on the two sides of a tool call stay apart."""
    runs = groupby(parts, lambda part: part["type"] == "tool")
    return {
        f"{message_id}/{n}": "".join(
            part["text"] for part in run if part["type"] == "text" and _is_conversation(part)
        )
        for n, (is_call, run) in enumerate(runs)
        if not is_call
    }


def _offers_to_build(parts: list[Json]) -> bool:
    """Return whether the plan agent has finished its text, and waits at its offer to start building."""
    asks = any(part.get("tool") == "plan_exit" and part["state"]["status"] == "running" for part in parts)
    # A text is stored when it ends, which can be just after the call has begun.
    return asks and all("end" in part.get("time", {}) for part in parts if part["type"] == "text")


def _is_conversation(part: Json) -> bool:
    """Return whether a person or the model wrote this text, and not OpenCode itself."""
    return not part.get("synthetic") and not part.get("ignored")


def _files_written(database: sqlite3.Connection, parts: list[Json]) -> list[str]:
    """List the files that these completed tool calls wrote, also those of their subagents."""
    paths: list[str] = []
    for part in parts:
        with passed_over(*_UNEXPECTED):
            tool = part["tool"]
            state = part["state"]
            arguments = state["input"] if state["status"] == "completed" else {}
            if tool == "task":
                paths += _files_written(
                    database, _parts(database, "session_id", state["metadata"]["sessionId"])
                )
            elif tool == "bash":
                folder = Path(arguments.get("workdir", ""))
                paths += [str(folder / name) for name in written_by(arguments["command"])]
            elif tool == "apply_patch":
                paths += re.findall(
                    r"^\*\*\* (?:\w+ File|Move to): (.+)", arguments["patchText"], re.MULTILINE
                )
            elif tool in ("write", "edit", "multiedit"):
                paths.append(arguments["filePath"])
    return paths


def _parts(database: sqlite3.Connection, column: str, owner_id: str) -> list[Json]:
    """Read the parts of a message or of a session, in order."""
    rows = database.execute(f"SELECT data FROM part WHERE {column} = ? ORDER BY id", (owner_id,))
    return [json.loads(data) for (data,) in rows]


@contextlib.contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Open the database read-only for one use. A reader that stays keeps OpenCode from trimming its log."""
    with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=0.2)) as database:
        yield database
