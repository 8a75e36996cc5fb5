"""Reads a peer's reply: its verdict, its findings, and what it says of earlier findings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from crossagent.model.findings import FollowUps, FollowUpState
from crossagent.model.records import Finding, Positions, Verdict
from crossagent.model.rules import most_severe
from crossagent.replies.block import read_block
from crossagent.replies.citations import find_citations
from crossagent.replies.fences import Fence, find_fences
from crossagent.replies.files import KnownFiles
from crossagent.replies.findings import read_finding
from crossagent.replies.follow_ups import FollowUp, ids_called_standing
from crossagent.replies.items import Item, find_items
from crossagent.replies.labels import find_labels
from crossagent.replies.proofs import is_proof
from crossagent.replies.suggestions import is_suggestion
from crossagent.replies.tags import bracketed_tag, has_error_tag

# Of two follow-ups on one finding, the one that keeps it open counts.
_PRECEDENCE: tuple[FollowUpState, ...] = ("standing", "unclear", "fixed", "withdrawn")


@dataclass(frozen=True)
class Reply:
    """What a peer's reply says."""

    verdict: Verdict
    rationale: str  # all that the peer said, but for the block's labels, verdict and positions
    findings: list[Finding] = field(default_factory=list)  # one with an id restates that earlier finding
    positions: Positions | None = None
    follow_ups: FollowUps = field(default_factory=dict)


def parse_reply(text: str, files: KnownFiles, listed: Sequence[Finding] = ()) -> Reply:
    """Read a reply to a request that listed these earlier findings. An AGREE in doubt is UNPARSED."""
    block = read_block(text)
    earlier = {finding.id: finding for finding in listed}
    findings = []
    follow_ups: FollowUps = {}
    has_unknown_tag = False
    has_stray_error = False
    for section in block.sections:
        lines = _lines(section)
        finding_items = []
        for item in find_items(lines, files, earlier):
            follow_up = item.follow_up
            is_finding = not follow_up or _holds_finding(follow_up, item.fences)
            restated = None
            if follow_up:
                state = "standing" if is_finding and follow_up.state == "unclear" else follow_up.state
                for id_ in filter(earlier.__contains__, follow_up.ids):
                    follow_ups[id_] = min(state, follow_ups.get(id_, state), key=_PRECEDENCE.index)
                if state == "standing" and len(follow_up.ids) == 1:
                    restated = earlier[follow_up.ids[0]]
            if is_finding:
                finding, is_unknown = read_finding(item, lines, files)
                has_unknown_tag = has_unknown_tag or is_unknown
                if follow_up and restated:
                    _link_to_earlier(finding, follow_up, restated)
                findings.append(finding)
                finding_items.append(item)
        has_stray_error = has_stray_error or _has_stray_error(lines, finding_items, files)
    # An AGREE settles what the peer leaves out, which must not take in a finding that it upholds in prose.
    for id_ in earlier.keys() & ids_called_standing(text):
        follow_ups.setdefault(id_, "unclear")

    is_in_doubt = has_unknown_tag or has_stray_error or _has_unclear_error(follow_ups, listed)
    if block.verdict == "UNPARSED" or (block.verdict == "AGREE" and is_in_doubt):
        return Reply("UNPARSED", text, findings, None, follow_ups)
    rationale = "\n\n".join(filter(None, [block.before, *block.sections]))
    return Reply(block.verdict, rationale, findings, block.positions, follow_ups)


def has_findings_only_in_prose(reply: Reply, files: KnownFiles) -> bool:
    """Return whether an ADJUST or OBJECT cites lines but lists no finding or follow-up."""
    if reply.verdict not in ("ADJUST", "OBJECT") or reply.findings or reply.follow_ups:
        return False
    return any(cited.line for cited in find_citations(reply.rationale, files))


def with_first_answer(second: Reply, first: Reply, first_text: str) -> Reply:
    """Add to a second answer what only the first one said, since a peer that is asked again may be brief."""
    findings = second.findings or first.findings
    if second.findings and second.verdict == "AGREE":
        repeated = {finding.location for finding in second.findings if finding.severity == "error"}
        errors = [finding for finding in first.findings if finding.severity == "error"]
        findings = [*findings, *(error for error in errors if error.location not in repeated)]
    reply = replace(second, findings=findings, follow_ups=first.follow_ups | second.follow_ups)
    return with_quote(reply, "Only in its first answer:", first_text)


def with_quote(reply: Reply, heading: str, other_answer: str) -> Reply:
    """Quote, at the end of a reply's rationale, the lines that only another answer has."""
    repeated = {line.strip() for line in reply.rationale.split("\n")}
    lines = _lines(other_answer)
    for label in find_labels(lines):
        if label.name == "review" and not label.start:
            lines[label.line] = lines[label.line][label.end :].strip()
    quoted = [f"> {line}" for line in lines if line.strip() and line.strip() not in repeated]
    if not quoted:
        return reply
    return replace(reply, rationale="\n".join([reply.rationale, "", heading, *quoted]))


def _lines(text: str) -> list[str]:
    return [line.removesuffix("\r") for line in text.split("\n")]


def _holds_finding(follow_up: FollowUp, fences: Sequence[Fence]) -> bool:
    """Return whether a follow-up goes on with a severity, or gives a fix or proof for an open finding."""
    tag = bracketed_tag(follow_up.rest)
    is_open = follow_up.state in ("standing", "unclear")
    adds_to_it = any(is_suggestion(fence) or is_proof(fence) for fence in fences)
    return bool(tag and tag.severity) or (is_open and adds_to_it)


def _link_to_earlier(finding: Finding, follow_up: FollowUp, restated: Finding) -> None:
    """Give a finding the id that its item opens with, unless it is in another file than that one."""
    if restated.path and finding.path not in ("", restated.path):
        return
    finding.id = restated.id
    tag = bracketed_tag(follow_up.rest)
    if not (tag and tag.severity):
        finding.severity = restated.severity
    elif follow_up.state != "standing":  # "F1" may be the peer's own numbering, which must lower nothing
        finding.severity = most_severe(finding.severity, restated.severity)


def _has_stray_error(lines: Sequence[str], finding_items: Sequence[Item], files: KnownFiles) -> bool:
    """Return whether a line outside the findings, such as a table's row, has an error's tag and a file."""
    taken = {index for item in finding_items for index in range(item.start, item.end)}
    taken |= {index for fence in find_fences(lines) for index in range(fence.start, fence.end)}
    prose = [line for index, line in enumerate(lines) if index not in taken]
    return any(
        not line.lstrip().startswith(">") and has_error_tag(line) and find_citations(line, files)
        for line in prose
    )


def _has_unclear_error(follow_ups: FollowUps, listed: Sequence[Finding]) -> bool:
    """Return whether the peer spoke of an error that nobody dismissed without plainly giving its state."""
    return any(
        follow_ups.get(finding.id) == "unclear"
        and finding.severity == "error"
        and finding.state != "dismissed"
        for finding in listed
    )
