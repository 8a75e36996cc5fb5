"""Applies settings to one of an agent's config files, and takes them out again."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, JsonValue

from crossagent import jsonc
from crossagent.agents.setting import Setting, marked_command
from crossagent.errors import CrossagentError
from crossagent.install import files, toml
from crossagent.jsonc import Keys

SERVER_NAME = "crossagent"


class SettingChange(BaseModel):
    """One edit, with what it takes to revert it. It holds no copy of the file, which may contain keys."""

    keys: Keys
    value: JsonValue
    in_list: bool
    existed: int  # how many of `keys` the file had
    marker: str = ""
    previous: JsonValue = None
    at: int = 0
    removed: str = ""
    inserted: str = ""


class ConfigFile:
    """A JSON or TOML config file, edited in memory so that its comments and layout stay."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._syntax = toml if path.suffix == ".toml" else jsonc
        try:
            raw = path.read_bytes() if path.exists() else b""
            text = raw.decode("utf-8-sig")
            self._bom = codecs.BOM_UTF8 if raw.startswith(codecs.BOM_UTF8) else b""
            self._newline = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
            self.text = text.replace(self._newline, "\n")
            self._syntax.loads(self.text)
        except (OSError, ValueError) as error:
            raise self._refusal(f"cannot be read: {error}") from error

    def lacks(self, setting: Setting) -> bool:
        """Return whether applying this setting would change the file."""
        return bool(self._changes_for(setting))

    def has_hook(self, setting: Setting) -> bool:
        """Return whether the file has the hook of this setting, from this installation or from another."""
        return bool(self._marked(setting.keys, setting.marker))

    def apply(self, setting: Setting) -> list[SettingChange]:
        """Put a setting into the text, and return the edits that this took."""
        changes = self._changes_for(setting)
        for change in changes:
            before = self.text
            try:
                self.text = self._syntax.put(before, *self._placement(change))
            except ValueError as error:
                raise self._refusal(f"cannot take {dotted(change.keys)}: {error}") from error
            change.at, change.removed, change.inserted = _difference(before, self.text)
        return changes

    def revert(self, change: SettingChange) -> None:
        """Take the change out, unless the user has given that setting a value of their own since."""
        wanted = self._without(change)
        # Putting the old text back also restores the spacing. It is safe if it means the same.
        at = (
            change.at if self.text.startswith(change.inserted, change.at) else self.text.find(change.inserted)
        )
        exact = self.text[:at] + change.removed + self.text[at + len(change.inserted) :]
        same = at >= 0 and self._parses(exact) and self._syntax.loads(exact) == self._syntax.loads(wanted)
        self.text = exact if same and wanted != self.text else wanted

    def is_empty(self) -> bool:
        return "".join(self.text.split()) in ("", "{}")

    def save(self) -> None:
        files.write(self.path, self._bom + self.text.replace("\n", self._newline).encode())

    def _changes_for(self, setting: Setting) -> list[SettingChange]:
        """Return the edits that a setting takes. A hook that is already there gets only our command."""
        if keys := self._marked(setting.keys, setting.marker):
            command = _along(setting.value, marked_command(setting.value, setting.marker) or ())[-1]
            return list(self._needed(keys, command, in_list=False))
        changes = self._needed(setting.keys, setting.value, setting.in_list)
        return [change.model_copy(update={"marker": setting.marker}) for change in changes]

    def _marked(self, keys: Keys, marker: str) -> Keys | None:
        """Return the keys of the command that has this marker, in the list at `keys`."""
        trail = self._trail(keys)
        inner = marked_command(trail[-1], marker) if marker and len(trail) > len(keys) else None
        return (*keys, *inner) if inner else None

    def _needed(self, keys: Keys, value: JsonValue, in_list: bool) -> Iterator[SettingChange]:
        """Yield the edits that would give `keys` this value, or put it into the list there."""
        trail = self._trail(keys)
        existed = len(trail) - 1
        found = trail[-1]
        entry = trail[keys.index(SERVER_NAME) + 1 :][:1] if SERVER_NAME in keys else []
        if any(isinstance(server, dict) and server.keys() & {"url", "httpUrl"} for server in entry):
            raise self._refusal(f"has another server named {SERVER_NAME}")
        if existed < len(keys):
            if not isinstance(found, dict):
                raise self._refusal(f"needs named settings at {dotted(keys[:existed]) or 'its top level'}")
            yield SettingChange(keys=keys, value=value, in_list=in_list, existed=existed)
        elif in_list:
            if not isinstance(found, list):
                raise self._refusal(f"needs a list at {dotted(keys)}")
            if value not in found:
                yield SettingChange(keys=keys, value=value, in_list=True, existed=existed)
        elif isinstance(value, dict) and isinstance(found, dict):  # the user's own additions stay
            for key, inner in value.items():
                yield from self._needed((*keys, key), inner, False)
        elif found != value:
            yield SettingChange(keys=keys, value=value, in_list=False, existed=existed, previous=found)

    def _placement(self, change: SettingChange) -> tuple[Keys, JsonValue]:
        """Return where to put a change, and its value wrapped in the tables that do not exist yet."""
        if change.in_list and isinstance(members := self._trail(change.keys)[-1], list):
            return (*change.keys, len(members)), change.value
        value: JsonValue = [change.value] if change.in_list else change.value
        for key in reversed(change.keys[change.existed + 1 :]):
            value = {str(key): value}
        return change.keys[: change.existed + 1], value

    def _without(self, change: SettingChange) -> str:
        """Return the text with this change taken out, and any tables that were made only for it."""
        made_entry = SERVER_NAME in change.keys[change.existed :]
        named = change.keys[: change.keys.index(SERVER_NAME) + 1] if made_entry else change.keys
        trail = self._trail(named)
        if len(trail) <= len(named):
            return self.text
        found = trail[-1]
        keys: Keys = named
        if made_entry:
            pass  # it goes whole, even if edited: what is left of it without a command would stop the agent
        elif change.marker:
            if not (command := self._marked(keys, change.marker)):
                return self.text
            trail = self._trail(command)
            is_alone = _has_one_item(trail[-3])  # the user may have put hooks of their own into our group
            keys = command[: len(keys) + 1] if is_alone else command[:-1]
        elif change.in_list:
            if not isinstance(found, list) or change.value not in found:
                return self.text
            keys = (*keys, found.index(change.value))
        elif found != change.value:
            return self.text
        elif change.existed == len(keys):
            return str(self._syntax.put(self.text, keys, change.previous))
        while len(keys) > change.existed + 1 and _has_one_item(trail[len(keys) - 1]):
            keys = keys[:-1]
        return str(self._syntax.remove(self.text, keys))

    def _trail(self, keys: Keys) -> list[JsonValue]:
        """Return the values along `keys` from the top of the file down, as far as those exist."""
        return _along(self._syntax.loads(self.text), keys)

    def _parses(self, text: str) -> bool:
        try:
            self._syntax.loads(text)
        except ValueError:
            return False
        return True

    def _refusal(self, cause: str) -> CrossagentError:
        return CrossagentError(f"{self.path} {cause}. It was left alone: correct it, then run this again.")


def dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))


def _along(value: JsonValue, keys: Keys) -> list[JsonValue]:
    """Return a value, and those along `keys` inside it as far as they exist."""
    trail = [value]
    for key in keys:
        parent = trail[-1]
        members: dict[Any, JsonValue] = {}
        if isinstance(parent, dict | list):
            members = parent if isinstance(parent, dict) else dict(enumerate(parent))
        if key not in members:
            break
        trail.append(members[key])
    return trail


def _has_one_item(value: JsonValue) -> bool:
    return isinstance(value, dict | list) and len(value) == 1


def _difference(before: str, after: str) -> tuple[int, str, str]:
    """Return the offset at which two texts differ, what was removed there, and what was inserted."""
    start = _common_prefix_length(before, after)
    kept = _common_prefix_length(before[start:][::-1], after[start:][::-1])
    return start, before[start : len(before) - kept], after[start : len(after) - kept]


def _common_prefix_length(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))
