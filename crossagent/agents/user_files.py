"""Reads the settings that a user keeps for an agent."""

import contextlib
import tomllib
from pathlib import Path
from typing import Any

from crossagent import jsonc


def read_settings(path: Path) -> dict[str, Any]:
    """TOML by its suffix, else JSON that may hold comments. A missing or broken file sets nothing."""
    with contextlib.suppress(OSError, ValueError):
        text = path.read_text(encoding="utf-8-sig")
        settings = tomllib.loads(text) if path.suffix == ".toml" else jsonc.loads(text)
        return settings if isinstance(settings, dict) else {}
    return {}
