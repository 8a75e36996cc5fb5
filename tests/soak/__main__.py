"""Runs the soak and prints its tables. Exits 0 only if nothing went wrong."""

import argparse
import itertools
import sys

from tests.bench.tables import table
from tests.soak.footprint import grown
from tests.soak.growth import growth
from tests.soak.plan import STAGES
from tests.soak.run import soak

STEPS = 6


def report(result):
    found = result.audit
    halves = [keys for keys in found.in_flight_to_shell if keys.count("\x1b[200~") < keys.count("\x1b[201~")]
    outcomes = [
        ("Requests", result.requests),
        ("Answered, with the exact reply", found.answered),
        ("Failed, saying that the killed peer had exited", found.failed_with_peer),
        ("**Replies lost**", len(found.lost)),
        ("**Sent twice**", len(found.sent_twice)),
        ("**Given to the wrong request**", len(found.mismatched)),
        ("**Keys to a shell**", f"{len(found.keys_to_shell)} in {found.shells} shells"),
        ("**Keys to a dialog**", f"{len(found.keys_to_dialog)} in {found.dialogs} dialogs"),
        ("Keys in flight when the peer was killed", len(found.in_flight_to_shell)),
        ("Of those, the rest of a paste that the peer had begun to read", len(halves)),
        ("Keys in flight when a dialog opened", len(found.in_flight_to_dialog)),
        ("An earlier review shown again, marked as such", found.shown_again),
        ("Outcomes in Neovim's log that it did not announce", len(found.unannounced)),
        ("Seconds", round(result.seconds)),
    ]
    victims = sorted({victim for victim, _ in result.kills})
    kills = [(victim, *(result.kills[victim, stage] for stage in STAGES)) for victim in victims]
    yield table(("Count", "Result"), outcomes)
    yield table(("Killed", *STAGES), kills)
    yield footprint_table(("warm", "end"), result.footprints)


def footprint_table(moments, footprints):
    rows = [
        (name, *(f"{each.megabytes:.1f}" for each in series), f"{series[0].files} to {series[-1].files}")
        for name, series in footprints.items()
    ]
    return table(("Never killed", *(f"MB, {moment}" for moment in moments), "Open files"), rows)


def fault_run(seed, requests, real):
    done = itertools.count(1)

    def progress(_):
        if (count := next(done)) % max(requests // 20, 1) == 0:
            print(f"{count} of {requests}", file=sys.stderr)

    result = soak(seed, requests, real, progress)
    print(*report(result), sep="\n\n")
    for keys in (*result.audit.in_flight_to_shell, *result.audit.in_flight_to_dialog):
        print(f"in flight: {len(keys)} characters, {keys[:20]!r} to {keys[-12:]!r}", file=sys.stderr)
    return result.audit.faults, result.footprints


def growth_run(requests):
    marks = [requests * step // STEPS for step in range(1, STEPS + 1)]
    footprints = growth(marks, lambda done: print(f"{done} of {requests}", file=sys.stderr))
    print(footprint_table(marks, footprints))
    return [], footprints


def main():
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--real", action="store_true", help="the four real agents, with scripted models")
    kind.add_argument("--growth", action="store_true", help="no kills: one server and one Neovim, for longer")
    parser.add_argument("--requests", type=int, help="default: 1000; 100 with --real; 3000 with --growth")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    requests = options.requests or (100 if options.real else 3000 if options.growth else 1000)
    if requests < 16:
        parser.error("--requests must be at least 16: two for each driver")
    faults, footprints = (
        growth_run(requests) if options.growth else fault_run(options.seed, requests, options.real)
    )
    # tmux also holds what real agents draw, so only the other runs can judge it.
    faults += [f"{name} grew" for name in grown(footprints) if not (options.real and name == "tmux")]
    for fault in faults:
        print(f"FAULT: {fault[:900]!r}", file=sys.stderr)
    return bool(faults)


sys.exit(main())
