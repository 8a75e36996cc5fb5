"""Codex CLI. Its threads run in one daemon that all panes share, and no file ties a thread to a pane."""

import contextlib
import json
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path

from crossagent.agents import base
from crossagent.agents.base import Agent, Follower, Mark, Parcel, Reading, Turn
from crossagent.agents.codex_daemon import loads_skill
from crossagent.agents.jsonl import Json, JsonlFollower, sizes, texts
from crossagent.agents.setting import Launch, Setting
from crossagent.agents.shell import written_by
from crossagent.errors import CrossagentError
from crossagent.panes.processes import Process, own_process
from crossagent.panes.screen import Screen
from crossagent.protocol.prompts import Letter

_MAX_PASTE = 1_048_000  # characters; above 2**20 Codex keeps the text and refuses to send it
_SPINNER = re.compile("[\u2801-\u28ff] ")
_TERMINAL = re.compile(r"session(?: ID |_id\W+)(\d+)")  # in a tool's result, and in a script's
_ID_LENGTH = 36
_TAIL_BYTES = 400_000


class Codex(Agent):
    name = command = "codex"
    title = "Codex CLI"
    tested_version = "0.177.3"
    reset_command = "/clear"
    client_name = "codex-mcp-client"
    wait_seconds = 280  # a call times out at 300 s, with or without progress
    compaction_sign = b'"type":"compacted"'
    thread_variable = "CODEX_THREAD_ID"

    def recognises(self, process: Process) -> bool:
        return bool(re.fullmatch(r"codex(-(x86_64|aarch64)-[\w-]+)?", process.program))

    def read_screen(self, process: Process, screen: Screen) -> Reading:
        if re.match(r"\[ . \] Action Required", screen.title):
            return Reading("blocked", "an approval dialog is open, which a person must answer")
        box = _input_rows(screen)
        if not screen.cursor_visible or not box:
            menu = re.search(r"^ *› \d\. |[Ee]nter to c|esc to (cancel|close)", screen.text, re.MULTILINE)
            if menu or _SPINNER.match(screen.title):
                return base.DIALOG if menu else base.BUSY
            return base.starting_or_unknown(process, "no input box at the cursor")
        above = "".join(screen.rows[max(box.start - 6, 0) : box.start])
        below = "".join(screen.rows[box.stop :])  # while text streams, the sign is here
        if _SPINNER.match(screen.title) or "esc to interrupt)" in above or "esc to interr" in below:
            return base.BUSY
        if screen.rows[box.start].startswith("!"):
            return base.SHELL_MODE
        reading = base.drafted("\n".join(screen.bright_rows[box.start : box.stop])[2:])
        # The input box is drawn while the thread still loads; the status line comes after.
        loaded = any(re.search(r" · [~/…]", row) for row in screen.rows[box.stop :])
        return reading if loaded or reading.draft or process.age() > base.START_SECONDS else base.STARTING

    def pack(self, process: Process, letter: Letter) -> Parcel:
        """A paste turns CR into LF. A skill that a prompt names joins it exactly, so one carries CRLF."""
        if "\r\n" not in letter.body:
            return self.inline(letter)
        name = f"crossagent-{letter.nonce}"
        front = f"---\nname: {name}\ndescription: One crossagent request. Never use it unless named.\n---\n"
        skill = _home(process) / "skills" / name / "SKILL.md"
        return Parcel(f"Do as ${name} says. {letter.ending}", {skill: front + letter.body})

    def takes(self, process: Process, parcel: Parcel) -> bool:
        return all(
            loads_skill(_home(process), process.cwd or Path(), each.parent.name) for each in parcel.files
        )

    def inline(self, letter: Letter) -> Parcel:
        parcel = super().inline(letter)
        if len(parcel.text) > _MAX_PASTE:
            raise CrossagentError(
                "Codex takes at most a million characters. Send a smaller part of the change."
            )
        return parcel

    def mark(self, process: Process) -> Mark:
        return sizes(_live_rollouts(_home(process)))

    def follow(self, process: Process, nonce: str, mark: Mark) -> Follower:
        return CodexFollower(_home(process), nonce, mark)

    def continues(self, process: Process, screen: Screen, conversation: str, since: float) -> bool:
        home = _home(process)
        loaded = dict(_loaded_threads(home))
        if conversation not in loaded:
            return False
        # /clear loads a new thread. When there is one, only the title says whose it is.
        return max(loaded.values()) < since or _is_titled(screen, home, conversation)

    def likeness(self, process: Process, screen: Screen, thread: str) -> int:
        home = _home(process)
        if self.read_screen(process, screen).state != "busy":
            return 0
        prompt = "".join(_last_prompt(home, thread).split())[-60:]
        shows_prompt = bool(prompt) and prompt in "".join(screen.text.split())
        calls_us = bool(re.search(r"Calling\s+crossagent\.|mcp__crossagent__", screen.text))
        return 1 + 2 * _is_titled(screen, home, thread) + 4 * shows_prompt + calls_us

    def settings(self, serve: list[str]) -> Sequence[Setting]:
        path, table = _home(own_process()) / "config.toml", ("mcp_servers", "crossagent")
        return [
            Setting(path, (*table, "command"), serve[0]),
            Setting(path, (*table, "args"), [*serve[1:]]),
            # In code mode a call that outlasts its script is never picked up again.
            Setting(path, (*table, "omit_tools_from"), ["code_mode", "deferred"]),
            Setting(path, (*table, "default_tools_approval_mode"), "approve", approves=True),
        ]

    def read_only(self, folder: Path, scratch: Path) -> Launch:
        return Launch(["codex", "--sandbox", "read-only", "--ask-for-approval", "never"])


