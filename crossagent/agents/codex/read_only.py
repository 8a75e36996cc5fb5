"""Starts the user's Codex in a permission profile that is theirs with every write turned into a read.

`--sandbox read-only` would drop their deny-read entries, and let a saved allow rule write.
"""

from pathlib import Path
from typing import Any

from crossagent.agents.codex.app_server import query_config
from crossagent.agents.codex.hooks import overrides_for_peer
from crossagent.agents.setting import Launch
from crossagent.config import Profile
from crossagent.errors import CrossagentError

Table = dict[str, Any]

_REMEDY = "Start Codex yourself, and crossagent will name any file that it writes."
# Each of these brings tools that run outside the sandbox.
_FEATURES_OFF = ("apps", "plugins", "computer_use", "browser_use", "skill_mcp_dependency_install")
# This built-in server's `create_worktree` writes in the repository, and asks for no approval.
_BUILT_IN: Table = {"mcp_servers": {"codex_tui": {}}}
# The overrides that do not depend on the user's settings.
FIXED: Table = {
    "approval_policy": "never",
    "approvals_reviewer": "user",
    "agents.enabled": False,  # a subagent's role may have servers of its own
    "features": dict.fromkeys(_FEATURES_OFF, False),
}


def launch(folder: Path, scratch: Path, peer: Profile) -> Launch:
    """Return the command that opens a read-only Codex in a pane."""
    return confirmed_launch(folder, overrides_for(query_config(folder, []), scratch, bool(peer.allow)), peer)


def confirmed_launch(folder: Path, overrides: Table, peer: Profile) -> Launch:
    """Return the command that opens Codex with these overrides, once Codex has confirmed them."""
    arguments = as_arguments(overrides)
    check(query_config(folder, arguments), overrides["default_permissions"])
    # A daemon that already runs has the variables, and so the keys, of whoever started it.
    return Launch(["codex", "--no-daemon", *arguments, *as_arguments(model_overrides(peer))])


def model_overrides(peer: Profile) -> Table:
    """Return the overrides for the model and effort that the peer's profile names."""
    chosen = {"model": peer.model, "model_reasoning_effort": peer.effort}
    return {key: value for key, value in chosen.items() if value}


def overrides_for(reported: Table, scratch: Path, runs_checks: bool = False) -> Table:
    """Return the overrides that make Codex read-only, given the config that it has reported."""
    # A project that is not yet trusted may be so a moment later, in the dialog that Codex opens.
    untrusted = [layer["config"] for layer in reported["layers"] if layer.get("disabledReason")]
    tables = [reported["config"], *untrusted]
    name = f"crossagent-{scratch.name}"  # unique, as Codex would merge in a profile of the same name
    profile = _read_only_profile(tables)
    # A profile that denies any read keeps every command in the sandbox, even one that a rule allows.
    (scratch / "denied").mkdir()
    profile["filesystem"][str(scratch / "denied")] = "deny"
    overrides = FIXED | {
        "default_permissions": name,
        f"permissions.{name}": profile,
        "mcp_servers": _disabled_servers([*tables, _BUILT_IN]),
        **overrides_for_peer(reported),
    }
    if (
        runs_checks
    ):  # a check needs somewhere to write, and the caller's PATH, which a login shell would reset
        (scratch / "tmp").mkdir(exist_ok=True)
        profile["filesystem"][str(scratch / "tmp")] = "write"
        overrides |= {"shell_environment_policy.set.TMPDIR": str(scratch / "tmp"), "allow_login_shell": False}
    return overrides


def as_arguments(overrides: Table) -> list[str]:
    """Return the overrides as `-c key=value` arguments."""
    return [word for key, value in overrides.items() for word in ("-c", f"{key}={_inline_toml(value)}")]


