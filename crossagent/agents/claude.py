"""Claude Code."""

import contextlib
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from crossagent.agents import base
from crossagent.agents.base import Agent, Follower, Mark, Parcel, Reading, Turn
from crossagent.agents.jsonl import Json, JsonlFollower, sizes, texts
from crossagent.agents.parts import attached, cut
from crossagent.agents.setting import Launch, Setting
from crossagent.agents.shell import written_by
from crossagent.panes.processes import Process, own_process
from crossagent.panes.screen import Screen
from crossagent.protocol.prompts import Letter

_PROMPT = "❯\xa0"  # menus put a plain space after the same arrow
_PART_BYTES, _PART_LINES = 30_000, 1500  # a file over about 25,000 tokens is named, not attached
_WAITING = {"permission prompt": "a permission dialog is open", "input needed": "it asks a question"}


class Claude(Agent):
    name = command = "claude"
    title = "Claude Code"
    tested_version = "2.1.358"
    reset_command = "/clear"
    client_name = "claude-code"
    wait_seconds = 110  # at 120 s a call moves to the background
    expands_at_signs = True
    compaction_sign = b'"subtype":"compact_boundary"'

    def recognises(self, process: Process) -> bool:
        path = process.command[0] if process.command else ""
        return process.program == "claude" or bool(
            re.search(r"/claude/versions/|/claude-code/cli\.js$", path)
        )

    def read_screen(self, process: Process, screen: Screen) -> Reading:
        session = _session(process)
        status = session.get("status")
        box = screen.ruled_box((_PROMPT, "!"))
        if status == "waiting":
            what = _WAITING.get(session.get("waitingFor", ""))
            return Reading("blocked", f"{what}, which a person must answer") if what else base.DIALOG
        if status == "busy" or (box and "esc to interrupt" in "".join(screen.rows[box.stop :])):
            return base.BUSY
        if not box:
            asks = re.search(r"^ *❯ |Enter to confirm|[Ee]sc to cancel", screen.text, re.MULTILINE)
            return (
                base.DIALOG
                if asks
                else base.unknown("no input box at the cursor")
                if status
                else base.STARTING
            )
        if screen.rows[box.start].startswith("!"):
            return base.SHELL_MODE
        # A start-up offer can still appear over the input box until the session says that it is idle.
        if status not in ("idle", "shell") and (session or process.age() < base.START_SECONDS):
            return base.STARTING
        shown, bright = (
            "\n".join(rows[box.start : box.stop])[2:] for rows in (screen.rows, screen.bright_rows)
        )
        # A placeholder is dim but for its first character, which is under the cursor.
        return base.IDLE if len(bright) == 1 < len(shown) else base.drafted(bright)

    def pack(self, process: Process, letter: Letter) -> Parcel:
        """A paste turns tabs into spaces; an attached file does not."""
        # Attaching drops up to two CRs before a newline, so two more keep CRLF as it was.
        text = letter.body.replace("\r\n", "\r\r\r\n")
        session = _session(process)
        known = next(iter(_transcripts(process)), None)
        cwd = re.sub(r"[^A-Za-z0-9]", "-", session.get("cwd") or str(process.cwd))
        project = known.parent if known else _home(process) / "projects" / cwd
        # The one folder outside the project that a --restricted session may attach from.
        folder = project / session.get("sessionId", "crossagent") / "tool-results"
        return attached(letter, cut(text, _PART_BYTES, _PART_LINES), folder, '@"{}"'.format)

    def mark(self, process: Process) -> Mark:
        return sizes(_transcripts(process))

    def follow(self, process: Process, nonce: str, mark: Mark) -> Follower:
        return ClaudeFollower(process, nonce, mark)

    def continues(self, process: Process, screen: Screen, conversation: str, since: float) -> bool:
        return _session(process).get("sessionId") == conversation

    def settings(self, serve: list[str]) -> Sequence[Setting]:
        home = _home(own_process())
        state = (home if own_process().variable("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
        return [
            # Without alwaysLoad the model sees only the tools' names until it searches for them.
            Setting(
                state,
                ("mcpServers", "crossagent"),
                {"type": "stdio", "command": serve[0], "args": [*serve[1:]], "alwaysLoad": True},
            ),
            Setting(
                home / "settings.json",
                ("permissions", "allow"),
                "mcp__crossagent",
                in_list=True,
                approves=True,
            ),
        ]

    def skill_folder(self) -> Path:
        return _home(own_process()) / "skills"

    def read_only(self, folder: Path, scratch: Path) -> Launch:
        # --restricted skips the user's settings, where a saved allow rule would let a command write.
        flags = "--restricted --strict-mcp-config --permission-mode dontAsk --tools Read,Grep,Glob,Bash"
        return Launch(["claude", *flags.split()])


class ClaudeFollower(JsonlFollower):
    def __init__(self, process: Process, nonce: str, mark: Mark) -> None:
        super().__init__(nonce, mark)
        self._process = process
        self._paths = [*map(Path, mark)]
        self._calls: dict[str, list[str]] = {}
        self._unattached: set[str] = set()
        self._over = False
        self._aside = False  # in a person's own turn, while a task of ours runs

    def candidates(self) -> Iterable[Path]:
        self._paths = self._paths or _transcripts(self._process)
        return self._paths

    def begins(self, record: Json, path: Path) -> str | None:
        prompt = _prompt(record)
        self._unattached = set(re.findall(r"crossagent-\w+-\d+\.md", prompt))
        return path.stem if self.tag in prompt else None

    def take(self, record: Json, turn: Turn) -> None:
        if record.get("isSidechain"):
            return
        if self._over:
            turn.followed |= _is_typed(record)
        elif prompt := _prompt(record):
            self._take_prompt(prompt, record, turn)
        elif self._aside:
            return
        elif record["type"] == "user":
            self._take_results(record, turn)
        elif record["type"] == "assistant":
            self._take_step(record, turn)
        elif record.get("subtype") == "turn_duration":
            turn.ended = True
            self._over = not turn.tasks or turn.ends_on_verdict
        elif record["attachment"]["type"] == "file":
            self._unattached.discard(Path(record["attachment"]["filename"]).name)

    def _take_prompt(self, prompt: str, record: Json, turn: Turn) -> None:
        if "<task-notification>" in prompt:
            done = turn.tasks & set(re.findall(r"<task-id>(.*?)</task-id>", prompt))
            turn.tasks -= done
            if self._aside and (not done or record["type"] == "attachment"):  # it joined the person's turn
                self._over = not turn.tasks
            else:
                turn.ended = self._aside = False
        elif self._aside or self.tag in prompt:  # after Esc, a person may send the request again
            return
        elif prompt.startswith("[Request interrupted"):
            turn.ended, turn.failure, self._over = True, base.INTERRUPTED, True
        elif _is_typed(record):
            # It begins a turn of its own. Esc before any output has ended ours with no record.
            self._aside, self._over = True, not turn.tasks
            turn.failure = None if turn.ended or turn.text else base.INTERRUPTED
            turn.ended = turn.followed = True
        elif not record.get("isMeta") and not record.get("isCompactSummary"):
            turn.typed_into = True

    def _take_results(self, record: Json, turn: Turn) -> None:
        for block in record["message"]["content"]:
            if not block.get("is_error"):
                turn.written += self._calls.pop(block["tool_use_id"], [])
        result = record["toolUseResult"]
        if task := result.get("backgroundTaskId") or (result.get("isAsync") and result.get("agentId")):
            turn.tasks.add(task)
        elif "stopped" in result.get("message", ""):  # no notification follows a stop
            turn.tasks.discard(result["task_id"])

    def _take_step(self, record: Json, turn: Turn) -> None:
        message = record["message"]
        if self._unattached:
            turn.warnings.append(base.NOT_ATTACHED)
            self._unattached = set()
        if record.get("isApiErrorMessage"):
            turn.ended, self._over = True, True
            turn.failure = f"had an API error: {texts(message['content'])}"
            return
        # Each content block is a record of its own.
        id_ = message.get("id", "")
        turn.messages[id_] = turn.messages.get(id_, "") + texts(message["content"])
        for block in message["content"]:
            if block["type"] == "tool_use":
                self._calls[block["id"]] = _targets(block["name"], block["input"])


def _targets(tool: str, arguments: Json) -> list[str]:
    if tool in ("Write", "Edit", "MultiEdit", "NotebookEdit"):
        return [arguments.get("file_path") or arguments["notebook_path"]]
    return written_by(arguments["command"]) if tool == "Bash" else []


def _is_typed(record: Json) -> bool:
    return bool(record["type"] == "user" and record.get("origin") == {"kind": "human"})


def _prompt(record: Json) -> str:
    """The text of a prompt, whether it began a turn or joined one. Other records repeat prompts."""
    if record["type"] == "user":
        return texts(record["message"]["content"])
    if record["type"] == "attachment" and record["attachment"]["type"] == "queued_command":
        return texts(record["attachment"]["prompt"])
    return ""


def _home(process: Process) -> Path:
    return process.folder("CLAUDE_CONFIG_DIR", ".claude")


def _session(process: Process) -> Json:
    with contextlib.suppress(OSError, ValueError, TypeError):
        return dict(json.loads((_home(process) / f"sessions/{process.pid}.json").read_bytes()))
    return {}


def _transcripts(process: Process) -> list[Path]:
    session = _session(process).get("sessionId")
    return list(_home(process).glob(f"projects/*/{session}.jsonl")) if session else []
