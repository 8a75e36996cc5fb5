"""The records by which an agent's package tells `setup` what to write, and `start` what to run."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import JsonValue


@dataclass(frozen=True)
class Setting:
    """One value in one of an agent's config files: TOML by its suffix, else JSON that may hold comments."""

    path: Path
    keys: tuple[str, ...]
    value: JsonValue
    in_list: bool = False  # the value is one member of a list that also holds the user's own
    approves: bool = False  # lets the tools run without a dialog, so it needs the user's consent
    marker: str = ""  # a hook in the list is ours, from any installation, if its command has this text


def marked_command(value: JsonValue, marker: str) -> tuple[str | int, ...] | None:
    """Return the keys that lead from a value to the first `command` in it that has the marker."""
    if isinstance(value, dict) and marker in str(value.get("command", "")):
        return ("command",)
    members = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, member in members:
        if keys := marked_command(member, marker):
            return (key, *keys)
    return None


@dataclass(frozen=True)
class Launch:
    """A command line that starts an agent, and the variables to add for it."""

    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)
