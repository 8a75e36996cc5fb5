"""OpenCode has no hooks that run a command, so `plugin.js` runs ours and passes its answer on."""

import json
import re
import sqlite3
from pathlib import Path

from crossagent.agents.hooks import TIMEOUT_SECONDS, Hooks, hook_arguments
from crossagent.agents.jsonl import Json
from crossagent.agents.opencode.settings import user_folder
from crossagent.agents.opencode.transcript import database_of, open_database
from crossagent.agents.terminal.processes import Process, own_process
from crossagent.agents.turn_writes import TurnWrites
from crossagent.agents.user_files import value_at
from crossagent.model.hook_events import FinishedTurn

_NPM_SETTINGS = """\
# Written by `crossagent setup --hooks`. With any plugin, OpenCode waits for npm as it starts.
# Retries would make that over a minute when there is no network.
fetch-retries=0
"""
_PATCHED = re.compile(r"^\*\*\* (?:\w+ File|Move to): (.+)", re.MULTILINE)
# Any other tool may write, as nothing in its name shows that it is a server's or a plugin's.
_NOT_WRITING = re.compile(
    r"read|glob|grep|list|lsp|question|skill|task|todo\w+|web\w+|plan_\w+|crossagent_\w+"
)

_MESSAGES = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC"
_WITH_SUBAGENTS = """
WITH RECURSIVE family(id) AS (
  SELECT :session UNION SELECT session.id FROM session JOIN family ON session.parent_id = family.id)"""
_RECENT_PARTS = f"""{_WITH_SUBAGENTS}
SELECT part.data FROM message JOIN part ON part.message_id = message.id
WHERE message.session_id IN family AND message.time_created >= :since"""
_UNFINISHED_STEP = f"""{_WITH_SUBAGENTS}
SELECT 1 FROM message WHERE session_id IN family AND time_created >= :since
  AND json_extract(data, '$.role') = 'assistant' AND json_extract(data, '$.time.completed') IS NULL"""


class OpenCodeHooks(Hooks):
    def files(self) -> dict[Path, str]:
        folder = user_folder(own_process())
        plugin = Path(__file__).with_name("plugin.js").read_text(encoding="utf-8")
        plugin = plugin.replace("HOOK_TIMEOUT", str(TIMEOUT_SECONDS * 1000))
        plugin = plugin.replace("HOOK_COMMAND", json.dumps(hook_arguments("opencode")))
        files = {folder / "plugins/crossagent.js": plugin}
        if not (folder / ".npmrc").exists():
            files[folder / ".npmrc"] = _NPM_SETTINGS
        return files

    def obstacles(self, folder: Path) -> list[str]:
        is_pure = (own_process().variable("OPENCODE_PURE") or "").lower() in ("1", "true")
        return ["OPENCODE_PURE turns plugins off: unset it."] if is_pure else []

    def new_conversation(self, process: Process, payload: Json) -> str | None:
        with open_database(database_of(process)) as database:
            return None if _is_subagent(database, payload["session_id"]) else str(payload["session_id"])

    def finished_turn(self, process: Process, payload: Json) -> FinishedTurn | None:
        session = payload["session_id"]
        with open_database(database_of(process)) as database:
            prompt = None if _is_subagent(database, session) else _prompt_of_finished_turn(database, session)
            if not prompt:
                return None
            turn = {"session": session, "since": prompt["time"]["created"]}
            parts = [json.loads(data) for (data,) in database.execute(_RECENT_PARTS, turn)]
            has_subagent = bool(database.execute(_UNFINISHED_STEP, turn).fetchone())
        writes = TurnWrites(payload["cwd"])
        writes.take_all([part for part in parts if part["type"] == "tool"], _take)
        is_reminded = any(value_at(part, "metadata", "crossagent") for part in parts)
        return writes.as_turn(session, turn["since"] / 1000, is_reminded, has_subagent)

    def start_answer(self, text: str) -> Json:
        return {"text": text}

    def turn_end_answer(self, text: str) -> Json:
        return {"text": text}


def _is_subagent(database: sqlite3.Connection, session: str) -> bool:
    return bool(database.execute("SELECT parent_id FROM session WHERE id = ?", (session,)).fetchone()[0])


def _prompt_of_finished_turn(database: sqlite3.Connection, session: str) -> Json | None:
    """Return the message that began the last turn, or None unless the model itself has ended that turn.

    A session also comes to rest after Esc, an error, a refused permission and the user's own `!` command.
    """
    messages = ((id_, json.loads(data)) for id_, data in database.execute(_MESSAGES, (session,)))
    _, last = next(messages)
    if last.get("error") or last.get("summary") or last.get("finish") in (None, "tool-calls"):
        return None
    prompt = None
    for message_id, message in messages:
        if message["role"] == "user":
            prompt = message if _is_typed(database, message_id) else prompt
        elif prompt and not _goes_on(database, message_id, message):
            break
    return prompt


def _parts(database: sqlite3.Connection, message_id: str) -> list[Json]:
    rows = database.execute("SELECT data FROM part WHERE message_id = ?", (message_id,))
    return [json.loads(data) for (data,) in rows]


def _is_typed(database: sqlite3.Connection, message_id: str) -> bool:
    """Return whether a user's message has words that OpenCode itself did not write."""
    return any(part["type"] == "text" and not part.get("synthetic") for part in _parts(database, message_id))


def _goes_on(database: sqlite3.Connection, message_id: str, step: Json) -> bool:
    """Return whether the turn went on after this step, so that a prompt which follows has only joined it."""
    has_failed_call = any(
        value_at(part, "state", "status") == "error" for part in _parts(database, message_id)
    )
    return step.get("finish") == "tool-calls" and not step.get("error") and not has_failed_call


def _take(part: Json, writes: TurnWrites) -> None:
    call = part["callID"]
    tool = part["tool"]
    state = part["state"]
    if tool == "apply_patch":
        writes.edit(call, _PATCHED.findall(state["input"]["patchText"]))
    elif tool in ("write", "edit", "multiedit"):
        writes.edit(call, [state["input"]["filePath"]])
    elif not _NOT_WRITING.fullmatch(tool):
        writes.begin(call, state["time"]["start"] / 1000)
    writes.end(call, state["time"]["end"] / 1000, state["status"] != "completed")
