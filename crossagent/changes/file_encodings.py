r"""Converts between a buffer's text and what a peer sees of a file that is not UTF-8.

Neovim decodes a file by its 'fileencoding'. A peer gets its bytes, with `\xNN` for those that are not UTF-8.
"""

import codecs
import re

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
