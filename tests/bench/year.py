"""Whether a year of work on main makes a request longer, or a call slower, than in the first week."""

import tempfile
from functools import partial
from pathlib import Path

from tests.bench.routine import Routine
from tests.bench.tables import Figure, growth
from tests.bench.timing import medians

WEEK = 5  # working days, with one feature each
YEAR = 250


def figures(options):
    with tempfile.TemporaryDirectory() as scratch:
        routines = [on_main(Path(scratch, str(days)), days) for days in (WEEK, YEAR)]
        sizes = "; ".join(f"{routine.request_bytes():,} B" for routine in routines)
        yield Figure("The longest request of a feature after a week on main; after a year", sizes)
        for measure, sample in (
            ("`discuss`", Routine.time_discuss),
            ("`check` that passes", Routine.time_check),
            ("`check` that refuses", partial(Routine.time_check, is_agreed=False)),
        ):
            seconds = medians({routine: partial(sample, routine) for routine in routines}, options.runs)
            yield growth(f"{measure} after a week on main; after a year", *seconds.values())


def on_main(folder, days):
    """Return a routine that has built a feature on main on each of these days."""
    routine = Routine(folder)
    for _ in range(days):
        routine.feature()
    return routine
