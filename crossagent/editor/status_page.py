"""Builds what :PairStatus shows. lua/crossagent/overview.lua draws it."""

from typing import Any

from crossagent import calling, pairing
from crossagent.hooks.state import gate_state
from crossagent.model.status import WorktreeStatus
from crossagent.model.text import shortened
from crossagent.pairing.call import Call
from crossagent.wording import status as words

_LONGEST_TEXT = 300


def status_page(call: Call) -> dict[str, Any]:
    """Return the `crossagent.Overview` of the call's repository."""
    worktrees = pairing.status.status(call, calling.as_human, gate_state)
    return {"title": words.headline(worktrees), "worktrees": [_section(worktree) for worktree in worktrees]}


def _section(worktree: WorktreeStatus) -> dict[str, Any]:
    waiting = [item.model_dump() | {"text": shortened(item.text, _LONGEST_TEXT)} for item in worktree.waiting]
    working = [
        worker.model_dump() | {"kind": "worker", "text": shortened(words.worker_line(worker), _LONGEST_TEXT)}
        for worker in worktree.working
    ]
    return {
        "worktree": worktree.worktree,
        "missing": worktree.missing,
        "branch": words.branch_name(worktree),
        "folder": words.folder_name(worktree.worktree),
        "entries": [*waiting, *working],
        "facts": words.facts(worktree),
        "warnings": [shortened(warning, _LONGEST_TEXT) for warning in worktree.warnings],
    }
