"""Connects the `agent-client-protocol` library to an agent that is already running."""

import asyncio
from collections.abc import Awaitable, Callable
from subprocess import Popen
from typing import Any

from acp import CLIENT_METHODS, RequestError
from acp.connection import Connection

from crossagent.agents.headless.acp import Refused
from crossagent.agents.headless.base import TurnFailed
from crossagent.agents.jsonl import Json


class Link:
    """Messages stay plain JSON: the library's models would drop an update that strays from the schema."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def ask(self, method: str, **params: Any) -> Json:
        try:
            return await self._connection.send_request(method, params) or {}
        except RequestError as error:
            details = error.data.get("details") if isinstance(error.data, dict) else error.data
            raise Refused(error.code, f"{error}: {details}" if details else str(error)) from error
        except ConnectionError as error:
            raise EOFError from error


def run_linked(
    agent: Popen[bytes],
    take_turn: Callable[[Link], Awaitable[None]],
    hear: Callable[[Json], None],
    answer_permission: Callable[[Json], Json],
) -> None:
    """`hear` gets each update, and may end the turn by raising `TurnFailed`."""

    async def run() -> None:
        failed: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        async def handle(method: str, params: Any, is_notification: bool) -> Json | None:
            if method == CLIENT_METHODS["session_request_permission"]:
                return answer_permission(params)
            if not is_notification:
                raise RequestError.method_not_found(method)
            if method == CLIENT_METHODS["session_update"] and not failed.done():
                try:
                    hear(params)
                except TurnFailed as failure:
                    failed.set_exception(failure)
            return None

        writer, reader = await _streams(agent)
        async with Connection(handle, writer, reader) as connection:
            turn = asyncio.ensure_future(take_turn(Link(connection)))
            done, _ = await asyncio.wait((turn, failed), return_when=asyncio.FIRST_COMPLETED)
            turn.cancel()
            (failed if failed in done else turn).result()

    asyncio.run(run())


async def _streams(agent: Popen[bytes]) -> tuple[asyncio.StreamWriter, asyncio.StreamReader]:
    assert agent.stdin and agent.stdout
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), agent.stdout)
    transport, protocol = await loop.connect_write_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), agent.stdin
    )
    return asyncio.StreamWriter(transport, protocol, None, loop), reader
