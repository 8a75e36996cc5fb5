"""Memory and open files of the processes that live through the run."""

import time
from dataclasses import dataclass

SLACK_MB = 1  # one of the blocks in which Python takes memory from the system


@dataclass(frozen=True)
class Footprint:
    megabytes: float
    files: int  # but for one descriptor on each file of a store


def grown(footprints, slack=SLACK_MB):
    """The processes that end with more than they had once warm, which is at their first footprint."""
    return [
        name
        for name, (warm, *_, end) in footprints.items()
        if end.files > warm.files or end.megabytes > warm.megabytes + slack
    ]


def footprint(process):
    """The least of several looks, as a call to tmux holds pipes for a moment."""
    looks = []
    for _ in range(20):
        # A store is opened when a request first meets a claim from it, which may be at any time.
        stores = {file.path for file in process.open_files() if "store.sqlite3" in file.path}
        looks.append((process.memory_info().rss / 1e6, process.num_fds() - len(stores)))
        time.sleep(0.02)
    return Footprint(*map(min, zip(*looks, strict=True)))
