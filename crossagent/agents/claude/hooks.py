"""Claude Code's `SessionStart` and `Stop` hooks."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from crossagent.agents.claude.read_only import why_hooks_are_off
from crossagent.agents.claude.settings import user_file
from crossagent.agents.hooks import TIMEOUT_SECONDS, Hooks, added_context, hook_command, hook_setting
from crossagent.agents.jsonl import Json
from crossagent.agents.setting import Setting
from crossagent.agents.terminal.processes import Process, own_process
from crossagent.agents.turn_writes import TurnWrites, last_turn, newest_first, time_of
from crossagent.agents.user_files import value_at
from crossagent.model.hook_events import FinishedTurn

_EVENTS = {"start": "SessionStart", "end": "Stop"}
_EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")


class ClaudeHooks(Hooks):
    def settings(self) -> Sequence[Setting]:
        return [
            hook_setting(
                user_file(own_process()),
                name,
                {"type": "command", "command": hook_command("claude", event), "timeout": TIMEOUT_SECONDS},
            )
            for event, name in _EVENTS.items()
        ]

    def obstacles(self, folder: Path) -> list[str]:
        cause = why_hooks_are_off(folder)
        return [f"{cause} turns hooks off: remove that."] if cause else []

    def finished_turn(self, process: Process, payload: Json) -> FinishedTurn | None:
        transcript = Path(payload["transcript_path"])
        records = last_turn(transcript, _is_prompt)
        if not records:
            return None
        began_at = time_of(records[0])
        writes = TurnWrites(payload["cwd"])
        writes.take_all([*records, *_subagent_records(transcript, began_at)], _take)
        # A command in the background may be a server, which never ends and so never wakes the agent.
        has_subagent = any(task["type"] == "subagent" for task in payload.get("background_tasks", []))
        return writes.as_turn(payload["session_id"], began_at, payload["stop_hook_active"], has_subagent)

    def turn_end_answer(self, text: str) -> Json:
        return added_context("Stop", text)  # it goes on as after a block, which it would show as a problem


def _is_prompt(record: Json) -> bool:
    """Return whether a record begins a turn. What a background task wakes belongs to the turn before."""
    if record["type"] != "user" or record.get("isMeta") or record.get("isCompactSummary"):
        return False
    content = record["message"]["content"]
    is_result = isinstance(content, list) and any(block["type"] == "tool_result" for block in content)
    return not is_result and value_at(record, "origin", "kind") != "task-notification"


def _subagent_records(transcript: Path, since: float) -> Iterator[Json]:
    """Yield what the conversation's subagents have recorded since a time. Each has a file of its own."""
    for path in transcript.with_suffix("").glob("subagents/**/*.jsonl"):
        if path.stat().st_mtime >= since:
            recent = [rec for rec in newest_first(path) if "timestamp" in rec and time_of(rec) >= since]
            yield from reversed(recent)


def _take(record: Json, writes: TurnWrites) -> None:
    if record["type"] == "call-started":
        writes.delay(record["toolUseId"], time_of(record))
    elif record["type"] in ("assistant", "user"):
        for block in record["message"]["content"]:
            if block["type"] == "tool_use":
                _take_call(block, time_of(record), writes)
            elif block["type"] == "tool_result":
                writes.end(block["tool_use_id"], time_of(record), bool(block.get("is_error")))


def _take_call(call: Json, at: float, writes: TurnWrites) -> None:
    tool = call["name"]
    if tool in _EDIT_TOOLS:
        writes.edit(call["id"], [call["input"].get("file_path") or call["input"]["notebook_path"]])
    elif tool == "Bash" or (tool.startswith("mcp__") and not tool.startswith("mcp__crossagent__")):
        writes.begin(call["id"], at)
