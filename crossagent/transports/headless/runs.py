"""Manages runs. A run is one attempt at a request, and has a folder beside the store.

Whoever starts its runner holds the folder's lock, and the runner inherits it. So a free lock means that no
runner is there or on its way, whatever was killed and when.
"""

import contextlib
import fcntl
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self

from crossagent.agents.headless.base import Order, StartCommand
from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.model.requests import Request
from crossagent.model.turns import Turn
from crossagent.store import Store
from crossagent.transports.copies.keeping import copy_folder
from crossagent.transports.headless import files, runner, tree
from crossagent.transports.headless.events import read_turn

START_SECONDS = 60  # for an agent to open its conversation; `npx` may have to download it first
_STOP_SECONDS = 2  # for a runner to stop its agent in good order
_RUNS = "runs"


class Run:
    """The folder and the processes of one attempt at a request."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.request_id, _, self.nonce = folder.name.partition(".")

    @classmethod
    def of(cls, store: Store, request: Request) -> Self:
        """Return the run of the request's current attempt. Its folder may not exist yet."""
        return cls(store.folder / _RUNS / f"{request.id}.{request.nonce}")

    def turn(self) -> Turn | None:
        """Return the turn so far, or None until the prompt counts as sent."""
        return read_turn(self.folder / files.EVENTS)

    def has_runner(self) -> bool:
        """Return whether a runner is at work, or is being started."""
        with contextlib.suppress(FileNotFoundError), self._locked(fcntl.LOCK_SH) as lock:
            return lock is None
        return False

    def is_cleaned_up(self) -> bool:
        """Return whether the runner has ended the run's processes and named the files that changed."""
        return (self.folder / files.CLEANED_UP).exists()

    def why_no_outcome(self) -> Note:
        """Return why a runner has gone without writing how the turn ended."""
        return Note("not_saved" if (self.folder / files.NOT_SAVED).exists() else "runner_died")

    @contextlib.contextmanager
    def claimed(self) -> Iterator[int | None]:
        """Yield the folder's lock to the one process that may start a runner, and None to any other."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._locked(fcntl.LOCK_EX) as lock:
            yield None if self.turn() else lock

    @property
    def scratch(self) -> Path:
        """The run's temporary folder. It is outside the repository, where the peer's file tools work."""
        return Path(tempfile.gettempdir()).resolve() / f"crossagent-run-{self.nonce}"

    @property
    def copy_folder(self) -> Path:
        """The folder for a copy of the reviewed tree. It is apart, as deleting it may take seconds."""
        return copy_folder(self.scratch.parent, self.nonce)

    def make_scratch(self) -> None:
        self._remove_scratch()
        # The pointer comes first, so that no kill leaves a folder unknown.
        (self.folder / files.SCRATCH).write_bytes(bytes(self.scratch))
        self.scratch.mkdir(mode=0o700)

    def launch(
        self, lock: int, order: Order, start: StartCommand, env: Mapping[str, str], seconds: int
    ) -> None:
        """Start a runner, and return once it has detached. The agent's variables go through no file."""
        cwd = str(start.folder or order.folder)
        job = {
            "argv": start.argv,
            "cwd": cwd,
            "takes_prompt": start.takes_prompt,
            "seconds": seconds,
            "start_seconds": START_SECONDS,
            "folder": str(order.folder),
            "scratch": str(order.scratch),
            "resumes": order.resumes,
            "copy_folder": order.copy_folder and str(order.copy_folder),
            "profile": order.profile.model_dump(),
            "sandbox": order.sandbox and order.sandbox.model_dump(mode="json"),
        }
        (self.folder / files.PROMPT).write_bytes(order.prompt.encode())
        (self.folder / files.JOB).write_text(json.dumps(job))
        with (self.folder / files.ERRORS).open("ab") as errors:
            status = subprocess.call(
                [sys.executable, "-P", "-m", runner.__name__],
                cwd=self.folder,
                env={**env, **start.env, "PWD": cwd, tree.RUN_VARIABLE: self.nonce},
                stdin=subprocess.DEVNULL,
                stdout=errors,
                stderr=errors,
                pass_fds=[lock],
                start_new_session=True,
            )
        if status > 0:
            output = (self.folder / files.ERRORS).read_text(errors="replace")
            last_line = output.strip().rpartition("\n")[2]
            raise CrossagentError(
                f"crossagent's runner did not start ({last_line or f'status {status}'}). "
                "Check that the disk has space, or install crossagent again."
            )

    def stop(self) -> None:
        """End the run's processes. A runner in mid-turn first gets a moment to tell its agent to stop."""
        with contextlib.suppress(OSError):
            (self.folder / files.JOB).unlink()  # the runner notices, so it stops even if this process dies
        deadline = time.monotonic() + _STOP_SECONDS
        while self._is_in_mid_turn() and time.monotonic() < deadline:
            time.sleep(0.02)
        if not self.is_cleaned_up():
            tree.end_processes(self.nonce, tree.recorded_roots(self.folder / files.ROOTS))

    def remove(self) -> None:
        """End the run's processes and delete its folders."""
        self.stop()
        self._remove_scratch()
        with contextlib.suppress(OSError):
            self.copy_folder.rmdir()  # a sandbox has it even if there is no copy
        shutil.rmtree(self.folder, ignore_errors=True)

    def _is_in_mid_turn(self) -> bool:
        turn = self.turn()
        return bool(turn and turn.conversation and not turn.ended and self.has_runner())

    def _remove_scratch(self) -> None:
        pointer = self.folder / files.SCRATCH
        with contextlib.suppress(OSError):
            # An earlier release made a link.
            scratch = pointer.readlink() if pointer.is_symlink() else Path(os.fsdecode(pointer.read_bytes()))
            if scratch.name == self.scratch.name:  # a full disk may have cut the path short
                shutil.rmtree(scratch, ignore_errors=True)
            pointer.unlink()

    @contextlib.contextmanager
    def _locked(self, how: int) -> Iterator[int | None]:
        """Yield a descriptor that holds the folder's lock, or None if another process holds it."""
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, how | fcntl.LOCK_NB)
            except BlockingIOError:
                is_taken = True
            else:
                is_taken = False
            yield None if is_taken else descriptor
        finally:
            os.close(descriptor)


def remove_ended_runs(store: Store) -> None:
    """Remove each run whose attempt has ended, including those that a killed front left behind."""
    # They are listed before the store is asked, so that a run that begins meanwhile is spared.
    runs = [Run(folder) for folder in store.folder.glob(f"{_RUNS}/*.*")]
    for run in runs:
        request = store.requests.if_unfinished(run.request_id)
        if not request or request.nonce != run.nonce:
            run.remove()
