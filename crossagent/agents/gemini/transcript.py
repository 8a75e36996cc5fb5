"""Reads Gemini CLI's transcripts, which are `tmp/PROJECT/chats/session-*.jsonl` in its folder."""

import json
import re
import time
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from crossagent.agents import base
from crossagent.agents.activity import activity_of
from crossagent.agents.api_errors import failure_of
from crossagent.agents.base import Offsets
from crossagent.agents.gemini.commands import command_run_by
from crossagent.agents.gemini.settings import project_folder
from crossagent.agents.jsonl import Json, JsonlReader, last_records, texts
from crossagent.agents.shell import written_by
from crossagent.agents.terminal.processes import Process, ancestors
from crossagent.debug import passed_over
from crossagent.model.notes import Note
from crossagent.model.records import Usage
from crossagent.model.turns import Turn
from crossagent.replies.turns import gave_verdict

_IN_BACKGROUND = re.compile(r"Command moved to background \(PID: (\d+)")
_OWN_PROMPT = re.compile(r"System: |Please continue\.$")
_CLOCK_SLACK = 2  # seconds by which a process's start time may be off


class GeminiReader(JsonlReader):
    """Follows one turn through the transcripts of a Gemini CLI."""

    def __init__(self, process: Process, nonce: str, mark: Offsets) -> None:
        super().__init__(nonce, mark)
        self._process = process
        self._marked = [*map(Path, mark)]
        self._prompt_id = ""
        self._all_attached = True
        self._calls_begun: set[str] = set()
        self._calls_succeeded: set[str] = set()
        self._taken_back = False  # the prompt was removed from the conversation
        self._replaying = False
        self._over = False
        self._sent_on = False  # a hook has tokens the model to go on
        self._is_continuing = False  # the agent has asked its model to go on
        self._cut_texts: dict[str, str] = {}  # the start of a step's text, by the id of the step that ends it
        self._files: dict[str, str] = {}  # what the turn has written, by file name

    def poll(self) -> Turn | None:
        """Read what is new, and drop the background commands that have exited. No record reports that."""
        if turn := super().poll():
            turn.tasks = {pid for pid in turn.tasks if self._process in ancestors(Process(int(pid)))}
        return turn

    def candidates(self) -> Iterable[Path]:
        return {*self._marked, *live_chats(self._process)}

    def begins(self, record: Json, path: Path) -> str | None:
        if record["type"] != "user":
            return None
        typed, *attachments = [part["text"] for part in record["content"]]
        if self.tag not in typed:
            return None
        self._prompt_id = record["id"]
        labels = "".join(text for text in attachments if text.startswith("\nContent from @"))
        self._all_attached = all(name in labels for name in re.findall(r"crossagent-\w+-\d+\.\w+", typed))
        return path.stem

    def take(self, record: Json, turn: Turn) -> None:
        """Update the turn from one record of the transcript."""
        if self._over:
            return
        # Compaction, also in mid-turn, writes its summary and the kept messages anew, and then a patch.
        if self._replaying or "sessionId" in record.get("$set", {}):
            self._replaying = "$patch" not in record
        elif "$rewindTo" in record or self._prompt_id in record.get("$patch", {}).get("removeIds", []):
            self._taken_back = True
        elif record["type"] == "gemini" and isinstance(record["content"], str):
            self._take_step(record, turn)
        elif record["type"] == "user":
            self._take_prompt(record, turn)
        elif record["type"] == "warning" and record["content"].startswith("Agent execution blocked"):
            self._sent_on = True  # an AfterAgent hook's reason follows as if it had been typed
        elif record["type"] == "info" and re.match(r"Request cancelled|User cancelled", record["content"]):
            self._fail(turn, base.INTERRUPTED)
        elif record["type"] == "error" and (self._taken_back or "API Error" in record["content"]):
            self._fail(turn, failure_of(record["content"]))

    def _fail(self, turn: Turn, failure: Note) -> None:
        """End the turn with this failure, and take no more records."""
        turn.failure = failure
        turn.ended = True
        self._over = True

    def _take_prompt(self, record: Json, turn: Turn) -> None:
        """Update the turn from a `user` record: a tool's result, the agent's own prompt, or a person's."""
        is_result = any("functionResponse" in part for part in record["content"])
        self._is_continuing = bool(_OWN_PROMPT.match(texts(record["content"])))
        if is_result or self._sent_on or self._is_continuing:
            turn.ended = False
            self._sent_on = False
        elif record["id"] != self._prompt_id:
            # A prompt waits for the turn before it, so what follows is another turn's.
            turn.typed_into = not turn.ended
            turn.ended = True
            turn.followed = True
            self._over = True

    def _take_step(self, record: Json, turn: Turn) -> None:
        """Update the turn from one response of the model.

        A step that calls a tool is first written like an answer, and again at each change of the call.
        """
        if not self._all_attached:
            turn.incomplete = True
            self._all_attached = True
        calls = record.get("toolCalls") or []
        self._take_text(record["id"], record["content"], turn)
        turn.ended = bool(record["content"]) and not calls
        self._take_usage(record, turn)
        for call in calls:
            if call["id"] not in self._calls_begun:
                self._calls_begun.add(call["id"])
                turn.activity.append(activity_of(call["name"], call["args"], self._process.cwd))
            if call["status"] == "success" and call["id"] not in self._calls_succeeded:
                self._calls_succeeded.add(call["id"])
                turn.written += _files_written_by(call["name"], call["args"])
                if background := _IN_BACKGROUND.match(str(call.get("resultDisplay"))):
                    turn.tasks.add(background[1])
                if call["name"] == "write_file":
                    self._files[Path(call["args"]["file_path"]).name] = call["args"]["content"]
            if ran := command_run_by(call):
                turn.ran[call["id"]] = ran
            elif call["status"] == "success":  # it was blocked after it had been announced
                turn.ran.pop(call["id"], None)
            if call["name"] == "exit_plan_mode":
                self._take_plan(call["args"], turn)

    def _take_text(self, step: str, text: str, turn: Turn) -> None:
        """Record a step's text, joined to the previous one if the output limit cut that in mid-sentence.

        The transcript trims each text, so only a small first letter shows that a sentence goes on.
        """
        if self._is_continuing and turn.messages and text[:1].islower():
            self._cut_texts[step] = turn.messages.popitem()[1] + " "
        self._is_continuing = False
        turn.messages[step] = self._cut_texts.get(step, "") + text

    def _take_usage(self, record: Json, turn: Turn) -> None:
        """Record the model and the tokens of one step."""
        turn.model = record.get("model") or turn.model
        with passed_over(LookupError, TypeError):
            tokens = record["tokens"]  # its input includes what was cached
            written = tokens["output"] + tokens.get("thoughts", 0)
            self.count(record["id"], Usage(input_tokens=tokens["input"], output_tokens=written), turn)

    def _take_plan(self, arguments: Json, turn: Turn) -> None:
        """Count a plan as a message, and end the turn if it has a verdict. A menu then offers to code."""
        name = Path(arguments["plan_filename"]).name
        turn.messages[name] = self._files.get(name, "")
        turn.written = [path for path in turn.written if Path(path).name != name]
        if gave_verdict(turn):
            turn.ended = True
            turn.ended_in_menu = True
            self._over = True


