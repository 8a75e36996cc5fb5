"""Checks the places that a review names against the code that was sent."""

from collections.abc import Sequence
from typing import NamedTuple

from crossagent.context.excerpts import excerpt, relative_path
from crossagent.context.redaction import Redactor
from crossagent.context.workspace import Workspace
from crossagent.protocol.attachments import Attachment, Excerpt
from crossagent.protocol.records import Finding


class Placed(NamedTuple):
    finding: Finding
    excerpt: Excerpt | None
    edit_excerpts: list[Excerpt | None]


def place(
    workspace: Workspace,
    redactor: Redactor,
    code: list[Attachment],
    findings: Sequence[Finding],
    sent_at: float,
) -> list[Placed]:
    placed = []
    for each in findings:
        each.path = relative_path(workspace, each.path)
        lines = excerpt(workspace, redactor, code, each.path, each.line, each.end_line, sent_at)
        placed.append(Placed(each, lines, []))
    return placed
