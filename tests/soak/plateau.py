"""Whether a server's memory levels off: `scripts/offline python -m tests.soak.plateau`."""

import sys

from tests.rig import Rig, until
from tests.rig.client import served

STEP, STEPS = 500, 6

with Rig() as rig, served(rig) as server:
    pane = rig.shell(f"{sys.executable} -m crossagent.practice")
    until(lambda: server.call("list_peers")["peers"])
    [process] = [each for each in rig.processes() if each.cmdline()[-1] == "serve"]
    for done in range(STEP, STEP * STEPS + 1, STEP):
        for n in range(done - STEP, done):
            assert server.call("discuss", message=f"Change {n}.", pane=pane)["verdict"] == "AGREE"
        print(done, f"{process.memory_info().rss / 1e6:.1f} MB", f"{process.num_fds()} files", flush=True)
