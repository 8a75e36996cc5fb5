r"""Converts between a buffer's text and what a peer sees of a file that is not UTF-8.

Neovim decodes a file by its 'fileencoding'. A peer gets its bytes, with `\xNN` for those that are not UTF-8.
"""

import codecs
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from crossagent.changes.encoding import decode, is_text
from crossagent.errors import CrossagentError

_ESCAPE_OR_CHARACTER = re.compile(r"\\x([89a-f][0-9a-f])|.", re.DOTALL)
_ESCAPE = re.compile(r"\\x[89a-f][0-9a-f]")


def codec_of(file_encoding: str) -> str:
    """Return Python's name for a 'fileencoding'.

    The empty one means UTF-8. UCS-2 and UCS-4, which Python lacks, reach a peer only from a buffer, as UTF-8.
    """
    try:
        return codecs.lookup(file_encoding.removeprefix("8bit-").removeprefix("2byte-")).name
    except LookupError:
        return "utf-8"


def as_sent(line: str, codec: str) -> str:
    """Return a buffer's line as a peer sees it in the saved file."""
    try:
        return line.encode(codec, "surrogateescape").decode(errors="backslashreplace")
    except UnicodeError:  # it cannot be in the saved file
        return line


def is_text_of(file: Path, lines: Sequence[str], file_encoding: str) -> bool:
    """Return whether a buffer's lines are those of the saved file. A binary one has none to compare."""
    data = file.read_bytes()
    codec = codec_of(file_encoding)
    saved = decode(data.removeprefix(codecs.BOM_UTF8)).replace("\r", "").removesuffix("\n")
    shown = "\n".join(as_sent(line.removeprefix("\ufeff"), codec) for line in lines).replace("\r", "")
    return shown == saved or not is_text(data)


def buffer_lines(lines: Sequence[bytes], file_encoding: str) -> list[str]:
    """Return a file's lines as Neovim would read them. `file_encoding` is for one that is not UTF-8."""
    data = b"".join(lines).removeprefix(codecs.BOM_UTF8)
    if data.count(b"\r\n") == data.count(b"\n"):
        data = data.replace(b"\r\n", b"\n")
    for codec in ("utf-8", codec_of(file_encoding)):
        with suppress(UnicodeError):
            return data.decode(codec).removesuffix("\n").split("\n")
    return data.decode("latin-1").removesuffix("\n").split("\n")


def decode_suggestion(suggestion: str, sent: list[str], replaced: list[str], codec: str) -> str:
    """Return a suggestion as buffer text, given the `sent` lines from which the peer copied its escapes."""
    literal_escapes = set(_ESCAPE.findall("\n".join(replaced)))
    if literal_escapes & set(_ESCAPE.findall(suggestion)):
        raise CrossagentError(
            rf"This file is {codec}, so the peer saw its accents as \xNN, and these lines have such escapes "
            "of their own. Make the change by hand."
        )
    sent_characters = set("".join(sent))  # some of the file's bytes may happen to be valid UTF-8
    data = bytearray()
    for match in _ESCAPE_OR_CHARACTER.finditer(suggestion):
        if match[1]:
            data.append(int(match[1], 16))
        elif match[0] in sent_characters:
            data += match[0].encode()
        else:
            data += encode_or_refuse(match[0], codec)
    try:
        return data.decode(codec, "surrogateescape" if codec == "utf-8" else "strict")
    except UnicodeError as error:
        raise CrossagentError(f"The fix has bytes that are not {codec}. Make the change by hand.") from error


def encode_or_refuse(text: str, codec: str) -> bytes:
    """Encode a fix's text, or refuse it because Neovim could not save the buffer afterwards."""
    try:
        return text.encode(codec, "surrogateescape")
    except UnicodeEncodeError as error:
        raise CrossagentError(
            f"The fix has {text[error.start]!r}, which this file's encoding, {codec}, lacks. "
            "Make the change by hand, or :set fileencoding=utf-8 first."
        ) from error
