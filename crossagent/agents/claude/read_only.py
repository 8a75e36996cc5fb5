"""Starts the user's own Claude Code with no tool that can write, where `sandbox.py` cannot be used.

All their settings load as usual. Tools are taken away, because a saved allow rule outranks any mode.
Bash goes too: such a rule would let it write, and `grep -r` reads what a deny rule forbids.
If the peer has allowed commands, Bash stays, behind a hook that refuses every other command.
"""

import json
from pathlib import Path

from crossagent.agents import allowed_commands
from crossagent.agents.claude import settings
from crossagent.agents.setting import Launch
from crossagent.agents.terminal.processes import own_process
from crossagent.agents.user_files import value_at
from crossagent.config import Profile
from crossagent.errors import CrossagentError

_READ_TOOLS = "Read,Grep,Glob"
_LIMITS = (
    "--strict-mcp-config",
    *("--disallowedTools", "mcp__*"),  # this covers built-in servers, and those of the user's default agent
    *("--permission-mode", "dontAsk"),  # nobody watches the pane, so what would ask is refused
)
_HOOKS_OFF_SETTINGS = ("disableAllHooks", "allowManagedHooksOnly", "strictPluginOnlyCustomization")
_HOOKS_OFF_VARIABLES = ("CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE")


def launch(folder: Path, scratch: Path, profile: Profile) -> Launch:
    """Return the command that starts a read-only peer. Its hook's settings file is written in `scratch`."""
    argv = command(profile, with_shell=bool(profile.allow))
    if profile.allow:
        require_hooks(folder)
        # Setting disableAllHooks here outranks a project file that sets it later.
        guard_settings = {"disableAllHooks": False, **allowed_commands.hooks(profile.allow)}
        (scratch / "settings.json").write_text(json.dumps(guard_settings))
        argv += ["--settings", str(scratch / "settings.json")]
    return Launch(argv)


def command(profile: Profile, with_shell: bool) -> list[str]:
    """Return the command line that chooses its tools, its model and its effort."""
    argv = ["claude", "--tools", f"{_READ_TOOLS},Bash" if with_shell else _READ_TOOLS, *_LIMITS]
    if profile.model:
        argv.append(f"--model={profile.model}")
    if profile.effort:
        argv.append(f"--effort={profile.effort}")
    return argv


def require_hooks(folder: Path) -> None:
    """Raise `CrossagentError` if the hook that holds it to the allowed commands would not run."""
    if cause := why_hooks_are_off(folder):
        raise CrossagentError(
            f"Claude Code cannot be held to the checks in `allow`: {cause} turns off the hook that "
            "refuses other commands. Remove that, or `allow`."
        )


def why_hooks_are_off(folder: Path) -> str | None:
    """Name the setting or variable that turns hooks off in this folder, if there is one."""
    own = own_process()
    for path in settings.settings_files(own, folder):
        values = settings.read_json(path)
        names = [key for key in _HOOKS_OFF_SETTINGS if values.get(key)]
        names += [name for name in _HOOKS_OFF_VARIABLES if value_at(values, "env", name)]
        if names:
            return f"{names[0]} in {path}"
    return next(filter(own.variable, _HOOKS_OFF_VARIABLES), None)
