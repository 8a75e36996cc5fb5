"""Supports Codex CLI. Its threads run in one daemon that all panes share, and no file says whose is whose."""

import re
from collections.abc import Sequence
from pathlib import Path

from crossagent.agents.base import Agent, Offsets, Paste, ScreenState, TranscriptReader, only
from crossagent.agents.codex import read_only, sandbox_needs, settings, transcript
from crossagent.agents.codex.denied_files import denied_files
from crossagent.agents.codex.hooks import CodexHooks
from crossagent.agents.codex.sandbox import launch as launch_sandboxed
from crossagent.agents.codex.sandbox import reloaded_settings
from crossagent.agents.codex.screen import SPINNER, folder_in_status, read_screen
from crossagent.agents.codex.transcript import CodexReader
from crossagent.agents.jsonl import sizes
from crossagent.agents.setting import Launch, Setting
from crossagent.agents.terminal.processes import Process, own_process
from crossagent.agents.terminal.screen import Screen
from crossagent.config import Profile
from crossagent.errors import CrossagentError
from crossagent.model.sandbox import Sandbox
from crossagent.prompts.prompt import Prompt

_MAX_PASTE = 1_048_000  # characters; above 2**20 Codex keeps the text and refuses to send it


class Codex(Agent):
    """Codex CLI in a pane, as a driver or as a peer."""

    name = command = "codex"
    title = "Codex CLI"
    tested_version = "0.177.3"
    oldest_version = "0.160.1"
    reset_command = "/clear"
    guideline_files = ("AGENTS.md",)
    client_name = "codex-mcp-client"
    wait_seconds = 280  # a call times out at 300 s, with or without progress
    compaction_sign = b'"type":"compacted"'
    thread_variable = "CODEX_THREAD_ID"
    without_input = ("app-server", "e", "exec", "mcp-server", "review")
    hooks = CodexHooks()
    command_marker = "CODEX_THREAD_ID"
    session_variables = (
        "CODEX_THREAD_ID",
        "CODEX_SESSION_ID",
        "CODEX_TOOL_CALL_ID",
        "CODEX_PERMISSION_PROFILE",
        "CODEX_SANDBOX",
        "CODEX_SANDBOX_NETWORK_DISABLED",
        "CODEX_CI",
        "NO_COLOR",
    )

    def recognises(self, process: Process) -> bool:
        return bool(re.fullmatch(r"codex(-(x86_64|aarch64)-[\w-]+)?", process.program))

    def is_headless(self, process: Process) -> bool:
        """Take the daemon for a window, as it runs the threads of the windows, and none of `codex exec`."""
        if "app-server" in process.command:
            return "--listen" not in process.command
        return super().is_headless(process) or "exec" in process.command

    def folder(self, process: Process) -> Path | None:
        return settings.working_folder(process)

    def folder_on_screen(self, process: Process, screen: Screen) -> Path | None:
        return folder_in_status(process, screen)

    def loaded_guidelines(self, process: Process) -> Sequence[str]:
        return settings.loaded_guidelines(process)

    def submit_key(self, process: Process) -> str:
        return settings.submit_key(process)

    def read_screen(self, process: Process, screen: Screen) -> ScreenState:
        return read_screen(process, screen)

    def inline(self, prompt: Prompt) -> Paste:
        paste = super().inline(prompt)
        if len(paste.text) > _MAX_PASTE:
            raise CrossagentError(
                "Codex takes at most a million characters. Send a smaller part of the change."
            )
        return paste

    def readable_folder(self, process: Process) -> Path | None:
        return process.temporary_folder

    def denied_files(self, process: Process, worktree: Path) -> list[str]:
        return denied_files(process, worktree)

    def transcript_offsets(self, process: Process) -> Offsets:
        return sizes(transcript.live_rollouts(settings.home(process)))

    def follow(self, process: Process, nonce: str, offsets: Offsets) -> TranscriptReader:
        return CodexReader(settings.home(process), nonce, offsets, self.folder(process))

    def conversation(self, process: Process, screen: Screen | None) -> str | None:
        """Return the thread whose last prompt or name the pane shows. A call names its own thread."""
        if not screen:
            return None
        home = settings.home(process)
        loaded = [thread for thread, _ in transcript.loaded_threads(home)]
        on_screen = [thread for thread in loaded if screen.shows_end_of(transcript.last_prompt(home, thread))]
        return only(on_screen) or only(
            [thread for thread in on_screen or loaded if _is_titled(screen, home, thread)]
        )

    def continues(self, process: Process, screen: Screen, conversation: str, since: float) -> bool:
        home = settings.home(process)
        loaded = dict(transcript.loaded_threads(home))
        if conversation not in loaded:
            return False
        # /clear loads a new thread. When there is one, only the title says whose it is.
        return max(loaded.values()) < since or _is_titled(screen, home, conversation)

    def thread_score(self, process: Process, screen: Screen, thread: str) -> int:
        home = settings.home(process)
        if self.read_screen(process, screen).state != "busy":
            return 0
        shows_prompt = screen.shows_end_of(transcript.last_prompt(home, thread))
        calls_us = bool(re.search(r"Calling\s+crossagent\.|mcp__crossagent__", screen.text))
        evidence = [(shows_prompt, 4), (_is_titled(screen, home, thread), 2), (calls_us, 1)]
        return 1 + sum(weight for is_seen, weight in evidence if is_seen)

    def settings(self, serve: list[str]) -> Sequence[Setting]:
        path = settings.home(own_process()) / "config.toml"
        table = ("mcp_servers", "crossagent")
        return [
            Setting(path, (*table, "command"), serve[0]),
            Setting(path, (*table, "args"), [*serve[1:]]),
            # In code mode a call that outlasts its script is never picked up again.
            Setting(path, (*table, "omit_tools_from"), ["code_mode", "deferred"]),
            Setting(path, (*table, "default_tools_approval_mode"), "approve", approves=True),
        ]

    def obstacles(self, folder: Path) -> list[str]:
        return settings.obstacles(folder)

    def read_only(self, folder: Path, scratch: Path, profile: Profile) -> Launch:
        return read_only.launch(folder, scratch, profile)

    def why_no_sandbox(self, folder: Path, in_pane: bool) -> str | None:
        return sandbox_needs.why_no_sandbox(folder, in_pane)

    def sandboxed(self, scratch: Path, profile: Profile, sandbox: Sandbox) -> Launch:
        return launch_sandboxed(scratch, profile, sandbox)

    def reloaded_settings(self, worktree: Path) -> list[Path]:
        return reloaded_settings(worktree)


def _is_titled(screen: Screen, home: Path, thread: str) -> bool:
    """Return whether the pane's title holds the thread's id or name, among the items that the user chose."""
    items = [item.strip() for item in SPINNER.sub("|", screen.title).split("|")]
    return thread[:20] in screen.title or transcript.thread_name(home, thread) in items
