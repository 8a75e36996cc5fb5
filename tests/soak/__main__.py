"""Runs the soak and prints its tables. Exits 0 only if nothing went wrong."""

import argparse
import itertools
import sys

from tests.bench.tables import table
from tests.soak.plan import STAGES
from tests.soak.run import soak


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
    footprints = [
        (name, f"{warm.megabytes:.1f}", f"{end.megabytes:.1f}", warm.files, end.files)
        for name, (warm, end) in result.footprints.items()
    ]
    yield table(("Count", "Result"), outcomes)
    yield table(("Killed", *STAGES), kills)
    yield table(("Never killed", "MB, warm", "MB, end", "Open files, warm", "Open files, end"), footprints)


def main():
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--real", action="store_true", help="the four real agents, with scripted models")
    parser.add_argument("--requests", type=int, help="default: 1000, or 100 with --real")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    requests, done = options.requests or (100 if options.real else 1000), itertools.count(1)
    if requests < 16:
        parser.error("--requests must be at least 16: two for each driver")

    def progress(_):
        if (count := next(done)) % max(requests // 20, 1) == 0:
            print(f"{count} of {requests}", file=sys.stderr)

    result = soak(options.seed, requests, options.real, progress)
    print(*report(result), sep="\n\n")
    for keys in (*result.audit.in_flight_to_shell, *result.audit.in_flight_to_dialog):
        print(f"in flight: {len(keys)} characters, {keys[:20]!r} to {keys[-12:]!r}", file=sys.stderr)
    faults = [*result.audit.faults, *(f"{name} grew" for name in result.grown)]
    for fault in faults:
        print(f"FAULT: {fault[:900]!r}", file=sys.stderr)
    return bool(faults)


sys.exit(main())
