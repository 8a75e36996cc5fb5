"""Follows a turn in Claude Code's transcript, `projects/*/SESSION.jsonl`."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from crossagent.agents import base
from crossagent.agents.activity import activity_of
from crossagent.agents.api_errors import failure_of
from crossagent.agents.base import Offsets
from crossagent.agents.claude import commands
from crossagent.agents.claude.settings import background_sessions, home, session
from crossagent.agents.continuation import MessageJoiner
from crossagent.agents.jsonl import Json, JsonlReader, texts
from crossagent.agents.shell import written_by
from crossagent.agents.terminal.processes import Process
from crossagent.debug import passed_over
from crossagent.model.records import Usage
from crossagent.model.turns import Turn
from crossagent.replies.turns import ends_on_verdict, gave_verdict, reply_of

OUTPUT_LIMIT = "max_tokens"  # the `stop_reason` of a message that was cut
# In plan mode and with --brief, the answer is this argument of a tool.
_SPEAKING_TOOLS = {"ExitPlanMode": "plan", "SendUserMessage": "message"}
_INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def transcripts(process: Process) -> list[Path]:
    """Return the transcripts that this process's pane may be showing.

    A pane with no conversation of its own may show any of those in the background.
    """
    own = session(process)
    states = [own] if own and own.get("kind") != "bg" else background_sessions(process)
    return [
        path for state in states for path in home(process).glob(f"projects/*/{state.get('sessionId')}.jsonl")
    ]


def has_typed_prompt(transcript: Path) -> bool:
    """Return whether a transcript has a prompt that came through the input box."""
    with passed_over(OSError), transcript.open("rb") as lines:
        for line in lines:
            with passed_over(ValueError, LookupError, TypeError):
                if _is_typed(json.loads(line)):
                    return True
    return False


def usage_of(tokens: Json, cost: float | None = None) -> Usage:
    """Convert the API's token counts. Tokens that went to or came from its cache count as input."""
    input_tokens = sum(tokens.get(name) or 0 for name in _INPUT_TOKENS)
    return Usage(input_tokens=input_tokens, output_tokens=tokens.get("output_tokens"), cost_usd=cost)


