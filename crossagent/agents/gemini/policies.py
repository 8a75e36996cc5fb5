"""The rules of Gemini CLI's policy engine. Of those that match a call, the highest in rank decides."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crossagent.agents.gemini import settings
from crossagent.agents.gemini.settings import Settings
from crossagent.agents.user_files import read_settings

USER_TIER, ADMIN_TIER = 4000, 5000  # a rule's priority, from 0 to 999, is added to its tier


@dataclass(frozen=True)
class Rule:
    path: Path
    rank: int
    fields: dict[str, Any]

    @property
    def denies(self) -> bool:
        return self.fields.get("decision") == "deny"

    @property
    def tools(self) -> list[str]:
        names = self.fields.get("toolName", "*")
        return [*map(str, names)] if isinstance(names, list) else [str(names)]


def system_files() -> list[Path]:
    return _files([settings.SYSTEM / "policies"])


def user_paths(own: Settings) -> list[Path]:
    return own.paths("policyPaths") or [settings.user_folder() / "policies"]


def admin_paths(own: Settings) -> list[Path]:
    """Those that the settings name are ignored once the system has any."""
    return system_files() or own.paths("adminPolicyPaths")


def rules_in(paths: list[Path], tier: int) -> list[Rule]:
    return [
        Rule(path, tier + rule["priority"], rule)
        for path in _files(paths)
        if isinstance(rules := read_settings(path).get("rule"), list)
        for rule in rules
        if isinstance(rule, dict) and isinstance(rule.get("priority"), int)
    ]


def _files(paths: list[Path]) -> list[Path]:
    return [
        file for path in paths for file in ([path] if path.suffix == ".toml" else sorted(path.glob("*.toml")))
    ]
