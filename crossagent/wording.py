"""Puts notes into English. The fronts hand `say` to the core, which has no words of its own for them."""

import tomllib
from pathlib import Path

from crossagent.protocol.notes import Note

WORDS: dict[str, str] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def say(note: Note) -> str:
    words = WORDS.get(note.kind, f"{note.kind} {{detail}}")
    return words.format(detail=note.detail, cause=say(note.cause) if note.cause else "")
