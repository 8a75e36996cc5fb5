"""Reads facts about the processes in panes, and about our own ancestors. No other process is read."""

import contextlib
import os
import re
import time
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import psutil

from crossagent import environment

_INTERPRETERS = ("node", "bun", "deno", "python")
_GONE = (psutil.Error, SystemError)  # the second comes on macOS, when a process ends as it is read
# Installers and packagers add to a name: `.claude-unwrapped` under Nix, `claude.exe` from npm.
_DECORATED = re.compile(r"\.*(.*?)(?:[-.](?:(?:un)?wrapped_*|raw|real|bin|exe|[cm]?js))*")
# Making a handle costs more than reading through it. Use this only for facts that psutil does not cache.
_handle = lru_cache(maxsize=2048)(psutil.Process)


@dataclass(frozen=True)
class Process:
    """A running process. Each fact is read when first asked for, and is empty if the process has gone."""

    pid: int

    @cached_property
    def argv(self) -> list[str]:
        """Return the command line, without empty words."""
        with contextlib.suppress(*_GONE):
            return [word for word in _handle(self.pid).cmdline() if word]
        return []

    @cached_property
    def command(self) -> list[str]:
        """Return `argv` from the program's own name on, without an interpreter and its options."""
        if self.argv and self.argv[0].rpartition("/")[2].lower().startswith(_INTERPRETERS):
            script = next((n for n, word in enumerate(self.argv) if n and not word.startswith("-")), 0)
            return self.argv[script:]
        return self.argv

    @cached_property
    def program(self) -> str:
        """Return the name of the binary or script, without its folder or a packager's additions."""
        plain = _DECORATED.fullmatch(self.command[0].rpartition("/")[2] if self.command else "")
        return plain[1] if plain else ""

    @cached_property
    def source(self) -> str:
        """Return the real path of the binary or script."""
        with contextlib.suppress(*_GONE, OSError):
            if self.command != self.argv:
                return os.path.realpath((self.cwd or Path()) / self.command[0])
            return psutil.Process(self.pid).exe()
        return ""

    @cached_property
    def cwd(self) -> Path | None:
        with contextlib.suppress(*_GONE):
            return Path(psutil.Process(self.pid).cwd())
        return None

    @cached_property
    def variables(self) -> dict[str, str]:
        """Return the environment variables that the process was started with."""
        with contextlib.suppress(*_GONE):
            return psutil.Process(self.pid).environ()
        return {}

    def variable(self, name: str) -> str | None:
        """Return one variable, or None if it is unset or empty. For our own process, it is the caller's."""
        return (environment.current() if self.pid == os.getpid() else self.variables).get(name) or None

    @property
    def temporary_folder(self) -> Path:
        return Path(self.variable("TMPDIR") or "/tmp")

    def folder(self, variable: str, under_home: str) -> Path:
        """Return the folder that a variable of the process names, or else a default under its home."""
        if moved := self.variable(variable):
            return (self.cwd or Path()) / moved
        return Path(self.variable("HOME") or Path.home()) / under_home

    def open_files(self) -> list[Path]:
        with contextlib.suppress(*_GONE):
            return [Path(file.path) for file in psutil.Process(self.pid).open_files()]
        return []

    def terminal(self) -> str | None:
        """Return the path of the process's terminal. We try /proc first, as psutil's list goes stale."""
        with contextlib.suppress(OSError):
            path = str(Path(f"/proc/{self.pid}/fd/0").readlink())
            return path if path.startswith("/dev/pts/") else None
        with contextlib.suppress(*_GONE):
            return psutil.Process(self.pid).terminal()
        return None

    def is_computing(self) -> bool:
        """Return whether the process, or a child of it, wants the processor at this instant."""
        with contextlib.suppress(*_GONE):
            own = psutil.Process(self.pid)
            return any(member.status() == psutil.STATUS_RUNNING for member in (own, *own.children()))
        return False

    def is_stopped(self) -> bool:
        """Return whether the process is suspended, as by Ctrl-Z."""
        with contextlib.suppress(*_GONE):
            return psutil.Process(self.pid).status() == psutil.STATUS_STOPPED
        return False

    def age(self) -> float:
        """Return the seconds since the process started."""
        with contextlib.suppress(*_GONE):
            return time.time() - psutil.Process(self.pid).create_time()
        return 0

    def session(self) -> int | None:
        """Return the process's Unix session id."""
        with contextlib.suppress(OSError):
            return os.getsid(self.pid)
        return None

    def identity(self) -> str:
        """Return a name that lasts for the process's life, and that no later process with its pid has."""
        with contextlib.suppress(OSError):
            ticks = Path(f"/proc/{self.pid}/stat").read_bytes().rpartition(b")")[2].split()[19]
            return f"{self.pid}@{int(ticks) / os.sysconf('SC_CLK_TCK'):.0f}"
        with contextlib.suppress(*_GONE):
            # psutil hashes the kernel's own start time, where `create_time` follows the clock.
            return f"{self.pid}@{hash(psutil.Process(self.pid)):x}"
        return str(self.pid)

    def parent(self) -> "Process | None":
        with contextlib.suppress(*_GONE):
            pid = psutil.Process(self.pid).ppid()
            return Process(pid) if pid > 0 else None
        return None


def own_process() -> Process:
    return Process(os.getpid())


def ancestors(process: Process) -> list[Process]:
    """Return a process's parent, grandparent and so on."""
    parent = process.parent()
    return [parent, *ancestors(parent)] if parent else []
