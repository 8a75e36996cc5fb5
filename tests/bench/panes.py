"""`list_peers` over MCP in a crowded tmux."""

import subprocess
import sys

from tests.bench.tables import within
from tests.bench.timing import medians, timed
from tests.rig import Rig, until
from tests.rig.client import served

PANES, PEERS = 200, 4


def rows(options):
    with Rig() as rig, served(rig) as server:
        for _ in range(PEERS):
            rig.shell(f"{sys.executable} -m crossagent.practice")
        for _ in range(PANES - PEERS - 1):
            rig.shell()
        until(lambda: [peer["state"] for peer in server.call("list_peers")["peers"]] == ["idle"] * PEERS)
        server.call("read", pane="%1")  # returns once the redaction rules have loaded in the background
        argv = ["tmux", "-S", rig.socket, "list-panes", "-a"]
        samplers = {
            "ours": lambda: timed(lambda: server.raw("list_peers")),
            "tmux": lambda: timed(lambda: subprocess.run(argv, capture_output=True, check=True)),
        }
        seconds = medians(samplers, 3 * options.runs)
    yield within("`list_peers` with 200 panes to `tmux list-panes -a`", seconds["ours"], seconds["tmux"], 5)
