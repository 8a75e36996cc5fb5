"""Finds the values under `data` and `stringData` in a Kubernetes Secret, in YAML or JSON.

No parser is used, because the text may be a fragment, a template, or a manifest inside another file.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from crossagent.redaction.detectors.yaml_lines import (
    BLOCK_INDICATOR,
    QUOTED_SCALAR,
    SCALAR,
    YamlLine,
    yaml_lines,
)
from crossagent.redaction.spans import Span

_KIND = "kubernetes-secret"
_SECRET_KINDS = (b"Secret", b"SecretList")
_DATA_KEYS = (b"data", b"stringData")
_DECLARES_SECRET = re.compile(rb"kind\\?[\"']?[ \t]{0,40}:\s{0,40}\\?[\"']?Secret(?:List)?\b")
_TEMPLATE = re.compile(rb"\{\{.*\}\}|\{%.*%\}|\$\{\w+\}|\$[A-Z_]+|\$\(.*\)|<[\w -]+>")

_COMMENTED_ENTRY = re.compile(rb"#++[ \t]*+[\w.-]++: ++(\S++)\s*+")
_FLOW_TOKEN = re.compile(rb"%b|[{}:,]|(?![\s:])(?:\\.|[^\n{}:,\"']|:(?=[^\s{\"']))++" % QUOTED_SCALAR)


@dataclass
class _FlowMapping:
    """A mapping in braces that is still being read."""

    key: bytes = b""  # the key whose value comes next
    kind: bytes = b""  # as written, with any quotes
    values: list[re.Match[bytes]] = field(default_factory=list)
    data_values: list[re.Match[bytes]] = field(default_factory=list)  # the values in its `data`
    item_values: list[re.Match[bytes]] = field(default_factory=list)  # the same for each of its `items`


def declares_secret(data: bytes) -> bool:
    """Return whether the text holds `kind: Secret` in any spelling."""
    return _DECLARES_SECRET.search(data) is not None


def find_kubernetes_secrets(data: bytes) -> Iterator[Span]:
    """Yield each value of each Secret in the text."""
    if not declares_secret(data):
        return
    yield from _find_in_yaml(data)
    yield from _find_in_braces(data)
    if b'\\"kind\\"' in data:
        # Kubectl keeps a copy of the manifest in a JSON string. Unescaping it must keep every offset.
        unescaped = data.replace(b'\\\\\\"', b"____").replace(b'\\"', b"\0\0").replace(b'"', b" ")
        yield from _find_in_braces(unescaped.replace(b"\0\0", b' "'))


def _find_in_yaml(data: bytes) -> Iterator[Span]:
    lines = yaml_lines(data)
    read_up_to: dict[int, int] = {}  # by column, so that no mapping is read twice
    for number, line in enumerate(lines):
        if line.key != b"kind" or number < read_up_to.get(line.column, 0):
            continue
        kind = line.match["value"].partition(b" #")[0].strip(b"\"' \t")
        if kind not in _SECRET_KINDS:
            continue
        mapping = _mapping_around(lines, number)
        read_up_to[line.column] = mapping.stop
        is_in_braces = mapping.start > 0 and lines[mapping.start - 1].match["value"].rstrip().endswith(b"{")
        for position in mapping:
            if is_in_braces and lines[position].match["value"].startswith(b"{"):
                continue  # this is JSON or code, which `_find_in_braces` reads
            is_own_key = lines[position].column == line.column or kind == b"SecretList"
            if is_own_key and lines[position].key in _DATA_KEYS:
                yield from _values_under(lines, position)


def _mapping_around(lines: list[YamlLine], number: int) -> range:
    """Return the positions of the lines of the mapping that has a key on this line."""
    column = lines[number].column

    def is_inside(line: YamlLine) -> bool:
        return not line.ends_document and (line.indent >= column or line.is_aside)

    first = number
    while first > 0 and is_inside(lines[first]):
        above = lines[first - 1]
        starts_list_item = above.indent < above.column == column
        if not is_inside(above) and not starts_list_item:
            break
        first -= 1
    end = number + 1
    while end < len(lines) and is_inside(lines[end]):
        end += 1
    return range(first, end)


def _values_under(lines: list[YamlLine], position: int) -> Iterator[Span]:
    """Yield the values of the mapping that the `data` key on this line opens."""
    header = lines[position]
    if header.match["value"].startswith(b"{") and not _TEMPLATE.match(header.match["value"]):
        inline = b"{kind: Secret, data: "
        offset = header.match.start("value") - len(inline)
        for start, end, kind in _find_in_braces(inline + header.match["value"] + b"}"):
            yield Span(offset + start, offset + end, kind)
    entry_column = None
    for number in range(position + 1, len(lines)):
        line = lines[number]
        continues_value = entry_column is not None and line.indent > entry_column
        if continues_value:
            yield from secret_span(line.match["content"], line.match.start("content"))
        elif line.is_aside:
            if entry := _COMMENTED_ENTRY.fullmatch(line.match["content"]):
                yield from secret_span(entry[1], line.match.start("content") + entry.start(1))
        elif line.indent <= header.column:
            return
        else:
            entry_column = line.indent
            scalar = SCALAR.match(line.match["value"])
            if scalar and not BLOCK_INDICATOR.fullmatch(scalar[0].strip()):
                yield from secret_span(scalar[0], line.match.start("value"))


def _find_in_braces(data: bytes) -> Iterator[Span]:
    """Yield the values of Secrets that are written in JSON, in YAML's flow style, or as a literal in code."""
    open_mappings = [_FlowMapping()]
    previous = b""
    for token in _FLOW_TOKEN.finditer(data):
        mapping = open_mappings[-1]
        if token[0] == b"{":
            open_mappings.append(_FlowMapping())
        elif token[0] == b"}" and len(open_mappings) > 1:
            parent = open_mappings[-2]
            if parent.key in _DATA_KEYS:
                parent.data_values += mapping.values
            elif parent.key == b"items":
                parent.item_values += mapping.data_values
            yield from _secret_values(open_mappings.pop())
        elif token[0] == b":":
            mapping.key = previous.strip(b"\"' ")
        elif previous == b":":
            mapping.values.append(token)
            if mapping.key == b"kind":
                mapping.kind = token[0].strip()
        previous = token[0]
    # A fragment may lack its closing braces.
    for parent, mapping in pairwise(open_mappings):
        if parent.key in _DATA_KEYS:
            parent.data_values += mapping.values
    for mapping in open_mappings[1:]:
        yield from _secret_values(mapping)


def _secret_values(mapping: _FlowMapping) -> Iterator[Span]:
    if mapping.kind.strip(b"\"' ") not in _SECRET_KINDS:
        return
    # Where strings have quotes, a value without them is code.
    allows_bare = mapping.kind in _SECRET_KINDS
    for value in (*mapping.data_values, *mapping.item_values):
        if allows_bare or value[0].startswith((b'"', b"'")):
            yield from secret_span(value[0], value.start())


def secret_span(value: bytes, start: int) -> Iterator[Span]:
    """Yield the value's span without its quotes, unless it is empty or something else fills it in."""
    value = value.rstrip()
    if len(value) > 1 and value[:1] in b"\"'" and value.endswith(value[:1]):
        value = value[1:-1].rstrip()
        start += 1
    if value and not _TEMPLATE.fullmatch(value):
        yield Span(start, start + len(value), _KIND)
