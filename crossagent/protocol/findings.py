"""Reads the findings in a review: list items that begin with a place, each with an optional suggestion."""

import re
from collections.abc import Iterator

from crossagent.protocol.attachments import UNNAMED
from crossagent.protocol.records import Finding, Severity

FENCE = re.compile(r"(?P<indent>[ \t]*)(?P<run>`{3,}|~{3,})(?P<info>[^`]*)$")
_ITEM = re.compile(
    r"[ \t]*(?:[-*+•]|\d+[.)]) +"
    r"(?:[*_`]*(?:\[(?P<tag>\w+)\](?!\()|(?P<word>error|warning|note)(?=[*_:]))[*_`]*:?[*_]* +)?(?P<rest>.*)",
    re.IGNORECASE,
)
_LINK = re.compile(r"\*{0,2}\[(?P<label>[^][]{1,300})\]\(<?(?P<target>[^()<>]{1,500})>?\)")
_PLACE = re.compile(
    r"\*{0,2}(?P<tick>`)?(?P<path>[^\s`*:][^`*:]{0,300}):L?(?P<line>\d{1,9})(?:[-–]L?(?P<end>\d{1,9}))?"
    r"(?::\d+)?[`*]*(?:[\s:,.–—]+(?:- +)?(?P<message>.*)|$)"
)
_SEVERITIES: dict[str, Severity] = {
    **dict.fromkeys(("error", "critical", "high", "blocker", "p0", "p1"), "error"),
    **dict.fromkeys(("note", "info", "nit", "low", "p3"), "note"),
}


def fenced_lines(text: str) -> Iterator[tuple[int, str, re.Match[str] | None]]:
    """Each line with its offset, and the opening of the fence that it is part of."""
    offset = 0
    fence = None
    for line in text.split("\n"):
        yield offset, line, fence or FENCE.match(line)
        if fence is None:
            fence = FENCE.match(line)
        elif _closes(line, fence):
            fence = None
        offset += len(line) + 1


def parse_findings(review: str) -> list[Finding]:
    findings: list[Finding] = []
    current: Finding | None = None
    block: list[str] | None = None
    for _, raw, fence in fenced_lines(review):
        line = raw.removesuffix("\r")
        if fence and block is None:
            block = []
        elif fence and block is not None:
            if not _closes(line, fence):
                block.append(line.removeprefix(fence["indent"]))
                continue
            if current and fence["info"].strip().lower() == "suggestion":
                current.suggestion = "\n".join(block)
            block = None
        elif finding := _finding(line):
            findings.append(current := finding)
        elif line.strip() and not line[0].isspace():
            current = None
        elif current and line.strip():
            current.message = f"{current.message}\n{line.strip()}".lstrip()
    return findings


def _closes(line: str, fence: re.Match[str]) -> bool:
    found = FENCE.match(line)
    return bool(found and found["run"].startswith(fence["run"]) and not found["info"].strip())


def _finding(line: str) -> Finding | None:
    if not (item := _ITEM.match(line)):
        return None
    rest, severity = item["rest"], item["tag"] or item["word"]
    if link := _LINK.match(rest):
        named = link["label"] if _PLACE.match(link["label"]) else link["target"].replace("#L", ":")
        rest = f"`{named.strip('`')}`{rest[link.end() :]}"
    found = _PLACE.match(rest)
    if not found or not _is_path(found["path"], bool(found["tick"]), bool(severity)):
        return None
    first, last = sorted((int(found["line"]), int(found["end"] or found["line"])))
    return Finding(
        path=found["path"],
        line=first,
        end_line=last,
        severity=_SEVERITIES.get((severity or "").lower(), "warning"),
        message=(found["message"] or "").strip(),
    )


def _is_path(text: str, in_backticks: bool, has_severity: bool) -> bool:
    """Neither "Cron runs at 10:30", "localhost:8080" nor "The loop in app.py:3" starts with a path."""
    if in_backticks or text == UNNAMED:
        return bool(re.search(r"[^\W\d]", text)) and text != "localhost"
    if " " in text:
        is_prose = re.search(r"\b(?:the|in|at|on|of|see|is)\s", text, re.IGNORECASE)
        return has_severity and not is_prose and bool(re.search(r"\.[A-Za-z]\w*$", text))
    return bool(re.search(r"/|\.[A-Za-z]\w*$|file$", text) or (has_severity and text[0].isalpha()))
