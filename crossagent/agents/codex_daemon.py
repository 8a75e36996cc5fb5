"""What crossagent asks of Codex's daemon, in its app-server protocol: JSON-RPC on a WebSocket."""

import json
from pathlib import Path

from crossagent import __version__

_SECONDS = 3


def loads_skill(home: Path, cwd: Path, name: str) -> bool:
    """Have the daemon read its skills now: by itself it may take ten seconds to notice a new one."""
    from websockets.exceptions import WebSocketException  # rarely needed, and slow to import
    from websockets.sync.client import unix_connect

    calls = {
        "initialize": {"clientInfo": {"name": "crossagent", "version": __version__}},
        "skills/list": {"cwds": [str(cwd)], "forceReload": True},
    }
    socket = (home / "app-server-control/app-server-control.sock").resolve()
    try:
        with unix_connect(
            str(socket), compression=None, max_size=None, open_timeout=_SECONDS, close_timeout=0.2
        ) as daemon:
            for method, params in calls.items():
                daemon.send(json.dumps({"id": method, "method": method, "params": params}))
                while (answer := json.loads(daemon.recv(_SECONDS))).get("id") != method:
                    continue
            return any(skill["name"] == name for skill in answer["result"]["data"][0]["skills"])
    except (OSError, WebSocketException, ValueError, LookupError, TypeError):
        return False
