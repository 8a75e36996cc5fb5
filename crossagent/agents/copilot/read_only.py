"""Starts the user's own Copilot CLI with no tool that can write.

Tools are taken away, because a saved approval or `allow-all` outranks any mode. If the peer has allowed
commands, the shell stays, behind a hook that refuses every other command.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from crossagent.agents import allowed_commands
from crossagent.agents.copilot import settings
from crossagent.agents.setting import Launch
from crossagent.config import Profile
from crossagent.errors import CrossagentError

_READ_TOOLS = "view,grep,glob"
_SHELL_TOOLS = "bash,read_bash,stop_bash"


def launch(folder: Path, scratch: Path, profile: Profile) -> Launch:
    """Return the command that starts a read-only peer in a pane."""
    return Launch(["copilot", "--mode=interactive", *flags(folder, scratch, profile)])


def flags(folder: Path, scratch: Path, profile: Profile) -> list[str]:
    """Return the flags that limit the tools, turn MCP servers off and choose the model."""
    tools = f"{_READ_TOOLS},{_SHELL_TOOLS}" if profile.allow else _READ_TOOLS
    chosen = {"--model": profile.model, "--reasoning-effort": profile.effort}
    arguments = [
        f"--available-tools={tools}",
        "--disable-builtin-mcps",
        *(f"--disable-mcp-server={name}" for name in settings.server_names()),
        *(f"{flag}={value}" for flag, value in chosen.items() if value),
    ]
    if profile.allow:
        plugin = scratch / "guard"
        _write_guard_plugin(folder, plugin, profile.allow)
        arguments.append(f"--plugin-dir={plugin}")
    return arguments


def _write_guard_plugin(folder: Path, plugin: Path, allowed: Sequence[str]) -> None:
    """Write a plugin whose hook refuses all but the allowed commands. Raise an error if hooks are off.

    A plugin is the only way to add a hook for a single run. Copilot takes one in Claude Code's format.
    """
    if cause := settings.why_hooks_are_off(folder):
        raise CrossagentError(
            f"GitHub Copilot CLI cannot be held to the checks in `allow`: {cause} turns off "
            "the hook that refuses other commands. Remove that, or `allow`."
        )
    plugin.mkdir(exist_ok=True)
    (plugin / "plugin.json").write_text(json.dumps({"name": "crossagent-checks", "hooks": "hooks.json"}))
    (plugin / "hooks.json").write_text(json.dumps(allowed_commands.hooks(allowed)))
