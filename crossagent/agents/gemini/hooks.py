"""Gemini CLI's `BeforeAgent` and `AfterAgent` hooks. After `/clear` it drops what `SessionStart` answers."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from crossagent.agents.gemini.settings import Settings, user_folder
from crossagent.agents.hooks import TIMEOUT_SECONDS, Hooks, added_context, hook_command, hook_setting
from crossagent.agents.jsonl import Json, shows_since, texts
from crossagent.agents.setting import Setting
from crossagent.agents.terminal.processes import Process
from crossagent.agents.turn_writes import TurnWrites, last_turn, time_of
from crossagent.model.hook_events import FinishedTurn

_EVENTS = {"start": "BeforeAgent", "end": "AfterAgent"}
_NAME = "crossagent"
_RESULTS = ("success", "error", "cancelled")


class GeminiHooks(Hooks):
    def settings(self) -> Sequence[Setting]:
        common = {"name": _NAME, "type": "command", "timeout": TIMEOUT_SECONDS * 1000}
        path = user_folder() / "settings.json"
        return [
            hook_setting(path, name, common | {"command": hook_command("gemini", event)})
            for event, name in _EVENTS.items()
        ]

    def obstacles(self, folder: Path) -> list[str]:
        settings = Settings(folder)
        found = [
            f"{path} has {_NAME} in hooksConfig.disabled: take it out of that list."
            for path, names in settings.lists("hooksConfig.disabled")
            if _NAME in names
        ]
        if settings.value("hooksConfig.enabled") is False:
            path, _ = settings.sources("hooksConfig.enabled")[-1]
            found.append(f"{path} sets hooksConfig.enabled to false: remove that.")
        if settings.distrusted_by:
            found.append(
                f"{settings.distrusted_by} marks this folder as untrusted: trust it with /permissions."
            )
        return found

    def new_conversation(self, process: Process, payload: Json) -> str | None:
        """Return the conversation if the model has not spoken in it. This hook runs before every prompt."""
        transcript = Path(payload["transcript_path"])
        return None if shows_since({str(transcript): 0}, b'"type":"gemini"') else transcript.stem

    def finished_turn(self, process: Process, payload: Json) -> FinishedTurn | None:
        transcript = Path(payload["transcript_path"])
        records = last_turn(transcript, partial(_is_prompt, payload["prompt"]))
        if not records:
            return None
        writes = TurnWrites(payload["cwd"])
        writes.take_all(records, _take)
        return writes.as_turn(transcript.stem, time_of(records[0]), payload["stop_hook_active"])

    def start_answer(self, text: str) -> Json:
        return added_context("BeforeAgent", text)


def _is_prompt(prompt: str, record: Json) -> bool:
    """Return whether a record has this prompt. Gemini CLI also writes its own words as the user's."""
    text = texts(record["content"][:1]).strip() if record["type"] == "user" else ""
    return bool(text) and text in prompt


def _take(record: Json, writes: TurnWrites) -> None:
    """Note a step's calls. The step is written again at each change of a call, with the time of that."""
    for call in record.get("toolCalls") or []:
        tool = call["name"]
        is_mcp = tool.startswith("mcp_") and not tool.startswith("mcp_crossagent_")
        if tool in ("write_file", "replace"):
            writes.edit(call["id"], [call["args"]["file_path"]])
        elif is_mcp or tool in ("run_shell_command", "invoke_agent"):
            writes.begin(call["id"], time_of(record))
        if call["status"] in _RESULTS:
            writes.end(call["id"], time_of(call), call["status"] != "success")
