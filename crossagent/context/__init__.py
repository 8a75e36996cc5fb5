"""What a peer is shown: diffs, referenced lines and selections, with secrets masked."""

from crossagent.context.excerpts import excerpt, relative_path
from crossagent.context.gathering import gather
from crossagent.context.interdiff import delta
from crossagent.context.redaction import Redactor
from crossagent.context.workspace import Workspace, locate
from crossagent.scanner import warm_up

__all__ = ["Redactor", "Workspace", "delta", "excerpt", "gather", "locate", "relative_path", "warm_up"]
