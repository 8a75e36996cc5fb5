"""Puts notes into English. The fronts hand `say` to the core, which has no words of its own for them.

Each file here words the kinds of its namesake in model/notes. {cause} is the wording of the wrapped note.
"""

import tomllib
from pathlib import Path

from crossagent.model.notes import Note


def _read(name: str) -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


WORDS = _read("pairing") | _read("panes") | _read("headless") | _read("status") | _read("reminders")
FOR_PEOPLE = _read("people")


def say(note: Note) -> str:
    """Return a note's wording for an agent, which knows the MCP tools."""
    return _worded(note, WORDS)


def say_to_person(note: Note) -> str:
    """Return a note's wording for a person, who knows the commands."""
    return _worded(note, WORDS | FOR_PEOPLE)


def _worded(note: Note, words: dict[str, str]) -> str:
    template = words.get(note.kind, f"{note.kind} {{detail}}")
    return template.format(detail=note.detail, cause=_worded(note.cause, words) if note.cause else "")
