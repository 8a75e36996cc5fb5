"""Shortens a review that is too large for a tool's result, so that it still lists every finding.

The room goes first to each finding's id, place and first sentence. Then it goes to what the peer said besides
its findings, and then to whole findings, the most severe first.
"""

from collections.abc import Sequence
from typing import Any

from crossagent.model.finding_text import Prose, first_sentence, prose_of
from crossagent.model.records import Finding, PeerReview, Ran, Review
from crossagent.model.text import page, shortened
from crossagent.server.sizes import cut, cut_escalation, room_beside, size_of

Entry = dict[str, Any]  # a finding as the result holds it

_ALWAYS_LISTED = 50  # sentences are cut to make room for this many findings
_SENTENCE_BYTES = (600, 300, 200, 150, 120, 100, 80, 60, 50, 40)
_DETAIL_BYTES = (700, 350, 150)  # for each field of an escalation, and in proportion for warnings and paths
_COMMAND_CHARACTERS = 80
_LEAST_PROSE_BYTES = 800
_LEAST_RATIONALE_BYTES = 20
_NOTES_BYTES = 350  # for the warnings that say what was left out
_ESSENTIAL_FIELDS = {"id", "path", "line", "end_line", "severity", "message"}
_CUT_SIGN = " …"


def shortened_review(review: Review) -> dict[str, Any]:
    """Return the review as data that fits in a result, with warnings that say how to get the rest."""
    findings = review.findings
    prose = [_prose_with_lead_in(answer, findings) for answer in _answers(review)]
    prose_bytes = sum(map(size_of, prose))
    least_prose = min(prose_bytes, _LEAST_PROSE_BYTES)

    essentials = [_essentials(finding, _SENTENCE_BYTES[0]) for finding in findings[:_ALWAYS_LISTED]]
    result = _without_texts(review, size_of(essentials) + least_prose + _NOTES_BYTES)
    room = room_beside(result) - _NOTES_BYTES
    entries = _short_entries(findings, room, least_prose)

    spare = room - size_of(entries)
    wanted_by_findings = size_of(findings) - size_of(entries)
    prose_room = min(max(spare - wanted_by_findings, spare // 2, least_prose), spare)
    entries = _with_whole_findings(entries, findings, spare - min(prose_bytes, prose_room))
    has_all_prose = _add_prose(result, prose, room - size_of(entries))

    _say_where_the_text_is(result, review, has_all_prose)
    _say_where_the_findings_are(result, findings, entries)
    return result.model_dump(mode="json") | {"findings": entries}


def _answers(review: Review) -> Sequence[PeerReview | Review]:
    """Return the records that hold the peers' texts: the parts of a panel, or else the review itself."""
    return review.reviews or [review]


def _prose_with_lead_in(answer: PeerReview | Review, findings: Sequence[Finding]) -> Prose:
    """Return what a peer said besides the findings, with the later part worded as a warning."""
    prose = prose_of(answer.rationale, findings)
    lead_in = f"Among or after its findings, {answer.label or 'the peer'} also said: "
    return Prose(prose.opening, lead_in + prose.later) if prose.later else prose


def _without_texts(review: Review, wanted: int) -> Review:
    """Return a copy with no findings or rationale, whose other fields are cut to leave `wanted` bytes."""
    for limit in _DETAIL_BYTES:
        result = review.model_copy(update={"findings": []}).model_copy(deep=True)
        for answer in _answers(result):
            answer.rationale = ""
        _cut_details(result, limit)
        if room_beside(result) >= wanted:
            break
    return result


def _cut_details(review: Review, limit: int) -> None:
    """Cut a review's paths, warnings, reasons, commands and escalation in proportion to `limit`."""
    while size_of(review.changed) > limit:  # a warning says how many there are
        del review.changed[len(review.changed) // 2 :]
    review.warnings = [cut(warning, max(limit, 300)) for warning in review.warnings]
    while size_of(review.warnings) > limit * 4:
        review.warnings[-2:] = ["More warnings were left out for size; `crossagent log` has them."]
    parts: list[PeerReview | Review] = [review, *(review.reviews or [])]
    for part in parts:
        part.reason = part.reason and cut(part.reason, limit)
        part.ran = part.ran and _cut_commands(part.ran, limit * 2 // len(_answers(review)))
    review.next = cut(review.next, max(limit * 3, 600))
    if review.escalation:
        cut_escalation(review.escalation, limit)
        review.escalation.next = ""  # the review's own says it


def _cut_commands(ran: Sequence[Ran], room: int) -> list[Ran]:
    """Return the start of each command. If those do not fit, the last entry counts the ones left out."""
    short = [Ran(command=shortened(run.command, _COMMAND_CHARACTERS), exit=run.exit) for run in ran]
    kept = sorted(
        range(len(short)), key=lambda index: (not short[index].exit, -index)
    )  # failures, the latest
    while size_of([short[index] for index in kept]) > room:
        kept.pop()
    left_out = len(short) - len(kept)
    rest = [Ran(command=f"… and {left_out} more, left out for size")] if left_out else []
    return [*(short[index] for index in sorted(kept)), *rest]


def _short_entries(findings: Sequence[Finding], room: int, for_prose: int) -> list[Entry]:
    """Return the fullest list of first sentences that fits. Only as a last resort does it lack findings."""
    entries: list[Entry] = [
        finding.model_dump(mode="json")
        | {"suggestion": None, "edits": [], "proof": None, "reason": None}
        | _essentials(finding, _SENTENCE_BYTES[0])
        for finding in findings
    ]
    if size_of(entries) + for_prose <= room:
        return entries
    for limit in _SENTENCE_BYTES:
        entries = [_essentials(finding, limit) for finding in findings]
        if size_of(entries[:_ALWAYS_LISTED]) <= room:
            break
    for count, entry in enumerate(entries):
        room -= size_of(entry) + 1
        if room < 1:
            return entries[:count]
    return entries


def _essentials(finding: Finding, sentence_bytes: int) -> Entry:
    """Return a finding's id, place, severity and first sentence, and any unusual state."""
    fields = {*_ESSENTIAL_FIELDS}
    if finding.state != "open":
        fields.add("state")
    if finding.reproduced:
        fields.add("reproduced")
    sentence, _ = page(first_sentence(finding.message), 0, sentence_bytes)
    is_all = sentence == finding.message and not (finding.has_fix or finding.proof or finding.reason)
    return finding.model_dump(include=fields) | {"message": sentence if is_all else sentence + _CUT_SIGN}


def _with_whole_findings(entries: Sequence[Entry], findings: Sequence[Finding], spare: int) -> list[Entry]:
    """Return the entries with each one made whole for which the `spare` bytes still suffice."""
    result = []
    for entry, finding in zip(entries, findings, strict=False):
        growth = size_of(finding) - size_of(entry)
        if growth <= spare:
            spare -= growth
            result.append(finding.model_dump(mode="json"))
        else:
            result.append(entry)
    return result


def _add_prose(result: Review, prose: Sequence[Prose], room: int) -> bool:
    """Give the result what the peers said besides their findings. Return whether all of it fits.

    A `rationale` stays an exact start of its text, as `next_offset` counts on that. So what follows a finding
    goes into a warning.
    """
    is_complete = True
    parts = [*zip(_answers(result), prose, strict=True)]
    parts.sort(key=lambda part: size_of(part[1]))  # what a short one leaves goes to the longer ones
    for index, (answer, said) in enumerate(parts):
        share = room // (len(parts) - index)
        kept_for_afterword = min(size_of(said.later), share // 3) if said.later else 0
        answer.rationale, rest = page(said.opening, 0, share - kept_for_afterword)
        used = size_of(answer.rationale)
        is_complete = is_complete and rest is None
        if said.later:
            warning = cut(said.later, share - used - 1)
            is_complete = is_complete and warning == said.later
            if "also said: " in warning:  # less would tell nothing
                result.warnings.append(warning)
                used += size_of(warning) + 1
        room -= used
    return is_complete


def _say_where_the_text_is(result: Review, review: Review, has_all_prose: bool) -> None:
    """Set `next_offset`, and add a warning, if a rationale of the result is not the whole text."""
    pairs = zip(_answers(result), _answers(review), strict=True)
    if all(short.rationale == whole.rationale for short, whole in pairs):
        return
    if not result.reviews and not result.rationale:  # a client may take an offset of 0 for the end
        result.rationale, _ = page(review.rationale, 0, _LEAST_RATIONALE_BYTES)
    result.next_offset = 0 if result.reviews else len(result.rationale)
    way = f"history with id {result.id} and offset {result.next_offset}"
    if has_all_prose:
        result.warnings.append(f"The rest of the text only repeats the findings, so you need not call {way}.")
    else:
        result.warnings.append(f"The review is longer: call {way}.")


def _say_where_the_findings_are(
    result: Review, findings: Sequence[Finding], entries: Sequence[Entry]
) -> None:
    """Add a warning that counts the findings that are cut or not listed, and says how to get them."""
    pairs = enumerate(zip(entries, findings, strict=False))
    cut_ones = [index for index, (entry, finding) in pairs if entry["message"] != finding.message]
    unlisted = len(findings) - len(entries)
    facts = []
    if cut_ones:
        facts.append(f"Findings that end in … are cut ({len(cut_ones)} of {len(findings)}).")
    if unlisted:
        facts.append(f"{unlisted} more of the {len(findings)} findings remain.")
    if facts:
        offset = cut_ones[0] if cut_ones else len(entries)
        way = f"Call findings with id {result.id} and offset {offset} to get them in full."
        result.warnings.append(" ".join([*facts, way]))
