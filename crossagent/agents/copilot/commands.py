"""Finds the commands that Copilot CLI ran and how each ended, in the events of its output or transcript."""

import re

from crossagent.agents.jsonl import Json
from crossagent.agents.user_files import value_at
from crossagent.model.records import Ran

_STILL_RUNNING = re.compile(r"<command (?:started in (?:detached )?background )?with shellId: ([^\s>]+)")


class CommandCollector:
    """Fills in a turn's `ran`. A call is announced before it may be refused, so only its result counts."""

    def __init__(self) -> None:
        self._calls: dict[str, Json] = {}
        self._running: dict[str, str] = {}  # the call that started it, by the id of its shell

    def take(self, kind: str, event: Json, ran: dict[str, Ran]) -> None:
        """Update `ran` with one event."""
        if kind == "tool.execution_start":
            self._calls[event["toolCallId"]] = event
        elif kind == "tool.execution_complete" and event.get("success"):
            self._take_result(self._calls.pop(event["toolCallId"], {}), event, ran)
        elif kind == "system.notification":
            self._end(value_at(event, "kind", "shellId"), value_at(event, "kind", "exitCode"), ran)

    def _take_result(self, call: Json, result: Json, ran: dict[str, Ran]) -> None:
        status = value_at(result, "shellExecution", "exitCode")
        if call.get("toolName") != "bash":
            self._end(value_at(call, "arguments", "shellId"), status, ran)
            return
        ran[call["toolCallId"]] = Ran(command=call["arguments"]["command"], exit=status)
        if status is None and (shells := _STILL_RUNNING.findall(value_at(result, "result", "content") or "")):
            self._running[shells[-1]] = call["toolCallId"]

    def _end(self, shell: str | None, status: int | None, ran: dict[str, Ran]) -> None:
        """Record the exit status of a command that went on in the background."""
        if shell and status is not None and (call := self._running.pop(shell, None)):
            ran[call] = Ran(command=ran[call].command, exit=status)