class CodexFollower(JsonlFollower):
    def __init__(self, home: Path, nonce: str, mark: Mark) -> None:
        super().__init__(nonce, mark)
        self._home = home
        self._marked = [*map(Path, mark)]
        self._turn_id = ""
        self._skill = f"crossagent-{nonce}"
        self._lacks_skill = False
        self._terminals: set[str] = set()

    def candidates(self) -> Iterable[Path]:
        return {*self._marked, *_live_rollouts(self._home)}

    def begins(self, record: Json, path: Path) -> str | None:
        if self.tag not in _prompt(record):
            return None
        self._turn_id = record["payload"]["turn_id"]
        self._lacks_skill = f"Do as ${self._skill}" in _prompt(record)
        return path.stem[-_ID_LENGTH:]

    def take(self, record: Json, turn: Turn) -> None:
        event = record["payload"]
        if self._lacks_skill and event.get("role") == "user":
            self._lacks_skill = f"<name>{self._skill}</name>" not in texts(event["content"])
        self._track_terminals(record, turn)
        turn.followed |= turn.ended and bool(_prompt(record))
        if turn.ended or record["type"] != "event_msg" or event["turn_id"] != self._turn_id:
            return
        if event["type"] == "turn_aborted":
            turn.ended, turn.failure = True, base.INTERRUPTED
        elif event["type"] == "task_complete":
            turn.ended, turn.messages["last"] = True, event["last_agent_message"] or ""
            turn.warnings += [base.NOT_ATTACHED] * self._lacks_skill
            if event.get("error"):
                turn.failure = f"had an API error: {event['error']['message']}"
        elif _prompt(record):
            turn.typed_into = True
        elif event["item"].get("status") == "completed":
            item = event["item"]
            turn.written += (
                item["changes"] if item["type"] == "FileChange" else written_by(item["command"][-1])
            )

    def _track_terminals(self, record: Json, turn: Turn) -> None:
        """A command may outlast the turn. Those that still run include earlier turns', which are not ours."""
        event = record["payload"]
        if done := event.get("item", {}).get("process_id"):
            self._terminals.discard(done)
            turn.tasks.discard(done)
        elif not turn.ended and "output" in event:
            self._terminals.update(_TERMINAL.findall(texts(event["output"])))
        elif not turn.ended and record["type"] == "world_state":
            known = event["state"]["command_sessions"]["sessions"]
            turn.tasks |= {id_ for id_ in self._terminals if known.get(id_, {}).get("status") == "Running"}


def _input_rows(screen: Screen) -> range | None:
    """From the nearest glyph at or above the cursor. Rules and shading depend on the terminal."""
    rows = screen.rows
    top = next((n for n in range(screen.cursor_y, -1, -1) if rows[n][:1].strip()), None)
    if top is None or not rows[top].startswith(("›", "»", "!")):
        return None
    below = range(screen.cursor_y + 1, len(rows))
    return range(top, next((n for n in below if not rows[n].startswith("  ")), len(rows)))


def _prompt(record: Json) -> str:
    item = record["payload"].get("item") or {}
    return texts(item["content"]) if item.get("type") == "UserMessage" else ""


def _home(process: Process) -> Path:
    return process.folder("CODEX_HOME", ".codex")


def _loaded_threads(home: Path) -> Iterator[tuple[str, float]]:
    for lock in home.glob("thread-writer-locks/[0-9a-f]*.lock"):
        with contextlib.suppress(OSError):
            yield lock.stem, lock.stat().st_mtime


def _rollouts_near(home: Path, moment: float, pattern: str) -> Iterator[Path]:
    """Rollouts are filed by the local day on which their thread began; the daemon's zone may not be ours."""
    for days in (0, -1, 1):
        day = date.fromtimestamp(moment) + timedelta(days)
        yield from (home / f"sessions/{day:%Y/%m/%d}").glob(f"rollout-*{pattern}.jsonl")


def _rollout(home: Path, thread: str) -> Path | None:
    with contextlib.suppress(ValueError, OverflowError, OSError):
        began = int(thread[:8] + thread[9:13], 16) / 1000  # a version 7 UUID starts with its time
        return next(_rollouts_near(home, began, thread), None)
    return None


def _live_rollouts(home: Path) -> set[Path]:
    """Those that a prompt could go to now, found without walking years of sessions."""
    loaded = [thread for thread, _ in _loaded_threads(home)]
    if loaded:
        return {path for thread in loaded if (path := _rollout(home, thread))}
    return set(_rollouts_near(home, time.time(), ""))


def _last_records(path: Path | None, holding: str) -> Iterator[Json]:
    """Newest first, from the end of the file."""
    with contextlib.suppress(OSError), (path or Path()).open("rb") as file:
        file.seek(max(file.seek(0, 2) - _TAIL_BYTES, 0))
        for line in reversed(file.read().split(b"\n")):
            if holding.encode() in line:
                with contextlib.suppress(ValueError):
                    yield json.loads(line)


def _last_prompt(home: Path, thread: str) -> str:
    with contextlib.suppress(LookupError, TypeError, AttributeError):
        return next(filter(None, map(_prompt, _last_records(_rollout(home, thread), '"UserMessage"'))), "")
    return ""


def _is_titled(screen: Screen, home: Path, thread: str) -> bool:
    name = next(_last_records(home / "session_index.jsonl", thread), {}).get("thread_name")
    return thread[:20] in screen.title or (bool(name) and f"{name} | " in screen.title)
