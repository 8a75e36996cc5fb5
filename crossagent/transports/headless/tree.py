"""Finds and ends all the processes of one run.

A group would not do: agents give each command a group of its own. So each process inherits a variable.
"""

import contextlib
import os
import time

import psutil

MARK = "CROSSAGENT_RUN"
_GRACE_SECONDS, _LIMIT_SECONDS = 1, 5


def end_processes(mark: str) -> None:
    """Asks first, and kills those that stay. The calling process is spared."""
    began, asked = time.monotonic(), set[psutil.Process]()
    while running := {*_processes(mark), *filter(_runs, asked)}:
        waited = time.monotonic() - began
        if waited > _LIMIT_SECONDS:  # it is stuck in the kernel, or has become another user's
            return
        for process in running:
            with contextlib.suppress(psutil.Error):
                if waited > _GRACE_SECONDS:
                    process.kill()
                elif process not in asked:
                    process.terminate()
        asked |= running
        time.sleep(0.01)


def _processes(mark: str) -> list[psutil.Process]:
    found: dict[int, psutil.Process] = {}
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, SystemError):
            if pid not in found and (process := psutil.Process(pid)).environ().get(MARK) == mark:
                found |= {each.pid: each for each in (process, *process.children(recursive=True))}
    return [each for each in found.values() if each.pid != os.getpid() and _runs(each)]


def _runs(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
