"""The agent module for Claude Code."""

import re
from collections.abc import Sequence
from pathlib import Path

from crossagent.agents.base import Agent, Offsets, Paste, ScreenState, TranscriptReader
from crossagent.agents.claude import keymap, read_only
from crossagent.agents.claude.denials import denied_files
from crossagent.agents.claude.hooks import ClaudeHooks
from crossagent.agents.claude.obstacles import obstacles_in
from crossagent.agents.claude.sandbox import launch_sandboxed
from crossagent.agents.claude.sandbox_needs import why_no_sandbox
from crossagent.agents.claude.screen import read_screen
from crossagent.agents.claude.settings import (
    home,
    loaded_guidelines,
    own_session,
    session,
    state_file,
    user_file,
)
from crossagent.agents.claude.transcript import ClaudeReader, has_typed_prompt, transcripts
from crossagent.agents.jsonl import sizes
from crossagent.agents.parts import attached, cut
from crossagent.agents.setting import Launch, Setting
from crossagent.agents.terminal.keys import ENTER
from crossagent.agents.terminal.processes import Process, own_process
from crossagent.agents.terminal.screen import Screen
from crossagent.config import Profile
from crossagent.model.sandbox import Sandbox
from crossagent.prompts.prompt import Prompt

# Claude Code only names a file of over about 25,000 tokens, and does not attach it.
_PART_BYTES = 30_000
_PART_LINES = 1500
# The native installer, npm, Homebrew and Nix put the program at these paths.
_INSTALLED = re.compile(r"/claude/versions/[^/]+$|/claude-code/cli\.js$|/\.?claude(\.exe|-(un)?wrapped)?$")
_SHELLS = ("bash", "-bash", "zsh", "-zsh", "fish", "-fish", "sh")  # most processes in panes are these


class Claude(Agent):
    """Claude Code in a pane, as a peer or as the driver."""

    name = "claude"
    command = "claude"
    title = "Claude Code"
    tested_version = "2.1.358"
    oldest_version = "2.1.226"
    reset_command = "/clear"
    guideline_files = ("CLAUDE.md",)
    changes_worktree = True
    client_name = "claude-code"
    wait_seconds = 110  # at 120 s a call moves to the background
    expands_at_signs = True
    compaction_sign = b'"subtype":"compact_boundary"'
    without_input = ("-p", "--print", "mcp")
    hooks = ClaudeHooks()
    command_marker = "CLAUDE_CODE_SESSION_ID"
    session_variables = (
        "AI_AGENT",
        "CLAUDECODE",
        "CLAUDE_CODE_CHILD_NOTES_DIR",
        "CLAUDE_CODE_CHILD_SESSION",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_EXECPATH",
        "CLAUDE_CODE_MESSAGING_SOCKET",
        "CLAUDE_CODE_MESSAGING_TOKEN",
        "CLAUDE_CODE_SESSION_ATTENDED",
        "CLAUDE_CODE_SESSION_ID",
        "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
        "CLAUDE_EFFORT",
        "CLAUDE_PID",
        "CLAUDE_PROJECT_DIR",
        "GIT_EDITOR",
    )

    def recognises(self, process: Process) -> bool:
        if process.program in _SHELLS:
            return False
        return process.program == "claude" or any(
            map(_INSTALLED.search, (*process.command[:1], process.source))
        )

    def loaded_guidelines(self, process: Process) -> Sequence[str]:
        return loaded_guidelines(process)

    def is_headless(self, process: Process) -> bool:
        """Go by the way in that it names to its hooks, as its window also opens on input from a pipe."""
        entry = own_process().variable("CLAUDE_CODE_ENTRYPOINT") or ""
        return entry.startswith("sdk") or not self.takes_input(process)

    def submit_key(self, process: Process) -> str:
        if "--safe-mode" in process.argv or process.variable("CLAUDE_CODE_SAFE_MODE") in ("1", "true"):
            return ENTER  # it then ignores the keymap
        return keymap.submit_key(home(process) / "keybindings.json")

    def read_screen(self, process: Process, screen: Screen) -> ScreenState:
        return read_screen(process, screen)

    def pack(self, process: Process, prompt: Prompt) -> Paste:
        """Put the prompt in attached files, because a paste would turn its tabs into spaces."""
        folder = self.readable_folder(process)
        return attached(prompt, cut(prompt.body, _PART_BYTES, _PART_LINES), folder, '@"{}"'.format)

    def readable_folder(self, process: Process) -> Path:
        state = session(process)
        transcript = next(iter(transcripts(process)), None)
        cwd = re.sub(r"[^A-Za-z0-9]", "-", state.get("cwd") or str(process.cwd))
        project = transcript.parent if transcript else home(process) / "projects" / cwd
        # This is the only folder outside the project that a --restricted session may attach from.
        return project / str(state.get("sessionId", "crossagent")) / "tool-results"

    def denied_files(self, process: Process, worktree: Path) -> list[str]:
        return denied_files(process, worktree)

    def transcript_offsets(self, process: Process) -> Offsets:
        return sizes(transcripts(process))

    def follow(self, process: Process, nonce: str, mark: Offsets) -> TranscriptReader:
        return ClaudeReader(process, nonce, mark)

    def conversation(self, process: Process, screen: Screen | None) -> str | None:
        own = own_session(process)
        return None if own.get("parkedJobId") else own.get("sessionId")

    def continues(self, process: Process, screen: Screen, conversation: str, since: float) -> bool:
        state = session(process)
        # We cannot determine which background session a pane has switched to.
        return state.get("sessionId") == conversation and state.get("kind") != "bg"

    def has_prompts(self, process: Process, screen: Screen) -> bool:
        return any(map(has_typed_prompt, transcripts(process)))

    def settings(self, serve: list[str]) -> Sequence[Setting]:
        return [
            # Without alwaysLoad the model sees only the tools' names until it searches for them.
            Setting(
                state_file(own_process()),
                ("mcpServers", "crossagent"),
                {"type": "stdio", "command": serve[0], "args": [*serve[1:]], "alwaysLoad": True},
            ),
            Setting(
                user_file(own_process()),
                ("permissions", "allow"),
                "mcp__crossagent",
                in_list=True,
                approves=True,
            ),
        ]

    def obstacles(self, folder: Path) -> list[str]:
        return obstacles_in(folder)

    def skill_folder(self) -> Path:
        return home(own_process()) / "skills"

    def read_only(self, folder: Path, scratch: Path, profile: Profile) -> Launch:
        return read_only.launch(folder, scratch, profile)

    def why_no_sandbox(self, folder: Path, in_pane: bool) -> str | None:
        return why_no_sandbox(folder, in_pane)

    def sandboxed(self, scratch: Path, profile: Profile, sandbox: Sandbox) -> Launch:
        return launch_sandboxed(scratch, profile, sandbox, in_pane=True)
