import json
import subprocess

import pytest

from tests.rig.core import COMMAND

CLIENT = {"name": "copilot-cli", "version": "1"}
META = {"protocolVersion": "2026-07-28", "clientInfo": CLIENT, "clientCapabilities": {}}
OPENING = {
    "server/discover": {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in META.items()}},
    "initialize": {"protocolVersion": "2025-11-25", "clientInfo": CLIENT, "capabilities": {}},
}


@pytest.mark.slow
def test_a_client_that_gave_up_on_discovery_before_the_server_was_up_is_connected(rig):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([COMMAND, "serve"], env=rig.env, text=True, **pipes) as server:
        for method, params in OPENING.items():
            print(
                json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}),
                file=server.stdin,
            )
        server.stdin.flush()
        answer = json.loads(server.stdout.readline())
    assert (answer["id"], answer["result"]["protocolVersion"], server.returncode) == (
        "initialize",
        "2025-11-25",
        0,
    )
