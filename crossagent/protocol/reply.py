"""Reads a peer's reply. It takes the forms that models write, and never guesses between verdicts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import cast

from crossagent.protocol.records import Finding, Positions, Severity, Verdict

_LABEL = re.compile(
    r"(?P<indent>[ \t]*)(?P<bullet>(?:[-+•●✦]|\*(?= )|\d[.)]) +)?(?P<heading>#{1,6} +)?(?P<open>[*_`]{0,3})"
    r"(?P<name>review|(?:final )?verdict|question|(?:driver|peer)(?:[ _]cost)?)"
    r"(?:(?P=open) ?[:：]|[:：](?P=open)|[:：]|(?P=open)(?P<bare>[ \t\r]*$))",
    re.IGNORECASE,
)
_FENCE = re.compile(r"(?P<indent>[ \t]*)(?P<run>`{3,}|~{3,})(?P<info>[^`]*)$")
_WORD = r"(AGREE|ADJUST|OBJECT|ESCALATE)(?:E?D)?"
_VERDICT = re.compile(rf"(?:[^\w~]|_)*{_WORD}(?![^\W_])(?P<rest>.*)", re.IGNORECASE)
_ALTERNATIVE = re.compile(rf"[*_`\s]*(?:[|/,]|or\b|and\b)[\W_]*(?:or\b\W*)?{_WORD}\b", re.IGNORECASE)
_FINDING = re.compile(
    r"[ \t]*(?:[-*+•]|\d+[.)]) +(?:[*_`]*\[(?P<severity>[a-z]+)\][*_`:]* *)?"
    r"(?P<open>\*{0,2}`?)(?P<path>[^\s`*:][^`*:]{0,300}):L?(?P<line>\d{1,9})(?:[-–]L?(?P<end>\d{1,9}))?"
    r"(?::\d+)?[`*]*(?:[\s:,]+(?:[-–—] +)?(?P<message>.*)|$)",
    re.IGNORECASE,
)
_SEVERITIES: dict[str, Severity] = {
    **dict.fromkeys(("error", "critical", "high", "blocker"), "error"),
    **dict.fromkeys(("note", "info", "nit", "low"), "note"),
}


@dataclass(frozen=True)
class Reply:
    verdict: Verdict
    rationale: str
    findings: list[Finding] = field(default_factory=list)
    positions: Positions | None = None


@dataclass(frozen=True)
class _Label:
    name: str
    start: int
    end: int
    shouted: bool
    indent: int


def parse_reply(text: str) -> Reply:
    labels = list(_labels(text))
    if not labels and (inner := _only_fence(text)):
        reply = parse_reply(inner)
        return Reply("UNPARSED", text) if reply.verdict == "UNPARSED" else reply
    review = next((label for label in labels if label.name == "review"), None)
    after = [label for label in labels if review and label.start > review.start]
    # A label set four columns in from the first is in an indented code block: an example.
    after = [label for label in after if review and label.indent < review.indent + 4]
    verdicts = [(label, found) for label in after if (found := _verdict(text, label))]
    if review is None or len({found for _, found in verdicts}) != 1:
        return _verdict_first(text, labels, review) if review and not verdicts else Reply("UNPARSED", text)
    last, verdict = verdicts[-1]
    # In any other review, a line such as "Question: why?" is part of the text.
    sides = [label for label in after if verdict == "ESCALATE" and label.name in Positions.model_fields]
    sides = [label for label in sides if label.shouted] or sides
    rationale = _trimmed(text[review.end : min(label.start for label in (last, *sides))])
    return Reply(verdict, rationale, _findings(rationale), _positions(text, sides, last) if sides else None)


def _verdict_first(text: str, labels: list[_Label], review: _Label) -> Reply:
    """Some models lead with the verdict. Only the very first line counts: later, it may be a quotation."""
    verdict = _verdict(text, labels[0])
    if not verdict or text[: labels[0].start].strip() or labels[1] is not review:
        return Reply("UNPARSED", text)
    return parse_reply(f"{text[review.start :]}\nVERDICT: {verdict}")


def _lines(text: str) -> Iterator[tuple[int, str, re.Match[str] | None]]:
    """Each line with its offset, and the opening of the fence that it is part of."""
    offset = 0
    fence = None
    for line in text.split("\n"):
        found = _FENCE.match(line)
        yield offset, line, fence or found
        if fence is None:
            fence = found
        elif found and found["run"].startswith(fence["run"]) and not found["info"].strip():
            fence = None
        offset += len(line) + 1


def _labels(text: str) -> Iterator[_Label]:
    for offset, line, fence in _lines(text):
        found = None if fence else _LABEL.match(line)
        if not found or (found["bare"] is not None and not (found["heading"] or found["open"])):
            continue
        name = found["name"].lower().removeprefix("final ").replace(" ", "_")
        indent = len(found["indent"].expandtabs())
        yield _Label(name, offset, offset + found.end(), found["name"].isupper(), indent)


def _only_fence(text: str) -> str | None:
    """The inside of a reply that is one fenced block and nothing else."""
    first, _, rest = text.strip().partition("\n")
    inner, _, last = rest.rpartition("\n")
    fence = _FENCE.match(first)
    return inner if fence and last.strip() == fence["run"] and not _FENCE.match(inner) else None


def _verdict(text: str, label: _Label) -> Verdict | None:
    if label.name != "verdict":
        return None
    found = _VERDICT.match(text[label.end : label.end + 400].lstrip("*_` \t\r\n").partition("\n")[0])
    if not found or _ALTERNATIVE.match(found["rest"]) or found["rest"].startswith("?"):
        return None
    if set(re.findall(rf"\b{_WORD}\b", found["rest"])) - {found[1].upper()}:
        return None
    return cast(Verdict, found[1].upper())


def _trimmed(text: str) -> str:
    """Drop the space after a label and the blank lines around the text, but not its indentation."""
    first, newline, rest = text.partition("\n")
    text = first.lstrip() + newline + rest
    return text.lstrip("\r\n").rstrip("\n").removesuffix("\r") if text.strip() else ""


def _positions(text: str, sides: list[_Label], verdict: _Label) -> Positions:
    ends = sorted([*(label.start for label in sides), verdict.start, len(text)])
    stated = {
        label.name: text[label.end : next(end for end in ends if end > label.start)].strip()
        for label in sides
    }
    return Positions(**stated)


def _findings(rationale: str) -> list[Finding]:
    findings: list[Finding] = []
    current: Finding | None = None
    fenced: list[str] = []
    for _, raw, fence in _lines(rationale):
        line = raw.removesuffix("\r")
        if fence:
            fenced = [] if fence.string is raw else [*fenced, line.removeprefix(fence["indent"])]
            if current and fence["info"].strip().lower() == "suggestion" and _closes(line, fence, fenced):
                current.suggestion = "\n".join(fenced[:-1])
        elif finding := _finding(line):
            findings.append(current := finding)
        elif line.strip() and not line[0].isspace():
            current = None
        elif current and line.strip():
            current.message = f"{current.message}\n{line.strip()}".lstrip()
    return findings


def _closes(line: str, fence: re.Match[str], fenced: list[str]) -> bool:
    return bool(fenced) and line.strip().startswith(fence["run"]) and not line.strip().strip(fence["run"][0])


def _finding(line: str) -> Finding | None:
    found = _FINDING.match(line)
    if not found:
        return None
    marked = found["severity"] or "`" in found["open"]
    # Without a severity or backticks, "- at 10:30 we ..." must not pass for a path.
    if not marked and (" " in found["path"] or not re.search(r"[^\W\d]", found["path"])):
        return None
    first, last = sorted((int(found["line"]), int(found["end"] or found["line"])))
    return Finding(
        path=found["path"],
        line=first,
        end_line=last,
        severity=_SEVERITIES.get((found["severity"] or "").lower(), "warning"),
        message=(found["message"] or "").strip(),
    )
