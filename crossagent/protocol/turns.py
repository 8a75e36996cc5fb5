"""A peer's turn, and the reply among its messages. A hook or a last tool call can put more words after it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from crossagent.protocol.findings import parse_findings
from crossagent.protocol.notes import Note
from crossagent.protocol.records import Usage
from crossagent.protocol.reply import has_verdict, names_verdict, parse_reply

_SECOND_THOUGHTS = re.compile(r"\b(OBJECT|ADJUST|ESCALATE|REJECT)|(?i:verdict)\W*:")
_SIGN_OFF = re.compile(
    r"\b(all|done|here|ok|okay|review|is|completed?|finished|nothing|more|else|further|to|add|thanks)\b", re.I
)


@dataclass
class Turn:
    """What a transcript shows from our request on."""

    conversation: str = ""
    mark: dict[str, int] = field(default_factory=dict)  # enough to find this turn again
    ended: bool = False
    ended_in_menu: bool = False  # so the screen will not come to rest until a person answers it
    messages: dict[str, str] = field(default_factory=dict)  # all that the peer said, in order, by any id
    failure: Note | None = None
    incomplete: bool = False  # the agent left an attached file out of the prompt
    typed_into: bool = False
    followed: bool = False  # by another prompt, so the screen shows more than this turn
    tasks: set[str] = field(default_factory=set)  # started by the turn and still running
    written: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    activity: list[Note] = field(default_factory=list)  # one for each tool call, not yet redacted
    model: str | None = None
    usage: Usage | None = None  # of this turn alone

    @staticmethod
    def failed(why: Note, so_far: "Turn | None" = None) -> "Turn":
        return replace(so_far or Turn(), ended=True, failure=why)

    @property
    def text(self) -> str:
        """The reply, wherever in the turn it stands."""
        return reply_in([*self.messages.values()])

    @property
    def ends_on_verdict(self) -> bool:
        """A verdict that more words follow may be an interim one, while the turn or a task of it runs."""
        said = [text for text in self.messages.values() if text.strip()]
        return bool(said) and has_verdict(said[-1])


def reply_in(messages: Sequence[str]) -> str:
    """The last message that has a verdict, with any findings outside it. With none, all of them."""
    said = [text for text in messages if text]
    if not (span := _review_span(said)):
        return "\n\n".join(said)
    review, later = "\n\n".join(said[span.start : span.stop]), "\n\n".join(said[span.stop :])
    reply = parse_reply(review)
    is_faulted = any(each.severity != "note" for each in parse_findings(later))
    if reply.verdict == "AGREE" and (_SECOND_THOUGHTS.search(later) or is_faulted):
        return later  # it has no verdict, so the peer is asked for one
    # An earlier review is replaced, unless this one only says its verdict again.
    restated = None if reply.findings else reply.verdict
    earlier = [n for n in range(span.start) if names_verdict(said[n])]
    first = max((n + 1 for n in earlier if parse_reply(said[n]).verdict != restated), default=0)
    before, after = (
        [text for text in part if any(each not in reply.findings for each in parse_findings(text))]
        for part in (said[first : span.start], said[span.stop :])
    )
    whole = "\n\n".join([*before, review, *after])
    return whole if has_verdict(whole) else review


def afterword(messages: Sequence[str]) -> str:
    """What the peer said after its review, if that is more than a sign-off such as "Done."."""
    said = [text for text in messages if text]
    later = " ".join(said[span.stop :]) if (span := _review_span(said)) else ""
    return later if re.search(r"\w", _SIGN_OFF.sub("", later)) else ""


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
