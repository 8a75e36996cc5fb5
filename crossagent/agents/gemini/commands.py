"""Reads from a tool call in Gemini CLI's transcript which command it ran, and how that ended."""

import json
import re
from pathlib import Path

from crossagent.agents.jsonl import Json
from crossagent.agents.user_files import value_at
from crossagent.debug import passed_over
from crossagent.model.records import Ran

SHELL = "run_shell_command"
# A call that it blocks for this reason counts as a success.
BLOCKED = "Blocked: command substitution detected in shell command."
_BEGINS_RESULT = re.compile(r"(<untrusted_context[^>]*>\n)?Output: |Output too large\. ")
_ENDS_RESULT = re.compile(r"\nProcess Group PGID: \d+(\n</untrusted_context>)?$")
_SIGNAL = re.compile(r"\nSignal: \w+(\nBackground PIDs: .*)?$")
_EXIT_LINE = re.compile(r"(?:Output: )*Exit Code: (-?\d+)")
_INTERRUPTED = "Command was cancelled by user before it could complete."


def command_run_by(call: Json) -> Ran | None:
    """Return the command that a call has started, or None if it was refused or is still to be approved."""
    if call["name"] != SHELL or call.get("resultDisplay") == BLOCKED:
        return None
    command = call["args"]["command"]
    response = value_at((call.get("result") or [{}])[0], "functionResponse", "response")
    result = value_at(response, "output") or ""
    if call["status"] == "success":
        return Ran(command=command, exit=_exit_code(result, _shown_output(call)))
    was_stopped_by_sandbox = '"sandbox_expansion"' in str(value_at(response, "error"))
    if call["status"] == "executing" or _INTERRUPTED in result or was_stopped_by_sandbox:
        return Ran(command=command)
    return None


def commands_in(chat: Path) -> dict[str, Ran]:
    """Return the commands of a whole transcript, by the ids of their calls."""
    commands = {}
    with passed_over(OSError), chat.open("rb") as file:
        for line in file:
            with passed_over(ValueError, LookupError, TypeError, AttributeError):
                for call in json.loads(line).get("toolCalls", ()):
                    if ran := command_run_by(call):
                        commands[call["id"]] = ran
    return commands


def _exit_code(result: str, output: str) -> int | None:
    """Return the exit code in the result that the model got, or None if the command did not exit by itself.

    A line with the code follows the output, unless the code is 0. The output may end in such lines too. So
    the code is Gemini CLI's only if the result has one more of them than the output that the user was shown.
    """
    ending = _ENDS_RESULT.search(result)
    if not _BEGINS_RESULT.match(result) or not ending or _SIGNAL.search(result[: ending.start()]):
        return None
    in_result = _last_exit_lines(result[: ending.start()])
    if not in_result:
        return 0
    if not output or _ENDS_RESULT.search(output):  # in debug mode the user is shown the whole result
        return None
    return in_result[0] if len(in_result) > len(_last_exit_lines(output)) else 0


def _last_exit_lines(text: str) -> list[int]:
    """Return the codes in the run of `Exit Code:` lines that ends a text, last one first."""
    codes = []
    for line in reversed(text.split("\n")):
        if found := _EXIT_LINE.fullmatch(line.rstrip()):
            codes.append(int(found[1]))
        elif line.strip() and not line.startswith("Background PIDs: "):
            break
    return codes


def _shown_output(call: Json) -> str:
    """Return the output that the user was shown. From a terminal it is rows of coloured pieces."""
    shown = call.get("resultDisplay") or ""
    if isinstance(shown, str):
        return shown
    return "\n".join("".join(piece["text"] for piece in row) for row in shown)
