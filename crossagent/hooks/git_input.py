"""Reads what git gives to a running hook: the `git commit` that it is part of, and the refs of a push."""

import os

from crossagent.agents.terminal.processes import ancestors, own_process
from crossagent.changes.pushed import RefUpdate
from crossagent.errors import CrossagentError
from crossagent.pairing.call import Call


def running_commit(call: Call) -> str | None:
    """Return the identity of the `git commit` whose hook runs us, or None if we are in no such hook."""
    git = next((process for process in ancestors(own_process()) if process.program == "git"), None)
    if not git or not call.caller.git_index or git.cwd != call.workspace.worktree:
        return None
    # `git merge --continue` commits in its own process.
    is_committing = "commit" in git.argv or {"merge", "--continue"} <= set(git.argv)
    return git.identity() if is_committing else None


def ref_updates(hook_input: bytes) -> list[RefUpdate]:
    """Return the refs that git lists on the standard input of a pre-push hook."""
    rows = [os.fsdecode(row).rsplit(" ", 3) for row in hook_input.splitlines() if row]
    if any(len(row) != len(RefUpdate._fields) for row in rows):
        raise CrossagentError(
            "This is not the input that git gives to a pre-push hook. Run `crossagent hook install --push`."
        )
    return [RefUpdate(*row) for row in rows]
