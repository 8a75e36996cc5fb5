"""Measures crossagent's speed, and prints tables. The models are scripted and answer at once."""

import argparse
import sys
import time

from tests.bench import (
    branches,
    commands,
    day,
    diffs,
    headless,
    history,
    hook,
    large_repository,
    neovim,
    panes,
    phases,
    round_trip,
    scaling,
    secrets,
    server,
    walk,
    year,
)
from tests.bench.tables import tables_of
from tests.rig import AGENTS

PARTS = {
    "round-trip": round_trip,
    "headless": headless,
    "commands": commands,
    "hook": hook,
    "diff": diffs,
    "scaling": scaling,
    "large-repository": large_repository,
    "secrets": secrets,
    "panes": panes,
    "serve": server,
    "neovim": neovim,
    "walk": walk,
    "day": day,
    "history": history,
    "year": year,
    "branches": branches,
}


def main():
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; default: all")
    parser.add_argument("--agent", action="append", choices=AGENTS, dest="agents", help="default: all")
    parser.add_argument("--runs", type=int, default=7, help="samples for each median (default: 7)")
    parser.add_argument(
        "--no-rivals", action="store_false", dest="rivals", help="compare only with the floor"
    )
    parser.add_argument("--profile", action="store_true", help="print the phases of a round trip instead")
    options = parser.parse_args()
    if options.runs < 1 or not set(options.parts) <= set(PARTS):
        parser.error(f"--runs must be 1 or more, and each PART one of {', '.join(PARTS)}")
    options.agents = options.agents or AGENTS
    if options.profile:
        return print(phases.profile(options))
    began = time.monotonic()
    figures = []
    for part in options.parts or PARTS:
        for figure in PARTS[part].figures(options):
            figures.append(figure)
            print(f"{time.monotonic() - began:3.0f} s", *figure, sep="  ", file=sys.stderr)
    print(tables_of(figures))


main()
