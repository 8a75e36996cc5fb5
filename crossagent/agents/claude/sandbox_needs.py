"""Says why Claude Code's sandbox cannot hold a peer's shell on this machine, or under these settings."""

import os
import platform
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from crossagent.agents.claude import denials, read_only, settings
from crossagent.agents.claude.account import login_settings
from crossagent.agents.jsonl import Json
from crossagent.agents.sandbox.probing import ISOLATED, OWN_DEV_AND_PROC, find_program, try_program
from crossagent.agents.terminal.processes import own_process
from crossagent.agents.user_files import value_at
from crossagent.errors import CrossagentError

_OLDEST_RELEASE = (2, 1, 358)  # the oldest on which each limit was seen to hold
_PACKAGES = {"bwrap": "bubblewrap", "socat": "socat", "bash": "bash"}
_WITH_SOCKET_FILTER = ("x86_64", "aarch64")
# Its filter of sockets makes namespaces again inside, which AppArmor may forbid even where bwrap works.
_NESTED = ("unshare", "--user", "--pid", "--fork", "--mount", "--propagation=unchanged")
_DEVICE_PROFILE = Path("/Library/Managed Preferences/com.anthropic.claudecode.plist")
_WHOLE_SHELL = ("Bash", "Bash(*)", "*")
# An administrator's sandbox settings outrank ours. With any other than these, we do not vouch for it.
_HARMLESS = (
    *("enabled", "failIfUnavailable", "autoAllowBashIfSandboxed", "allowManagedExcludedCommandsOnly"),
    *("filesystem.denyRead", "filesystem.denyWrite", "filesystem.allowManagedReadPathsOnly"),
    *("network.deniedDomains", "network.strictAllowlist", "network.allowManagedDomainsOnly"),
    *("credentials.files", "credentials.envVars", "credentials.preset"),
)
_OPENING_RULE = re.compile(r"(?:Edit|Write|WebFetch)\(")
_SHELL_VARIABLE = re.compile(r"CLAUDE_CODE_SHELL\w*|CLAUDE_ENV_FILE|\w*TMPDIR|\w+_ENV_SCRUB")


def why_no_sandbox(folder: Path, in_pane: bool) -> str | None:
    """Return the first reason, with its remedy, or None if the sandbox holds."""
    return (
        _unfit_machine(in_pane)
        or _unfit_managed_settings()
        or _unfit_project(folder)
        or (_unfit_for_a_pane(folder) if in_pane else None)
        or _unfit_release()
    )


def _unfit_machine(in_pane: bool) -> str | None:
    if sys.platform == "darwin":
        return None
    if missing := [package for program, package in _PACKAGES.items() if not find_program(program)]:
        return f"its sandbox needs {' and '.join(missing)}. Install that with your package manager"
    if platform.machine() not in _WITH_SOCKET_FILTER:
        return f"its sandbox cannot block Unix sockets on {platform.machine()}"
    scratch_parent = Path.home() if in_pane else tempfile.gettempdir()
    if os.statvfs(scratch_parent).f_flag & os.ST_NOEXEC:
        return f"its shell is a script below {scratch_parent}, which is mounted with noexec"
    inside = _NESTED if find_program("unshare") else ()
    trial = try_program("bwrap", *ISOLATED, *OWN_DEV_AND_PROC, *inside, "/bin/sh", "-c", ":")
    if not trial.has_succeeded:
        return f"bubblewrap fails here ({trial.said}). Allow unprivileged user namespaces"
    return None


def _unfit_release() -> str | None:
    said = try_program("claude", "--version").said
    found = re.search(r"(\d+)\.(\d+)\.(\d+) \(Claude Code\)", said)
    if not found or tuple(map(int, found.groups())) < _OLDEST_RELEASE:
        return f"its sandbox needs {'.'.join(map(str, _OLDEST_RELEASE))} or newer. Run `claude update`"
    return None


def _unfit_managed_settings() -> str | None:
    if _DEVICE_PROFILE.exists():
        return f"{_DEVICE_PROFILE} may loosen its sandbox, and crossagent does not read it"
    from_server = settings.home(own_process()) / "remote-settings.json"
    for path in (*settings.managed_files(), from_server):
        if name := next(_loosening(settings.read_json(path)), None):
            return f"{name} in {path} would loosen its sandbox. Ask your administrator"
    return None


def _loosening(managed: Json) -> Iterator[str]:
    """Yield the name of each managed setting that opens the sandbox, or sets our rules aside."""
    for name, value in _flattened(managed.get("sandbox")):
        if (value and name not in _HARMLESS) or (name == "enabled" and not value):
            yield f"sandbox.{name}"
    yield from (name for name in ("allowManagedPermissionRulesOnly", "policyHelper") if managed.get(name))
    if value_at(managed, "permissions", "additionalDirectories"):
        yield "permissions.additionalDirectories"
    yield from filter(_OPENING_RULE.match, map(str, value_at(managed, "permissions", "allow") or ()))
    yield from filter(_SHELL_VARIABLE.fullmatch, managed.get("env") or ())


def _flattened(table: object) -> Iterator[tuple[str, object]]:
    """Yield each value of nested tables with its dotted name."""
    for key, value in table.items() if isinstance(table, dict) else ():
        if isinstance(value, dict):
            yield from ((f"{key}.{name}", inner) for name, inner in _flattened(value))
        else:
            yield key, value


def _unfit_project(folder: Path) -> str | None:
    if rule := next((rule for rule in denials.all_rules(folder) if rule in _WHOLE_SHELL), None):
        return f'a `deny` or `ask` rule in its settings, "{rule}", covers every command'
    if sys.platform == "darwin" and re.search(r"[*?\[\]]", str(folder)):
        return f"its sandbox would take {folder} for a glob. Rename that folder"
    return None


def _unfit_for_a_pane(folder: Path) -> str | None:
    """Check what a pane would lose with the project's settings. A headless peer never loads them."""
    if cause := read_only.why_hooks_are_off(folder):
        return f"{cause} turns off the hooks that keep the worktree clean"
    try:
        login_settings(folder)
    except CrossagentError:
        return (
            "its login comes from the project's settings, or awaits your answer about an API key. "
            f"Put it in an untracked {settings.LOCAL_FILE}, or run `claude` once and answer"
        )
    return None
