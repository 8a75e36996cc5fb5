"""Reads YAML line by line, without a parser, because the text may be a fragment or a template."""

import re
from typing import NamedTuple

QUOTED_SCALAR = rb"\"(?:[^\"\\\n]|\\.)*+\"|'(?:[^'\n]|'')*+'"
SCALAR = re.compile(rb"(?:%b)(?=\s*(?:#|\Z))|.*?(?=\s#|\Z)" % QUOTED_SCALAR)
BLOCK_INDICATOR = re.compile(rb"[|>][-+0-9]{0,2}")
# A quoted diff puts its sign where the indentation starts. The dash of a list has an odd number of spaces.
_LINE = re.compile(
    rb"(?m)^(?:\xef\xbb\xbf)?(?P<indent>(?:\+|-(?=\w|(?:  )++\S))?[ \t]*+)(?P<dashes>(?:- +)*+)"
    rb"(?P<content>(?:(?P<key>%b|[\w./-]++) *+:(?:[ \t]++|(?=\r?$)))?(?P<value>[^\r\n]*+))" % QUOTED_SCALAR
)
_ENDS_DOCUMENT = (b"---", b"...", b"```", b"@@ ")


class YamlLine(NamedTuple):
    """One line of YAML that is not blank."""

    indent: int
    column: int  # where its key starts, after the dashes of a list
    match: re.Match[bytes]

    @property
    def key(self) -> bytes:
        return (self.match["key"] or b"").strip(b"\"'")

    @property
    def is_aside(self) -> bool:
        """Return whether this is a comment or a template's directive, whose indentation means nothing."""
        return self.match["content"].startswith((b"#", b"{{", b"{%"))

    @property
    def ends_document(self) -> bool:
        return self.match["content"].startswith(_ENDS_DOCUMENT) and self.indent <= 1


def yaml_lines(data: bytes) -> list[YamlLine]:
    """Return the lines of the text that are not blank."""
    return [
        YamlLine(len(match["indent"]), match.start("content") - match.start("indent"), match)
        for match in _LINE.finditer(data)
        if match["content"].strip()
    ]
