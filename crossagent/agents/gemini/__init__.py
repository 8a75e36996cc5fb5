"""Supports Gemini CLI in a pane; see doc/agents/gemini.md."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from crossagent.agents.base import Agent, Offsets, Paste, ScreenState, TranscriptReader, only
from crossagent.agents.gemini import denials, keymap, obstacles, read_only, sandbox_needs
from crossagent.agents.gemini.hooks import GeminiHooks
from crossagent.agents.gemini.screen import read_screen
from crossagent.agents.gemini.settings import Settings, home, loaded_guidelines, project_folder, user_folder
from crossagent.agents.gemini.transcript import (
    GeminiReader,
    is_calling_tool,
    last_prompt,
    live_chats,
    start_time,
)
from crossagent.agents.jsonl import shows_since, sizes
from crossagent.agents.parts import attached, cut, folded
from crossagent.agents.setting import Launch, Setting
from crossagent.agents.terminal.processes import Process, own_process
from crossagent.agents.terminal.screen import Screen
from crossagent.config import Profile
from crossagent.prompts.prompt import Prompt

_SCRIPT = re.compile(r"/gemini-cli/(dist/index|bundle/gemini)\.js$")
_GLOB = re.compile(r'[][{}*?"\\]|[+@!]\(')  # a mentioned path is taken as a pattern, with no way to escape
# Gemini CLI cuts an attached file beyond these limits.
_PART_BYTES = 1_000_000
_PART_LINES = 1999
_LINE_UNITS = 2000


class Gemini(Agent):
    """Gemini CLI. Its transcript has no record for the end of a turn, so its screen must be at rest too."""

    name = command = "gemini"
    title = "Gemini CLI"
    tested_version = "0.72.0"
    oldest_version = "0.43.0"
    reset_command = "/clear"
    guideline_files = ("GEMINI.md",)
    client_name = "gemini-cli-mcp-client"
    wait_seconds = 540  # a call times out at 600 s, with or without progress
    enter_delay = 0.06  # for 40 ms after a paste, Enter makes a new line
    exact_end = False
    expands_at_signs = True
    sandbox_is_headless_only = True
    compaction_sign = b'{"$set":{"sessionId"'
    without_input = ("-p", "--prompt", "--acp")
    hooks = GeminiHooks()
    command_marker = "GEMINI_CLI"
    session_variables = ("GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_WORKTREE_HANDLED")

    def recognises(self, process: Process) -> bool:
        is_script = process.command != process.argv
        return process.program == "gemini" or (is_script and bool(_SCRIPT.search(process.source)))

    def loaded_guidelines(self, process: Process) -> Sequence[str]:
        return loaded_guidelines(process)

    def submit_key(self, process: Process) -> str:
        return keymap.submit_key(home(process) / ".gemini/keybindings.json")

    def read_screen(self, process: Process, screen: Screen) -> ScreenState:
        return read_screen(process, screen)

    def pack(self, process: Process, prompt: Prompt) -> Paste:
        """Attach the prompt as files where that is possible, and else paste it.

        In a paste, Gemini CLI rewrites any `@word` that resembles a file's name. In a file it rewrites none.
        """
        folder = project_folder(process)  # a file anywhere else outside the project raises a dialog
        attaches_nothing = Settings(process.cwd or Path()).value("ui.escapePastedAtSymbols")
        if not folder or _GLOB.search(str(folder)) or attaches_nothing:
            return self.inline(prompt)
        parts = cut(folded(prompt.body, _LINE_UNITS), _PART_BYTES, _PART_LINES)
        return attached(prompt, parts, folder, _mention)

    def readable_folder(self, process: Process) -> Path | None:
        return project_folder(process)

    def denied_files(self, process: Process, worktree: Path) -> list[str]:
        return denials.denied_globs(Settings(worktree))

    def transcript_offsets(self, process: Process) -> Offsets:
        return sizes(live_chats(process))

    def follow(self, process: Process, nonce: str, mark: Offsets) -> TranscriptReader:
        return GeminiReader(process, nonce, mark)

    def conversation(self, process: Process, screen: Screen | None) -> str | None:
        chats = live_chats(process)
        if not screen:
            return only([chat.stem for chat in chats if is_calling_tool(chat)])
        return only([chat.stem for chat in chats if screen.shows_end_of(last_prompt(chat))])

    def continues(self, process: Process, screen: Screen, conversation: str, since: float) -> bool:
        # /clear begins a new file. Nothing says which pane a file belongs to, so any new one raises doubt.
        chats = live_chats(process)
        minute = f"session-{datetime.fromtimestamp(since, UTC):%Y-%m-%dT%H-%M}"
        others = [chat for chat in chats if chat.stem != conversation and chat.stem >= minute]
        return any(chat.stem == conversation for chat in chats) and all(
            start_time(chat) < since for chat in others
        )

    def has_prompts(self, process: Process, screen: Screen) -> bool:
        # /clear begins an empty file, and leaves the prompts of the earlier ones in the scrollback.
        chats = live_chats(process)
        unanswered = [chat for chat in chats if not shows_since({str(chat): 0}, b'"type":"gemini"')]
        cleared_at = max(map(start_time, unanswered), default=0)
        return any(start_time(chat) > cleared_at and screen.shows_end_of(last_prompt(chat)) for chat in chats)

    def settings(self, serve: list[str]) -> Sequence[Setting]:
        path = user_folder() / "settings.json"
        server = ("mcpServers", "crossagent")
        return [
            Setting(path, (*server, "command"), serve[0]),
            Setting(path, (*server, "args"), [*serve[1:]]),
            Setting(path, (*server, "trust"), True, approves=True),
        ]

    def obstacles(self, folder: Path) -> list[str]:
        return obstacles.find_obstacles(folder)

    def skill_folder(self) -> Path:
        return home(own_process()) / ".agents/skills"

    def read_only(self, folder: Path, scratch: Path, profile: Profile) -> Launch:
        return read_only.launch(folder, scratch, profile)

    def why_no_sandbox(self, folder: Path, in_pane: bool) -> str | None:
        return sandbox_needs.why_no_sandbox(folder, in_pane)


def _mention(path: Path) -> str:
    """Return the `@path` that attaches this file, with its special characters escaped."""
    return "@" + re.sub(r"[^\w/.\-\x80-\U0010ffff]", r"\\\g<0>", str(path))