class ClaudeReader(JsonlReader):
    """Builds the turn that our request began from the records of Claude Code's transcript."""

    def __init__(self, process: Process, nonce: str, mark: Offsets) -> None:
        super().__init__(nonce, mark)
        self._process = process
        self._known_paths = [*map(Path, mark)]
        self._joiner = MessageJoiner()
        self._files_by_call: dict[str, list[str]] = {}  # the files that each unfinished tool call would write
        self._unattached: set[str] = set()
        self._is_over = False
        self._in_other_turn = False  # true during a person's own turn, while a task of ours runs

    def candidates(self) -> Iterable[Path]:
        return {*self._known_paths, *transcripts(self._process)}

    def begins(self, record: Json, path: Path) -> str | None:
        prompt = _prompt(record)
        self._unattached = set(re.findall(r"crossagent-\w+-\d+\.md", prompt))
        return path.stem if self.tag in prompt else None

    def take(self, record: Json, turn: Turn) -> None:
        if record.get("isSidechain"):
            return
        if self._is_over:
            turn.followed |= _is_typed(record)
        elif prompt := _prompt(record):
            self._take_prompt(prompt, record, turn)
        elif self._in_other_turn:
            return
        elif record["type"] == "user":
            self._take_results(record, turn)
        elif record["type"] == "assistant":
            self._take_step(record, turn)
        elif record.get("subtype") == "turn_duration":
            turn.ended = True
            self._is_over = not turn.tasks or ends_on_verdict(turn)
        elif record["attachment"]["type"] == "file":
            self._unattached.discard(Path(record["attachment"]["filename"]).name)

    def _take_prompt(self, prompt: str, record: Json, turn: Turn) -> None:
        """Handle a later prompt: a task's notification, an interruption or a person's words."""
        if "<task-notification>" in prompt:
            done = turn.tasks & set(re.findall(r"<task-id>(.*?)</task-id>", prompt))
            turn.tasks -= done
            if self._in_other_turn and (
                not done or record["type"] == "attachment"
            ):  # it joined the person's turn
                self._is_over = not turn.tasks
            else:
                turn.ended = False
                self._in_other_turn = False
        elif self._in_other_turn or self.tag in prompt:  # after Esc, a person may send the request again
            return
        elif prompt.startswith("[Request interrupted"):
            turn.ended = True
            turn.failure = base.INTERRUPTED
            self._is_over = True
        elif _is_typed(record):
            # It begins a turn of its own. Esc before any output has ended ours with no record.
            self._in_other_turn = True
            self._is_over = not turn.tasks
            turn.failure = None if turn.ended or reply_of(turn) else base.INTERRUPTED
            turn.ended = True
            turn.followed = True
        elif not record.get("isMeta") and not record.get("isCompactSummary"):
            turn.typed_into = True

    def _take_results(self, record: Json, turn: Turn) -> None:
        """Record how tool calls ended, the files that they wrote, and the tasks that began or stopped."""
        for block in record["message"]["content"]:
            commands.take_result(block, record.get("toolUseResult"), turn)
            if not block.get("is_error"):
                turn.written += self._files_by_call.pop(block["tool_use_id"], [])
        result = record["toolUseResult"]
        if task := result.get("backgroundTaskId") or (result.get("isAsync") and result.get("agentId")):
            turn.tasks.add(task)
        elif "stopped" in result.get("message", ""):  # no notification follows a stop
            turn.tasks.discard(result["task_id"])

    def _take_step(self, record: Json, turn: Turn) -> None:
        """Add the text, the tool calls and the usage of one of the model's messages to the turn."""
        message = record["message"]
        if self._unattached:
            turn.incomplete = True
            self._unattached = set()
        if record.get("isApiErrorMessage"):
            turn.ended = True
            self._is_over = True
            turn.failure = failure_of(
                texts(message["content"]), record.get("apiErrorStatus"), str(record.get("error"))
            )
            return
        # Each content block is a record of its own.
        message_id = message.get("id", "")
        self._joiner.add(turn, message_id, texts(message["content"]))
        if reason := message.get("stop_reason"):
            self._joiner.stopped(is_cut=reason == OUTPUT_LIMIT)
        for block in message["content"]:
            if block["type"] == "tool_use":
                turn.activity.append(activity_of(block["name"], block["input"], self._process.cwd))
                self._take_call(block, turn)
        if message["model"] != "<synthetic>":  # that name marks Claude Code's own words
            turn.model = message["model"]
            self.count(message_id, usage_of(message["usage"]), turn)

    def _take_call(self, call: Json, turn: Turn) -> None:
        """Record the files that a tool call would write, and any reply that it carries."""
        tool = call["name"]
        arguments = call["input"]
        commands.take_call(call, turn)
        self._files_by_call[call["id"]] = _files_written_by(tool, arguments)
        if tool in _SPEAKING_TOOLS:
            turn.messages[call["id"]] = arguments.get(_SPEAKING_TOOLS[tool]) or ""
        if tool == "ExitPlanMode":
            turn.written = [path for path in turn.written if path != arguments.get("planFilePath")]
            # Its dialog holds the turn open, and any answer to that is the person's to give.
            turn.ended = gave_verdict(turn)
            self._is_over = turn.ended


def _files_written_by(tool: str, arguments: Json) -> list[str]:
    """Return the files that a call of this tool would write."""
    if tool in ("Write", "Edit", "MultiEdit", "NotebookEdit"):
        return [arguments.get("file_path") or arguments["notebook_path"]]
    return written_by(arguments["command"]) if tool == "Bash" else []


def _is_typed(record: Json) -> bool:
    """Return whether the record is a prompt that came through the input box."""
    return bool(record["type"] == "user" and record.get("origin") == {"kind": "human"})


def _prompt(record: Json) -> str:
    """Return the text of a prompt that began a turn or joined one, and "" for any other record."""
    if record["type"] == "user":
        return texts(record["message"]["content"])
    if record["type"] == "attachment" and record["attachment"]["type"] == "queued_command":
        return texts(record["attachment"]["prompt"])
    return ""
