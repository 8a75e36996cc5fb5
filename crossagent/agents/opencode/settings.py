"""Finds OpenCode's settings files, and reads them in the order in which OpenCode merges them."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from crossagent import jsonc
from crossagent.agents import guideline_files
from crossagent.agents.denied_files import from_top
from crossagent.agents.jsonl import Json
from crossagent.agents.terminal.processes import Process
from crossagent.agents.user_files import read_settings, value_at
from crossagent.debug import passed_over

PROJECT_FILES = ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
_MANAGED = Path("/Library/Application Support/opencode" if sys.platform == "darwin" else "/etc/opencode")
_NO_CLAUDE_MD = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")


class SettingsLayer(NamedTuple):
    """The settings of one source, which is a file's path or a variable's name."""

    source: str
    settings: Json


def user_folder(process: Process) -> Path:
    """Return the folder of the user's own OpenCode settings."""
    return process.folder("XDG_CONFIG_HOME", ".config") / "opencode"


def loaded_guidelines(process: Process) -> list[str]:
    """Return the guideline files that this OpenCode loads: each AGENTS.md, or with none, each CLAUDE.md."""
    folders = _unless_disabled(process, guideline_files.folders_down_to(process.cwd))
    files = guideline_files.present(folders, "AGENTS.md")
    if not files and not any(map(process.variable, _NO_CLAUDE_MD)):
        files = guideline_files.present(folders, "CLAUDE.md")
    return guideline_files.named_from_top(files, folders)


def read_layers(process: Process, folder: Path | None) -> list[SettingsLayer]:
    """Read all settings of an OpenCode in this folder. A later layer wins. None leaves the project out."""
    project = [folder] if folder else []
    files = [user_folder(process) / "config.json", *files_of(process, "opencode", "OPENCODE_CONFIG", project)]
    return [
        *map(_file_layer, files),
        *_agent_layers([user_folder(process), *_extra_folders(process, project)]),
        SettingsLayer("OPENCODE_CONFIG_CONTENT", _json_variable(process, "OPENCODE_CONFIG_CONTENT")),
        *map(_file_layer, _json_and_jsonc(_MANAGED, "opencode")),
        SettingsLayer("OPENCODE_PERMISSION", {"permission": _json_variable(process, "OPENCODE_PERMISSION")}),
    ]


def merged(layers: list[SettingsLayer], *keys: str) -> dict[str, tuple[Any, str]]:
    """Merge one table across layers, into its values with their sources. A key keeps its first place."""
    return {
        key: (value, layer.source)
        for layer in layers
        for key, value in table_at(layer.settings, *keys).items()
    }


def merged_value(layers: list[SettingsLayer], *keys: str) -> Any:
    """Return the value that the last layer to set these keys gives them, or None."""
    value, _ = merged(layers, *keys[:-1]).get(keys[-1], (None, ""))
    return value


def table_at(settings: Any, *keys: str) -> Json:
    """Return the table under these keys, or an empty one."""
    table = value_at(settings, *keys)
    if isinstance(table, str) and keys[-1] == "permission":  # one action for every tool
        return {"*": table}
    return table if isinstance(table, dict) else {}


def default_agent(layers: list[SettingsLayer]) -> str:
    """Return the name of the agent that OpenCode starts with."""
    return str(merged_value(layers, "default_agent") or "build")


def denied_files(process: Process, worktree: Path) -> list[str]:
    """Return a glob for each rule that denies reading some files, or asks first."""
    layers = read_layers(process, worktree)
    rules = merged(layers, "permission", "read")
    rules |= merged(layers, "agent", default_agent(layers), "permission", "read")
    globs = []
    for pattern, (action, _) in rules.items():
        if action != "allow" and pattern != "*":
            globs += from_top(worktree, pattern) if pattern.startswith(("/", "~/")) else [pattern]
    return globs


def files_of(process: Process, stem: str, variable: str, project: list[Path]) -> list[Path]:
    """List the files named `stem` that OpenCode reads, with the one that `variable` names. A later one wins.

    `project` has the project's folders in which to look, the nearest first.
    """
    files = _json_and_jsonc(user_folder(process), stem)
    if named := process.variable(variable):
        files.append((process.cwd or Path()) / named)
    for folder in (*reversed(_unless_disabled(process, project)), *_extra_folders(process, project)):
        files += _json_and_jsonc(folder, stem)
    return files


def _extra_folders(process: Process, project: list[Path]) -> list[Path]:
    """List the `.opencode` folders of the project and the home, and then `OPENCODE_CONFIG_DIR`."""
    home = Path(process.variable("HOME") or Path.home())
    folders = [*dict.fromkeys(parent / ".opencode" for parent in (*_unless_disabled(process, project), home))]
    if named := process.variable("OPENCODE_CONFIG_DIR"):
        folders.append((process.cwd or Path()) / named)
    return folders


def _unless_disabled(process: Process, project: list[Path]) -> list[Path]:
    """Return the project's folders, or none if this OpenCode is told to ignore the project's settings."""
    is_disabled = (process.variable("OPENCODE_DISABLE_PROJECT_CONFIG") or "").lower() in ("1", "true")
    return [] if is_disabled else project


def _json_and_jsonc(folder: Path, stem: str) -> list[Path]:
    return [folder / f"{stem}.json", folder / f"{stem}.jsonc"]


def _file_layer(path: Path) -> SettingsLayer:
    return SettingsLayer(str(path), read_settings(path))


def _agent_layers(folders: list[Path]) -> Iterator[SettingsLayer]:
    """Yield a layer for each agent that a Markdown file in these folders defines."""
    for folder in folders:
        for kind in ("agent", "agents", "mode", "modes"):
            for path in folder.glob(f"{kind}/*.md"):
                yield SettingsLayer(str(path), {"agent": {path.stem: _front_matter(path)}})


def _json_variable(process: Process, variable: str) -> Json:
    """Return the JSON object in a variable, or an empty one."""
    with passed_over(ValueError):
        settings = jsonc.loads(process.variable(variable) or "{}")
        return settings if isinstance(settings, dict) else {}
    return {}


def _front_matter(path: Path) -> Json:
    """Read the model and the tables of plain values at the head of an agent's file. Other YAML is skipped."""
    settings: Json = {}
    with passed_over(OSError, ValueError, IndexError):
        head = path.read_text(encoding="utf-8-sig").split("---\n")[1]
        for name, indent, body in re.findall(r"^(\w+):\n( +)(.*\n(?: .*\n)*)", head, re.MULTILINE):
            entry = rf"""^{indent}["']?([^\s"':]+)["']?: +["']?(\w+)"""
            settings[name] = dict(re.findall(entry, indent + body, re.MULTILINE))
        if model := re.search(r"""^model: +["']?([^\s"']+)""", head, re.MULTILINE):
            settings["model"] = model[1]
    return settings
