"""Reads a peer's reply. It takes the forms that models write, and never guesses between verdicts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, cast

from crossagent.protocol.findings import FENCE, fenced_lines, parse_findings
from crossagent.protocol.records import Finding, Positions, Verdict

Mark = Literal["fixed", "standing", "withdrawn"]

_LABEL = re.compile(
    r"(?P<indent>[ \t]*)(?P<bullet>(?:[-+•●✦]|\*(?= )|\d[.)]) +)?(?P<heading>#{1,6} +)?(?P<open>[*_`]{0,3})"
    r"(?P<name>review|(?:final )?verdict|question|(?:driver|peer)(?:[ _]cost)?)"
    r"(?:(?P=open) ?[:：]|[:：](?P=open)|[:：]|(?P=open)(?P<bare>[ \t\r]*$))",
    re.IGNORECASE,
)
_WORD = r"(AGREE|ADJUST|OBJECT|ESCALATE)(?:E?D)?"
_VERDICT = re.compile(rf"(?:[^\w~]|_)*{_WORD}(?![^\W_])(?P<rest>.*)", re.IGNORECASE)
_ALTERNATIVE = re.compile(rf"[*_`\s]*(?:[|/,]|or\b|and\b)[\W_]*(?:or\b\W*)?{_WORD}\b", re.IGNORECASE)
_CONDITION = re.compile(
    rf"\b(?:{_WORD}|but|if|only|once|unless|until|provided|after|except)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Reply:
    verdict: Verdict
    rationale: str
    findings: list[Finding] = field(default_factory=list)
    positions: Positions | None = None
    marks: dict[str, Mark] = field(default_factory=dict)  # what it says of earlier findings, by id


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
    ends = sorted([*(label.start for label in sides), last.start, len(text)])
    stated, strays = {}, [text[: review.start]]
    for label in (*sides, last):
        said = text[label.end : next(end for end in ends if end > label.start)]
        listed = re.search(r"\n(?=[ \t]*(?:[-*+•]|\d+[.)]) )", said)
        if listed and parse_findings(said[listed.start() :]):
            cut = said.find("\n", 1) if label is last else listed.start()
            said, stray = said[:cut], said[cut:]
            strays.append(stray)
        if label is not last:
            stated[label.name] = said.strip()
    # What is outside the block is chatter, unless it holds findings.
    before, *later = [_trimmed(stray) if parse_findings(stray) else "" for stray in strays]
    rationale = "\n\n".join(filter(None, [before, _trimmed(text[review.end : ends[0]]), *later]))
    return Reply(verdict, rationale, parse_findings(rationale), Positions(**stated) if sides else None)


def has_verdict(text: str) -> bool:
    return parse_reply(text).verdict != "UNPARSED"


def names_verdict(text: str) -> bool:
    """Whether a line of it gives a verdict, with or without a proper block around it."""
    return any(_verdict(text, label) for label in _labels(text))


def _verdict_first(text: str, labels: list[_Label], review: _Label) -> Reply:
    """Some models lead with the verdict. Only the very first line counts: later, it may be a quotation."""
    verdict = _verdict(text, labels[0])
    if not verdict or text[: labels[0].start].strip() or labels[1] is not review:
        return Reply("UNPARSED", text)
    return parse_reply(f"{text[review.start :]}\nVERDICT: {verdict}")


def _labels(text: str) -> Iterator[_Label]:
    for offset, line, fence in fenced_lines(text):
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
    fence = FENCE.match(first)
    return inner if fence and last.strip() == fence["run"] and not FENCE.match(inner) else None


def _verdict(text: str, label: _Label) -> Verdict | None:
    if label.name != "verdict":
        return None
    found = _VERDICT.match(text[label.end : label.end + 400].lstrip("*_` \t\r\n").partition("\n")[0])
    if not found or _ALTERNATIVE.match(found["rest"]) or found["rest"].startswith("?"):
        return None
    if set(re.findall(rf"\b{_WORD}\b", found["rest"])) - {found[1].upper()}:
        return None
    if found[1].upper() == "AGREE" and _CONDITION.search(found["rest"]):
        return None
    return cast(Verdict, found[1].upper())


def _trimmed(text: str) -> str:
    """Drop the space after a label and the blank lines around the text, but not its indentation."""
    first, newline, rest = text.partition("\n")
    text = first.lstrip() + newline + rest
    return text.lstrip("\r\n").rstrip("\n").removesuffix("\r") if text.strip() else ""
