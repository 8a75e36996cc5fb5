"""Finds the literal values in a Kubernetes Secret that Terraform creates."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from crossagent.redaction.detectors import values
from crossagent.redaction.detectors.kubernetes import secret_span
from crossagent.redaction.spans import Span

_RESOURCE = re.compile(
    rb"resource[ \t]++\"?kubernetes_(?:(?P<secret>secret(?:_v1)?(?:_data)?)|manifest)\"?[ \t]++\S++[ \t]*+\{"
)
_INTERPOLATION = rb"\$\{(?:[^{}\n]{1,200}+|\{[^{}\n]{0,200}+\}){0,20}+\}"
_ONLY_INTERPOLATIONS = re.compile(rb"(?:%b[:/@._-]?)++" % _INTERPOLATION)
_STRING = rb"\"(?:%b|[^\"\\\n]|\\.)*+\"" % _INTERPOLATION
_TOKEN = re.compile(
    rb"(?P<string>%b)|<<-?(?P<heredoc>\w++)\r?\n"
    rb"|(?P<end>\n@@ |\n(?=resource ))|(?:#|//)[^\n\"]*+|[\w.-]++|[=!]=|\\.|\S" % _STRING
)
_NAME = re.compile(rb"\w++")
_LINE = re.compile(rb"\S[^\n]*+")
_DATA_KEYS = (b"data", b"binary_data", b"data_wo", b"binary_data_wo", b"stringData")
_COMMENTED_ENTRY = re.compile(rb"[#/]++\s*+[\w.-]++\s*+=\s*+")
# A string after one of these is a value. After any other function's name it is a path, a key or a format.
_ENCODERS = (b"base64encode", b"base64decode", b"sensitive", b"trimspace", b"chomp")


@dataclass
class _Block:
    """A block or an object in braces that is still being read."""

    name: bytes = b""
    first_value: int = 0  # how many of the resource's literal values come before the block
    is_secret: bool = False
    data: list[slice] = field(default_factory=list)  # which of those values are under its `data`


def find_terraform_secrets(data: bytes) -> Iterator[Span]:
    """Yield the literals in the data of each `kubernetes_secret`, and of each manifest of that kind."""
    position = 0
    while resource := _RESOURCE.search(data, position):
        spans, position = _read_resource(data, resource.end(), is_secret=bool(resource["secret"]))
        yield from spans


def _read_resource(data: bytes, position: int, is_secret: bool) -> tuple[list[Span], int]:
    """Return the secrets of the resource whose body starts here, and the offset at which it ends."""
    literals: list[Span] = []
    found: list[Span] = []
    blocks = [_Block(is_secret=is_secret)]
    key = b""
    previous = b""
    before_previous = b""
    while blocks and (token := _TOKEN.search(data, position)) and not token["end"]:
        position = token.end()
        is_value = (
            previous in (b"=", b":", b"?")
            or (previous == b"(" and before_previous in _ENCODERS)
            or _COMMENTED_ENTRY.fullmatch(previous)
        )
        if token["heredoc"]:
            spans, position = _read_heredoc(data, position, token["heredoc"])
            literals += spans
        elif token["string"] and is_value:
            if key == b"kind" and token[0] == b'"Secret"':
                blocks[-1].is_secret = True
            elif not _is_filled_in(token[0][1:-1]):
                literals += secret_span(token[0], token.start())
        elif token[0] in (b"=", b":"):
            key = previous.strip(b'"')
        elif token[0] == b"{":
            # A block has its name before the brace. An object, even in a call such as `merge`, has a key.
            blocks.append(_Block(previous if _NAME.fullmatch(previous) else key, len(literals)))
            key = b""
        elif token[0] == b"}":
            key = blocks[-1].name
            found += _close(blocks, literals)
        before_previous = previous
        previous = token[0]
    while blocks:  # A fragment may lack its closing braces.
        found += _close(blocks, literals)
    return found, position


def _is_filled_in(value: bytes) -> bool:
    """Return whether Terraform, or a program that writes it, fills in all of the value."""
    return _ONLY_INTERPOLATIONS.fullmatch(value) is not None or values.is_filled_in(value)


def _close(blocks: list[_Block], literals: list[Span]) -> list[Span]:
    """Take the innermost block off the stack, and return its secrets. `literals` are those read so far."""
    block = blocks.pop()
    if blocks and block.name in _DATA_KEYS:
        blocks[-1].data.append(slice(block.first_value, len(literals)))
    return [span for stretch in block.data for span in literals[stretch]] if block.is_secret else []


def _read_heredoc(data: bytes, start: int, marker: bytes) -> tuple[list[Span], int]:
    """Return a span for each line of the heredoc that starts here, and the offset at which it ends."""
    spans: list[Span] = []
    for line in _LINE.finditer(data, start):
        if line[0].strip() == marker or line[0].startswith(b"@@ "):
            return spans, line.start() - 1
        if not _is_filled_in(line[0].strip()):
            spans += secret_span(line[0], line.start())
    return spans, len(data)
