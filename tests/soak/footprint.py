"""Memory and open files of the processes that live through the run."""

import time
from dataclasses import dataclass

# Python's allocator and SQLite's 2 MB page cache fill up slowly; a leak of 40 KB a request would pass this.
SLACK_MB = 4


@dataclass(frozen=True)
class Footprint:
    megabytes: float
    files: int  # but for one descriptor on each file of a store


def footprint(process):
    """The least of several looks, as a call to tmux holds pipes for a moment."""
    looks = []
    for _ in range(20):
        # A store is opened when a request first meets a claim from it, which may be at any time.
        stores = {file.path for file in process.open_files() if "store.sqlite3" in file.path}
        looks.append((process.memory_info().rss / 1e6, process.num_fds() - len(stores)))
        time.sleep(0.02)
    return Footprint(*map(min, zip(*looks, strict=True)))
