"""Starts the user's Codex in a permission profile that is theirs with every write turned into a read.

`--sandbox read-only` would drop their deny-read entries, and let a saved allow rule write.
"""

import json
import subprocess
import threading
from pathlib import Path
from typing import Any

from crossagent import __version__
from crossagent.agents.setting import Launch
from crossagent.config import Profile
from crossagent.errors import CrossagentError

Table = dict[str, Any]

_ANSWER_SECONDS = 30
_REMEDY = "Start Codex yourself, and crossagent will name any file that it writes."
# Each of these brings tools that run outside the sandbox.
_FEATURES_OFF = ("apps", "plugins", "computer_use", "browser_use", "skill_mcp_dependency_install")
# Its `create_worktree` writes in the repository, and asks for no approval.
_BUILT_IN: Table = {"mcp_servers": {"codex_tui": {}}}
# The overrides that do not depend on the user's settings.
FIXED: Table = {
    "approval_policy": "never",
    "approvals_reviewer": "user",
    "agents.enabled": False,  # a subagent's role may have servers of its own
    "features": dict.fromkeys(_FEATURES_OFF, False),
}


def command(folder: Path, scratch: Path, peer: Profile) -> list[str]:
    overrides = overrides_for(_ask_codex(folder, []), scratch, peer)
    arguments = as_arguments(overrides)
    check(_ask_codex(folder, arguments), overrides["default_permissions"])
    # A daemon that already runs has the variables, and so the keys, of whoever started it.
    return ["codex", "--no-daemon", *arguments]


def overrides_for(theirs: Table, scratch: Path, peer: Profile) -> Table:
    # A project that is not yet trusted may be so a moment later, in the dialog that Codex opens.
    tables = [theirs["config"], *(each["config"] for each in theirs["layers"] if each.get("disabledReason"))]
    name = f"crossagent-{scratch.name}"  # unique, as Codex would merge in a profile of the same name
    profile = _read_only_profile(tables)
    # A profile that denies any read keeps every command in the sandbox, even one that a rule allows.
    (scratch / "denied").mkdir()
    profile["filesystem"][str(scratch / "denied")] = "deny"
    overrides = FIXED | {
        "default_permissions": name,
        f"permissions.{name}": profile,
        "mcp_servers": _disabled_servers([*tables, _BUILT_IN]),
    }
    if peer.allow:  # a check needs somewhere to write, and the caller's PATH, which a login shell would reset
        (scratch / "tmp").mkdir()
        profile["filesystem"][str(scratch / "tmp")] = "write"
        overrides |= {"shell_environment_policy.set.TMPDIR": str(scratch / "tmp"), "allow_login_shell": False}
    return overrides


def as_arguments(overrides: Table) -> list[str]:
    return [word for key, value in overrides.items() for word in ("-c", f"{key}={_inline(value)}")]


def _read_only_profile(tables: list[Table]) -> Table:
    """`tables` are the settings in force, then those that only add their denials."""
    profiles = {name: each for table in reversed(tables) for name, each in _profiles(table).items()}
    chain = _chain(profiles, tables[0].get("default_permissions"))
    entries: Table = {}
    for profile in chain:
        _add_entries(entries, profile.get("filesystem") or {}, only_denials=False)
    for table in tables[1:]:
        chosen = table.get("default_permissions") or tables[0].get("default_permissions")
        for profile in _chain(profiles | _profiles(table), chosen):
            _add_entries(entries, profile.get("filesystem") or {}, only_denials=True)
    roots = {path: on for each in chain for path, on in (each.get("workspace_roots") or {}).items()}
    ours: Table = {"filesystem": entries, "workspace_roots": roots}
    reads_only_what_it_lists = bool(chain) and not chain[0].get("extends")
    return ours if reads_only_what_it_lists else {"extends": ":read-only", **ours}


def _profiles(table: Table) -> Table:
    return table.get("permissions") or {}


def _chain(profiles: Table, name: str | None) -> list[Table]:
    """A profile after those that it extends, without the built-in ones."""
    if name not in profiles:
        return []
    others = {key: each for key, each in profiles.items() if key != name}  # so that a circle ends
    return [*_chain(others, profiles[name].get("extends")), profiles[name]]


def _add_entries(entries: Table, more: Table, only_denials: bool) -> None:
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
    """Each has a stand-in for its address, without which one of an untrusted project is an error."""
    return {
        name: {"enabled": False, **({"url": "http://localhost"} if each.get("url") else {"command": "false"})}
        for table in reversed(tables)
        for name, each in (table.get("mcp_servers") or {}).items()
    }


def _inline(value: Any) -> str:
    import tomlkit  # only a start needs it

    if not isinstance(value, dict):
        return str(tomlkit.item(value).as_string())
    return "{" + ",".join(f"{_inline(key)}={_inline(inner)}" for key, inner in value.items()) + "}"


def check(answer: Table, profile: str) -> None:
    """Where an administrator's settings override ours, Codex only warns, and goes on with theirs."""
    config, required = answer["config"], answer["requirements"] or {}
    profiles = required.get("allowedPermissionProfiles")
    features = config["features"] | (required.get("featureRequirements") or {})
    kept = {
        "a read-only permission profile": config["default_permissions"] == profile
        and (profiles is None or profiles.get(profile)),
        'approval_policy = "never"': config["approval_policy"] == "never"
        and "never" in (required.get("allowedApprovalPolicies") or ["never"]),
        "MCP servers turned off": not any(each["enabled"] for each in config["mcp_servers"].values()),
        "plugins and apps turned off": not any(map(features.get, _FEATURES_OFF)),
    }
    if lost := [what for what, holds in kept.items() if not holds]:
        raise CrossagentError(
            f"Codex's managed settings (requirements.toml or managed_config.toml) do not allow {lost[0]}, "
            f"so the peer could write. {_REMEDY}"
        )


def _ask_codex(folder: Path, arguments: list[str]) -> Table:
    """The `config` in force, its `layers` and the `requirements`. Not all of them are in files."""
    calls: dict[str, Table | None] = {
        "initialize": {"clientInfo": {"name": "crossagent", "version": __version__}},
        "config/read": {"cwd": str(folder), "includeLayers": True},
        "configRequirements/read": None,
    }
    results: Table = {}
    with subprocess.Popen(
        ["codex", *arguments, "app-server"],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as server:
        deadline = threading.Timer(_ANSWER_SECONDS, server.terminate)
        deadline.start()
        try:
            for method, params in calls.items():
                results |= _call(server, method, params)
        finally:
            deadline.cancel()
            server.terminate()
    return results


def _call(server: "subprocess.Popen[str]", method: str, params: Table | None) -> Table:
    assert server.stdin
    assert server.stdout
    print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
    said = "it gave no answer"
    for line in server.stdout:
        if not line.startswith("{"):
            said = line.strip() or said
        elif (answer := json.loads(line)).get("id") == method:
            if "result" in answer:
                return dict(answer["result"])
            said = answer["error"]["message"]
            break
    raise CrossagentError(f"Codex could not read its settings: {said}. Run `codex doctor`.")


def launch(folder: Path, scratch: Path, profile: Profile) -> Launch:
    chosen = {"model": profile.model, "model_reasoning_effort": profile.effort}
    choices = as_arguments({key: value for key, value in chosen.items() if value})
    return Launch([*command(folder, scratch, profile), *choices])
