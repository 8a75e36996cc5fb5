"""Whether a call costs more with 5,000 topics on 500 branches than with 500 on 50."""

import tempfile
from functools import partial
from pathlib import Path

from crossagent.hooks.state import gate_state
from crossagent.pairing.status import status
from tests.bench.routine import Routine
from tests.bench.tables import growth
from tests.bench.timing import medians, timed

_BRANCHES = (50, 500)


def figures(options):
    with tempfile.TemporaryDirectory() as scratch:
        routines = [with_branches(Path(scratch, str(branches)), branches) for branches in _BRANCHES]
        for measure, sample in (
            ("`discuss`", Routine.time_discuss),
            ("`status`", _time_status),
            ("`check` that passes", Routine.time_check),
            ("`check` that refuses", partial(Routine.time_check, is_agreed=False)),
        ):
            seconds = medians({routine: partial(sample, routine) for routine in routines}, options.runs)
            yield growth(f"{measure} with 500 topics on 50 branches; with ten times that", *seconds.values())


def with_branches(folder, branches):
    """Return a routine with ten topics on each branch. Four in five have landed, and all are kept."""
    routine = Routine(folder)
    for number in range(branches):
        routine.repo.git("switch", "-qc", f"feature-{number}", "main")
        routine.feature()
        routine.feature()
        if number % 5 != 4:
            routine.repo.git("branch", "-f", "main", "HEAD")
    assert len(routine.room.store.topics.all()) == 10 * branches
    return routine


def _time_status(routine):
    routine.edit()
    call = routine.room.call()
    seconds = timed(lambda: status(call, lambda folder: call, gate_state))
    routine.repo.git("restore", ".")
    return seconds
