"""Says why Gemini CLI's tool sandbox cannot hold a peer's shell on this machine, or with these settings."""

import os
import re
import shutil
import sys
from pathlib import Path

from crossagent import environment
from crossagent.agents.gemini import bash_wrapper, denials, env_file, policies, sandbox
from crossagent.agents.gemini.commands import SHELL
from crossagent.agents.gemini.settings import Settings, user_folder
from crossagent.agents.sandbox.probing import OWN_DEV_AND_PROC, try_program
from crossagent.agents.user_files import read_settings

OLDEST_RELEASE = (0, 72, 0)
_IN_A_PANE = (
    "in a pane, Gemini CLI's file tools read outside its sandbox, and some commands open a dialog that no "
    "setting turns off. Ask it with no pane"
)
_ON_MACOS = "outside Linux, Gemini CLI's sandbox lets commands write in /tmp and in every included folder"
_HEADERS = "GEMINI_CLI_CUSTOM_HEADERS"
_FILE_TOOLS = {"*", "read_file", "read_many_files", "grep_search"}
_NARROWING = {"argsPattern", "commandPrefix", "commandRegex", "modes", "subagent", "toolAnnotations"}


def why_no_sandbox(folder: Path, in_pane: bool) -> str | None:
    """Return the first reason, with its remedy, or None if the sandbox holds."""
    if in_pane:
        return _IN_A_PANE
    if sys.platform != "linux":
        return _ON_MACOS
    settings = Settings(folder, with_project=False)
    return _unfit_release() or _unfit_settings(settings) or _unfit_rules(settings) or _unfit_machine()


def _unfit_release() -> str | None:
    """Check the release by its package's manifest, as `gemini --version` takes seconds."""
    oldest = ".".join(map(str, OLDEST_RELEASE))
    for folder in Path(_which("gemini") or "/").resolve().parents[:2]:
        package = read_settings(folder / "package.json")
        if package.get("name") == "@google/gemini-cli":
            release = tuple(map(int, re.findall(r"\d+", str(package.get("version")))[:3]))
            return None if release >= OLDEST_RELEASE else f"the sandbox needs Gemini CLI {oldest}. Upgrade it"
    return f"the release of `gemini` cannot be told. Put that of its npm package, {oldest} or newer, on PATH"


def _unfit_settings(settings: Settings) -> str | None:
    for key, needed in sandbox.SETTINGS.items():
        for path, value in settings.sources(key):
            if path != user_folder() / "settings.json" and value != needed and not key.endswith("blocked"):
                return f"{path} sets {key}, which the sandbox needs. Ask your administrator to take it out"
    core = settings.value("tools.core")
    excluded = [name for _, names in settings.lists("tools.exclude") for name in names]
    if {SHELL, "ShellTool", "read_file"} & {*excluded} or (core and not {SHELL, "read_file"} <= {*core}):
        return "tools.exclude or tools.core in Gemini CLI's settings takes away its shell or read_file"
    window = Settings(settings.folder)
    is_trusted = not window.distrusted_by
    in_file = env_file.variables_in(env_file.find(window, is_trusted), window, is_trusted)
    if environment.current().get(_HEADERS) or in_file.get(_HEADERS):
        return f"Gemini CLI hands {_HEADERS}, which may hold a key, to every command"
    if re.search(r"\$|%[0-9a-fA-F]{2}", str(settings.folder)):
        return f"Gemini CLI would expand the `$` or `%` in {settings.folder}. Rename that folder"
    return None


def _unfit_rules(settings: Settings) -> str | None:
    for rule in denials.deny_rules(settings):
        if {"*", SHELL, "read_file"} & {*rule.tools} and _NARROWING.isdisjoint(rule.fields):
            return f"a rule in {rule.path} denies {', '.join(rule.tools)}"
    for rule in policies.rules_in(policies.system_files(), policies.ADMIN_TIER):
        if _FILE_TOOLS & {*rule.tools} and not rule.denies:
            return f"a rule in {rule.path} permits {', '.join(rule.tools)}, which reads outside the sandbox"
    try:
        denials.denied_patterns(settings)
    except re.error as error:
        return (
            f"crossagent cannot tell which files a deny rule covers. Simplify its pattern, {error.pattern!r}"
        )
    return None


def _unfit_machine() -> str | None:
    """Try bubblewrap as Gemini CLI runs it, since a container or AppArmor may forbid its namespaces."""
    bwrap = _which("bwrap")
    if not bwrap:
        return "Gemini CLI's sandbox needs `bwrap`. Install the package bubblewrap"
    runner = bash_wrapper.WITHOUT_CAPABILITIES if os.getuid() == 0 else ()
    trial = try_program(
        bwrap, "--unshare-all", "--ro-bind", "/", "/", *OWN_DEV_AND_PROC, *runner, "bash", "-c", ":"
    )
    if not trial.has_succeeded:
        return f"`bwrap` fails ({trial.said}). It needs unprivileged user namespaces"
    return None


def _which(program: str) -> str | None:
    return shutil.which(program, path=os.pathsep.join(bash_wrapper.absolute_path_folders()))
