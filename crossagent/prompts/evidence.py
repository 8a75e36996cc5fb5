"""The part of a request that tells a peer what it may run, and asks it for proofs."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from crossagent.model.records import Finding
from crossagent.prompts.listing import fenced

_SANDBOX = (
    "Your shell is in a sandbox: no network, no credential files, and no writing but in $TMPDIR. Install "
    "nothing: use the project's own environment, and point any cache or output at $TMPDIR. What fails only "
    "because of the sandbox is no finding."
)
_PROOFS = """\
Run the tests that bear on the change, whatever the driver says of them. Under each error, where you can, \
give one command that you ran and that fails because of the fault:
  ```proof
  the command, exactly as you ran it
  ```
It counts only if you ran that very text as a call of its own, and its exit status was not 0: so assert the \
right result, and add no pipe or `echo`. Make it stand alone, with any script inline, as the driver gets no \
file of yours. A finding with no proof is still wanted."""
_PROOFS_AGAIN = (
    "As before, run the tests that bear on it, and give a `proof` under each new error if you can."
)
_NO_HISTORY = (
    "git's history is closed to you, as it holds a file that you may not read. So `git status`, `diff` and "
    "`log` fail, and that is no damage. For the base's code, copy a file to $TMPDIR and undo the diff there."
)
_RUN_AGAIN = "Run a finding's proof again before you call it fixed."


@dataclass(frozen=True)
class Shell:
    """What a peer can run."""

    is_sandboxed: bool = False
    allowed_commands: Sequence[str] = ()  # if there are any, it can run only these
    can_read_history: bool = True

    @property
    def can_run(self) -> bool:
        return self.is_sandboxed or bool(self.allowed_commands)


def running_section(shell: Shell, worktree: str, base: str | None, wants_proofs: bool, is_new: bool) -> str:
    """Return the section on running things, or "". A peer for which it is not new gets only a reminder."""
    if not shell.can_run:
        return ""
    rows = [_SANDBOX] if shell.is_sandboxed and is_new else []
    if shell.allowed_commands:
        heading = "You may run only these, with plain arguments and no pipe or redirection:"
        rows.append("\n- ".join([heading, *shell.allowed_commands]))
    if wants_proofs:
        rows.append(_PROOFS if is_new else _PROOFS_AGAIN)
    if not shell.can_read_history:
        rows.append(_NO_HISTORY)
    elif wants_proofs and base and not shell.allowed_commands:
        rows.append(_how_to_get_base(worktree, base))
    return "\n".join(["## Running things", *rows]) if rows else ""


def earlier_proofs(findings: Sequence[Finding]) -> str:
    """Return the proofs of the earlier findings with the request to run them again, or ""."""
    proofs = [f"{finding.id}:\n{fenced(finding.proof, 'proof')}" for finding in findings if finding.proof]
    return "\n".join([_RUN_AGAIN, *proofs]) if proofs else ""


def _how_to_get_base(worktree: str, base: str) -> str:
    folder = f'"$TMPDIR/base-{base[:12]}"'
    command = f"mkdir -p {folder} && git -C {shlex.quote(worktree)} archive {base[:12]} | tar -x -C {folder}"
    return f"To see whether a failure is older than the change, get the base's code:\n{fenced(command)}"
