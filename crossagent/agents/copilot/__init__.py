"""The agent module for GitHub Copilot CLI."""

from collections.abc import Sequence
from pathlib import Path

from crossagent.agents.base import Agent, Offsets, Paste, ScreenState, TranscriptReader
from crossagent.agents.copilot import pastes, read_only, sessions, settings
from crossagent.agents.copilot.hooks import CopilotHooks
from crossagent.agents.copilot.screen import read_screen
from crossagent.agents.copilot.transcript import CopilotReader
from crossagent.agents.jsonl import shows_since, sizes
from crossagent.agents.setting import Launch, Setting
from crossagent.agents.terminal.processes import Process
from crossagent.agents.terminal.screen import Screen
from crossagent.config import Profile
from crossagent.prompts.prompt import Prompt


class Copilot(Agent):
    """Copilot CLI in a pane, as a peer or as the driver."""

    name = sessions.PROGRAM
    command = sessions.PROGRAM
    title = "GitHub Copilot CLI"
    tested_version = "1.0.102"
    oldest_version = "1.0.102"
    reset_command = "/clear"
    guideline_files = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
    client_name = "copilot-cli"
    wait_seconds = 160  # a call times out at 180 s
    exact_end = False  # its transcript ends each step alike, so the screen must agree that a turn is over
    drops_prompts = True
    changes_worktree = True
    compaction_sign = b'"type":"session.compaction_complete"'
    without_input = ("-p", "--prompt", "--acp", "--server", "--headless", "login", "mcp", "update")
    hooks = CopilotHooks()
    command_marker = "COPILOT_AGENT_SESSION_ID"
    session_variables = (
        "COPILOT_CLI",
        "COPILOT_AGENT_SESSION_ID",
        "COPILOT_LOADER_PID",
        "COPILOT_CLI_BINARY_VERSION",
        "COPILOT_CLI_RESOLVED_DIST_DIR",
    )

    def folder(self, process: Process) -> Path | None:
        """Return the folder of its latest session. `/cwd` and `/worktree` move a session, not the process."""
        latest = max(sessions.open_in(process), key=sessions.Session.used_at, default=None)
        return (latest and latest.folder) or process.cwd

    def loaded_guidelines(self, process: Process) -> Sequence[str]:
        return () if "--no-custom-instructions" in process.command else self.guideline_files

    def read_screen(self, process: Process, screen: Screen) -> ScreenState:
        return read_screen(process, screen)

    def pack(self, process: Process, prompt: Prompt) -> Paste:
        return pastes.pack(prompt, self.folder(process) or Path())

    def readable_folder(self, process: Process) -> Path | None:
        return None if "--disallow-temp-dir" in process.argv else process.temporary_folder

    def transcript_offsets(self, process: Process) -> Offsets:
        return sizes(session.events for session in sessions.open_in(process))

    def follow(self, process: Process, nonce: str, mark: Offsets) -> TranscriptReader:
        return CopilotReader(process, nonce, mark)

    def conversation(self, process: Process, screen: Screen | None) -> str | None:
        session = sessions.on_screen(process, screen.title if screen else None)
        return session.id if session else None

    def continues(self, process: Process, screen: Screen, conversation: str, since: float) -> bool:
        return self.conversation(process, screen) == conversation

    def has_prompts(self, process: Process, screen: Screen) -> bool:
        latest = max(sessions.open_in(process), key=sessions.Session.used_at, default=None)
        session = sessions.on_screen(process, screen.title) or latest
        return session is not None and shows_since({str(session.events): 0}, b'"type":"user.message"')

    def settings(self, serve: list[str]) -> Sequence[Setting]:
        """Return the entry for our MCP server. Approvals hold for one repository only, so there is none."""
        path = settings.servers_file()
        server = ("mcpServers", "crossagent")
        return [Setting(path, (*server, "command"), serve[0]), Setting(path, (*server, "args"), [*serve[1:]])]

    def obstacles(self, folder: Path) -> list[str]:
        return settings.obstacles()

    def read_only(self, folder: Path, scratch: Path, profile: Profile) -> Launch:
        return read_only.launch(folder, scratch, profile)
