"""Follows a turn in Copilot CLI's transcript, `session-state/ID/events.jsonl`."""

import re
from collections.abc import Iterable
from pathlib import Path

from crossagent.agents import base
from crossagent.agents.activity import activity_of
from crossagent.agents.api_errors import failure_of
from crossagent.agents.base import Offsets
from crossagent.agents.copilot import sessions
from crossagent.agents.copilot.commands import CommandCollector
from crossagent.agents.copilot.messages import MessageCollector
from crossagent.agents.jsonl import Json, JsonlReader
from crossagent.agents.shell import written_by
from crossagent.agents.terminal.processes import Process
from crossagent.model.records import Usage
from crossagent.model.turns import Turn
from crossagent.replies.turns import ends_on_verdict, gave_verdict

# A tool's result says one of these when its work goes on in the background.
_IN_BACKGROUND = re.compile(
    r"<command started in background with shellId: (?P<started>[^>]+)>"
    r"|<command with shellId: (?P<slow>\S+) is still running"
    r"|^Agent started in background with agent_id: (?P<agent>[\w-]+)"
)
_SHELL_ENDED = re.compile(r"<(?:command with )?(?:shellId|id): (\S+) (?:completed|stopped)")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)


def usage_of(usage_record: Json) -> Usage:
    """Return the tokens of one call of the model, from a `session.usage_record` event."""
    tokens = usage_record["usage"]
    return Usage(input_tokens=tokens.get("inputTokens"), output_tokens=tokens.get("outputTokens"))


class CopilotReader(JsonlReader):
    """Builds the turn that our request began from the events of Copilot CLI's transcript."""

    def __init__(self, process: Process, nonce: str, mark: Offsets) -> None:
        super().__init__(nonce, mark)
        self._process = process
        self._known_paths = [*map(Path, mark)]
        self._messages = MessageCollector()
        self._commands = CommandCollector()
        self._folder: Path | None = None
        self._calls: dict[str, Json] = {}
        self._is_last_step = False
        self._is_ours = True  # false while the model works on a person's later prompt
        self._at_rest = False  # true once the latest turn has ended, be it ours or a person's

    def candidates(self) -> Iterable[Path]:
        return {*self._known_paths, *(session.events for session in sessions.open_in(self._process))}

    def begins(self, record: Json, path: Path) -> str | None:
        if (
            record["type"] != "user.message"
            or "agentId" in record
            or self.tag not in record["data"]["content"]
        ):
            return None
        session = sessions.Session(path.parent)
        self._folder = session.folder
        return session.id

    def take(self, record: Json, turn: Turn) -> None:
        kind = record["type"]
        event = record["data"]
        if turn.failure:
            return
        if "agentId" not in record:  # a subagent's records are mixed in
            self._follow_turns(kind, event, turn)
        if not self._is_ours:
            return
        self._commands.take(kind, event, turn.ran)
        if kind == "session.usage_record":
            self.count(record["id"], usage_of(event), turn)
        elif kind == "tool.execution_start":
            self._calls[event["toolCallId"]] = event
            turn.activity.append(activity_of(event["toolName"], event.get("arguments"), self._folder))
        elif kind == "tool.execution_complete" and event["success"]:
            self._take_result(self._calls.pop(event["toolCallId"]), event["result"]["content"], turn)
        elif "agentId" not in record:
            self._take_step(kind, event, turn)

    def _follow_turns(self, kind: str, event: Json, turn: Turn) -> None:
        """Track whose turn the model is working on, and whether it has ended.

        Our turn goes on when a task of its own wakes it, unless that joins a person's turn.
        """
        if kind == "user.message" and not (event.get("source") or event.get("isAutopilotContinuation")):
            if self._at_rest:
                self._is_ours = False
                turn.followed = True
            elif self._is_ours:
                turn.typed_into = True
            self._at_rest = False
        elif kind == "system.notification":
            task = event["kind"].get("shellId") or event["kind"].get("agentId")
            if task in turn.tasks and self._at_rest and not ends_on_verdict(turn):
                self._is_ours = True
                turn.ended = False
            elif self._at_rest:
                self._is_ours = False
            turn.tasks.discard(task)
        elif kind == "assistant.turn_start":
            self._at_rest = False
            self._is_last_step = False
        elif kind == "assistant.message":
            self._is_last_step = not event.get("toolRequests")
        elif kind == "assistant.turn_end":
            self._at_rest = self._is_last_step
        elif kind == "session.task_complete":
            self._at_rest = True
            self._is_last_step = True

    def _take_step(self, kind: str, event: Json, turn: Turn) -> None:
        """Record the main agent's messages, and how its turn ends."""
        self._messages.take(kind, event, turn)
        if kind == "assistant.message":
            for call in event.get("toolRequests") or []:
                if call["name"] == "exit_plan_mode" and gave_verdict(turn):
                    turn.ended = True
                    turn.ended_in_menu = True  # a menu offers to start coding
        elif kind == "session.task_complete":  # in autopilot, an answer may be given as the summary
            turn.messages["summary"] = event.get("summary", "")
            turn.ended = True
        elif kind in ("assistant.turn_start", "assistant.turn_end"):
            turn.ended = self._at_rest
        elif kind == "abort" and not turn.ended:
            turn.ended = True
            turn.failure = base.INTERRUPTED
        elif kind == "session.error" and not turn.ended:
            turn.ended = True
            turn.failure = failure_of(event["message"], event.get("statusCode"), event.get("errorType", ""))

    def _take_result(self, call: Json, result: str, turn: Turn) -> None:
        """Record the files that a finished tool call wrote, and the background tasks that began or ended."""
        turn.written += _files_written_by(call["toolName"], call["arguments"])
        if call["toolName"] in ("bash", "task") and (task := _IN_BACKGROUND.search(result)):
            turn.tasks.add(task["started"] or task["slow"] or task["agent"])
        elif call["toolName"] in ("read_bash", "stop_bash"):
            turn.tasks.difference_update(_SHELL_ENDED.findall(result))


def _files_written_by(tool: str, arguments: Json | str) -> list[str]:
    """Return the files that a call of this tool writes."""
    if isinstance(arguments, str) or tool == "apply_patch":
        return _PATCHED.findall(arguments if isinstance(arguments, str) else arguments["input"])
    if tool == "bash":
        return written_by(arguments["command"])
    return [arguments["path"]] if tool in ("create", "edit") else []
