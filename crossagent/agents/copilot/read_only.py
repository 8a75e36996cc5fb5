"""The user's own Copilot CLI, with no tool that can write.

Tools are taken away, because a saved approval or `allow-all` outranks any mode. The shell comes back only
for a profile's checks.
"""

from crossagent.agents.copilot import settings
from crossagent.agents.setting import Launch
from crossagent.agents.user_files import read_settings, value_at
from crossagent.config import Profile
from crossagent.errors import CrossagentError

_READING = ("view", "grep", "glob")
_SHELL = ("bash", "read_bash", "stop_bash")


def launch(profile: Profile) -> Launch:
    return Launch(["copilot", "--mode=interactive", *flags(profile)], {"COPILOT_ALLOW_ALL": "false"})


def flags(profile: Profile) -> list[str]:
    tools = [*_READING, *_SHELL] if profile.allow else _READING
    chosen = {"--model": profile.model, "--reasoning-effort": profile.effort}
    servers = read_settings(settings.servers_file()).get("mcpServers")
    return [
        f"--available-tools={','.join(tools)}",
        "--disable-builtin-mcps",
        *(f"--disable-mcp-server={name}" for name in (servers if isinstance(servers, dict) else ())),
        *(f"{flag}={value}" for flag, value in chosen.items() if value),
        *(_only_these_commands(profile.allow) if profile.allow else ()),
    ]


def _only_these_commands(checks: tuple[str, ...]) -> list[str]:
    """No rule denies all but some commands, so each that the user has approved for good is denied by name."""
    mode = settings.user_setting("defaultPermissionMode")
    if mode not in (None, "manual"):
        raise CrossagentError(
            f"GitHub Copilot CLI cannot be held to `allow` while its defaultPermissionMode is {mode}. "
            "Set that to manual, or take `allow` out of the profile."
        )
    others = [
        command
        for command in _approved_commands()
        if not any(f"{check} ".startswith(f"{command} ") for check in checks)
    ]
    return [
        *(f"--allow-tool=shell({check}:*)" for check in checks),
        "--deny-tool=write",
        *(f"--deny-tool=shell({command})" for command in others),
    ]


def _approved_commands() -> list[str]:
    """In any repository: which one a worktree counts as is Copilot's own affair."""
    places = read_settings(settings.user_file("permissions-config.json")).get("locations")
    commands = {
        str(command)
        for place in (places.values() if isinstance(places, dict) else ())
        for approval in value_at(place, "tool_approvals") or ()
        for command in value_at(approval, "commandIdentifiers") or ()
    }
    return sorted(commands)
