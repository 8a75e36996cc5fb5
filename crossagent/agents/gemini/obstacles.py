"""The settings that keep crossagent's tools from Gemini CLI's model."""

from collections.abc import Iterator
from pathlib import Path

from crossagent.agents.gemini import policies
from crossagent.agents.gemini.policies import ADMIN_TIER, USER_TIER, Rule
from crossagent.agents.gemini.settings import Settings, user_folder
from crossagent.agents.user_files import read_settings

_SERVER = "crossagent"
_NEEDED = ("discuss", "wait_reply")
# The ranks that Gemini CLI gives to the rules that it makes from settings.
_TRUSTED_SERVER, _CORE_TOOLS_ONLY, _ALLOWED_TOOL = USER_TIER + 200, USER_TIER + 240, USER_TIER + 300


def obstacles(folder: Path) -> list[str]:
    own = Settings(folder)
    found = [*_to_server(own), *(each for tool in _NEEDED for each in _to_tool(own, tool))]
    return [*dict.fromkeys(found)]


def _to_server(own: Settings) -> Iterator[str]:
    if own.distrusted_by:
        yield (
            f"{own.distrusted_by} marks {own.folder} as untrusted, so no MCP server starts there. "
            "Trust the folder, with /permissions in Gemini CLI."
        )
    for path, names in own.lists("mcp.allowed"):
        if names and _SERVER not in names:  # an empty list restricts nothing
            yield f'mcp.allowed in {path} lacks "{_SERVER}". Add it.'
    for path, names in own.lists("mcp.excluded"):
        for name in {_SERVER, "*"}.intersection(names):
            yield f'mcp.excluded in {path} has "{name}". Remove it.'
    enablement = user_folder() / "mcp-server-enablement.json"
    state = read_settings(enablement).get(_SERVER)
    if isinstance(state, dict) and state.get("enabled") is False:
        yield f"{enablement} disables {_SERVER}. Run `gemini mcp enable {_SERVER}`."


def _to_tool(own: Settings, tool: str) -> Iterator[str]:
    for key, barred in (
        ("tools.exclude", {tool, *_names(tool)}),
        (f"mcpServers.{_SERVER}.excludeTools", {tool}),
    ):
        for path, names in own.lists(key):
            for name in sorted(barred.intersection(names)):
                yield f'{key} in {path} has "{name}". Remove it.'
    for path, names in own.lists(f"mcpServers.{_SERVER}.includeTools")[-1:]:
        if tool not in names:
            yield f"mcpServers.{_SERVER}.includeTools in {path} leaves out needed tools. Remove the list."

    rules = [
        *policies.rules_in(policies.admin_paths(own), ADMIN_TIER),
        *policies.rules_in(policies.user_paths(own), USER_TIER),
        *_rules_from_settings(own),
    ]
    deciding = max((rule for rule in rules if _decides(rule, tool)), key=lambda rule: rule.rank, default=None)
    if deciding and deciding.denies and deciding.path.suffix == ".toml":
        yield f"A rule in {deciding.path} denies its tools. Allow mcp_{_SERVER}_* at a higher priority."
    elif deciding and deciding.denies:
        yield f'tools.core in {deciding.path} shuts out all other tools. Add "mcp_{_SERVER}_*" to it.'


def _rules_from_settings(own: Settings) -> Iterator[Rule]:
    for path, trusted in [*own.each(f"mcpServers.{_SERVER}.trust")][-1:]:
        if trusted:
            yield Rule(path, _TRUSTED_SERVER, {"decision": "allow"})
    for path, names in own.lists("tools.core")[-1:]:
        yield Rule(path, _CORE_TOOLS_ONLY, {"decision": "deny"})
        yield Rule(path, _CORE_TOOLS_ONLY + 10, {"decision": "allow", "toolName": names})
    for path, names in own.lists("tools.allowed")[-1:]:
        yield Rule(path, _ALLOWED_TOOL, {"decision": "allow", "toolName": names})


def _decides(rule: Rule, tool: str) -> bool:
    """Whether the rule is about every call of this tool in the default mode."""
    fields = rule.fields
    narrowings = {"argsPattern", "commandPrefix", "commandRegex", "subagent", "toolAnnotations"}
    if narrowings & fields.keys() or fields.get("interactive") is False:
        return False
    if "default" not in (fields.get("modes") or ["default"]) or fields.get("mcpName", "*") not in (
        _SERVER,
        "*",
    ):
        return False
    return any(name in _names(tool) or (name == tool and "mcpName" in fields) for name in rule.tools)


def _names(tool: str) -> set[str]:
    return {"*", "mcp_*", f"mcp_{_SERVER}_*", f"mcp_{_SERVER}_{tool}"}
