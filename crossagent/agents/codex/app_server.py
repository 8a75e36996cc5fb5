"""The client of `codex app-server`, which speaks JSON-RPC on its standard input and output."""

import json
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from crossagent import __version__, environment
from crossagent.agents.headless.base import json_records
from crossagent.agents.jsonl import Json
from crossagent.errors import CrossagentError

_ANSWER_SECONDS = 30
_ALL_FEATURES = 10_000
_METHOD_NOT_FOUND = -32601


class CallRefused(Exception):
    """Codex answered a call with an error. The exception's text is Codex's message."""


class AppServer:
    """A connection to a running app server. Reading from it raises `EOFError` once Codex has exited."""

    def __init__(
        self, process: subprocess.Popen[bytes], on_notification: Callable[[str, Json], None] | None = None
    ) -> None:
        self._input = process.stdin
        self._messages = json_records(process.stdout)
        self._on_notification = on_notification

    def initialize(self) -> None:
        """Open the session. Codex takes no other call before this."""
        self.call("initialize", clientInfo={"name": "crossagent", "version": __version__})
        self._send(method="initialized")

    def read_config(self, folder: Path) -> Json:
        """Return a folder's `config`, its `layers`, the managed `requirements` and the `enabled_features`."""
        config = self.call("config/read", cwd=str(folder), includeLayers=True)
        # The config repeats any feature that it was given, even one that this release does not have.
        features = self.call("experimentalFeature/list", limit=_ALL_FEATURES)["data"]
        enabled = [
            feature["name"] for feature in features if feature["enabled"] and feature["stage"] != "removed"
        ]
        return config | self.call("configRequirements/read") | {"enabled_features": enabled}

    def call(self, method: str, **params: Any) -> Json:
        """Call a method and return its result, passing on the notifications that come before it."""
        self._send(id=method, method=method, params=params or None)
        response = self.receive()
        while response.get("id") != method:
            response = self.receive()
        if "error" in response:
            raise CallRefused(response["error"]["message"])
        return dict(response["result"])

    def receive(self) -> Json:
        """Read and return one message. Pass a notification on, and decline a question meant for a person."""
        message = next(self._messages)
        if "method" in message and "id" in message:
            error = {"code": _METHOD_NOT_FOUND, "message": "Nobody is there to ask."}
            self._send(id=message["id"], error=error)
        elif "method" in message and self._on_notification:
            self._on_notification(message["method"], message.get("params") or {})
        return message

    def _send(self, **message: Any) -> None:
        assert self._input
        self._input.write(json.dumps(message).encode() + b"\n")
        self._input.flush()


def query_config(folder: Path, arguments: Sequence[str]) -> Json:
    """Start Codex with these arguments just to read its config and its `hooks`, as not all is in files."""
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            ["codex", *arguments, "app-server"],
            cwd=folder,
            env=environment.current(),
            bufsize=0,  # a buffer could not be flushed on closing, if Codex had already exited
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
        ) as process,
    ):
        deadline = threading.Timer(_ANSWER_SECONDS, process.terminate)
        deadline.start()
        try:
            server = AppServer(process)
            server.initialize()
            [listed] = server.call("hooks/list", cwds=[str(folder)])["data"]
            return server.read_config(folder) | {"hooks": listed["hooks"]}
        except CallRefused as refusal:
            cause = str(refusal)
        except (EOFError, ConnectionError):
            errors.seek(0)
            last_line = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            cause = last_line or "it gave no answer"
        finally:
            deadline.cancel()
            process.terminate()
    raise CrossagentError(f"Codex could not read its settings: {cause}. Run `codex doctor`.")
