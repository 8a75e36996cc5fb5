"""Where a round trip's time goes. The marks are read from outside the server, which runs as usual."""

import contextlib
import itertools
import sqlite3
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from crossagent.agents.known import AGENTS
from tests.bench.methods import MESSAGE, Paired
from tests.bench.tables import table
from tests.rig import Rig
from tests.rig.client import served

_OURS = (
    "call, find the peer, redact, store",
    "look, paste, see the paste",
    "Enter to the model (agent)",
    "model to the transcript (agent)",
    "see the turn end, parse, store, return",
)
_FLOOR = ("floor: paste to the model", "floor: model to the transcript")


def profile(options):
    columns = [_medians(agent, options.runs) for agent in options.agents]
    header = ("Phase, median ms", *(AGENTS[agent].title for agent in options.agents))
    return table(header, zip((*_OURS, *_FLOOR), *columns, strict=True))


def _medians(agent, runs):
    with Rig() as rig, served(rig) as server:
        pane = Paired(rig.start(agent), server)
        pane.discuss()
        samples = [[*_discuss(pane, server), *_floor(pane)] for _ in range(runs)]
    return [f"{statistics.median(phase) * 1000:.0f}" for phase in zip(*samples, strict=True)]


def _discuss(pane, server):
    def call():
        server.raw("discuss", message=MESSAGE, pane=pane.actor.pane)
        return time.time()

    calls = []
    with ThreadPoolExecutor(1) as pool:
        seconds = pane.time_to_transcript(lambda: calls.append(pool.submit(call)))
        written = time.time()
    with contextlib.closing(sqlite3.connect(pane.rig.repo / ".git/crossagent/store.sqlite3")) as store:
        [(stored,)] = store.execute("SELECT max(created_at) FROM rounds")
    claim = pane.rig.tmux("show-options", "-pqvt", pane.actor.pane, "@crossagent_claim")
    entered = float(claim.split(":")[3])
    return _gaps(written - seconds, stored, entered, pane.asked_at, written, calls[0].result())


def _floor(pane):
    seconds, written = pane.floor(), time.time()
    return _gaps(written - seconds, pane.asked_at, written)


def _gaps(*marks):
    return [later - earlier for earlier, later in itertools.pairwise(marks)]
