"""Runs a tool's work in a thread, with progress and cancellation, and wraps its result."""

import contextlib
import threading
import time
from collections.abc import Callable
from functools import cache

import anyio
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent

from crossagent import context, pairing
from crossagent.errors import CrossagentError
from crossagent.pairing import Caller, Wait
from crossagent.protocol.paging import fitted
from crossagent.protocol.records import Record
from crossagent.protocol.text import shortened

_PROGRESS_SECONDS = 2
_ATTEND_SECONDS = 0.2


async def answer(
    ctx: Context, work: Callable[[Caller, Wait], Record], timeout_ms: int | None = None
) -> CallToolResult:
    client, meta = ctx.session.client_params, ctx.request_context.meta or {}
    thread = meta.get("threadId")
    stop, doing = threading.Event(), ["working"]

    def run() -> Record | CrossagentError:
        _warm_up()
        try:
            caller = pairing.as_client(
                pairing.current_folder(),
                client.client_info.name if client else None,
                str(thread) if thread else None,
            )
            try:
                return work(
                    caller, Wait(caller.patience(timeout_ms), stop, lambda text: doing.__setitem__(0, text))
                )
            finally:
                _attendant.wake(caller)
        except CrossagentError as error:
            return error

    async def report() -> None:
        began = time.monotonic()
        while True:
            await anyio.sleep(_PROGRESS_SECONDS)
            waited = round(time.monotonic() - began)
            await ctx.report_progress(waited, message=f"{shortened(doing[0], 200)} ({waited} s)")

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(report)
        try:
            outcome = await anyio.to_thread.run_sync(run, abandon_on_cancel=True)
        finally:
            stop.set()
            tasks.cancel_scope.cancel()
    if isinstance(outcome, CrossagentError):
        raise ToolError(shortened(str(outcome), 3000))
    # Some clients show the model only the text, others only the structured content.
    result = fitted(outcome)
    text = TextContent(type="text", text=result.model_dump_json())
    return CallToolResult(content=[text], structured_content=result.model_dump(mode="json"))


@cache
def _warm_up() -> None:
    threading.Thread(target=context.warm_up, daemon=True).start()


class Attendant:
    """Between calls, delivers what is queued and takes decisions to the driver. With none, it sleeps."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._caller: Caller | None = None

    def wake(self, caller: Caller) -> None:
        with self._lock:
            if self._caller is None:
                threading.Thread(target=self._attend, daemon=True).start()
            self._caller = caller

    def _attend(self) -> None:
        has_work = False
        while True:
            time.sleep(_ATTEND_SECONDS)
            caller = self._caller
            assert caller
            # A locked store or a hung tmux may pass, and the next call reports it if it does not.
            with contextlib.suppress(CrossagentError):
                has_work = pairing.attend(caller)
            with self._lock:
                if not has_work and self._caller is caller:
                    self._caller = None
                    return


_attendant = Attendant()


def resume() -> None:
    """Take over what an earlier server left, such as a decision that its driver has yet to get."""
    with contextlib.suppress(CrossagentError):
        _attendant.wake(pairing.as_human(pairing.current_folder()))
