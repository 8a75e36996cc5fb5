"""Supports OpenCode in a pane; see doc/agents/opencode.md."""

import re
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

from crossagent.agents import base
from crossagent.agents.base import Agent, Offsets, Paste, ScreenState, TranscriptReader
from crossagent.agents.opencode import read_only
from crossagent.agents.opencode.hooks import OpenCodeHooks
from crossagent.agents.opencode.keymap import find_submit_key
from crossagent.agents.opencode.obstacles import find_obstacles
from crossagent.agents.opencode.screen import read_input
from crossagent.agents.opencode.sessions import present_session, shows_session
from crossagent.agents.opencode.settings import denied_files, loaded_guidelines, user_folder
from crossagent.agents.opencode.transcript import OpenCodeReader, database_of
from crossagent.agents.setting import Launch, Setting
from crossagent.agents.terminal.processes import Process, own_process
from crossagent.agents.terminal.screen import Screen
from crossagent.config import Profile
from crossagent.debug import passed_over
from crossagent.prompts.prompt import Prompt

_NAME = re.compile(r"\.?opencode(-cli|-(linux|darwin)-[\w-]+|-[\d.]+|-wrapped|\.exe)?")
_SHELLS = ("sh", "bash", "zsh", "fish")
_ONE_READ = 3800  # bytes of a prompt that, with its heading, fit a terminal's input queue


class OpenCode(Agent):
    """OpenCode's full-screen interface."""

    name = command = "opencode"
    title = "OpenCode"
    tested_version = "1.19.5"
    oldest_version = "1.14.48"
    reset_command = "/new"
    guideline_files = ("AGENTS.md",)
    client_name = "opencode"
    wait_seconds = 50  # a call times out after 60 s without progress
    without_input = ("acp", "agent", "debug", "mcp", "run", "serve", "web")
    hooks = OpenCodeHooks()
    command_marker = "OPENCODE_PID"
    session_variables = ("AGENT", "OPENCODE", "OPENCODE_PID")

    def recognises(self, process: Process) -> bool:
        if process.program.lstrip("-") in _SHELLS:
            return False
        return any(map(_NAME.fullmatch, (process.program, process.source.rpartition("/")[2])))

    def folder(self, process: Process) -> Path | None:
        return _binary(process).cwd  # `opencode PATH` changes to that folder

    def loaded_guidelines(self, process: Process) -> Sequence[str]:
        return loaded_guidelines(_binary(process))

    def submit_key(self, process: Process) -> str:
        return find_submit_key(_binary(process))

    def read_screen(self, process: Process, screen: Screen) -> ScreenState:
        if "--mini" in process.command:
            return base.unknown("the --mini interface is not supported: start OpenCode without that flag")
        return read_input(process, screen)

    def pack(self, process: Process, prompt: Prompt) -> Paste:
        """Paste a short prompt as it is, and a long one as the path of an `.svg` file.

        OpenCode replaces such a path with the file's exact text.
        """
        # If OpenCode died within a long paste, its shell would get the rest as typed lines.
        if len(prompt.body.encode()) < _ONE_READ:
            return self.inline(prompt)
        path = database_of(_binary(process)).with_name(f"crossagent-{prompt.nonce}.svg")
        return Paste(str(path), {path: self.inline(prompt).text})

    def readable_folder(self, process: Process) -> Path | None:
        return process.temporary_folder / "opencode"

    def denied_files(self, process: Process, worktree: Path) -> list[str]:
        return denied_files(process, worktree)

    def transcript_offsets(self, process: Process) -> Offsets:
        return {str(database_of(_binary(process))): int(time.time() * 1000)}

    def follow(self, process: Process, nonce: str, mark: Offsets) -> TranscriptReader:
        path, since = next(iter((mark or self.transcript_offsets(process)).items()))
        return OpenCodeReader(Path(path), nonce, since)

    def conversation(self, process: Process, screen: Screen | None) -> str | None:
        return present_session(database_of(_binary(process)), screen, time.time() - process.age())

    def continues(self, process: Process, screen: Screen, conversation: str, since: float) -> bool:
        return shows_session(database_of(_binary(process)), screen, conversation, since)

    def settings(self, serve: list[str]) -> Sequence[Setting]:
        folder = user_folder(own_process())
        commented = folder / "opencode.jsonc"  # where both exist, this one wins
        path = commented if commented.exists() else folder / "opencode.json"
        server = ("mcp", "crossagent")
        return [Setting(path, (*server, "type"), "local"), Setting(path, (*server, "command"), [*serve])]

    def obstacles(self, folder: Path) -> list[str]:
        return find_obstacles(own_process(), folder)

    def read_only(self, folder: Path, scratch: Path, profile: Profile) -> Launch:
        return read_only.launch(folder, scratch, profile)


def _binary(process: Process) -> Process:
    """Return OpenCode's own process. Older npm packages start it from a script, in another folder."""
    if process.command != process.argv:
        with passed_over(psutil.Error, SystemError):
            children = (Process(child.pid) for child in psutil.Process(process.pid).children())
            return next((child for child in children if _NAME.fullmatch(child.program)), process)
    return process
