"""The command `status`."""

from crossagent import calling, pairing
from crossagent.cli.calls import reading_call
from crossagent.cli.options import AsJson
from crossagent.cli.output import say, say_json
from crossagent.hooks.state import gate_state
from crossagent.model.status import WorktreeStatus
from crossagent.model.text import shortened
from crossagent.wording import status as words

_LONGEST_LINE = 300


def status(as_json: AsJson = False) -> None:
    """Show, for each worktree, what waits for you, who is at work, and whether its change is agreed."""
    worktrees = pairing.status.status(reading_call(), calling.as_reader, gate_state)
    if as_json:
        return say_json({"worktrees": worktrees})
    say(f"{words.headline(worktrees)}.")
    for worktree in worktrees:
        say()
        _say_worktree(worktree)


def _say_worktree(worktree: WorktreeStatus) -> None:
    say(f"{words.branch_name(worktree)}  {words.folder_name(worktree.worktree)}", bold=True)
    for item in worktree.waiting:
        say(f"  ! {shortened(item.text, _LONGEST_LINE)}", "magenta")
        say(f"    → {item.next}", "cyan")
    for worker in worktree.working:
        say(f"  ▸ {shortened(words.worker_line(worker), _LONGEST_LINE)}")
    if facts := words.facts(worktree):
        say(f"  {' · '.join(facts)}")
    for warning in worktree.warnings:
        say(f"  warning: {shortened(warning, _LONGEST_LINE)}", "yellow")
