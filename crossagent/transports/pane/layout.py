"""Opens sessions, windows and panes, through libtmux.

Its own `split` and `new_session` would run the program through the user's shell, and then list the panes,
which fails under LC_ALL=C and for a folder with a newline in its name. So programs are started with `cmd`.
"""

import re
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from crossagent.errors import CrossagentError
from crossagent.transports.pane.tmux import Tmux

if TYPE_CHECKING:
    import libtmux

_LABEL = "@crossagent_up"  # on each pane that `up` opened: "editor", or the agent's name
_SIDE = "@crossagent_side"  # on each pane that was opened beside another
_MIN_ROWS = 20  # for an agent's input box and a dialog


def open_pane(tmux: Tmux, beside: str | None, folder: Path, argv: list[str]) -> str:
    """Run a program beside a pane, or in a new window where there is no room. It takes no focus."""
    server = _server(tmux)
    program = _program(folder, argv)
    split = _split_beside(server, beside) if beside else None
    done = server.cmd("split-window", *split, *program) if split else None
    if not done or done.returncode:
        return _opened(server.cmd("new-window", "-d", *program, target=_session_of(server, beside)))
    server.cmd("set-option", "-p", _SIDE, "1", target=_opened(done))
    return _opened(done)


def respawn_pane(tmux: Tmux, pane: str, folder: Path, argv: list[str]) -> str:
    """End a pane's program, and run another in its place. Return the pane."""
    done = _server(tmux).cmd("respawn-pane", "-k", *_command(folder, argv), target=pane)
    if done.returncode:
        raise CrossagentError(f"tmux could not restart {pane}: {' '.join(done.stderr)}. Close that pane.")
    return pane


def _session_of(server: "libtmux.Server", pane: str | None) -> str | None:
    found = server.cmd("display-message", "-p", "#{session_id}:", target=pane).stdout if pane else []
    return found[0] if found else None


def _split_beside(server: "libtmux.Server", pane: str) -> list[str] | None:
    """Return the flags that split off room for a peer, or None if there is none. Peers share one column."""
    listed = server.cmd("list-panes", "-f", f"#{{{_SIDE}}}", "-F", "#{pane_height} #{pane_id}", target=pane)
    column = [(int(height), peer) for height, peer in map(str.split, listed.stdout)]
    if not column:
        return ["-dh", "-l", "40%", "-t", pane]
    height, tallest = max(column)
    return ["-dv", "-t", tallest] if height > 2 * _MIN_ROWS else None


def open_first_pane(tmux: Tmux, session: str, folder: Path, argv: list[str]) -> str:
    """Run a program on the left of a session, which is made if there is none."""
    server = _server(tmux)
    target = f"={session}:"
    program = _program(folder, argv)
    if server.has_session(session):
        return _opened(server.cmd("split-window", "-hbf", "-l", "60%", *program, target=target))
    Path(tmux.socket).parent.mkdir(mode=0o700, exist_ok=True)  # given -S, tmux does not
    columns, rows = shutil.get_terminal_size((160, 45))
    # These two settings would end the session before anyone attaches. exit-unattached is restored on attach.
    restore = f"set-hook -t '{target}' client-attached 'set-option -s exit-unattached on'"
    lasting = [";", "set-option", "-t", target, "destroy-unattached", "off"]
    lasting += [";", "if-shell", "-F", "#{exit-unattached}", f"set-option -s exit-unattached off; {restore}"]
    return _opened(server.cmd("new-session", "-ds", session, "-x", columns, "-y", rows, *program, *lasting))


def label_pane(tmux: Tmux, pane: str, label: str) -> str:
    """Label a pane that `up` has opened, so that a later `up` finds it. Return the pane."""
    import libtmux

    libtmux.Pane(server=_server(tmux), pane_id=pane).set_option(_LABEL, label)
    return pane


def labelled_panes(tmux: Tmux, session: str) -> dict[str, str]:
    """Return a session's open panes by their labels."""
    listed = _server(tmux).cmd("list-panes", "-sF", f"#{{pane_id}} #{{{_LABEL}}}", target=f"={session}:")
    return {label: pane for pane, _, label in (row.partition(" ") for row in listed.stdout)}


def _server(tmux: Tmux) -> "libtmux.Server":
    import libtmux  # slow to import

    return libtmux.Server(socket_path=tmux.socket)


def _program(folder: Path, argv: list[str]) -> list[str]:
    """Return the arguments with which a new pane runs a program in a folder, and prints its id."""
    return ["-PF", "#{pane_id}", *_command(folder, argv)]


def _command(folder: Path, argv: list[str]) -> list[str]:
    # `env` makes it several words, which tmux runs without a shell.
    words = ["-c", str(folder).replace("#", "##"), "env", *argv]
    return [re.sub(";$", r"\\;", word) for word in words]  # a final semicolon would end the command


def _opened(done: "libtmux.common.tmux_cmd") -> str:
    """Return the id of the pane that a command opened, or raise its error."""
    if done.returncode:
        raise CrossagentError(f"tmux could not open a pane: {' '.join(done.stderr)}. Make room for one.")
    return done.stdout[0]
