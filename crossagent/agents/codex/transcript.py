"""Reads Codex's transcripts, which it calls rollouts. Each thread has one file."""

import json
import re
import time
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from itertools import dropwhile
from pathlib import Path

from crossagent.agents import base
from crossagent.agents.activity import activity_of
from crossagent.agents.api_errors import failure_of
from crossagent.agents.base import Offsets
from crossagent.agents.codex import output_limit
from crossagent.agents.codex.commands import CommandCollector, scripted_commands
from crossagent.agents.jsonl import Json, JsonlReader, last_records, texts
from crossagent.agents.shell import written_by
from crossagent.debug import passed_over
from crossagent.model.records import Ran, Usage
from crossagent.model.turns import Turn

_TERMINAL = re.compile(r"session(?: ID |_id\W+)(\d+)")  # in a tool's result, and in a script's
_WAITING_TOOLS = ("wait", "write_stdin")  # these wait for a command that is already in the activity
_ID_LENGTH = 36


class CodexReader(JsonlReader):
    """Follows one of our turns in the rollout of whichever thread received it."""

    def __init__(self, home: Path, nonce: str, offsets: Offsets, folder: Path | None = None) -> None:
        super().__init__(nonce, offsets)
        self._home = home
        self._folder = folder
        self._commands: set[str] = set()
        self._known_rollouts = [*map(Path, offsets)]
        self._turn_id = ""
        self._collector = CommandCollector()
        self._terminals: set[str] = set()

    def candidates(self) -> Iterable[Path]:
        return {*self._known_rollouts, *live_rollouts(self._home)}

    def begins(self, record: Json, path: Path) -> str | None:
        if self.tag not in _prompt(record):
            return None
        self._turn_id = record["payload"]["turn_id"]
        return path.stem[-_ID_LENGTH:]

    def take(self, record: Json, turn: Turn) -> None:
        event = record["payload"]
        if not turn.ended:
            with passed_over(ValueError, LookupError, TypeError):
                self._track_work(record, turn)
            with passed_over(ValueError, LookupError, TypeError):
                self._collector.take(event, self._turn_id, turn.ran)
        self._track_terminals(record, turn)
        turn.followed |= turn.ended and bool(_prompt(record))
        if turn.ended or record["type"] != "event_msg" or event["turn_id"] != self._turn_id:
            return
        if event["type"] == "turn_aborted":
            turn.ended = True
            turn.failure = base.INTERRUPTED
        elif event["type"] == "task_complete":
            turn.ended = True
            if (last := event["last_agent_message"]) and not turn.messages:
                turn.messages["last"] = last
            error = event.get("error")
            if error and output_limit.has_cut_reply(turn, error["message"]):
                turn.notes.append(output_limit.WARNING)
            elif error:
                turn.failure = failure_of(error["message"], code=str(error.get("codex_error_info")))
        elif _prompt(record):
            turn.typed_into = True
        elif event["type"] == "item_completed" and event["item"]["type"] in ("AgentMessage", "Plan"):
            item = event["item"]
            turn.messages[item["id"]] = item["text"] if item["type"] == "Plan" else texts(item["content"])
        elif event["item"].get("status") == "completed":
            item = event["item"]
            turn.written += (
                item["changes"] if item["type"] == "FileChange" else written_by(item["command"][-1])
            )

    def _track_work(self, record: Json, turn: Turn) -> None:
        """Record the turn's tool calls, model and tokens.

        Codex writes a call as it begins, but one that a script of code mode makes only as it ends.
        """
        event = record["payload"]
        item = event.get("item", {})
        if record["type"] == "token_usage_record" and event["turn_id"] == self._turn_id:
            tokens = event["turn_token_usage"]
            turn.usage = Usage(input_tokens=tokens["input_tokens"], output_tokens=tokens["output_tokens"])
            turn.model = event["model"]
        elif event["type"] == "function_call" and event["name"] not in _WAITING_TOOLS:
            self._add_activity(event["name"], json.loads(event["arguments"]), turn)
        elif event["type"] == "custom_tool_call" and event["name"] == "exec":
            for command in scripted_commands(event["input"]):
                self._add_activity("exec_command", {"cmd": command}, turn)
        elif event["type"] == "custom_tool_call":
            self._add_activity(event["name"], {}, turn)
        elif item["type"] == "CommandExecution" and event["turn_id"] == self._turn_id:
            command = item["command"][-1]
            if command not in self._commands:
                turn.activity.append(activity_of("exec_command", {"cmd": command}, self._folder))

    def _add_activity(self, tool: str, arguments: Json, turn: Turn) -> None:
        turn.activity.append(activity_of(tool, arguments, self._folder))
        self._commands.add(arguments["cmd"] if tool == "exec_command" else "")

    def _track_terminals(self, record: Json, turn: Turn) -> None:
        """Keep `turn.tasks` as the commands that this turn started and that still run.

        Codex's own list of running commands includes those of earlier turns.
        """
        event = record["payload"]
        if done := event.get("item", {}).get("process_id"):
            self._terminals.discard(done)
            turn.tasks.discard(done)
        elif not turn.ended and "output" in event:
            self._terminals.update(_TERMINAL.findall(texts(event["output"])))
        elif not turn.ended and record["type"] == "world_state":
            known = event["state"]["command_sessions"]["sessions"]
            turn.tasks |= {id_ for id_ in self._terminals if known.get(id_, {}).get("status") == "Running"}


