"""Finds, in the records of a rollout, the commands that a turn ran and how each ended.

Codex writes an item as a command ends. It writes none for a command that still runs, or that its sandbox
stopped at once, so those are taken from the result that the model got.
"""

import json
import re
import shlex

from crossagent.agents.jsonl import Json, texts
from crossagent.model.records import Ran

_SCRIPTED_COMMAND = re.compile(r"""\bcmd["']?\s*:\s*("(?:\\.|[^"\\])*")""")
_STATUS_IN_RESULT = re.compile(r"^Process (?:exited with code (-?\d+)|running with session ID)", re.MULTILINE)
_SOURCES_OF_NO_COMMAND = ("user_shell", "unified_exec_interaction")  # a person's `!`, and input to a command


def scripted_commands(script: str) -> list[str]:
    """Return the commands that a script of code mode spells out."""
    return [json.loads(literal) for literal in _SCRIPTED_COMMAND.findall(script)]


class CommandCollector:
    """Fills in a turn's `ran` from its records."""

    def __init__(self) -> None:
        self._calls: dict[str, str] = {}  # the command of each direct call
        self._scripts: dict[str, list[str]] = {}  # the commands of each script
        self._ended_in_script: list[str] = []
        self._awaited: list[str] = []  # the keys of scripts' commands that have no item yet

    def take(self, event: Json, turn_id: str, ran: dict[str, Ran]) -> None:
        """Update `ran` from the payload of one record."""
        match event:
            case {"type": "function_call", "name": "exec_command", "call_id": call}:
                self._calls[call] = json.loads(event["arguments"])["cmd"]
            case {"type": "function_call_output", "call_id": call} if call in self._calls:
                self._take_result(call, texts(event["output"]), ran)
            case {"type": "custom_tool_call", "name": "exec", "call_id": call}:
                self._scripts[call] = scripted_commands(event["input"])
                self._ended_in_script = []
            case {"type": "custom_tool_call_output", "call_id": call} if call in self._scripts:
                self._take_printed(call, texts(event["output"]), ran)
            case {"type": "item_completed", "item": {"type": "CommandExecution"} as item}:
                if event["turn_id"] == turn_id and _was_started(item):
                    self._take_item(item, ran)

    def _take_result(self, call: str, result: str, ran: dict[str, Ran]) -> None:
        heading = result.partition("\nOutput:")[0]
        if status := _STATUS_IN_RESULT.search(heading):
            ran.setdefault(call, Ran(command=self._calls[call], exit=int(status[1]) if status[1] else None))

    def _take_printed(self, call: str, printed: str, ran: dict[str, Ran]) -> None:
        """Add a script's commands that have no item, if it printed a result for each of its commands.

        They get no exit status, because a script can print what it likes.
        """
        commands = self._scripts[call]
        if printed.count('"chunk_id"') < len(commands):
            return
        for number, command in enumerate(commands):
            if command not in self._ended_in_script:
                ran[f"{call}/{number}"] = Ran(command=command)
                self._awaited.append(f"{call}/{number}")

    def _take_item(self, item: Json, ran: dict[str, Ran]) -> None:
        key = item["id"]
        command = self._calls.get(key) or _without_shell(item["command"])
        if key not in self._calls:
            self._ended_in_script.append(command)
            if awaited := [known for known in self._awaited if ran[known].command == command]:
                key = awaited[-1]
                self._awaited.remove(key)
        status = item.get("exit_code")
        ran[key] = Ran(command=command, exit=None if status == -1 else status)  # Codex has killed it


def _was_started(item: Json) -> bool:
    """Return whether an item is of a command of the model's that was not refused, and did start."""
    has_no_process = item.get("exit_code") == -1 and not item.get("process_id")
    return not (
        item["status"] == "declined" or has_no_process or item.get("source") in _SOURCES_OF_NO_COMMAND
    )


def _without_shell(argv: list[str]) -> str:
    """Return the script of `bash -lc SCRIPT`, or any other command as one line."""
    return argv[2] if len(argv) == 3 and argv[1] in ("-c", "-lc") else shlex.join(argv)