def _read_only_profile(tables: list[Table]) -> Table:
    """Return the user's permission profile with every write turned into a read.

    The first table is the config in force. The others only add their denials.
    """
    profiles = {name: profile for table in reversed(tables) for name, profile in _profiles(table).items()}
    chain = _chain(profiles, tables[0].get("default_permissions"))
    entries: Table = {}
    for profile in chain:
        _add_entries(entries, profile.get("filesystem") or {}, only_denials=False)
    for table in tables[1:]:
        chosen = table.get("default_permissions") or tables[0].get("default_permissions")
        for profile in _chain(profiles | _profiles(table), chosen):
            _add_entries(entries, profile.get("filesystem") or {}, only_denials=True)
    roots = {
        path: is_on for profile in chain for path, is_on in (profile.get("workspace_roots") or {}).items()
    }
    ours: Table = {"filesystem": entries, "workspace_roots": roots}
    reads_only_what_it_lists = bool(chain) and not chain[0].get("extends")
    return ours if reads_only_what_it_lists else {"extends": ":read-only", **ours}


def _profiles(table: Table) -> Table:
    """Return the permission profiles that a config defines, by name."""
    return table.get("permissions") or {}


def _chain(profiles: Table, name: str | None) -> list[Table]:
    """Return the profiles that the named one extends, and then that one. Built-in ones are left out."""
    if name not in profiles:
        return []
    # Leaving this one out ends a circle of `extends`.
    others = {key: profile for key, profile in profiles.items() if key != name}
    return [*_chain(others, profiles[name].get("extends")), profiles[name]]


def _add_entries(entries: Table, more: Table, only_denials: bool) -> None:
    """Merge more filesystem entries into `entries`, with `read` in place of `write`."""
    for path, access in more.items():
        if isinstance(access, dict):
            known = entries.get(path, {})
            inner = known if isinstance(known, dict) else {".": known}
            _add_entries(inner, access, only_denials)
            if inner:
                entries[path] = inner
        elif access in ("deny", "none") or (access is not None and not only_denials):
            level = "read" if access == "write" else access
            known = entries.get(path)
            entries[path] = known | {".": level} if isinstance(known, dict) else level


def _disabled_servers(tables: list[Table]) -> Table:
    """Return overrides that turn off every MCP server in these configs.

    Each gets a dummy address, as Codex refuses a server with none, and an untrusted project gives it none.
    """
    return {
        name: {
            "enabled": False,
            **({"url": "http://localhost"} if server.get("url") else {"command": "false"}),
        }
        for table in reversed(tables)
        for name, server in (table.get("mcp_servers") or {}).items()
    }


def _inline_toml(value: Any) -> str:
    """Return a value as TOML on one line."""
    import tomlkit  # it is slow to import, and most calls start no peer

    if not isinstance(value, dict):
        return str(tomlkit.item(value).as_string())
    return "{" + ",".join(f"{_inline_toml(key)}={_inline_toml(inner)}" for key, inner in value.items()) + "}"


def check(reported: Table, profile: str) -> None:
    """Raise unless the reported config has our restrictions in force.

    Where an administrator's settings override ours, Codex only warns, and goes on with theirs.
    """
    config = reported["config"]
    required = reported["requirements"] or {}
    profiles = required.get("allowedPermissionProfiles")
    features = config["features"] | (required.get("featureRequirements") or {})
    kept = {
        "a read-only permission profile": config["default_permissions"] == profile
        and (profiles is None or profiles.get(profile)),
        'approval_policy = "never"': config["approval_policy"] == "never"
        and "never" in (required.get("allowedApprovalPolicies") or ["never"]),
        "MCP servers turned off": not any(server["enabled"] for server in config["mcp_servers"].values()),
        "plugins and apps turned off": not any(map(features.get, _FEATURES_OFF)),
    }
    if lost := [what for what, holds in kept.items() if not holds]:
        raise CrossagentError(
            f"Codex's managed settings (requirements.toml or managed_config.toml) do not allow {lost[0]}, "
            f"so the peer could write. {_REMEDY}"
        )
