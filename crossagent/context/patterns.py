"""Our own patterns for credentials: those that Kingfisher misses, and the commonest in case it is absent.

Each search starts with a literal, which `re` finds many times faster than a class or an alternation,
and no repeat can be rescanned without bound, so time is linear even on one long line.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple


class Span(NamedTuple):
    start: int  # offsets in UTF-8 bytes
    end: int
    kind: str


_PREFIXED = [
    (kind, re.compile(pattern))
    for kind, pattern in (
        ("aws-access-key", rb"A(?:KIA|SIA)(?<![A-Za-z0-9]....)[A-Z0-9]{16}(?![A-Za-z0-9])"),
        ("api-key", rb"sk-(?<![\w-]...)(?:ant-|proj-|(?=[A-Za-z0-9]{32}))[\w-]{20,}"),
        ("github-token", rb"gh[opsur]_[A-Za-z0-9]{36,}"),
        ("google-oauth-secret", rb"GOCSPX-[\w-]{28}"),
        ("telegram-token", rb":AA(?<=[0-9]{8}:AA)[\w-]{33}(?![\w-])"),
        ("webhook", rb"/api/webhooks/[0-9]{17,20}/[\w-]{60,}"),
        ("slack-token", rb"xox[abeprs]-[0-9][\w-]{20,}"),
    )
]
_URL_PASSWORD = re.compile(rb"://[^\s:/@'\"]{0,100}+:([^\s/'\"]{3,200})@[\w\[]")
_URL_TOKEN = re.compile(rb"://([\w-]{20,200}+)@")
_AUTHORIZATION = re.compile(rb"b(?:earer|asic) ([\w.~+/-]{16,}+=*+)(?![(\[])")
_ASSIGNED = (
    rb"(?:[_-]?(?:key|base|prod|dev|live|test|[0-9])){0,3}+[\"']?\]?"
    rb"(?:: ?&?(?:str|string)(?= ?=))?(?P<sign>[ \t]{0,40}+(?::=|=>|=|:)[ \t]{0,40}+|>| is )"
    rb"(?:[bru]?(?P<quote>[\"'`])(?P<quoted>(?:(?!(?P=quote))[^\r\n]){6,4000}+)(?P=quote)"
    rb"|(?P<bare>[^\s\"'`,;()\[\]{}<>\\]{6,4000}+)(?![(\[{]|<\w))"
)
_ASSIGNMENTS = [
    (kind, re.compile(name + _ASSIGNED))
    for kind, name in (
        ("password", rb"p(?:ass(?:word|wd|phrase|(?<=_pass))|wd(?<=[_;]pwd))"),
        ("secret", rb"s(?:ecret|ession_?id)"),
        ("token", rb"token"),
        ("api-key", rb"key(?:(?<=apikey)|(?<=[_.-]key)|(?<=(?:cess|vate|ount|ning|tion|ster|ense)key))"),
    )
]
_KEY_OWNER = re.compile(rb"(?:api|access|private|account|signing|encryption|master|license|auth|app)[_.-]?$")
_FILLER = re.compile(rb"(?i)\.\.\.|\*\*\*|xxxx|\[redacted:|example|placeholder|change.?me|your[_ -]|dummy")
_REFERENCE = re.compile(
    rb"(?i)^[$%<{\[/~*.=:&][a-z_{(\[/.<]|^--[a-z]|\$\{[^}]{0,200}\}|\$\([a-z_][\w ./-]{0,200}\)"
    rb"|(?<![a-z0-9])\{\w*\}|\{\{|%s\b|%\(\w+\)|://"
)
_WORDS = re.compile(rb"(?:(?:[A-Z]?[a-z]++|[A-Z]++)[0-9]{0,3}+(?:[_.:/ -]++|\Z)|[A-Z]?[a-z]{2,}+|_)++")
_SENTENCE = re.compile(
    rb"(?i)[^ (]*+[ (].*|(?:base|sha|utf|md|argon|pbkdf|aes|[0-9]+\b)[\w.:-]*"
)  # "is base64"
_NAMES_ITSELF = re.compile(rb"(?i)pass|pwd|secret|token|key|none|null|true|false|string|required|optional")

_PEM_BEGIN = re.compile(rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_PEM_BODY = re.compile(
    rb"(?:[\s\"'`,+#*>/-]|\\[rn]?|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}+){0,400}?"
    rb"([A-Za-z0-9+/]{20,}+=*+"
    rb"(?:(?:[\s\"'`,#*>]|\\[rn]?|[+-](?=\s)){1,200}+(?:[A-Za-z0-9+/]{20,}+=*+"
    rb"|[A-Za-z0-9+/=]++(?=(?:[\s\"'`,+#*>]|\\[rn]?){0,200}+(?:[-+]?-----END|=[A-Za-z0-9+/]{4}\s|\Z))))*+)"
)
_BASE64_SHAPE = bytes(
    ord("a") if re.match(rb"[A-Za-z0-9+/]", bytes([byte])) else ord(" ") for byte in range(256)
)
# PEM wraps at 64 columns and OpenSSH at 70. A quoted diff may add a `+`.
_KEY_LINE = rb"\+?(?:[A-Za-z0-9+/]{70}|[A-Za-z0-9+/]{64})(?![A-Za-z0-9+/])"
_LINE_BREAK = rb"(?:\\n)?[\"', +\\\r]{0,8}+\n[ \t\"'#*>-]{0,80}+"
_KEY_LINES = re.compile(rb"%b(?:%b(?:%b|[A-Za-z0-9+/]{2,70}+=))++" % (_KEY_LINE, _LINE_BREAK, _KEY_LINE))
_PEM_END = re.compile(rb"END [A-Z0-9 ]{0,30}PRIVATE KEY")
_LINES_BEFORE_END = re.compile(
    rb"((?:%b%b)?[A-Za-z0-9+/=]{4,71}+)%b\Z" % (_KEY_LINE, _LINE_BREAK, _LINE_BREAK)
)
_PUBLIC_BEGIN = re.compile(rb"BEGIN [A-Z0-9 ]{0,30}(?:CERTIFICATE|PUBLIC KEY|REQUEST|SIGNATURE|CRL)[^A-Za-z]")


def find_secrets(data: bytes) -> Iterator[Span]:
    for kind, pattern in _PREFIXED:
        for match in pattern.finditer(data):
            if not _FILLER.search(match[0]):
                yield Span(*match.span(), kind)
    for match in _URL_PASSWORD.finditer(data):
        if not _is_placeholder(match[1]) and not is_label(match[1]):
            yield Span(*match.span(1), "password")
    lowered = data.lower()
    for match in chain(_AUTHORIZATION.finditer(lowered), _URL_TOKEN.finditer(data)):
        if _is_random(data[match.start(1) : match.end(1)]):
            yield Span(*match.span(1), "token")
    yield from _assigned_secrets(data, lowered)
    yield from _private_keys(data)


def _assigned_secrets(data: bytes, lowered: bytes) -> Iterator[Span]:
    for kind, pattern in _ASSIGNMENTS:
        for match in pattern.finditer(lowered):
            start, end = match.span("quoted" if match["quote"] else "bare")
            value, name_start = data[start:end], match.start()
            if kind == "api-key" and not _KEY_OWNER.search(lowered, max(0, name_start - 12), name_start):
                continue
            if _is_placeholder(value) or (match["sign"] == b" is " and _SENTENCE.fullmatch(value)):
                continue
            # Unquoted words are code, except in the form of an environment variable.
            is_variable = match["sign"] == b"=" and data[name_start:start].isupper()
            is_literal = is_variable or (match["quote"] is not None and match["sign"] != b" is ")
            is_password = kind in ("password", "secret") and not lowered.startswith(b"session", name_start)
            if _is_random(value) or (is_password and _is_chosen(value, is_literal)):
                yield Span(start, end, kind)


def _is_placeholder(value: bytes) -> bool:
    """Filler, or a variable, template or path. Base64 can start with a slash too."""
    if re.fullmatch(rb"[A-Za-z0-9+/=]{32,}", value) and _is_random(value):
        return b"EXAMPLE" in value
    return bool(_FILLER.search(value) or _REFERENCE.search(value))


def is_label(value: bytes) -> bool:
    """Whether the value only says what belongs there, as in `user:password@host`."""
    return bool(_NAMES_ITSELF.search(value) and _WORDS.fullmatch(value) and not re.search(rb"[0-9]", value))


def _is_random(value: bytes) -> bool:
    """Whether a machine could have made the value, as opposed to a programmer naming something."""
    return (
        len(value) >= 12
        and re.fullmatch(rb"[\w.~+/=:|-]+", value) is not None
        and not _WORDS.fullmatch(value)
        and b"PrivateKey" not in value  # a type such as Ed25519PrivateKey
        and len(re.findall(rb"[a-z][A-Z0-9]|[0-9][A-Za-z]|[A-Z][0-9]", value)) >= 3
    )


def _is_chosen(value: bytes, is_literal: bool) -> bool:
    """Whether a person could have chosen the value as a password."""
    if is_label(value) or not re.search(rb"[A-Za-z0-9]", value):
        return False
    if is_literal:
        return b" " not in value or re.fullmatch(rb"[a-z]+(?: [a-z]+){3,}", value) is not None
    return bool(re.search(rb"[0-9]", value)) and not re.fullmatch(rb"[\w]+(?:[._]\w+)+|(?i:pass\w*)", value)


def _private_keys(data: bytes) -> Iterator[Span]:
    for begin in _PEM_BEGIN.finditer(data):
        if body := _PEM_BODY.match(data, begin.end()):
            yield Span(*body.span(1), "private-key")
    # A hunk or a screen can show the end or the middle of a key, with no BEGIN line to say what it is.
    for end in _PEM_END.finditer(data):
        if body := _LINES_BEFORE_END.search(data, max(0, end.start() - 300), end.start()):
            yield Span(*body.span(1), "private-key")
    shape = data.translate(_BASE64_SHAPE) + b" "
    position = 0
    while (start := shape.find(b"a" * 64, position)) >= 0:
        lines = _KEY_LINES.match(data, start)
        position = lines.end() if lines else shape.index(b" ", start)
        is_base64 = lines and re.search(rb"[g-z]", lines[0]) and re.search(rb"[G-Z]", lines[0])
        if is_base64 and not _PUBLIC_BEGIN.search(data, max(0, start - 120), start):
            yield Span(start, position, "private-key")
