"""A finding in the form that the formats for pull requests share."""

from collections.abc import Sequence
from typing import NamedTuple

from crossagent.model.location import Location
from crossagent.model.records import Severity


class Replacement(NamedTuple):
    """New lines for a range of a file as it is now."""

    path: str
    line: int
    end_line: int
    lines: Sequence[str]
    line_ending: str
    has_last_ending: bool  # false if the range ends a file that has no final line break


class Annotation(NamedTuple):
    """An open finding at its present lines. It has no id, as each CI run numbers its findings anew."""

    location: Location | None  # None only if its review had no file at all
    severity: Severity
    message: str  # markdown
    fingerprint: str
    reproduced: bool
    fix: Sequence[Replacement]  # all its parts, or none
