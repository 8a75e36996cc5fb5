"""Tells whether two findings are about the same fault."""

import re

from crossagent.protocol.records import Finding


def is_same_fault(one: Finding, other: Finding) -> bool:
    if one.path != other.path:
        return False
    if one.message == other.message:
        return True
    words = [set(re.findall(r"\w{4,}", each.message.lower())) for each in (one, other)]
    is_at_the_same_lines = one.line <= other.end_line and other.line <= one.end_line
    return is_at_the_same_lines and bool(words[0] & words[1])
