"""Reads the settings that a user keeps for an agent."""

import tomllib
from pathlib import Path
from typing import Any

from crossagent import jsonc
from crossagent.debug import passed_over


def read_settings(path: Path) -> dict[str, Any]:
    """TOML by its suffix, else JSON that may hold comments. A missing or broken file sets nothing."""
    with passed_over(OSError, ValueError):
        text = path.read_text(encoding="utf-8-sig")
        settings = tomllib.loads(text) if path.suffix == ".toml" else jsonc.loads(text)
        return settings if isinstance(settings, dict) else {}
    return {}


def value_at(value: Any, *keys: str) -> Any:
    """None where a key is missing, or what should hold it is no table."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
