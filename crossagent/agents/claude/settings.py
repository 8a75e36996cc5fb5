"""Finds and reads the files in which Claude Code keeps its settings and its state."""

import json
import re
import sys
from pathlib import Path

from crossagent.agents import guideline_files
from crossagent.agents.jsonl import Json
from crossagent.agents.terminal.processes import Process
from crossagent.changes.workspace import locate
from crossagent.debug import passed_over

MANAGED = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")
LOCAL_FILE = ".claude/settings.local.json"
NO_FILES_FLAG = "--setting-sources="  # it then loads only managed settings and those of `--settings`
# Without this, `@.env` in a message attaches that file.
NO_ATTACHMENTS = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
_GUIDELINES_OFF_FLAGS = {"--bare", "--safe-mode", NO_FILES_FLAG}
_GUIDELINES_OFF_VARIABLES = ("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE")
_READS_AGENTS_MD = (2, 1, 358)  # this is the oldest release that was seen to read AGENTS.md


def read_json(path: Path) -> Json:
    """Read a file as Claude Code does: a byte order mark may lead, and a file with a comment sets nothing."""
    with passed_over(OSError, ValueError):
        value = json.loads(path.read_bytes())
        return value if isinstance(value, dict) else {}
    return {}


def home(process: Process) -> Path:
    """Return the folder of this process's settings, sessions and transcripts."""
    return process.folder("CLAUDE_CONFIG_DIR", ".claude")


def user_file(process: Process) -> Path:
    """Return the file of the user's settings for all projects."""
    return home(process) / "settings.json"


def state_file(process: Process) -> Path:
    """Return the file that holds the MCP servers, and the user's answers about trust and API keys."""
    return process.folder("CLAUDE_CONFIG_DIR", "") / ".claude.json"


def own_session(process: Process) -> Json:
    """Return the process's own report: its conversation, and whether it is idle, busy or waiting."""
    return read_json(home(process) / f"sessions/{process.pid}.json")


def session(process: Process) -> Json:
    """Return the state of the session that this process's pane shows."""
    own = own_session(process)
    # Opening the list of sessions moves the conversation to a background process, which the pane shows.
    if job := own.get("parkedJobId"):
        return next((state for state in background_sessions(process) if state.get("jobId") == job), {})
    return own


def background_sessions(process: Process) -> list[Json]:
    """Return the state of every session that runs in a background process."""
    states = map(read_json, home(process).glob("sessions/*.json"))
    return [state for state in states if state.get("kind") == "bg"]


def managed_files() -> list[Path]:
    """Return the files of settings that an administrator imposes, with the strongest last."""
    return [MANAGED / "managed-settings.json", *sorted(MANAGED.glob("managed-settings.d/*.json"))]


def main_checkout(folder: Path) -> Path | None:
    """Return the folder whose local settings a linked worktree shares, or None outside such a worktree."""
    workspace = locate(folder)
    common_dir = workspace.common_dir
    if common_dir and common_dir != workspace.git_dir and common_dir.name == ".git":
        return common_dir.parent
    return None


def project_files(folder: Path) -> list[Path]:
    """Return the project's settings files for a session in this folder, with the strongest last."""
    files = [folder / ".claude/settings.json", folder / LOCAL_FILE]
    if main := main_checkout(folder):
        files.append(main / LOCAL_FILE)
    return files


def settings_files(process: Process, folder: Path) -> list[Path]:
    """Return all settings files for a session in this folder, with the strongest last."""
    return [user_file(process), *project_files(folder), *managed_files()]


def may_use_vim_keys(process: Process) -> bool:
    """Return whether the input may be in vim mode. Settings on the command line may turn that on."""
    paths = [state_file(process), *settings_files(process, process.cwd or Path())]
    has_own_settings = any(word.startswith("--settings") for word in process.argv)
    return has_own_settings or any(read_json(path).get("editorMode") == "vim" for path in paths)


def loaded_guidelines(process: Process) -> list[str]:
    """Return the guideline files that this process has loaded. With no CLAUDE.md, it reads AGENTS.md."""
    if any(map(process.variable, _GUIDELINES_OFF_VARIABLES)) or _GUIDELINES_OFF_FLAGS & set(process.argv):
        return []
    folders = guideline_files.folders_down_to(process.cwd)
    files = guideline_files.present(folders, "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
    version = tuple(map(int, re.findall(r"\d+", str(session(process).get("version")))))
    if not files and version >= _READS_AGENTS_MD:
        files = guideline_files.present(folders, "AGENTS.md")
    return guideline_files.named_from_top([*files, *guideline_files.imported_by(files)], folders)
