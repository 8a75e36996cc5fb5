"""Reads the words, literals and lines around a place in a text."""

import heapq
import re
from collections.abc import Iterable, Iterator

_REACH = 200
_MASK = re.compile(rb"\[redacted:[a-z0-9-]{1,40}\]")

# This matches a string literal, with its content in the group `quoted`. Its quotes may be escaped.
QUOTED = (
    rb"(?:[bBfruUNL@$]|r#)?(?P<quote>\"\"\"|'''|\\?[\"'`])"
    rb"(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\r\n])){0,4000}+)(?P=quote)"
)


# This matches one word of a shell command. It ends at a quote that closes a string around the command.
SHELL_WORD = (
    rb"(?:\$?\{\{[^}\n]{0,400}+\}\}|\$\([^)\n]{0,400}+\)|<[\w-]{1,80}+>|\\\"(?:(?!\\\").){0,8000}+\\\""
    rb"|\$?'[^'\n]{0,8000}+'|\"(?:\$\([^)\n]{0,400}+\)|[^\"\\\n]|\\.){0,8000}+\"|[^\s\"'`;|&<>\\]|\\[^\s\"n])++"
)
_OUTER_QUOTES = re.compile(rb"(?s)\$?(\\?[\"'])(.*)\1")


def unquoted(value: bytes, start: int) -> tuple[bytes, int]:
    """Return a value that starts at this offset without the quotes around it, and its new offset."""
    if quoted := _OUTER_QUOTES.fullmatch(value):
        return quoted[2], start + quoted.start(2)
    return value, start


def lowered(data: bytes) -> bytes:
    """Return the text in lower case with its masks blanked, ready for a search for words."""
    return _MASK.sub(lambda mask: b"[" + b"_" * (len(mask[0]) - 2) + b"]", data.lower())


def searches(*words: bytes) -> list[re.Pattern[bytes]]:
    """Compile each pattern by itself, which searches faster than one alternation."""
    return [re.compile(word) for word in words]


def hits(patterns: Iterable[re.Pattern[bytes]], text: bytes) -> Iterator[re.Match[bytes]]:
    """Yield the matches of all patterns, in the order of the text."""
    return heapq.merge(*(pattern.finditer(text) for pattern in patterns), key=re.Match.start)


def line_start(data: bytes, position: int) -> int:
    """Return where the line starts or, on a long line, an offset a little before the position."""
    earliest = max(0, position - _REACH)
    return max(earliest, data.rfind(b"\n", earliest, position) + 1)


def line_end(data: bytes, position: int) -> int:
    """Return where the line ends or, on a long line, an offset a little after the position."""
    end = data.find(b"\n", position, position + _REACH)
    return end if end >= 0 else min(len(data), position + _REACH)
