"""An MCP client on a server's standard streams. Unlike the SDK's, it gives access to the process."""

import contextlib
import itertools
import json
import subprocess

from tests.rig.core import COMMAND


class ServerGone(Exception):
    pass


class ToolFailed(Exception):
    pass


class Client:
    def __init__(self, rig, cwd=None, thread=None, argv=(COMMAND, "serve")):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, env=rig.env, cwd=cwd or rig.repo)
        self._meta = {"threadId": thread} if thread else {}
        self._ids = itertools.count()
        about = {"name": "rig", "version": "1"}
        self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=about)
        self._send(method="notifications/initialized")

    def call(self, tool, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments, _meta=self._meta)
        if result.get("isError"):
            raise ToolFailed(result["content"][0]["text"])
        return result["structuredContent"]

    def request(self, method, **params):
        id_ = next(self._ids)
        self._send(id=id_, method=method, params=params)
        while (line := self.process.stdout.readline()).endswith(b"\n"):
            if (message := json.loads(line)).get("id") == id_:
                return message["result"]
        raise ServerGone

    def _send(self, **message):
        with contextlib.suppress(BrokenPipeError):  # reading finds that out
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self.process.stdin.flush()

    def close(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
