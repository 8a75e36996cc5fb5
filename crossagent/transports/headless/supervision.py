"""Does a runner's work once its agent has started: takes the turn, writes the outcome, and cleans up."""

import contextlib
import os
import shutil
import signal
import threading
import time
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from subprocess import Popen
from typing import IO, Any

import psutil

from crossagent import environment
from crossagent.agents.api_errors import failure_of
from crossagent.agents.headless.base import (
    ACCOUNT_FAILURES,
    EXIT_SECONDS,
    ConversationLost,
    HeadlessMode,
    Order,
    TurnFailed,
)
from crossagent.agents.headless.registry import mode_of
from crossagent.config import Profile
from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.model.sandbox import Sandbox
from crossagent.transports.headless import changed_files, tree
from crossagent.transports.headless.events import EventWriter
from crossagent.transports.headless.files import CLEANED_UP, ERRORS, JOB, NOT_SAVED, PROMPT, ROOTS

_POLL_SECONDS = 0.25
_STOP_SECONDS = 1  # for an agent that was asked to stop to say that it has
_SLOW_START_SECONDS = 5
_SILENCE_SECONDS = 15
_MAX_ERROR_BYTES = 100_000_000
_ERROR_TAIL_BYTES = 100_000
_QUOTED_ERROR_CHARACTERS = 400


def supervise(job: dict[str, Any], agent: Popen[bytes] | OSError, events: IO[bytes]) -> None:
    """Run the job's turn to its end. `agent` is the agent's process, or the error from starting it."""
    writer = EventWriter(events)
    try:
        mode = _mode_for(job, writer)
        if isinstance(agent, OSError):
            failure: Note | None = Note("would_not_start", f"{job['argv'][0]}: {agent.strerror}")
        else:
            tree.record_roots(Path(ROOTS), [os.getpid(), agent.pid])
            failure = _run_turn(job, mode, agent, writer)
        mode.clean_up()
        try:
            writer.write_end(replace(mode.turn, failure=failure))  # from here on, a kill loses nothing
        except OSError:
            Path(NOT_SAVED).touch()  # a full disk still takes an empty file
        if isinstance(agent, Popen) and not failure and mode.ends_with_input:
            _let_exit(agent)
    finally:
        _end_own_processes()
        shutil.rmtree(job["scratch"], ignore_errors=True)  # it may hold a copy of a login
    with contextlib.suppress(OSError):  # with no CLEANED_UP, the front looks for changed files itself
        if warnings := changed_files.warnings(Path.cwd()):
            writer.write_warnings(warnings)
        Path(CLEANED_UP).touch()


def _mode_for(job: dict[str, Any], writer: EventWriter) -> HeadlessMode:
    """Build the job's headless mode, which reports its progress to the writer."""
    profile = Profile.model_construct(**job["profile"])
    prompt = Path(PROMPT).read_bytes().decode()
    sandbox = job["sandbox"] and Sandbox.model_validate(job["sandbox"])
    copy_folder = job["copy_folder"] and Path(job["copy_folder"])
    order = Order(
        profile, Path(job["folder"]), Path(job["scratch"]), prompt, job["resumes"], sandbox, copy_folder
    )
    return mode_of(profile)(order, writer.write_progress)


def _run_turn(
    job: dict[str, Any], mode: HeadlessMode, agent: Popen[bytes], writer: EventWriter
) -> Note | None:
    """Talk to the agent in a thread, and watch it until the turn ends. Return the failure, if any."""
    outcomes: SimpleQueue[Note | None] = SimpleQueue()
    signal.signal(signal.SIGTERM, lambda *_: outcomes.put(Note("interrupted")))
    threading.Thread(target=lambda: outcomes.put(_converse(mode, agent)), daemon=True).start()
    started_at = time.monotonic()
    has_exited = False
    while True:
        with contextlib.suppress(Empty):
            return outcomes.get(timeout=_POLL_SECONDS)
        seconds = time.monotonic() - started_at
        if failure := _reason_to_stop(job, mode, seconds):
            if mode.ask_to_stop():
                with contextlib.suppress(Empty):
                    outcomes.get(timeout=_STOP_SECONDS)
            return failure
        mode.turn.stalled = _stall_note(mode, seconds)
        writer.write_progress(mode.turn)
        if has_exited:  # and a process that it left behind keeps its output open
            _end_own_processes()
        has_exited = agent.poll() is not None


