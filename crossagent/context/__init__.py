"""What a peer is shown: diffs, referenced lines and selections, with secrets masked."""

from crossagent.context.change import EmptyDiff
from crossagent.context.excerpts import excerpt, relative_path
from crossagent.context.gathering import Gathered, gather
from crossagent.context.interdiff import delta
from crossagent.context.kingfisher import warm_up
from crossagent.context.redaction import Redacted, Redactor
from crossagent.context.workspace import Workspace, locate

__all__ = [
    "EmptyDiff",
    "Gathered",
    "Redacted",
    "Redactor",
    "Workspace",
    "delta",
    "excerpt",
    "gather",
    "locate",
    "relative_path",
    "warm_up",
]
