"""Calls the human, who may be looking at another window."""

import contextlib
from collections.abc import Callable

from crossagent.config import Notify
from crossagent.context import locate
from crossagent.errors import CrossagentError
from crossagent.protocol.text import shortened
from crossagent.transports.base import Alert
from crossagent.transports.terminal.tmux import Tmux


def announce(alert: Alert, notify: Notify, own_tmux: Callable[[], Tmux]) -> None:
    if alert.kind != "calls_to_decide":
        return
    with contextlib.suppress(CrossagentError):
        tmux = Tmux(alert.near.socket) if alert.near and alert.near.socket else own_tmux()
        if all(str(locate(folder).worktree) != alert.worktree for folder in tmux.foreground_folders("nvim")):
            tmux.tell(f"crossagent: {shortened(alert.text, 160)}")
