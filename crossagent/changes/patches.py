"""Splits the output of `git diff` into one patch for each file."""

import codecs
import re
from dataclasses import dataclass

from crossagent.changes.encoding import decode

# Git ends a hunk's header with an earlier line of the file, cut short, so a secret there would be missed.
_HUNK_CAPTION = re.compile(rb"(\n@@ [^@\n]+ @@)[^\n]+")
_RENAME = re.compile(rb"\nrename from (.*)\nrename to (.*)")
_UNMERGED = re.compile(rb"\n\* Unmerged path [^\n]*")


@dataclass
class Patch:
    """One file's part of a diff, not yet redacted."""

    path: str
    old_path: str
    header: str = ""
    body: bytes = b""  # the hunks, with an LF before each row
    omitted: str | None = None  # why the file is only named
    withheld: bool = False
    hidden: str | None = None  # why the hunks do not show the file's real change
    old_content: bytes | None = None  # set where the patch starts from agreed content, and not from the base
    size: int = 0  # the size of the file


def decode_name(name: bytes) -> str:
    """Return a file's name as text, with an escape for each byte that is not UTF-8."""
    return decode(name)


def split_diff(diff: bytes) -> list[Patch]:
    """Return the patches in git's output, in its order."""
    patches = []
    for section in _UNMERGED.sub(b"", b"\n" + diff.removesuffix(b"\n")).split(b"\ndiff --git ")[1:]:
        header, separator, hunks = section.partition(b"\n@@ ")
        if renamed := _RENAME.search(header):
            old_path, path = map(_unquote, renamed.groups())
        else:
            both_names = header.partition(b"\n")[0]
            old_path = path = _unquote(both_names[: len(both_names) // 2]).removeprefix("a/")
        body = _HUNK_CAPTION.sub(rb"\1", separator + hunks)
        omitted = "binary" if b"\nBinary files " in header else None
        patches.append(Patch(path, old_path, "diff --git " + header.decode(), body, omitted))
    return patches


def _unquote(name: bytes) -> str:
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return decode_name(name)
