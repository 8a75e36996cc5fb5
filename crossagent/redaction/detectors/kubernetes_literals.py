"""Finds the `name=value` literals from which kubectl and kustomize make a Kubernetes Secret."""

import re
from collections.abc import Iterator

from crossagent.redaction.detectors import values
from crossagent.redaction.detectors.kubernetes import secret_span
from crossagent.redaction.detectors.reading import SHELL_WORD, unquoted
from crossagent.redaction.detectors.yaml_lines import (
    BLOCK_INDICATOR,
    QUOTED_SCALAR,
    SCALAR,
    YamlLine,
    yaml_lines,
)
from crossagent.redaction.spans import Span

_NAME = re.compile(rb"[^\s=]{1,253}+=")
_FLOW_ITEM = re.compile(rb"%b|[^\s,\[\]][^,\]]*+" % QUOTED_SCALAR)
# A hunk's header ends a command too, because the lines between two hunks are missing.
_COMMAND_OR_LITERAL = re.compile(
    rb"\b(?:create|add)[\s\"',\\]{1,80}+(?P<object>secret|configmap|cm)\b|\n@@ "
    rb"|(?P<string>\"--from-literal=(?:[^\"\\\n]|\\.)*+\"|'--from-literal=[^'\n]*+')"
    rb"|--from-literal(?:[\"'],\s*+f?(?P<item>%b)|(?:=|(?:\s|\\\r?\n)++)(?P<word>%b))"
    % (QUOTED_SCALAR, SHELL_WORD)
)


def find_kubectl_literals(data: bytes) -> Iterator[Span]:
    """Yield the value of each `--from-literal` that belongs to a Secret, and not to a ConfigMap."""
    if b"--from-literal" not in data:
        return
    is_secret = False
    for match in _COMMAND_OR_LITERAL.finditer(data):
        group = match.lastgroup
        if group in (None, "object"):
            is_secret = match["object"] == b"secret"
        elif group and is_secret:
            literal, start = unquoted(match[group], match.start(group))
            option = len(b"--from-literal=") if group == "string" else 0
            yield from _value_of(literal[option:], start + option)


def find_kustomize_literals(data: bytes) -> Iterator[Span]:
    """Yield the value of each of the `literals` of a `secretGenerator`."""
    if b"secretGenerator" not in data:
        return
    for _, generators in _blocks(yaml_lines(data), b"secretGenerator"):
        for header, items in _blocks(generators, b"literals"):
            if header.match["value"].startswith(b"[") or (
                items and items[0].match["content"].startswith(b"[")
            ):
                yield from _in_flow_list([header, *items])
            else:
                yield from _in_block_list(items)


def _blocks(lines: list[YamlLine], key: bytes) -> Iterator[tuple[YamlLine, list[YamlLine]]]:
    """Yield each line that has this key, with the lines of its value."""
    position = 0
    while position < len(lines):
        header = lines[position]
        position += 1
        if header.key == key:
            first = position
            while position < len(lines) and _is_under(lines[position], header):
                position += 1
            yield header, lines[first:position]


def _is_under(line: YamlLine, header: YamlLine) -> bool:
    """Return whether a line belongs to the value of a key above it. A list need not be indented."""
    is_item = line.column > line.indent == header.column
    return not line.ends_document and (line.indent > header.column or is_item or line.is_aside)


def _in_flow_list(lines: list[YamlLine]) -> Iterator[Span]:
    for line in lines:
        for item in _FLOW_ITEM.finditer(line.match["value"]):
            yield from _value_of(*unquoted(item[0].rstrip(), line.match.start("value") + item.start()))


def _in_block_list(lines: list[YamlLine]) -> Iterator[Span]:
    awaits_name = False
    for line in lines:
        content = line.match["content"]
        start = line.match.start("content")
        if line.match["dashes"] and line.indent <= lines[0].indent:
            scalar = SCALAR.match(content)
            literal = scalar[0].rstrip() if scalar else content
            awaits_name = BLOCK_INDICATOR.fullmatch(literal) is not None
            yield from _value_of(*unquoted(literal, start))
        elif line.is_aside:
            entry = content.lstrip(b"#- ")
            yield from _value_of(*unquoted(entry, start + len(content) - len(entry)))
        elif awaits_name:
            awaits_name = False
            yield from _value_of(content, start)
        else:
            yield from secret_span(content, start)


def _value_of(literal: bytes, start: int) -> Iterator[Span]:
    """Yield the span of the value in `name=value`, unless something else fills it in."""
    if name := _NAME.match(literal):
        value, offset = unquoted(literal[name.end() :], start + name.end())
        if not values.is_filled_in(value):
            yield from secret_span(value, offset)
