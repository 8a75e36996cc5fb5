"""Works out the limits of a peer's shell, which are the same whichever agent enforces them."""

from collections.abc import Sequence
from pathlib import Path

from crossagent import environment
from crossagent.agents.sandbox.hidden import hidden_paths
from crossagent.agents.sandbox.variables import shell_variables
from crossagent.changes.workspace import locate
from crossagent.config import Redact
from crossagent.model.sandbox import Sandbox
from crossagent.redaction.redactor import Redactor


def sandbox_for(worktree: Path, scratch: Path, redact: Redact, denied: Sequence[str] = ()) -> Sandbox:
    """Return the limits for a peer in this worktree. Its folders are in `scratch`, and are not made yet.

    `denied` has the globs of the agent's own rules. It hides those files itself, but not their history.
    """
    workspace = locate(worktree)
    hidden = hidden_paths(workspace, Redactor(redact), denied)
    tmp = scratch.resolve() / "tmp"
    return Sandbox(
        worktree=workspace.worktree,
        git_folders=[*dict.fromkeys(filter(None, (workspace.common_dir, workspace.git_dir)))],
        tmp=tmp,
        copies=scratch.resolve() / "copies",
        hidden=hidden.paths,
        hides_history=hidden.has_history,
        variables=shell_variables(environment.current(), tmp),
    )
