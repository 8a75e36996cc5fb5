"""What a peer is shown: diffs, referenced lines and selections, with secrets masked."""

from crossagent.context.workspace import Workspace, locate

__all__ = ["Workspace", "locate"]