def _prompt(record: Json) -> str:
    """Return the user's message that a record holds, or "" for any other record."""
    item = record["payload"].get("item") or {}
    return texts(item["content"]) if item.get("type") == "UserMessage" else ""


def commands_of_turn(rollout: Path, turn_id: str) -> dict[str, Ran]:
    """Return the commands that the last turn in a rollout ran."""
    ran: dict[str, Ran] = {}
    collector = CommandCollector()
    with passed_over(OSError), rollout.open("rb") as lines:
        for line in dropwhile(lambda line: turn_id.encode() not in line, lines):
            with passed_over(ValueError, LookupError, TypeError):
                collector.take(json.loads(line)["payload"], turn_id, ran)
    return ran


def loaded_threads(home: Path) -> Iterator[tuple[str, float]]:
    """Yield the id of each thread that Codex has loaded, with the time at which it did so."""
    for lock in home.glob("thread-writer-locks/[0-9a-f]*.lock"):
        with passed_over(OSError):
            yield lock.stem, lock.stat().st_mtime


def _rollouts_near(home: Path, moment: float, pattern: str) -> Iterator[Path]:
    """Yield the rollouts of threads that began within a day of this moment.

    Codex files them by its local day, and the daemon's time zone may not be ours.
    """
    for days in (0, -1, 1):
        day = date.fromtimestamp(moment) + timedelta(days)
        yield from (home / f"sessions/{day:%Y/%m/%d}").glob(f"rollout-*{pattern}.jsonl")


def _rollout(home: Path, thread: str) -> Path | None:
    """Return the rollout of a thread, if it has one yet."""
    with passed_over(ValueError, OverflowError, OSError):
        began = int(thread[:8] + thread[9:13], 16) / 1000  # a version 7 UUID starts with its time
        return next(_rollouts_near(home, began, thread), None)
    return None


def live_rollouts(home: Path) -> set[Path]:
    """Return the rollouts that a prompt could go to now, without walking years of sessions."""
    loaded = [thread for thread, _ in loaded_threads(home)]
    if loaded:
        return {path for thread in loaded if (path := _rollout(home, thread))}
    return set(_rollouts_near(home, time.time(), ""))


def last_prompt(home: Path, thread: str) -> str:
    """Return the user's last message in a thread, or "" if there is none."""
    with passed_over(LookupError, TypeError, AttributeError):
        return next(filter(None, map(_prompt, last_records(_rollout(home, thread), '"UserMessage"'))), "")
    return ""


def thread_name(home: Path, thread: str) -> str | None:
    """Return the name that Codex shows for a thread in its title."""
    return next(last_records(home / "session_index.jsonl", thread), {}).get("thread_name")
