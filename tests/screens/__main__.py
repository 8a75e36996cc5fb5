"""Records an agent's screens under each of its looks, for the version that is on PATH."""

import argparse
import importlib
import json
import sys
import traceback
from pathlib import Path

from crossagent.agents.known import AGENTS
from crossagent.install import programs
from tests.screens.studio import Studio, started


def record(agent, module, look):
    """Each look ends with a real review, as a screen that reads well may still take no request."""
    with started(agent, look) as actor:
        studio = Studio(actor, look, module.EVIDENCE)
        module.tour(studio)
        actor.model.reset()
        done = actor.rig.crossagent(
            "discuss", "Look.", "--pane", actor.pane, "--timeout-ms", "60000", "--json"
        )
        result = json.loads(done.stdout or "{}")
        assert (result.get("verdict"), result.get("source")) == ("AGREE", "transcript"), (
            done,
            actor.screen(),
        )
        return studio.shots


def main():
    parser = argparse.ArgumentParser(prog="scripts/record-screens", description=__doc__)
    parser.add_argument("agent", choices=AGENTS)
    parser.add_argument("--look", action="append", dest="looks", help="only this one; default: all")
    options = parser.parse_args()
    module = importlib.import_module(f"tests.screens.{options.agent}")
    looks = {look.name: look for look in module.LOOKS}
    version = programs.require(programs.Program(options.agent, (options.agent, "--version")))
    path = Path(__file__).with_name("recorded") / f"{options.agent}-{version}.jsonl"
    shots = [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []
    failed = []
    for name in options.looks or looks:
        try:
            new = record(options.agent, module, looks[name])
        except (AssertionError, TimeoutError):
            traceback.print_exc()
            failed.append(name)
            continue
        shots = [shot for shot in shots if shot["look"] != name and shot["look"] in looks] + new
        shots.sort(key=lambda shot: [*looks].index(shot["look"]))
        path.write_text("".join(json.dumps(shot, ensure_ascii=False) + "\n" for shot in shots))
        print(f"{name}: {len(new)} screens", flush=True)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


main()
