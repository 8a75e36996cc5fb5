"""Puts a worktree's status into English, for `crossagent status` and :PairStatus alike."""

import time
from pathlib import Path

from crossagent.model.records import peer_label
from crossagent.model.status import Agreement, GateStatus, Worker, WorktreeStatus
from crossagent.model.text import one_line


def headline(worktrees: list[WorktreeStatus]) -> str:
    """Say how many things wait for the human in all these worktrees."""
    waiting = sum(len(worktree.waiting) for worktree in worktrees)
    if waiting > 1:
        return f"{waiting} things wait for you"
    return "1 thing waits for you" if waiting else "Nothing waits for you"


def branch_name(worktree: WorktreeStatus) -> str:
    """Return a worktree's branch, with what is unusual about the worktree in brackets."""
    remarks = []
    if worktree.missing:
        remarks.append("its folder is gone")
    if worktree.operation:
        remarks.append(f"{worktree.operation} in progress")
    if worktree.current:
        remarks.append("here")
    name = one_line(worktree.branch or "no branch")
    return f"{name} ({', '.join(remarks)})" if remarks else name


def folder_name(folder: str) -> str:
    """Return a folder's path on one line, with ~ for the home folder."""
    path = Path(folder)
    if path.is_relative_to(Path.home()):
        path = "~" / path.relative_to(Path.home())
    return one_line(str(path))


def worker_line(worker: Worker) -> str:
    """Say who is at work, on which review and since when, and what they are doing."""
    name = peer_label(worker.peer, worker.pane or "")
    if worker.id and worker.since:
        name += f", asked for {worker.id} {_ago(worker.since)}"
    return f"{name}: {worker.activity}"


def facts(worktree: WorktreeStatus) -> list[str]:
    """Return short phrases on a worktree's open findings, on what is agreed, on its gate and on `auto`."""
    phrases = []
    if worktree.findings:
        kinds = [_count(worktree.errors, "error")] if worktree.errors else []
        if worktree.comments:
            kinds.append(f"{_count(worktree.comments, 'comment')} of yours")
        phrases.append(
            _count(worktree.findings, "open finding") + (f" ({', '.join(kinds)})" if kinds else "")
        )
    if worktree.uncommitted:
        phrases.append(f"uncommitted: {_agreement(worktree.uncommitted)}")
    if worktree.commits:
        phrases.append(
            f"commits since {one_line(worktree.commits.base or '')}: {_agreement(worktree.commits)}"
        )
    if worktree.gate:
        phrases.append(_gate(worktree.gate))
    if worktree.auto:
        phrases.append("auto on")
    return phrases


def _gate(gate: GateStatus) -> str:
    if gate.on_commit:
        return "gate on commit and push" if gate.on_push else "gate on commit"
    return "gate on push" if gate.on_push else "gate off"


def _agreement(agreement: Agreement) -> str:
    if not agreement.files:
        return "nothing"
    if agreement.agreed:
        return "agreed"
    if agreement.uncovered == agreement.files:
        return f"{_count(agreement.files, 'file')} not agreed"
    return f"{agreement.uncovered:,} of {agreement.files:,} files not agreed"


def _ago(moment: float) -> str:
    minutes = int(time.time() - moment) // 60
    if minutes < 1:
        return "just now"
    if minutes < 60:
        return f"{minutes} min ago"
    hours = minutes // 60
    return f"{hours} h ago" if hours < 48 else f"{hours // 24} days ago"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
