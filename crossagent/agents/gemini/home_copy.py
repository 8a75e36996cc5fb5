"""Gives a Gemini CLI other settings than the user's, in a home of links. No flag or variable sets them."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from crossagent import jsonc
from crossagent.agents.gemini.settings import user_folder
from crossagent.errors import CrossagentError


def home_with(changes: Mapping[str, Any], copy: Path, without: Collection[str] = ()) -> Path:
    """Make a home of links to the user's, except for a `settings.json` with these dotted keys changed.

    `without` names the other entries of `.gemini` that get no link.
    """
    original = user_folder()
    (original / "tmp").mkdir(parents=True, exist_ok=True)  # conversations must outlast the copy
    (copy / ".gemini").mkdir(parents=True)
    not_linked = [original, *(original / name for name in ("settings.json", *without))]
    for entry in (*original.parent.iterdir(), *original.iterdir()):
        if entry not in not_linked:
            (copy / entry.relative_to(original.parent)).symlink_to(entry)
    settings = _read_strictly(original / "settings.json")
    settings.pop("mcpServers", None)  # a peer starts none, and another peer could read their keys here
    for key, value in changes.items():
        *sections, name = key.split(".")
        table = settings
        for section in sections:
            table = table.setdefault(section, {})
        table[name] = value
    (copy / ".gemini/settings.json").write_text(json.dumps(settings), encoding="utf-8")
    return copy


def _read_strictly(path: Path) -> Any:
    """Read a settings file that is to be copied. A broken one must not lose the user's denials."""
    try:
        return jsonc.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise CrossagentError(f"{path} is not valid JSON ({error}). Fix it.") from error
