"""Lists the base of a change, the messages of its commits, and those that its submodules gain or lose."""

import re
from pathlib import Path

from crossagent.changes.encoding import decode
from crossagent.changes.git import git
from crossagent.changes.patches import Patch
from crossagent.changes.prepared import PreparedAttachment
from crossagent.changes.scope import Scope
from crossagent.changes.submodules import SubmoduleMove, submodule_move
from crossagent.changes.workspace import locate
from crossagent.errors import CrossagentError
from crossagent.model.attachments import Attachment
from crossagent.model.text import one_line
from crossagent.redaction.redactor import Redactor

_MOST_COMMITS = 20
_MOST_SUBMODULES = 10
_MESSAGE_LENGTH = 600
_SUBJECT_LENGTH = 120


def prepare_commits(scope: Scope, patches: list[Patch], redactor: Redactor) -> PreparedAttachment:
    """Return the attachment that names the base and gives the latest commit messages, masked."""
    base = _messages(scope.worktree, "-1", scope.base)
    commits = []
    if scope.base != scope.head:
        since = [f"^{scope.base}"] if base else []
        commits = _messages(scope.worktree, f"-{_MOST_COMMITS + 1}", scope.head, *since)
    kinds: list[str] = []

    def mask(message: str) -> str:
        text, hits = redactor.mask(message)
        kinds.extend(hit.kind for hit in hits)
        return text[:_MESSAGE_LENGTH]

    rows = [f"Base: {mask(base[0]).splitlines()[0] if base else 'before the first commit'}"]
    rows += _list_commits([mask(message) for message in commits])
    moves = [move for patch in patches if not patch.withheld and (move := submodule_move(patch))]
    for move in moves[:_MOST_SUBMODULES]:
        for heading, messages in _submodule_log(scope.worktree, move).items():
            rows.append(f"The submodule {one_line(move.path)} {heading}.")
            rows += _list_commits(
                [mask(message).partition("\n")[0][:_SUBJECT_LENGTH] for message in messages]
            )
    if len(moves) > _MOST_SUBMODULES:
        rows.append(f"The logs of the submodules after the first {_MOST_SUBMODULES} are not shown.")
    places = [f"{kind} in a commit message" for kind in kinds]
    return PreparedAttachment(Attachment(kind="commits", path="", title="", text="\n".join(rows)), places)


def _list_commits(messages: list[str]) -> list[str]:
    """Return the rows that list the latest of these messages, the oldest first."""
    if not messages:
        return []
    heading = f"The last {_MOST_COMMITS} commits:" if len(messages) > _MOST_COMMITS else "Commits:"
    latest = reversed(messages[:_MOST_COMMITS])
    return [heading, *("- " + re.sub(r"\s*\n", "\n  ", message) for message in latest)]


def _submodule_log(worktree: Path, move: SubmoduleMove) -> dict[str, list[str]]:
    """Return the messages of the commits that a submodule gains and loses, by what is to be said of them."""
    folder = worktree / move.path
    submodule = locate(folder)
    if submodule.worktree != folder or not submodule.git_dir:
        return {"is not checked out, so its log is not shown": []}
    most = f"-{_MOST_COMMITS + 1}"
    try:
        if not move.old:
            return {"is new": _messages(folder, most, move.new)}
        gained = _messages(folder, most, move.new, f"^{move.old}")
        lost = _messages(folder, most, move.old, f"^{move.new}")
    except CrossagentError:
        return {"lacks one of the two commits here, so its log is not shown": []}
    log = {"gains commits": gained, "loses commits": lost}
    return {heading: messages for heading, messages in log.items() if messages}


def _messages(worktree: Path, *selection: str) -> list[str]:
    """Return the short id and message of each commit that `git rev-list` selects, the newest first."""
    options = ("--no-commit-header", "--encoding=UTF-8", "--format=%x00%h %B")
    output = git(worktree, "rev-list", *options, *selection)
    return [decode(message).strip() for message in output.split(b"\0")[1:]]
