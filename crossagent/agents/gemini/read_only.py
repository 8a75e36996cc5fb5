"""Starts Gemini CLI with one more policy, which outranks every rule that allows."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from crossagent import environment
from crossagent.agents import allowed_commands
from crossagent.agents.gemini import policies
from crossagent.agents.gemini.commands import SHELL
from crossagent.agents.gemini.policies import ADMIN_TIER
from crossagent.agents.gemini.settings import Settings
from crossagent.agents.setting import Launch
from crossagent.agents.user_files import read_settings
from crossagent.config import Profile
from crossagent.errors import CrossagentError

POLICY = Path(__file__).with_suffix(".toml")
_TOP_PRIORITY = 999
# The file tools work outside the sandbox. So the search goes, and we are asked about each file to be read.
# A command in the background could turn a link to another file after we have answered.
_BESIDE_A_SANDBOX = (
    {"toolName": ["grep_search", "read_many_files"], "decision": "deny"},
    {"toolName": "read_file", "decision": "ask_user"},
    {"toolName": SHELL, "argsPattern": '"is_background":true', "decision": "deny"},
)


def launch(folder: Path, scratch: Path, profile: Profile, is_contained: bool = False) -> Launch:
    """Build the command line of a Gemini CLI that cannot write, or raise if our policy would not hold.

    With `is_contained` it keeps its shell, and the caller must set up its sandbox.
    """
    if profile.effort:
        raise CrossagentError(
            "Gemini CLI has no option for effort. Take `effort` out of this peer's table, and set "
            "thinkingConfig under modelConfigs in Gemini CLI's settings."
        )
    settings = Settings(folder)
    ours = POLICY
    if profile.allow or is_contained:
        ours = _write_policy(scratch / "policy.toml", profile.allow, is_contained)
    # Each flag replaces the paths that it would otherwise read, so they are named again.
    if policies.system_files():  # they make it ignore --admin-policy
        flag = "--policy"
        paths = [ours, *policies.user_paths(settings)]
    else:
        flag = "--admin-policy"
        paths = [ours, *policies.admin_paths(settings)]
    if cause := _why_policy_fails(settings, paths, bool(profile.allow)):
        raise CrossagentError(f"Gemini CLI cannot be started read-only: {cause}. Start it yourself.")
    argv = ["gemini", "--approval-mode", "default", *(f"{flag}={path}" for path in paths)]
    if is_contained and flag != "--policy":  # its home has none of the user's policies
        argv += [f"--policy={path}" for path in policies.user_paths(settings)]
    return Launch([*argv, f"--model={profile.model}"] if profile.model else argv)


def _write_policy(path: Path, allowed: Sequence[str], is_contained: bool) -> Path:
    """Write a copy of our policy that leaves the shell, narrowed to any allowed commands. Return its path."""
    rules = read_settings(POLICY).get("rule", [])
    for rule in rules:
        rule["toolName"] = [tool for tool in rule["toolName"] if tool != SHELL]
    if is_contained:
        rules += [rule | {"priority": _TOP_PRIORITY} for rule in _BESIDE_A_SANDBOX]
    if allowed:
        rules += _rules_allowing(allowed)
    import tomlkit  # it is slow to import, and only a start needs it

    path.write_text(tomlkit.dumps({"rule": rules}), encoding="utf-8")
    return path


def _rules_allowing(commands: Sequence[str]) -> list[dict[str, Any]]:
    """Return the rules that narrow the shell to these commands.

    The shell is denied just below them in rank, so nothing runs if their rules do not load.
    """
    if compound := next((command for command in commands if {*command} & {*"&|;"}), None):
        raise CrossagentError(
            f"Gemini CLI judges each part of `{compound}` by itself, and would deny it. "
            "List the parts in `allow`, or put them in a script."
        )
    refusal = allowed_commands.refusal(commands)
    rules = [{"toolName": SHELL, "decision": "deny", "priority": _TOP_PRIORITY - 1, "denyMessage": refusal}]
    # A pattern is matched against the command as JSON, up to its closing quote. Gemini CLI takes one with a
    # brace in a repeated group to be unsafe, so the special characters go by number.
    special = "".join(f"\\x{ord(character):02x}" for character in f'{allowed_commands.SPECIAL}"\\')
    for command in commands:
        name = re.escape(json.dumps(command, ensure_ascii=False)[1:-1])
        pattern = rf'{name}("| ([^{special}]|\\")*")'
        rules.append(
            {"toolName": SHELL, "decision": "allow", "priority": _TOP_PRIORITY, "commandRegex": pattern}
        )
    return rules


def _why_policy_fails(settings: Settings, paths: list[Path], allows_commands: bool) -> str | None:
    """Return why our policy would not hold, or None. Gemini CLI starts even if it cannot load a policy."""
    denied = {tool for rule in policies.rules_in([POLICY], ADMIN_TIER) for tool in rule.tools}
    if not denied:
        return f"{POLICY} is missing or damaged"
    if split := next((path for path in paths if "," in str(path)), None):
        return f"it would split the path {split} at its comma"
    if settings.value("tools.discoveryCommand"):
        return "tools.discoveryCommand in its settings adds tools that no rule can name beforehand"
    if _runs_in_container(settings):
        return "tools.sandbox or GEMINI_SANDBOX runs it in a container, which lacks crossagent's policy"
    rivals = policies.rules_in(policies.system_files(), ADMIN_TIER)
    if allows_commands:  # then our denial of the shell is not the highest in its tier
        on_shell = (rule for rule in policies.rules_in(paths[1:], 0) if {SHELL, "*"} & {*rule.tools})
        rivals += [
            rule for rule in on_shell if rule.rank >= _TOP_PRIORITY - 1 and "mcpName" not in rule.fields
        ]
    for rule in rivals:
        covers_ours = "mcpName" in rule.fields or any(
            tool in denied or tool.startswith(("*", "mcp_")) for tool in rule.tools
        )
        if covers_ours and not rule.denies:
            return f"a rule in {rule.path} permits {', '.join(rule.tools)} and outranks crossagent's"
    return None


def _runs_in_container(settings: Settings) -> bool:
    """Return whether Gemini CLI is set to start itself inside a container."""
    sandbox = environment.current().get("GEMINI_SANDBOX") or settings.value("tools.sandbox")
    if isinstance(sandbox, dict):
        sandbox = sandbox.get("enabled") and (sandbox.get("command") or True)
    seatbelt = ("sandbox-exec", "1", "true") if sys.platform == "darwin" else ()
    return str(sandbox or False).lower() not in ("0", "false", *seatbelt)
