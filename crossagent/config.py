"""Reads and validates the user's config file. Nothing in a repository is ever read as configuration."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from crossagent.errors import CrossagentError


class Section(BaseModel):
    """A table of the config file, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Defaults(Section):
    """The `[defaults]` table: the limits of a request, and the peer to ask when none is named."""

    timeout_ms: int | None = Field(default=None, ge=0)
    max_rounds: int = Field(default=3, ge=1, le=3)
    max_request_bytes: int = Field(default=1_000_000, ge=1)
    max_turn_seconds: int = Field(default=1800, ge=1)
    peer: str | None = None


class Redact(Section):
    """The `[redact]` table: what else to mask or withhold, and what is not a secret."""

    patterns: tuple[re.Pattern[str], ...] = ()
    paths: tuple[str, ...] = ()
    allow_patterns: tuple[re.Pattern[str], ...] = ()
    allow_paths: tuple[str, ...] = ()


class Harness(Section):
    """A `[harness.NAME]` table, which says how to read the screen of an agent that has no module."""

    command: str = Field(min_length=1)
    idle_regex: re.Pattern[str]
    busy_regex: re.Pattern[str] | None = None
    reset_command: str | None = None
    needs_focus: bool = False

    @model_validator(mode="after")
    def _reject_empty_idle_regex(self) -> Self:
        if not self.idle_regex.pattern:
            raise ValueError("an empty idle_regex would take every screen for idle")
        return self


class Profile(Section):
    """A `[peer.NAME]` table: the agent or command that a peer's name stands for, with its settings."""

    agent: str | None = None
    command: tuple[str, ...] = ()
    model: str | None = None
    effort: str | None = None
    allow: tuple[Annotated[str, Field(pattern=r"\S")], ...] = ()
    fallback: str | None = None
    auth_method: str | None = None

    @model_validator(mode="after")
    def _validate_program(self) -> Self:
        if self.agent and self.command:
            raise ValueError("set either agent or command, not both")
        if self.auth_method and not self.command:
            raise ValueError("auth_method works only with command")
        if self.command and "/" in self.command[0] and not self.command[0].startswith("/"):
            raise ValueError("give command's whole path, or the branch under review could supply the program")
        return self


class Notify(Section):
    """The `[notify]` table: the command that tells the user that they are needed."""

    command: tuple[str, ...] = ()


class Debug(Section):
    """The `[debug]` table, which turns on the debug log."""

    log: bool = False


class Config(Section):
    """The whole config file."""

    defaults: Defaults = Field(default_factory=Defaults.model_construct)
    redact: Redact = Field(default_factory=Redact.model_construct)
    debug: Debug = Field(default_factory=Debug.model_construct)
    notify: Notify = Field(default_factory=Notify.model_construct)
    harness: dict[str, Harness] = {}
    peer: dict[Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_.-]{0,39}$")], Profile] = {}

    @field_validator("peer")
    @classmethod
    def _has_no_peer_called_you(cls, peers: dict[str, Profile]) -> dict[str, Profile]:
        if "you" in map(str.lower, peers):
            raise ValueError("no peer can be called `you`, which is the author of your own comments")
        return peers

    def profile(self, name: str) -> Profile:
        """Return the named peer's settings. With no table, `agent` or `command`, the name is the agent's."""
        table = self.peer.get(name, Profile())
        return table if table.agent or table.command else table.model_copy(update={"agent": name})


def config_path() -> Path:
    """Return the path of the config file, which need not exist."""
    # We ignore XDG_CONFIG_HOME, because Codex strips it from its servers and every front must redact alike.
    return Path.home() / ".config/crossagent/config.toml"


def load_config() -> Config:
    """Read the config file, or return the defaults if there is none. Raise if it cannot be used."""
    path = config_path()
    try:
        return Config.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except FileNotFoundError as error:
        # A broken link is an error, or the user's redaction settings would be dropped in silence.
        if link := next(filter(_is_broken_link, (path, *path.parents)), None):
            raise CrossagentError(f"{link} is a link that leads nowhere. Fix it or remove it.") from error
        return Config.model_construct()  # building its validators would slow each command
    except UnicodeDecodeError as error:
        raise CrossagentError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (OSError, tomllib.TOMLDecodeError, OverflowError, RecursionError) as error:
        raise CrossagentError(f"Cannot read {path}: {error}. Correct the file or remove it.") from error
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise CrossagentError(f"{path}: {faults}. Correct or remove that setting.") from error


def _is_broken_link(path: Path) -> bool:
    return path.is_symlink() and not path.exists()
