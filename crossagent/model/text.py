"""Makes other people's text safe to show, and cuts it to size."""

import hashlib
import json
import re
from collections.abc import Sequence

_BIDI = "\u202a-\u202e\u2066-\u2069"
_CONTROL = re.compile(f"[\x00-\x08\x0b-\x1f\x7f-\x9f{_BIDI}]")
_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_PAGE_BYTES = 9_000
_LISTING_BYTES = 600


def printable(text: str) -> str:
    """Drop escape sequences, controls other than tab and newline, and direction overrides."""
    return _CONTROL.sub("", _SEQUENCE.sub("", text))


def spelled_out(text: str) -> str:
    """Put a visible sign for each character that a paste would drop or obey, so that none is lost."""
    return _CONTROL.sub(lambda found: _visible_sign(ord(found[0])), text)


def _visible_sign(code: int) -> str:
    return chr(0x2400 + code) if code < 0x20 else f"<U+{code:04X}>"


def shortened(text: str, limit: int) -> str:
    """Return the text as one printable line of at most `limit` characters."""
    line = " ".join(printable(text[: limit * 8]).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def one_line(name: str) -> str:
    """Return a file name as it can be shown, with control characters and undecodable bytes escaped."""
    if name.isprintable():
        return name
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in name)


def listing(
    items: Sequence[str], separator: str = ", ", max_items: int | None = None, room: int = _LISTING_BYTES
) -> str:
    """Join as many items as fit in `room` bytes, and count the rest."""
    shown: list[str] = []
    for item in items:
        text = one_line(item)[:_LISTING_BYTES]
        room -= len(text.encode()) + len(separator)
        if shown and (room < 0 or len(shown) == max_items):
            return f"{separator.join(shown)} and {len(items) - len(shown):,} more"
        shown.append(text)
    return separator.join(shown)


def page(text: str, offset: int, room: int = _PAGE_BYTES) -> tuple[str, int | None]:
    """Return as much from `offset` on as fits in `room` bytes of JSON, and the offset of any rest."""
    piece = text[offset : offset + max(room, 0)]
    while piece and (size := len(json.dumps(piece, ensure_ascii=False).encode())) > room:
        piece = piece[: len(piece) * room // size]
    end = offset + len(piece)
    return piece, end if end < len(text) else None


def digest(text: str) -> str:
    """Return a short hash by which the same text is recognised later."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def encodable(text: str) -> str:
    """Replace what UTF-8 cannot encode. JSON can carry half a surrogate pair, for example."""
    return text.encode(errors="replace").decode()
