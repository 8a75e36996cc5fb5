"""Starts Gemini CLI with one more policy, which only denies and outranks every rule that allows."""

import os
import sys
from pathlib import Path

from crossagent.agents.gemini import policies
from crossagent.agents.gemini.policies import ADMIN_TIER
from crossagent.agents.gemini.settings import Settings
from crossagent.agents.setting import Launch
from crossagent.config import Profile
from crossagent.errors import CrossagentError

POLICY = Path(__file__).with_suffix(".toml")


def launch(folder: Path, scratch: Path, profile: Profile) -> Launch:
    own = Settings(folder)
    # Each flag replaces the paths that it would otherwise read, so they are named again.
    if policies.system_files():  # they make it ignore --admin-policy
        flag, paths = "--policy", [POLICY, *policies.user_paths(own)]
    else:
        flag, paths = "--admin-policy", [POLICY, *policies.admin_paths(own)]
    if cause := _gap(own, paths):
        raise CrossagentError(f"Gemini CLI cannot be started read-only: {cause}. Start it yourself.")
    return Launch(["gemini", "--approval-mode", "default", *(f"{flag}={path}" for path in paths)])


def _gap(own: Settings, paths: list[Path]) -> str | None:
    """Why the policy would not hold. Gemini CLI starts all the same when it cannot load one."""
    denied = {tool for rule in policies.rules_in([POLICY], ADMIN_TIER) for tool in rule.tools}
    if not denied:
        return f"{POLICY} is missing or damaged"
    if split := next((path for path in paths if "," in str(path)), None):
        return f"it would split the path {split} at its comma"
    if own.value("tools.discoveryCommand"):
        return "tools.discoveryCommand in its settings adds tools that no rule can name beforehand"
    if _runs_in_container(own):
        return "tools.sandbox or GEMINI_SANDBOX runs it in a container, which lacks crossagent's policy"
    for rule in policies.rules_in(policies.system_files(), ADMIN_TIER):
        covers_ours = "mcpName" in rule.fields or any(
            tool in denied or tool.startswith(("*", "mcp_")) for tool in rule.tools
        )
        if covers_ours and not rule.denies:
            return f"a rule in {rule.path} permits {', '.join(rule.tools)} and outranks crossagent's"
    return None


def _runs_in_container(own: Settings) -> bool:
    sandbox = os.environ.get("GEMINI_SANDBOX") or own.value("tools.sandbox")
    if isinstance(sandbox, dict):
        sandbox = sandbox.get("enabled") and (sandbox.get("command") or True)
    seatbelt = ("sandbox-exec", "1", "true") if sys.platform == "darwin" else ()
    return str(sandbox or False).lower() not in ("0", "false", *seatbelt)
