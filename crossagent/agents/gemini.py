"""Gemini CLI. Its transcript has no record for the end of a turn, so the screen must agree."""

import contextlib
import json
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from crossagent.agents import base
from crossagent.agents.base import Agent, Follower, Mark, Parcel, Reading, Turn
from crossagent.agents.jsonl import Json, JsonlFollower, sizes, texts
from crossagent.agents.parts import attached, cut
from crossagent.agents.setting import Launch, Setting
from crossagent.agents.shell import written_by
from crossagent.panes.processes import Process, ancestors, own_process
from crossagent.panes.screen import Screen
from crossagent.protocol.prompts import Letter

_MARGIN = 3  # " > " on the input's first row, and spaces on the others
_PLACEHOLDER = re.compile(r"Type your message or @path/to/file|Press '\w+' for \w+ mode\.")
_DIALOG = re.compile(r"^ *│ +● |^ *│.*([Ee]sc to|Enter to)", re.MULTILINE)
_GLOB = re.compile(r'[][{}*?"\\]|[+@!]\(')  # a mentioned path is taken as a pattern, with no way to escape
_IN_BACKGROUND = re.compile(r"Command moved to background \(PID: (\d+)")
_STATUS_ROWS = 8  # between the spinner and the input, in a narrow pane
_PART_BYTES, _PART_LINES, _LINE_UNITS = 1_000_000, 1999, 2000  # an attached file is cut beyond these
_CLOCK_SLACK = 2  # seconds by which a process's start time may be off