def _reason_to_stop(job: dict[str, Any], mode: HeadlessMode, seconds: float) -> Note | None:
    """Return why a turn that has run for so long must be ended now, or None if it may go on."""
    if not Path(JOB).exists():  # the request has ended, or its repository is gone
        return Note("interrupted")
    if seconds > job["seconds"]:
        return Note("over_time", job["seconds"])
    if not mode.turn.conversation and seconds > job["start_seconds"]:
        waited = f"{job['start_seconds']} s"
        errors = _last_errors()
        return Note("start_timed_out", f"{waited} ({errors})" if errors else waited)
    if os.fstat(2).st_size > _MAX_ERROR_BYTES:  # the agent shares our standard error, which is a file
        return Note("endless_output", f"on standard error: {_last_errors()}")
    return None


def _stall_note(mode: HeadlessMode, seconds: float) -> Note | None:
    """Return what to tell the user of an agent that shows no progress, or None if it does."""
    if not mode.turn.conversation:
        return Note("slow_start", _SLOW_START_SECONDS) if seconds > _SLOW_START_SECONDS else None
    return Note("silent", _SILENCE_SECONDS) if mode.silent_seconds() > _SILENCE_SECONDS else None


def _converse(mode: HeadlessMode, agent: Popen[bytes]) -> Note | None:
    """Let the mode take the turn, and return the failure, if any."""
    try:
        mode.converse(agent)
    except TurnFailed as failure:
        return failure.why
    except ConversationLost:
        return Note("not_resumed")
    except CrossagentError as error:
        return Note("text", error)
    except (EOFError, ConnectionError):
        return _why_it_exited(agent)
    except Exception as error:  # noqa: BLE001 (a new release may say anything, and the turn must still end)
        return Note("not_understood", repr(error))
    return None


def _why_it_exited(agent: Popen[bytes]) -> Note:
    """Return the failure of an agent that exited in mid-turn, from its status and its standard error."""
    _let_exit(agent)
    errors = _last_errors()
    why = failure_of(errors)
    if why.kind in ACCOUNT_FAILURES:
        return why
    status = "it closed its output" if agent.returncode is None else f"status {agent.returncode}"
    return Note("exited_early", f"{errors} ({status})" if errors else status)


def _last_errors() -> str:
    """Return the last lines of the agent's standard error, joined into one.

    They are whole lines, because redaction would not recognise the end of a secret.
    """
    try:
        with Path(ERRORS).open("rb") as file:
            start = file.seek(max(file.seek(0, os.SEEK_END) - _ERROR_TAIL_BYTES, 0))
            lines = file.read(_ERROR_TAIL_BYTES).decode(errors="replace").splitlines()
    except OSError:
        return ""
    if start:
        lines = lines[1:]
    quoted = ""
    for line in reversed(lines):
        if quoted and len(quoted) + len(line) >= _QUOTED_ERROR_CHARACTERS:
            break
        quoted = f"{line.strip()} {quoted}".strip()
    return quoted


def _let_exit(agent: Popen[bytes]) -> None:
    """Close the agent's input, and give it a moment to exit by itself."""
    with contextlib.suppress(OSError):
        if agent.stdin:
            agent.stdin.close()
    waiter = threading.Thread(target=agent.wait, daemon=True)  # a timeout of `wait` itself would poll
    waiter.start()
    waiter.join(EXIT_SECONDS)


def _end_own_processes() -> None:
    """End every process of this run except the runner itself."""
    tree.end_processes(environment.own()[tree.RUN_VARIABLE], [psutil.Process()])
