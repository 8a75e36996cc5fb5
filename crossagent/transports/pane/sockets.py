"""Finds the socket of the user's tmux server."""

import os
import socket
from collections.abc import Sequence
from pathlib import Path

from crossagent.agents.terminal.processes import Process, own_process


def own_socket(lineage: Sequence[Process]) -> str:
    """Return the socket of the server that we run in, else of the only one that runs, else the default.

    An agent may strip tmux's variables from its MCP servers, so our ancestors in `lineage` are asked too.
    """
    processes = [own_process(), *lineage]
    if inside := _first_value("TMUX", processes):
        return inside.rsplit(",", 2)[0]
    folder = Path(_first_value("TMUX_TMPDIR", processes) or "/tmp").resolve() / f"tmux-{os.getuid()}"
    running = servers_in(folder)
    return str(running[0] if len(running) == 1 else folder / "default")


def servers_in(folder: Path) -> list[Path]:
    """Return the sockets in a folder at which a server listens. tmux leaves its socket when it exits."""
    return sorted(path for path in folder.glob("*") if path.is_socket() and not _is_abandoned(path))


def _is_abandoned(path: Path) -> bool:
    """Return whether a socket's server has ended and left the file behind."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(path))
        except OSError as error:
            return isinstance(error, ConnectionRefusedError)
    return False


def _first_value(name: str, processes: Sequence[Process]) -> str | None:
    return next(filter(None, (process.variable(name) for process in processes)), None)
