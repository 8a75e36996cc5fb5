"""Separates true binaries from text that git calls binary, which could carry code past the peer."""

import mimetypes
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from crossagent.changes.encoding import HEAD_BYTES, has_wide_bom
from crossagent.redaction.file_names import is_source

BINARY = "binary"
UTF16 = "UTF-16"
TEXT_AS_BINARY = "text that git treats as binary"
_BINARY_TYPES = (
    *("image/", "audio/", "video/", "font/"),
    *("application/octet-stream", "application/pdf", "application/x-tar", "application/zip"),
)
_LEAST_READABLE_SHARE = 0.9  # random bytes reach about 0.4


def kind_of_binary(path: str, head: bytes) -> str:
    """Return BINARY, UTF16 or TEXT_AS_BINARY for a file that git shows no lines of, given its first bytes."""
    if has_wide_bom(head):
        return UTF16
    # Junk in a comment would make any source file look binary, so there the content is not asked.
    if is_source(path) or head.startswith(b"#!"):
        return TEXT_AS_BINARY
    return TEXT_AS_BINARY if _reads_as_text(head) and not _has_binary_type(path) else BINARY


def _reads_as_text(head: bytes) -> bool:
    """Return whether the bytes are readable once their NULs are taken out."""
    text = head.replace(b"\0", b"").decode(errors="surrogateescape")
    if b"\0" in head and len(text.split()) < 2 and "\n" not in text:
        return False  # This is a format's signature, with no words or lines.
    readable = sum(character.isprintable() or character.isspace() for character in text)
    return readable >= _LEAST_READABLE_SHARE * len(text)


def _has_binary_type(path: str) -> bool:
    """Return whether the name is that of a binary format. Some, such as PDF and tar, start with text."""
    media_type = _media_types().get(Path(path).suffix.lower(), "")
    return media_type.startswith(_BINARY_TYPES) and not media_type.endswith("+xml")


@cache
def _media_types() -> dict[str, str]:
    """Return Python's own table of media types by suffix, which is the same on every machine."""
    return mimetypes.MimeTypes().types_map[True]


def file_head(file: Path, size: int = HEAD_BYTES) -> bytes:
    """Return the first bytes of a file on disk, or nothing if it is a link or cannot be read."""
    with suppress(OSError, ValueError):
        descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            return os.read(descriptor, size)
        finally:
            os.close(descriptor)
    return b""
