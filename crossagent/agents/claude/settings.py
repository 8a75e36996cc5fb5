"""Where Claude Code keeps its settings and its state."""

import json
import sys
from pathlib import Path

from crossagent.agents.jsonl import Json
from crossagent.debug import passed_over
from crossagent.panes.processes import Process

MANAGED = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")


def read_json(path: Path) -> Json:
    """As Claude Code reads it: a byte order mark may lead, and a file with a comment sets nothing."""
    with passed_over(OSError, ValueError):
        value = json.loads(path.read_bytes())
        return value if isinstance(value, dict) else {}
    return {}


def home(process: Process) -> Path:
    return process.folder("CLAUDE_CONFIG_DIR", ".claude")


def state_file(process: Process) -> Path:
    return process.folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"


def session(process: Process) -> Json:
    """What the process says of itself: its conversation, and whether it is idle, busy or waiting."""
    own = read_json(home(process) / f"sessions/{process.pid}.json")
    # Opening the list of sessions moves the conversation to a background process, which the pane shows.
    if job := own.get("parkedJobId"):
        return next((each for each in background_sessions(process) if each.get("jobId") == job), {})
    return own


def background_sessions(process: Process) -> list[Json]:
    return [
        each for each in map(read_json, home(process).glob("sessions/*.json")) if each.get("kind") == "bg"
    ]


def managed_files() -> list[Path]:
    return [MANAGED / "managed-settings.json", *sorted(MANAGED.glob("managed-settings.d/*.json"))]


def project_files(folder: Path) -> list[Path]:
    return [folder / ".claude/settings.json", folder / ".claude/settings.local.json"]


def settings_files(process: Process, folder: Path) -> list[Path]:
    """A later one overrides an earlier one."""
    return [home(process) / "settings.json", *project_files(folder), *managed_files()]


def may_use_vim_keys(process: Process) -> bool:
    paths = [state_file(process), *settings_files(process, process.cwd or Path())]
    has_own_settings = any(word.startswith("--settings") for word in process.argv)
    return has_own_settings or any(read_json(path).get("editorMode") == "vim" for path in paths)
