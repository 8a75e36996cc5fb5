"""Copilot CLI's `sessionStart` and `agentStop` hooks, which go in a file of their own."""

from collections.abc import Sequence
from pathlib import Path

from crossagent.agents.copilot import settings
from crossagent.agents.hooks import PROGRAM, TIMEOUT_SECONDS, Hooks, hook_command
from crossagent.agents.jsonl import Json
from crossagent.agents.setting import Setting
from crossagent.agents.terminal.processes import Process
from crossagent.agents.turn_writes import TurnWrites, last_turn, time_of
from crossagent.model.hook_events import FinishedTurn

_EVENTS = {"start": "sessionStart", "end": "agentStop"}


class CopilotHooks(Hooks):
    def settings(self) -> Sequence[Setting]:
        path = settings.user_file("hooks/crossagent.json")
        found = [Setting(path, ("version",), 1)]
        for event, name in _EVENTS.items():
            hook: Json = {
                "type": "command",
                "command": hook_command("copilot", event),
                "timeoutSec": TIMEOUT_SECONDS,
            }
            found.append(Setting(path, ("hooks", name), hook, in_list=True, marker=PROGRAM))
        return found

    def obstacles(self, folder: Path) -> list[str]:
        cause = settings.why_hooks_are_off(folder)
        return [f"{cause} turns hooks off: remove that."] if cause else []

    def new_conversation(self, process: Process, payload: Json) -> str | None:
        return None if "agentId" in payload else str(payload["sessionId"])

    def finished_turn(self, process: Process, payload: Json) -> FinishedTurn | None:
        records = [] if "agentId" in payload else last_turn(Path(payload["transcriptPath"]), _is_prompt)
        if not records:
            return None
        writes = TurnWrites(payload["cwd"])
        writes.take_all(records, _take)
        return writes.as_turn(
            payload["sessionId"], time_of(records[0]), payload["stop_hook_active"], _has_subagent(records)
        )

    def start_answer(self, text: str) -> Json:
        return {"additionalContext": text}


def _is_prompt(record: Json) -> bool:
    """Return whether a record begins a turn, unlike a subagent's task or words that join a running turn."""
    if record["type"] != "user.message" or "agentId" in record:
        return False
    event = record["data"]
    return not (
        event.get("source") or event.get("isAutopilotContinuation") or event.get("delivery") == "steering"
    )


def _has_subagent(records: list[Json]) -> bool:
    """Return whether a subagent that began in these records has not ended."""
    running = set()
    for record in records:
        if record["type"] == "subagent.started":
            running.add(record["data"]["toolCallId"])
        elif record["type"] in ("subagent.completed", "subagent.failed"):
            running.discard(record["data"]["toolCallId"])
    return bool(running)


def _take(record: Json, writes: TurnWrites) -> None:
    """Note a tool call. Those of subagents are among the records too."""
    event = record["data"]
    if record["type"] == "tool.execution_start":
        is_mcp = event.get("mcpServerName") not in (None, "crossagent")
        if is_mcp or event["toolName"] in ("bash", "read_bash", "write_bash"):
            writes.begin(event["toolCallId"], time_of(record))
    elif record["type"] == "permission.completed":
        writes.delay(event["toolCallId"], time_of(record))
    elif record["type"] == "tool.execution_complete":
        writes.end(event["toolCallId"], time_of(record))
        writes.edit(event["toolCallId"], [edit["path"] for edit in event.get("fileEdits", [])])
