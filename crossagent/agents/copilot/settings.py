"""Finds Copilot CLI's files, and reads what the user has set in them."""

from pathlib import Path

from crossagent.agents.terminal.processes import Process, own_process
from crossagent.agents.user_files import read_settings, value_at

_HOOKS_OFF_SETTINGS = ("disableAllHooks", "allowManagedHooksOnly")


def home(process: Process) -> Path:
    """Return the folder of this process's settings, sessions and logs."""
    return process.folder("COPILOT_HOME", ".copilot")


def user_file(name: str) -> Path:
    """Return the path of a file in the caller's own Copilot folder."""
    return home(own_process()) / name


def servers_file() -> Path:
    """Return the file that lists the user's MCP servers."""
    return user_file("mcp-config.json")


def server_names() -> list[str]:
    """Return the names of the user's MCP servers."""
    servers = read_settings(servers_file()).get("mcpServers")
    return [*servers] if isinstance(servers, dict) else []


def settings_files(folder: Path) -> list[Path]:
    """Return the files that can hold settings or hooks for a session in this folder, Claude Code's too."""
    top = next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), folder)
    files = [user_file("config.json"), user_file("settings.json"), *user_file("hooks").glob("*.json")]
    for project in dict.fromkeys((top, folder)):
        for pattern in (".github/copilot/settings*.json", ".claude/settings*.json", ".github/hooks/*.json"):
            files += project.glob(pattern)
    return files


def why_hooks_are_off(folder: Path) -> str | None:
    """Name the setting that turns hooks off in this folder, if there is one."""
    for path in settings_files(folder):
        if key := next(filter(read_settings(path).get, _HOOKS_OFF_SETTINGS), None):
            return f"{key} in {path}"
    return None


def obstacles() -> list[str]:
    """Describe each setting that hides our tools from Copilot CLI, with its remedy."""
    found = []
    disabled = read_settings(user_file("settings.json")).get("disabledMcpServers")
    if isinstance(disabled, list) and "crossagent" in disabled:
        found.append(f"{user_file('settings.json')} has it in disabledMcpServers. Take it out of that list.")
    tools = value_at(read_settings(servers_file()), "mcpServers", "crossagent", "tools")
    if isinstance(tools, list) and {"*", "discuss"}.isdisjoint(map(str, tools)):
        found.append(f'{servers_file()} limits mcpServers.crossagent.tools. Set that to ["*"].')
    return found
