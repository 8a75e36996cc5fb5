"""Says why Codex cannot hold a shell to the limits of a sandbox on this machine."""

import sys
from pathlib import Path

from crossagent.agents.codex import settings
from crossagent.agents.codex.app_server import query_config
from crossagent.agents.codex.read_only import Table
from crossagent.agents.codex.sandbox import FEATURES_OFF
from crossagent.agents.sandbox.probing import ISOLATED, find_program, try_program
from crossagent.agents.user_files import read_settings, value_at
from crossagent.errors import CrossagentError

# Codex takes the system's bubblewrap if there is one. Its own needs the same namespaces as `unshare`.
_PROBES = {"bwrap": ISOLATED, "unshare": ("--map-root-user", "--mount", "--net")}
_NO_NAMESPACES = "its sandbox cannot start here. Install bubblewrap, and allow unprivileged user namespaces"
# Only the layers of an administrator come after the command line.
_MANAGED_LAYERS = ("legacyManagedConfigTomlFromFile", "legacyManagedConfigTomlFromMdm")


def why_no_sandbox(folder: Path, in_pane: bool) -> str | None:
    """Return the first reason, with its remedy, or None if the sandbox holds.

    Asking Codex for its settings takes too long for each review, so with no pane we read the files.
    """
    if reason := _machine_obstacle():
        return reason
    if in_pane:
        try:
            return managed_obstacle(query_config(folder, []))
        except (CrossagentError, OSError) as error:
            return str(error).removesuffix(".")
    required = read_settings(settings.SYSTEM_FOLDER / "requirements.toml")
    managed = read_settings(settings.SYSTEM_FOLDER / "managed_config.toml")
    return _forced_setting([required, managed])


def managed_obstacle(reported: Table) -> str | None:
    """Return the reason if the managed settings that Codex has reported would loosen the sandbox."""
    required = reported["requirements"] or {}
    as_in_its_file = {
        "experimental_network": required.get("network"),
        "allow_login_shell": required.get("allowLoginShell"),
        "features": required.get("featureRequirements"),
    }
    managed = [layer["config"] for layer in reported["layers"] if layer["name"]["type"] in _MANAGED_LAYERS]
    return _forced_setting([as_in_its_file, *managed])


def _forced_setting(managed: list[Table]) -> str | None:
    """Return the reason if one of these tables, which override ours, sets what the sandbox depends on."""
    keys = ["experimental_network", "allow_login_shell", "shell_environment_policy"]
    keys += [f"features.{name}" for name in FEATURES_OFF]
    for key in keys:
        if any(value_at(table, *key.split(".")) for table in managed):
            return f"its managed settings have {key}, which overrides the sandbox. Ask your administrator"
    return None


def _machine_obstacle() -> str | None:
    """Return the reason if Linux refuses the namespaces of Codex's sandbox. macOS always has Seatbelt."""
    if sys.platform != "linux":
        return None
    for name, arguments in _PROBES.items():
        if program := find_program(name):
            trial = try_program(program, *arguments, "/bin/sh", "-c", ":")
            return None if trial.has_succeeded else _NO_NAMESPACES
    return None  # if the sandbox fails after all, Codex runs no command
