"""Names the empty files and folders that Claude Code's sandbox makes in a project, for us to remove.

It makes them as it starts and before a command, even where commands cannot write, and no setting stops that.
"""

import shlex
import sys
from pathlib import Path

from crossagent.agents import placeholder_remover
from crossagent.agents.jsonl import Json
from crossagent.model.sandbox import Sandbox

_RECORD = "placeholders"
_IN_THE_WORKTREE = (".claude", ".claude/.cc-writes")
_MARKED_FOLDERS = ("info", "lfs", "lfs/tmp", "objects/info", "objects/info/commit-graphs")
_IN_GIT = (
    *("NOTES_MERGE_WORKTREE", "branches", "config.worktree", "glab-cli", "remotes", "worktrees"),
    "objects/info/alternates",
    *_MARKED_FOLDERS,
    *(f"{folder}/.claude-sandbox-noreplace" for folder in _MARKED_FOLDERS),
)


def note_absent(scratch: Path, sandbox: Sandbox) -> None:
    """Record which of them are not there before Claude Code starts."""
    placeholder_remover.note(scratch / _RECORD, _paths(sandbox))


def remove_noted(scratch: Path) -> None:
    placeholder_remover.remove(scratch / _RECORD)


def hooks(scratch: Path, sandbox: Sandbox) -> Json:
    """Return the hooks that remove them in a pane, where no process of ours is waiting."""
    note = _running("note", str(scratch / _RECORD), *_paths(sandbox))
    remove = _running("remove", str(scratch / _RECORD))
    return {
        "PreToolUse": [{"matcher": "Bash", **note}],
        "PostToolUse": [{"matcher": "Bash", **remove}],
        "PostToolUseFailure": [{"matcher": "Bash", **remove}],
        "Stop": [remove],
        "SessionEnd": [remove],
    }


def _paths(sandbox: Sandbox) -> list[str]:
    in_git = [str(folder / name) for folder in sandbox.git_folders for name in _IN_GIT]
    return [*in_git, *(str(sandbox.worktree / name) for name in _IN_THE_WORKTREE)]


def _running(*arguments: str) -> Json:
    command = shlex.join([sys.executable, "-IS", placeholder_remover.__file__, *arguments])
    return {"hooks": [{"type": "command", "command": f"{command} || true"}]}  # status 2 would block it
