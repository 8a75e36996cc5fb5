"""The processes in panes, and our own ancestors. No other process is read."""

import contextlib
import os
import time
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import psutil

_INTERPRETERS = ("node", "bun", "deno", "python")
# Making a handle costs more than reading through it. Only for facts that psutil does not cache.
_handle = lru_cache(maxsize=2048)(psutil.Process)


@dataclass(frozen=True)
class Process:
    """Each fact is read when first asked for, and is empty if the process has gone."""

    pid: int

    @cached_property
    def argv(self) -> list[str]:
        with contextlib.suppress(psutil.Error):
            return [word for word in _handle(self.pid).cmdline() if word]
        return []

    @cached_property
    def command(self) -> list[str]:
        """`argv` from the program's own name on, without an interpreter and its options."""
        if self.argv and self.argv[0].rpartition("/")[2].lower().startswith(_INTERPRETERS):
            script = next((n for n, word in enumerate(self.argv) if n and not word.startswith("-")), 0)
            return self.argv[script:]
        return self.argv

    @cached_property
    def program(self) -> str:
        """The name of the binary or script, without its folder or a suffix such as `.js`."""
        name = self.command[0].rpartition("/")[2] if self.command else ""
        return name.removesuffix(".exe").removesuffix(".js").removesuffix(".mjs")

    @cached_property
    def cwd(self) -> Path | None:
        with contextlib.suppress(psutil.Error):
            return Path(psutil.Process(self.pid).cwd())
        return None

    def variable(self, name: str) -> str | None:
        if self.pid == os.getpid():
            return os.environ.get(name) or None
        with contextlib.suppress(psutil.Error):
            return psutil.Process(self.pid).environ().get(name) or None
        return None

    def folder(self, variable: str, under_home: str) -> Path:
        """Where this process keeps its files: as its variable says, else under its home."""
        if moved := self.variable(variable):
            return (self.cwd or Path()) / moved
        return Path(self.variable("HOME") or Path.home()) / under_home

    def is_stopped(self) -> bool:
        with contextlib.suppress(psutil.Error):
            return psutil.Process(self.pid).status() == psutil.STATUS_STOPPED
        return False

    def age(self) -> float:
        with contextlib.suppress(psutil.Error):
            return time.time() - psutil.Process(self.pid).create_time()
        return 0

    def session(self) -> int | None:
        with contextlib.suppress(OSError):
            return os.getsid(self.pid)
        return None

    def identity(self) -> str:
        """Stays the same for the process's life, and differs for a later one with its pid."""
        with contextlib.suppress(psutil.Error):
            return f"{self.pid}@{psutil.Process(self.pid).create_time() - psutil.boot_time():.0f}"
        return str(self.pid)

    def parent(self) -> "Process | None":
        with contextlib.suppress(psutil.Error):
            pid = psutil.Process(self.pid).ppid()
            return Process(pid) if pid > 0 else None
        return None


def own_process() -> Process:
    return Process(os.getpid())


def ancestors(process: Process) -> list[Process]:
    parent = process.parent()
    return [parent, *ancestors(parent)] if parent else []


def by_session(leaders: Collection[int]) -> dict[int, list[Process]]:
    """A pane's first process leads a session, which holds all that has the pane as its terminal.

    That leaves out a daemon, and an agent in an editor's terminal, whose screen is not the pane's.
    """
    sessions: dict[int, list[Process]] = {leader: [] for leader in leaders}
    for process in map(Process, psutil.pids()):
        if (leader := process.session()) in sessions:
            sessions[leader].append(process)
    return sessions
