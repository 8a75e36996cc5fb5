"""The user's own Claude Code, with no tool that can write.

All their settings load as usual. Tools are taken away, because a saved allow rule outranks any mode.
Bash goes too: such a rule would let it write, and `grep -r` reads what a deny rule forbids.
"""

from pathlib import Path

from crossagent.agents.setting import Launch
from crossagent.config import Profile

FLAGS = (
    *("--tools", "Read,Grep,Glob"),
    "--strict-mcp-config",
    *("--disallowedTools", "mcp__*"),  # servers that are built in, or that the user's default agent brings
    *("--permission-mode", "dontAsk"),  # nobody watches the pane, so what would ask is refused
)


def launch(folder: Path, scratch: Path, profile: Profile) -> Launch:
    return Launch(["claude", *FLAGS])
