"""Finds the values in a cookie jar, as curl, wget, Python and browsers write it, and in a curl command."""

import re
from collections.abc import Iterator

from crossagent.redaction.detectors import values
from crossagent.redaction.detectors.reading import SHELL_WORD, hits, unquoted
from crossagent.redaction.spans import Span

# Netscape's fields are: domain, subdomains too, path, secure, expiry, name and value. Tabs may be spaces.
_COOKIE = re.compile(
    rb"E(?:(?<=\sTRUE)|(?<=\sFALSE))[\t ]{1,16}+/\S{0,400}+[\t ]{1,16}+(?:TRUE|FALSE)"
    rb"(?:\t-?[0-9.]{0,24}+\t[^\t\n]{0,400}+\t| {1,16}+[0-9]{1,24}+ {1,16}+\S{1,400}+ {1,16}+)([^\r\n]++)"
)
_LWP_COOKIE = re.compile(rb"Set-Cookie3: [^=\s]{1,400}+=([^;\r\n]++)")
_JSON_VALUE = re.compile(rb'"value" ?: ?"((?:[^"\\\n]|\\.){8,8000}+)"')
_JSON_ATTRIBUTE = re.compile(
    rb'"(domain|path|expires|expiry|expirationDate|httpOnly|hostOnly|secure|sameSite|session|storeId)" ?:'
)
_LEAST_ATTRIBUTES = 3  # a hunk shows this many lines beside the value
_REACH = 400
# A command goes on over an escaped line break, and over one that is followed by an option or a list's item.
_CURL_COMMAND = re.compile(
    rb"curl(?<![\w-]curl)(?:\.exe)?(?![\w-])[\"']?"
    rb"(?:'[^'\n]*+'|\\\"(?:(?!\\\").)*+\\\"|\"(?:[^\"\\\n]|\\.)*+\""
    rb"|[\\`^,]\r?\n|\n(?=[ \t]++-)|&(?!&)|[^\n|;&])*+"
)
_COOKIE_OPTION = re.compile(
    rb"-(?<=[\s\"']-)(?:(?P<cookie>-cookie(?![\w-])|[sSLkfvi]{0,6}b)|-header|H)"
    rb"(?:[\"'],\s*+(?P<item>\"[^\"\n]*+\"|'[^'\n]*+')|(?:=|(?:\s|\\\r?\n)*+)(?P<word>%b))" % SHELL_WORD
)
_COOKIE_HEADER = re.compile(rb"(?i)cookie: ?")
_COOKIE_PAIR = re.compile(rb"(?:\A|;) *+[^\s=;]++=([^;]++)")


def find_cookies(data: bytes) -> Iterator[Span]:
    """Yield the value of every cookie, because a name does not show which one holds the session."""
    for cookie in hits((_COOKIE, _LWP_COOKIE), data):
        yield Span(*cookie.span(1), "cookie")
    for value in _JSON_VALUE.finditer(data):
        before = data[max(0, value.start() - _REACH) : value.start()].rpartition(b"{")[2]
        after = data[value.end() : value.end() + _REACH].partition(b"}")[0]
        if len(set(_JSON_ATTRIBUTE.findall(before + after))) >= _LEAST_ATTRIBUTES:
            yield Span(*value.span(1), "cookie")


def find_curl_cookies(data: bytes) -> Iterator[Span]:
    """Yield the value of every cookie that a curl command sends with `-b`, `--cookie` or a header."""
    for command in _CURL_COMMAND.finditer(data):
        for option in _COOKIE_OPTION.finditer(data, *command.span()):
            group = "item" if option["item"] else "word"
            cookies, start = unquoted(option[group], option.start(group))
            if not option["cookie"]:
                if not (header := _COOKIE_HEADER.match(cookies)):
                    continue
                cookies = cookies[header.end() :]
                start += header.end()
            # An argument with no `=` is the name of a cookie jar.
            for pair in _COOKIE_PAIR.finditer(cookies):
                value, offset = unquoted(pair[1].rstrip(), start + pair.start(1))
                if value and not values.is_filled_in(value):
                    yield Span(offset, offset + len(value), "cookie")