def _files_written_by(tool: str, arguments: Json) -> list[str]:
    """List the files that a call of this tool writes, as far as its arguments show."""
    if tool == "run_shell_command":
        return [str(Path(arguments.get("dir_path", ""), name)) for name in written_by(arguments["command"])]
    return [arguments["file_path"]] if tool in ("write_file", "replace") else []


def live_chats(process: Process) -> list[Path]:
    """List the project's transcripts that were written since the process began."""
    folder = project_folder(process)
    began = time.time() - process.age() - _CLOCK_SLACK
    chats = []
    for chat in folder.glob("chats/session-*.jsonl") if folder else []:
        with passed_over(OSError):
            if chat.stat().st_mtime >= began:
                chats.append(chat)
    return chats


def is_calling_tool(chat: Path) -> bool:
    """Return whether the transcript's last tool call still runs. It is written again when it ends."""
    with passed_over(LookupError, TypeError):
        step = next(last_records(chat, '"toolCalls":'), {})
        return any(call["status"] not in ("success", "error", "cancelled") for call in step["toolCalls"])
    return False


def last_prompt(chat: Path) -> str:
    """Return the text of the last prompt in a transcript, or an empty string."""
    with passed_over(LookupError, TypeError, AttributeError):
        users = (record for record in last_records(chat, '"type":"user"') if record.get("type") == "user")
        return next(filter(None, (texts(record["content"][:1]) for record in users)), "")
    return ""


def start_time(chat: Path) -> float:
    """Return when a transcript's conversation began, or the present time if that cannot be read."""
    with passed_over(OSError, ValueError, LookupError, TypeError), chat.open("rb") as file:
        return datetime.fromisoformat(json.loads(file.readline())["startTime"]).timestamp()
    return time.time()