class Gemini(Agent):
    name = command = "gemini"
    title = "Gemini CLI"
    tested_version = "0.72.0"
    reset_command = "/clear"
    client_name = "gemini-cli-mcp-client"
    wait_seconds = 540  # a call times out at 600 s, with or without progress
    enter_delay = 0.06  # for 40 ms after a paste, Enter makes a new line
    exact_end = False
    expands_at_signs = True
    compaction_sign = b'{"$set":{"sessionId"'

    def recognises(self, process: Process) -> bool:
        path = process.command[0] if process.command else ""
        return process.program == "gemini" or bool(re.search(r"/gemini-cli/dist/index\.js$", path))

    def read_screen(self, process: Process, screen: Screen) -> Reading:
        if screen.title.startswith("✋"):
            return base.DIALOG
        box = _input_box(screen)
        if not box:
            if _DIALOG.search(screen.text):
                return base.DIALOG
            if screen.title.startswith(("✦", "⏲")):
                return base.BUSY
            return base.starting_or_unknown(process, "no input box at the cursor")
        status = " ".join(screen.rows[max(box.start - _STATUS_ROWS, 0) : box.start])
        if screen.title.startswith(("✦", "⏲")) or re.search(r"\(esc\s+to\s+cancel,\s+\d", status):
            return base.BUSY
        if screen.rows[box.start].startswith(" !"):
            return base.SHELL_MODE
        draft = "\n".join(row[_MARGIN:] for row in screen.rows[box.start : box.stop])
        at_start = (screen.cursor_x, screen.cursor_y) == (_MARGIN, box.start)
        if not (at_start and draft.startswith("  ") and _PLACEHOLDER.fullmatch(" ".join(draft.split()))):
            return replace(base.DRAFT, draft=draft)
        return base.IDLE if _takes_pastes(process, screen) else base.STARTING

    def pack(self, process: Process, letter: Letter) -> Parcel:
        """In a paste, any `@word` that resembles a file's name is rewritten; in an attached file, none."""
        folder = _project_folder(process)  # the one place outside the project that raises no dialog
        if not folder or _GLOB.search(str(folder)):
            return self.inline(letter)
        longest = max(len(line.encode("utf-16-le")) // 2 for line in letter.body.split("\n"))
        if longest > _LINE_UNITS or "\0" in letter.body:
            # Only a file with this suffix is attached as text with no line shortened.
            return attached(letter, cut(letter.body, _PART_BYTES, _PART_BYTES), folder, _mention, ".svg")
        text = letter.body.replace("\r\n", "\r\r\n")  # attaching drops one CR before a newline
        return attached(letter, cut(text, _PART_BYTES, _PART_LINES), folder, _mention)

    def mark(self, process: Process) -> Mark:
        return sizes(_live_chats(process))

    def follow(self, process: Process, nonce: str, mark: Mark) -> Follower:
        return GeminiFollower(process, nonce, mark)

    def continues(self, process: Process, screen: Screen, conversation: str, since: float) -> bool:
        # /clear begins a new file. Nothing says which pane a file belongs to, so any new one raises doubt.
        chats = _live_chats(process)
        minute = f"session-{datetime.fromtimestamp(since, UTC):%Y-%m-%dT%H-%M}"
        others = [chat for chat in chats if chat.stem != conversation and chat.stem >= minute]
        return any(chat.stem == conversation for chat in chats) and all(
            _began(chat) < since for chat in others
        )

    def settings(self, serve: list[str]) -> Sequence[Setting]:
        path, server = _home(own_process()) / ".gemini/settings.json", ("mcpServers", "crossagent")
        return [
            Setting(path, (*server, "command"), serve[0]),
            Setting(path, (*server, "args"), [*serve[1:]]),
            Setting(path, (*server, "trust"), True, approves=True),
        ]

    def skill_folder(self) -> Path:
        return _home(own_process()) / ".agents/skills"

    def read_only(self, folder: Path, scratch: Path) -> Launch:
        return Launch(["gemini", "--policy", str(Path(__file__).with_suffix(".toml"))])


class GeminiFollower(JsonlFollower):
    def __init__(self, process: Process, nonce: str, mark: Mark) -> None:
        super().__init__(nonce, mark)
        self._process = process
        self._marked = [*map(Path, mark)]
        self._prompt_id = ""
        self._all_attached = True
        self._calls_seen: set[str] = set()
        self._taken_back = self._replaying = self._over = False

    def poll(self) -> Turn | None:
        """No record says that a background command has ended, so its process does."""
        if turn := super().poll():
            turn.tasks = {pid for pid in turn.tasks if self._process in ancestors(Process(int(pid)))}
        return turn

    def candidates(self) -> Iterable[Path]:
        return {*self._marked, *_live_chats(self._process)}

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
        if self._over:
            return
        # Compaction, also in mid-turn, writes its summary and the kept messages anew, and then a patch.
        if self._replaying or "sessionId" in record.get("$set", {}):
            self._replaying = "$patch" not in record
        elif "$rewindTo" in record or self._prompt_id in record.get("$patch", {}).get("removeIds", []):
            self._taken_back = True
        elif record["type"] == "gemini" and isinstance(record["content"], str):  # else not the model's words
            self._take_step(record, turn)
        elif record["type"] == "user":
            self._take_prompt(record, turn)
        elif record["type"] == "info" and re.match(r"Request cancelled|User cancelled", record["content"]):
            turn.ended, turn.failure, self._over = True, base.INTERRUPTED, True
        elif record["type"] == "error" and (self._taken_back or "API Error" in record["content"]):
            turn.ended, turn.failure, self._over = True, f"had an API error: {record['content']}", True

    def _take_prompt(self, record: Json, turn: Turn) -> None:
        is_result = any("functionResponse" in part for part in record["content"])
        if is_result or texts(record["content"]).startswith("System: "):
            turn.ended = False
        elif record["id"] != self._prompt_id:
            # A prompt waits for the turn before it, so what follows is another turn's.
            turn.typed_into, turn.ended, self._over = not turn.ended, True, True
            turn.followed = True

    def _take_step(self, record: Json, turn: Turn) -> None:
        """A step that calls a tool is first written like an answer, then again at each change of the call."""
        if not self._all_attached:
            turn.warnings.append(base.NOT_ATTACHED)
            self._all_attached = True
        calls = record.get("toolCalls") or []
        turn.messages[record["id"]] = record["content"]
        turn.ended = bool(record["content"]) and not calls
        for call in calls:
            if call["status"] == "success" and call["id"] not in self._calls_seen:
                self._calls_seen.add(call["id"])
                turn.written += _targets(call["name"], call["args"])
                if background := _IN_BACKGROUND.match(str(call.get("resultDisplay"))):
                    turn.tasks.add(background[1])


def _targets(tool: str, arguments: Json) -> list[str]:
    if tool == "run_shell_command":
        return [str(Path(arguments.get("dir_path", ""), each)) for each in written_by(arguments["command"])]
    return [arguments["file_path"]] if tool in ("write_file", "replace") else []


def _input_box(screen: Screen) -> range | None:
    """The input has no frame in most terminals. The hidden cursor is in it while it has the focus."""

    def is_inner(row: str) -> bool:
        return not row[:_MARGIN].strip()

    rows, cursor = screen.rows, screen.cursor_y
    top = next((n for n in reversed(range(len(rows[: cursor + 1]))) if not is_inner(rows[n])), None)
    if top is None or screen.cursor_x < _MARGIN or rows[top][:_MARGIN].rstrip() not in (" >", " *", " !"):
        return None
    stop = next((n for n in range(cursor + 1, len(rows)) if not is_inner(rows[n])), len(rows))
    return range(top, max(n for n in range(cursor, stop) if rows[n] or n == cursor) + 1)


def _takes_pastes(process: Process, screen: Screen) -> bool:
    """The input is drawn before it takes a paste. The banner comes after, but may be off or scrolled away."""
    if process.age() > base.START_SECONDS or re.search(r"Gemini\s+CLI\s+v|Tips for getting", screen.text):
        return True
    folder = _project_folder(process)
    with contextlib.suppress(OSError):
        prompts = folder and (folder / "logs.json").stat()
        return bool(
            prompts and prompts.st_size > len("[]") and prompts.st_mtime > time.time() - process.age()
        )
    return False


def _mention(path: Path) -> str:
    return "@" + re.sub(r"[^\w/.\-\x80-\U0010ffff]", r"\\\g<0>", str(path))


def _home(process: Process) -> Path:
    return process.folder("GEMINI_CLI_HOME", "")


def _project_folder(process: Process) -> Path | None:
    home, cwd = _home(process) / ".gemini", str(process.cwd)
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        projects = json.loads((home / "projects.json").read_bytes())["projects"]
        return home / "tmp" / str(projects.get(cwd) or projects[cwd.lower()])  # lower case on macOS
    return None


def _live_chats(process: Process) -> list[Path]:
    """Those of the project that were written since the process began."""
    folder, began = _project_folder(process), time.time() - process.age() - _CLOCK_SLACK
    chats = []
    for chat in folder.glob("chats/session-*.jsonl") if folder else []:
        with contextlib.suppress(OSError):
            chats += [chat] * (chat.stat().st_mtime >= began)
    return chats


def _began(chat: Path) -> float:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError), chat.open("rb") as file:
        return datetime.fromisoformat(json.loads(file.readline())["startTime"]).timestamp()
    return time.time()
