"""The actions that the windows of :PairChanges call by name."""

import threading
from dataclasses import dataclass
from typing import Any

from crossagent import calling
from crossagent.changes.contents import ContentReader
from crossagent.changes.file_diffs import PLAIN_MODES
from crossagent.changes.file_encodings import buffer_lines
from crossagent.editor.store_watcher import StoreWatcher
from crossagent.model.text import listing, one_line
from crossagent.pairing import hunk_approval, walk
from crossagent.pairing.call import Call

_approving = threading.Lock()  # of two quick approvals, the second must see that it is the file's last


@dataclass(frozen=True)
class ChangeActions:
    """Each public method is an action, run as the human in the worktree of `call`."""

    call: Call
    watcher: StoreWatcher

    def change_sides(self, shown: dict[str, Any], encoding: str = "") -> dict[str, list[str]]:
        """Return the lines of a file's old side, and those that stand in for a new side with no text."""
        reader = ContentReader(self.call.workspace.worktree, lambda _: {})
        old = reader.text(shown["before"]) if shown["before"].startswith(PLAIN_MODES) else None
        link = self.call.workspace.worktree / shown["path"]
        new_target = str(link.readlink()) if link.is_symlink() else ""
        old_target = "" if old else "".join(buffer_lines(reader.text(shown["before"]) or [], ""))
        return {
            "old": _stand_in(shown["before"], old_target) if old is None else buffer_lines(old, encoding),
            "new": _stand_in(shown["after"], new_target),
        }

    def hunk_shown(self, key: str, base: str | None = None) -> None:
        """Record that the human has looked at a hunk."""
        walk.note_shown(self.call, base, key)

    def approve_hunk(
        self,
        shown: dict[str, Any],
        has_ui: bool,
        key: str | None = None,
        base: str | None = None,
        buffer: dict[str, Any] | None = None,
    ) -> dict[str, Any]:
        """Approve a hunk, or with no key its whole file. Return the approval's id and the notice to show."""
        live = hunk_approval.LiveBuffer(**buffer) if buffer else None
        file = hunk_approval.ShownFile(**shown, buffer=live)
        via = calling.decided_via("neovim", has_ui)
        with _approving:
            approval = hunk_approval.approve_hunk(self._true_call(), via, base, file, key)
        self._recheck()
        subject = f"this hunk of {one_line(file.path)}" if key else one_line(file.path)
        return {"id": approval, "notice": f"approved {subject}; u takes it back"}

    def take_back_approval(self, id: str, has_ui: bool) -> str:
        """Delete an approval, and return the notice to show."""
        files = hunk_approval.take_back(self._true_call(), calling.decided_via("neovim", has_ui), id)
        self._recheck()
        return f"took back your last approval, in {listing(files)}" if files else "that approval is gone"

    def _true_call(self) -> Call:
        """Return the call of whoever started this Neovim, which may be an agent."""
        return calling.as_shell_user(self.call.caller.cwd)

    def _recheck(self) -> None:
        self.watcher.changes.recheck()
        self.watcher.agreement.recheck()


def _stand_in(side: str, link_target: str) -> list[str]:
    """Return the words that are shown in place of a side that has no text."""
    mode, _, id_ = side.partition(" ")
    if not side:
        return []
    if mode == "120000":
        return [f"A link to {one_line(link_target)}"]
    if mode == "160000":
        return ["A submodule, at the commit", id_]
    if mode == "nested":
        return ["A repository of its own"]
    return ["Binary, huge or unreadable content", *([f"Git's id: {id_[:12]}"] if mode in PLAIN_MODES else [])]
