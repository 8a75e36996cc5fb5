"""Alerts the human, who may be looking at another window."""

import contextlib
import os
import secrets
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.workspace import locate
from crossagent.config import Notify
from crossagent.debug import log
from crossagent.errors import CrossagentError
from crossagent.model.text import shortened
from crossagent.transports.base import Alert
from crossagent.transports.pane.tmux import Tmux


class _Client(NamedTuple):
    tty: str
    session: str
    window: str
    has_focus: bool


class _WorktreePane(NamedTuple):
    tty: str
    session: str
    window: str
    is_covered: bool  # by another that is zoomed
    is_editor: bool


def announce(alert: Alert, notify: Notify, own_tmux: Callable[[], Tmux]) -> None:
    """Run the user's notify command, and show the alert in tmux unless they are already looking there."""
    text = shortened(alert.text, 160)
    if notify.command:
        _start_notifier([*notify.command, f"crossagent: {shortened(Path(alert.worktree).name, 40)}", text])
    # Not a daemon, so a command that is about to end still shows the alert.
    threading.Thread(
        target=_alert_in_tmux, name="announce", args=(alert, text, own_tmux), daemon=False
    ).start()


def await_alerts() -> None:
    """Wait until the alerts are shown, in a process that a signal is about to end."""
    for thread in threading.enumerate():
        if thread.name == "announce":
            thread.join()


def _start_notifier(argv: list[str]) -> None:
    """Start the user's notify command in the background."""
    quiet = subprocess.DEVNULL
    try:
        # From the root folder, so that a relative name cannot be a program of the repository's.
        notifier = subprocess.Popen(
            [Path(argv[0]).expanduser(), *argv[1:]],
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            cwd="/",
            start_new_session=True,
        )
    except (OSError, RuntimeError, ValueError) as error:
        log.debug("the notify command did not start: %s", error)
    else:
        threading.Thread(target=notifier.wait, daemon=True).start()


def _alert_in_tmux(alert: Alert, text: str, own_tmux: Callable[[], Tmux]) -> None:
    """Show an alert on the status line and ring the bell, unless the person already sees it."""
    with contextlib.suppress(CrossagentError):
        tmux = Tmux(alert.near.socket) if alert.near and alert.near.socket else own_tmux()
        clients = _clients(tmux)
        panes = _panes_in(tmux, alert.worktree)
        editors = [pane for pane in panes if pane.is_editor]
        # Someone who has asked from a shell reads the review there.
        showing_it = editors or (panes if alert.kind == "calls_to_read" else [])
        watched = {client.window for client in clients if client.has_focus}
        if any(pane.window in watched and not pane.is_covered for pane in showing_it):
            return
        tmux.show_message(f"crossagent: {text}")
        # A bell in Neovim's own pane also marks its window in the status line.
        in_session = {pane.session: pane.tty for pane in editors}
        for tty in {in_session.get(client.session, client.tty) for client in clients}:
            _ring(tty)


def _clients(tmux: Tmux) -> list[_Client]:
    """Return the attached terminals. With focus events off, the one last typed in counts as focused."""
    fields = "client_tty", "session_id", "window_id", "client_flags", "client_activity", "focus-events"
    rows = _listed(tmux, ["list-clients"], *fields)
    latest = max((int(typed_at) for *_, typed_at, _ in rows), default=0)
    return [
        _Client(tty, session, window, "focused" in flags if tells_focus == "1" else int(typed_at) == latest)
        for tty, session, window, flags, typed_at, tells_focus in rows
    ]


def _panes_in(tmux: Tmux, worktree: str) -> list[_WorktreePane]:
    """Return the panes whose present folder is in this worktree."""
    covered = "?pane_active,0,#{window_zoomed_flag}"
    fields = "pane_tty", "session_id", "window_id", covered, "pane_current_command", "pane_current_path"
    return [
        _WorktreePane(tty, session, window, is_covered == "1", command == "nvim")
        for tty, session, window, is_covered, command, folder in _listed(tmux, ["list-panes", "-a"], *fields)
        if folder and str(locate(Path(folder)).worktree) == worktree
    ]


def _listed(tmux: Tmux, command: list[str], *fields: str) -> list[list[str]]:
    """Run a tmux listing, and return these fields of each of its rows."""
    between = f"<{secrets.token_hex(4)}>"  # a path may hold any fixed separator
    rows = tmux.run(*command, "-F", "".join(f"#{{{field}}}{between}" for field in fields))
    words = rows.replace(f"{between}\n", between).split(between)[:-1]
    return [words[first : first + len(fields)] for first in range(0, len(words), len(fields))]


def _ring(tty: str) -> None:
    """Ring a terminal's bell."""
    with contextlib.suppress(OSError):
        terminal = os.open(tty, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            os.write(terminal, b"\a")
        finally:
            os.close(terminal)
