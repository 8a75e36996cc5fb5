"""Turns the limits of a peer's shell into Codex's settings, on top of those that make it read-only."""

import sys
from pathlib import Path

from crossagent.agents.codex import hiding, read_only, settings
from crossagent.agents.codex.app_server import query_config
from crossagent.agents.codex.read_only import Table
from crossagent.agents.setting import Launch
from crossagent.agents.terminal.processes import own_process
from crossagent.agents.user_files import value_at
from crossagent.config import Profile
from crossagent.model.sandbox import Sandbox

# A snapshot holds what the user's rc files export. The others let a command ask for more than its profile.
FEATURES_OFF = (
    "shell_snapshot",
    "shell_snapshot_v2",
    "exec_permission_approvals",
    "request_permissions_tool",
)
FEATURES = dict.fromkeys(FEATURES_OFF, False) | {"network_proxy": True}
_PROXY_VARIABLES = [
    *(f"{use}_PROXY" for use in ("ALL", "FTP", "WS", "WSS", "PIP", "NPM_CONFIG")),
    *(
        f"{tool}{scheme}_PROXY"
        for tool in ("", "BUNDLE_", "DOCKER_", "NPM_CONFIG_", "YARN_")
        for scheme in ("HTTP", "HTTPS")
    ),
    "NODE_USE_ENV_PROXY",
]


def launch(scratch: Path, peer: Profile, sandbox: Sandbox) -> Launch:
    """Return the command that opens Codex in a pane with a contained shell."""
    fixed = {"features": read_only.FIXED["features"] | FEATURES, "web_search": "disabled"}
    reported = query_config(sandbox.worktree, read_only.as_arguments(fixed))
    overrides = overrides_for(reported, scratch, sandbox, loads_project=True)
    return read_only.confirmed_launch(sandbox.worktree, overrides | fixed, peer)


def overrides_for(reported: Table, scratch: Path, sandbox: Sandbox, loads_project: bool) -> Table:
    """Return the overrides that hold a shell to the sandbox, given what a Codex with `FEATURES` reported."""
    overrides = read_only.overrides_for(reported, scratch)
    profile = overrides[f"permissions.{overrides['default_permissions']}"]
    entries = hiding.with_denials(profile, sandbox)
    rc_file = _write_rc_file(scratch)
    if "extends" not in profile:  # the user's profile reads only what it lists
        entries |= dict.fromkeys(map(str, (rc_file, sandbox.copies, *sandbox.git_folders)), "read")
    profile["filesystem"] = entries | {str(sandbox.tmp): "write"}
    if _proxy_refuses_every_host(reported, sandbox.worktree if loads_project else None):
        profile["network"] = {"enabled": True, "allow_local_binding": True, "allow_upstream_proxy": False}
    variables = sandbox.variables | {"BASH_ENV": str(rc_file), "ZDOTDIR": str(rc_file.parent)}
    return overrides | {
        "allow_login_shell": False,
        # The user's `set` is merged with ours, and `include_only` then takes their names out again.
        "shell_environment_policy": {"inherit": "none", "set": variables, "include_only": [*variables]},
    }


def reloaded_settings(worktree: Path) -> list[Path]:
    """Return the files by which a later branch or approval could loosen a started peer's next thread."""
    return [*filter(Path.is_file, [worktree / ".codex/config.toml"]), *_network_rule_files(worktree)]


def _network_rule_files(project: Path | None) -> list[Path]:
    """Return the files of rules that name hosts for Codex's proxy."""
    folders = [
        settings.SYSTEM_FOLDER,
        settings.home(own_process()),
        *([project / ".codex"] if project else []),
    ]
    files = [file for folder in folders for file in folder.glob("rules/*.rules") if file.is_file()]
    return [file for file in files if b"network_rule" in file.read_bytes()]


def _write_rc_file(scratch: Path) -> Path:
    """Write the only file that bash or zsh reads at its start, which makes commands pass the proxy by.

    Codex kills a command at its first request to the proxy, even npm's check for updates. With no proxy,
    that request alone fails.
    """
    names = [*_PROXY_VARIABLES, *map(str.lower, _PROXY_VARIABLES)]
    path = scratch.resolve() / ".zshenv"
    path.write_text(f"unset BASH_ENV {' '.join(names)}\n")
    return path


def _proxy_refuses_every_host(reported: Table, project: Path | None) -> bool:
    """Return whether commands can be put behind Codex's proxy, and still reach nothing.

    There they have a loopback of their own. With the network off they cannot even send on a socket pair, so
    asyncio waits for ever on a thread. On macOS the loopback would be the machine's.
    """
    layers = [layer["config"] for layer in reported["layers"] if project or not layer.get("disabledReason")]
    return (
        sys.platform == "linux"
        and "network_proxy" in reported["enabled_features"]
        and not any(isinstance(value_at(layer, "features", "network_proxy"), dict) for layer in layers)
        and not _network_rule_files(project)
    )
