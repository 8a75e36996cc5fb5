"""Finds the reply among the messages of a turn. A hook or a last tool call can put more words after it."""

from collections.abc import Sequence

from crossagent.protocol.findings import parse_findings
from crossagent.protocol.reply import has_verdict, names_verdict

_SIGN_OFF_WORDS = 4


def reply_in(messages: Sequence[str]) -> str:
    """The last message that has a verdict, with any findings outside it. With none, all of them."""
    said = [text for text in messages if text]
    span = _review_span(said)
    if not span:
        return "\n\n".join(said)
    # An earlier verdict ends an earlier review, which this one replaces.
    first = max((n + 1 for n in range(span.start) if names_verdict(said[n])), default=0)
    review = "\n\n".join(said[span.start : span.stop])
    known = parse_findings(review)
    before, after = (
        [text for text in part if any(each not in known for each in parse_findings(text))]
        for part in (said[first : span.start], said[span.stop :])
    )
    whole = "\n\n".join([*before, review, *after])
    return whole if has_verdict(whole) else review


def afterword(messages: Sequence[str]) -> str:
    """What the peer said after its review, if that is more than a sign-off such as "Done."."""
    said = [text for text in messages if text]
    span = _review_span(said)
    later = " ".join(said[span.stop :]) if span else ""
    return later if len(later.split()) > _SIGN_OFF_WORDS else ""


def _review_span(said: Sequence[str]) -> range | None:
    """The messages that make up the last block. A tool call may stand between its reasons and its verdict."""
    for last in reversed(range(len(said))):
        if has_verdict(said[last]):
            return range(last, last + 1)
        if names_verdict(said[last]):
            spans = (range(first, last + 1) for first in reversed(range(last)))
            return next(
                (each for each in spans if has_verdict("\n\n".join(said[each.start : each.stop]))), None
            )
    return None
