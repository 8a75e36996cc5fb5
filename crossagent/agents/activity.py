"""Describes what a peer is doing from its tool calls, whatever its agent names the tools."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from crossagent.model.notes import Note

# Tool names are compared in lower case and without underscores.
_READING = ("read", "readfile", "readmanyfiles", "view", "viewimage", "ls", "list", "listdirectory")
_SEARCHING = ("grep", "grepsearch", "searchfilecontent", "rg", "glob", "search")
_RUNNING = ("bash", "shell", "runshellcommand", "execcommand", "execute")
_PATH_KEYS = ("file_path", "filePath", "absolute_path", "path", "dir_path", "include", "paths")
# An agent with no tool for reading uses one of these, on one plainly named file.
_PRINTS_FILE = re.compile(r"""(?:cat|nl -ba|sed -n ['"]?\d+,\d+p['"]?) (?!-)([\w./+@-]+)""")


def activity_of(tool: str, arguments: object, folder: Path | None) -> Note:
    """Describe a tool call, with paths relative to the agent's folder. The result is not yet redacted."""
    name = tool.lower().replace("_", "")
    given = arguments if isinstance(arguments, Mapping) else {}
    paths = ", ".join(_relative(path, folder) for path in _texts(given, *_PATH_KEYS))
    if name in _READING and paths:
        return Note("reads", paths)
    if name in _SEARCHING and (pattern := _texts(given, "pattern", "query")):
        return Note("searches", " ".join(pattern))
    if name in _RUNNING and (command := " ".join(_texts(given, "command", "cmd"))):
        printed = _PRINTS_FILE.fullmatch(command)
        return Note("reads", _relative(printed[1], folder)) if printed else Note("runs", command)
    return Note("uses", f"{tool} on {paths}" if paths else tool)


def paths_in(arguments: object) -> list[str]:
    """Return every path that a tool call's arguments name."""
    given = arguments if isinstance(arguments, Mapping) else {}
    return [path for key in _PATH_KEYS if key != "include" for path in _texts(given, key)]


def _texts(arguments: Mapping[str, object], *keys: str) -> list[str]:
    """Return the strings in the first of these arguments that is given."""
    value = next(filter(None, map(arguments.get, keys)), None)
    return [text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str)]


def _relative(path: str, folder: Path | None) -> str:
    """Return a path relative to the folder if it is inside it, and otherwise unchanged."""
    whole = Path(os.path.normpath((folder or Path()) / path))
    return str(whole.relative_to(folder)) if folder and whole.is_relative_to(folder) else path
