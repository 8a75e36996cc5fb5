"""Runs a real `crossagent serve` on a pipe, for tests that need no agent as the driver."""

import contextlib
import json
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.rig.core import COMMAND


class McpClient:
    """A client of a running server, whose calls block."""

    def __init__(self, portal, client):
        self.portal = portal
        self.client = client

    def raw(self, tool, **arguments):
        """Call a tool and return the MCP result as it came."""
        return self.portal.call(partial(self.client.call_tool, tool, arguments))

    def call(self, tool, **arguments):
        """Call a tool, assert what holds of every good result, and return its content."""
        result = self.raw(tool, **arguments)
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        assert len(result.content[0].text.encode()) < 10_000
        assert result.structured_content["next"]
        return result.structured_content

    def error(self, tool, **arguments):
        """Call a tool, assert that it fails, and return the error's text."""
        result = self.raw(tool, **arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


@contextlib.contextmanager
def served(rig, mode="auto", cwd=None, on_form=None, **env):
    """Start a server in the rig, and yield a client of it. With `on_form`, the client has forms."""
    server = StdioServerParameters(command=COMMAND, args=["serve"], env=rig.env | env, cwd=cwd or rig.repo)
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, mode=mode, elicitation_callback=on_form)) as client,
    ):
        yield McpClient(portal, client)
