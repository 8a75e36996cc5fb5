"""Gives a program in a new pane the variables of the shell that asked for it.

tmux would give it the server's. Its `-e` would put secrets on a command line, which it also limits to 16 KB.
"""

import contextlib
import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from crossagent import environment
from crossagent.agents.terminal.processes import Process
from crossagent.errors import CrossagentError
from crossagent.model.sandbox import Sandbox
from crossagent.transports.pane import launcher
from crossagent.transports.pane.tmux import STARTED, Pane, Tmux, TmuxGone
from crossagent.waiting import Wait

# They are true only of the caller's own terminal, shell or editor.
_NOT_PASSED_ON = (*launcher.PANE_VARIABLES, "COLUMNS", "LINES", "OLDPWD", "SHLVL", "_", "NVIM", "GPG_TTY")
_UNCLAIMED_SECONDS = 60
_LAUNCHER_SECONDS = 30
_SANDBOX = "sandbox.json"
_SETTINGS_DIGESTS = "settings-digests.json"


def new_scratch() -> Path:
    """Make a private folder for one launch, and remove those of programs that have ended."""
    parent = Path.home() / ".local/state/crossagent/launches"
    try:
        parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for old in filter(_is_over, parent.iterdir()):
            shutil.rmtree(old, ignore_errors=True)
        return Path(tempfile.mkdtemp(dir=parent))
    except OSError as error:
        raise CrossagentError(f"Cannot write in {parent}: {error}. Make that folder writable.") from error


def command_for(
    scratch: Path, argv: Sequence[str], env: Mapping[str, str], without: Collection[str], fills_in: bool
) -> list[str]:
    """Return the command that runs `argv` in a pane with the caller's variables, less those in `without`.

    With `fills_in`, tmux's variables stand in for any that the caller lacks.
    """
    passed = {
        name: value
        for name, value in environment.current().items()
        if name not in (*_NOT_PASSED_ON, *without)
    }
    launch = {"argv": argv, "env": {**passed, **env}, "fills_in": fills_in}
    pipe = scratch / "launch.json"
    os.mkfifo(pipe, 0o600)  # a pipe, so that no key is written to disk. The writer waits for the launcher.
    threading.Thread(target=pipe.write_text, args=(json.dumps(launch),), daemon=True).start()
    return [sys.executable, "-IS", launcher.__file__, str(scratch)]


def await_launcher(scratch: Path) -> None:
    """Wait until the pane has taken its variables, which only this process can give it."""
    for _ in Wait(_LAUNCHER_SECONDS).ticks(0.01):
        if (scratch / "pid").exists():
            return


class Started(NamedTuple):
    """The name under which `start` opened a peer, the commands that it allowed, and its launch's folder."""

    name: str = ""
    allowed_commands: Sequence[str] = ()
    scratch: Path | None = None

    @property
    def sandbox(self) -> Sandbox | None:
        """The limits that the peer's shell was started with, if it has a contained one."""
        if not self.scratch or not (self.scratch / _SANDBOX).exists():
            return None
        return Sandbox.model_validate_json((self.scratch / _SANDBOX).read_bytes())


def keep_sandbox(scratch: Path, sandbox: Sandbox, settings: Sequence[Path]) -> None:
    """Make a sandbox's folders, and save its limits and the state of the settings that they rest on."""
    sandbox.make_folders()
    (scratch / _SANDBOX).write_text(sandbox.model_dump_json())
    (scratch / _SETTINGS_DIGESTS).write_text(json.dumps(_digests(settings)))


def changed_settings(scratch: Path, settings: Sequence[Path]) -> set[str]:
    """Return the files of settings that have come, gone or changed since `keep_sandbox`."""
    before = json.loads((scratch / _SETTINGS_DIGESTS).read_bytes())
    return {path for path, _ in before.items() ^ _digests(settings).items()}


def _digests(files: Sequence[Path]) -> dict[str, str]:
    return {str(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def remember(tmux: Tmux, pane: str, started: Started) -> None:
    """Store how a peer was started in a pane option, with the pane's pid, as options outlast a respawn."""
    commands = ",".join(map(quote, started.allowed_commands))  # so that tmux finds no format in them
    value = f"#{{pane_pid}} {started.name} {commands} {quote(str(started.scratch or ''))}"
    with contextlib.suppress(TmuxGone):  # the program has ended, which its caller will find
        tmux.run("set-option", "-Fpt", pane, STARTED, value)


def started_in(pane: Pane) -> Started:
    """Return how `start` opened the program in this pane. It is empty if a person opened it."""
    found = re.fullmatch(rf"{pane.pid} (\S+) ?(\S*) ?(\S*)", pane.started)
    if not found:
        return Started()
    commands = [unquote(command) for command in found[2].split(",") if command]
    return Started(found[1], commands, Path(unquote(found[3])) if found[3] else None)


def _is_over(scratch: Path) -> bool:
    """Return whether a launch's program has ended, or never began."""
    with contextlib.suppress(OSError, ValueError):
        if (scratch / "pid").exists():
            return Process(int((scratch / "pid").read_text())).session() is None
        return time.time() - scratch.stat().st_mtime > _UNCLAIMED_SECONDS
    return False
