"""Where Copilot CLI keeps its files, and what the user has set in them."""

from pathlib import Path
from typing import Any

from crossagent.agents.user_files import read_settings, value_at
from crossagent.panes.processes import Process, own_process


def home(process: Process) -> Path:
    return process.folder("COPILOT_HOME", ".copilot")


def user_file(name: str) -> Path:
    return home(own_process()) / name


def servers_file() -> Path:
    return user_file("mcp-config.json")


def user_setting(key: str) -> Any:
    return read_settings(user_file("settings.json")).get(key)


def obstacles() -> list[str]:
    found = []
    disabled = user_setting("disabledMcpServers")
    if isinstance(disabled, list) and "crossagent" in disabled:
        found.append(f"{user_file('settings.json')} has it in disabledMcpServers. Take it out of that list.")
    tools = value_at(read_settings(servers_file()), "mcpServers", "crossagent", "tools")
    if isinstance(tools, list) and {"*", "discuss"}.isdisjoint(map(str, tools)):
        found.append(f'{servers_file()} limits mcpServers.crossagent.tools. Set that to ["*"].')
    return found
