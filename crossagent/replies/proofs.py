"""Reads the command that a peer gives under a finding as its proof."""

import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from crossagent.replies.fences import Fence

_INFO = re.compile(r"(?:\w+ )?proof(?: \w+)?", re.IGNORECASE)
_LABEL = r"\s*+(?:[-*+•] ++)?[*_`]{0,3}proof[*_`]{0,3}(?: \([^()\n]{1,80}\))?[:：][*_]{0,3}\s*+"
_LABEL_ALONE = re.compile(_LABEL, re.IGNORECASE)
_ON_ONE_LINE = re.compile(
    rf"{_LABEL}(?P<ticks>`++)(?P<command>.+?)(?P=ticks)(?!`)(?P<rest>.*)", re.IGNORECASE
)


class Proof(NamedTuple):
    """A command, and the indexes of the lines that say nothing else."""

    command: str
    lines: range


def is_proof(fence: Fence) -> bool:
    return bool(_INFO.fullmatch(fence.info))


def read_proof(lines: Sequence[str], start: int, end: int, fences: Sequence[Fence]) -> Proof | None:
    """Return the first proof of the item on these lines: a `proof` fence, or code after "Proof:"."""
    fence_at = {fence.start: fence for fence in fences}
    index = start + 1
    while index < end:
        fence = fence_at.get(index)
        if not fence and (found := _ON_ONE_LINE.fullmatch(lines[index])):
            says_more = re.search(r"\w", found["rest"])
            return _proof(found["command"], range(index, index if says_more else index + 1))
        if fence:
            has_label = bool(_LABEL_ALONE.fullmatch(lines[index - 1]))
            if fence.is_closed and (is_proof(fence) or has_label):
                command = textwrap.dedent("\n".join(lines[index + 1 : fence.end - 1]))
                return _proof(command, range(index - 1 if has_label else index, fence.end))
        index = fence.end if fence else index + 1
    return None


def _proof(command: str, lines: range) -> Proof | None:
    command = command.strip().removeprefix("$ ")
    return Proof(command, lines) if command else None
