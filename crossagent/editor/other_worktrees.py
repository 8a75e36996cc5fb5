"""Finds the escalations of the worktrees that no window of Neovim shows."""

from pathlib import Path
from typing import Any

from crossagent import calling, pairing
from crossagent.changes.workspace import locate
from crossagent.editor.locator import Locator
from crossagent.editor.worktree_state import card
from crossagent.model.records import Escalation
from crossagent.model.text import one_line
from crossagent.pairing.call import Call
from crossagent.wording.status import folder_name


def cards_elsewhere(visible: list[Call]) -> list[dict[str, Any]]:
    """Return a card for each open escalation of these calls' repositories that is in another worktree."""
    visible_worktrees = {call.worktree for call in visible}
    one_per_store = {call.store.folder: call for call in visible}
    return [
        _card_elsewhere(call, escalation)
        for call in one_per_store.values()
        for escalation in pairing.escalations.open_escalations(call, everywhere=True)
        if escalation.worktree not in visible_worktrees
    ]


def _card_elsewhere(call: Call, escalation: Escalation) -> dict[str, Any]:
    """Return an escalation's card, with the name of its worktree and a folder in which to decide it."""
    worktree = Path(escalation.worktree)
    fields = card(call, escalation) | {"key": f"{escalation.id} {worktree}"}
    place = f"in {folder_name(escalation.worktree)}"
    tracked = call.store.escalations.get(escalation.id)
    if tracked and tracked.branch:
        place = f"on {one_line(tracked.branch)}, {place}"
    if not worktree.is_dir() or locate(worktree).common_dir != call.workspace.common_dir:
        return fields | {"elsewhere": f"{place}, which is gone", "cwd": call.worktree}
    position = Locator(calling.as_human(worktree), {}, {}).escalation(escalation, [])
    return fields | position | {"elsewhere": place}
