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

from crossagent import calling
from crossagent.errors import CrossagentError
from crossagent.model.records import Record
from crossagent.model.text import shortened
from crossagent.pairing.call import Call
from crossagent.redaction import scanner
from crossagent.server.attendant import attendant
from crossagent.server.paging import fitted
from crossagent.server.sizes import as_json
from crossagent.waiting import Wait

_PROGRESS_SECONDS = 2
_WRITE_SECONDS = 0.25
_postponed: set[Callable[[], None]] = set()


def call_of(ctx: Context) -> Call:
    """Return the call of the client that made this request. It blocks, so run it in a thread."""
    client = ctx.session.client_params
    thread = (ctx.request_context.meta or {}).get("threadId")
    return calling.as_client(
        calling.current_folder(), client.client_info.name if client else None, str(thread) if thread else None
    )


async def answer(
    ctx: Context, work: Callable[[Call, Wait], Record], timeout_ms: int | None = None
) -> CallToolResult:
    """Run a tool's work in a thread, reporting progress, and return its record as the tool's result."""
    stop = threading.Event()
    progress = "working"

    def set_progress(text: str) -> None:
        nonlocal progress
        progress = text

    def run() -> Record | CrossagentError:
        for action in list(_postponed):  # a new call shows that the last result arrived
            _run_postponed(action)
        try:
            call = call_of(ctx)
            try:
                seconds = call.patience(timeout_ms)
                return work(call, Wait(seconds, stop, set_progress, _postpone))
            finally:
                attendant.wake(call)
                _warm_up()
        except CrossagentError as error:
            return error

    async def report() -> None:
        began = time.monotonic()
        while True:
            await anyio.sleep(_PROGRESS_SECONDS)
            waited = round(time.monotonic() - began)
            await ctx.report_progress(waited, message=f"{shortened(progress, 200)} ({waited} s)")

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
    text = TextContent(type="text", text=as_json(result))
    return CallToolResult(content=[text], structured_content=result)


def has_just_answered() -> bool:
    """Return whether a review is on its way to the client, and not yet marked as read."""
    return bool(_postponed)


def _postpone(action: Callable[[], None]) -> None:
    """Run an action once the result has reached the client. The SDK gives no sign, so we wait a while."""
    _postponed.add(action)
    timer = threading.Timer(_WRITE_SECONDS, _run_postponed, [action])
    timer.daemon = False
    timer.start()


def _run_postponed(action: Callable[[], None]) -> None:
    """Run a postponed action, unless it has already run."""
    with contextlib.suppress(CrossagentError):
        if action in _postponed:
            action()
    _postponed.discard(action)


@cache
def _warm_up() -> None:
    """Load the secret scanner once, after the first call, so that an unused server stays small."""
    scanner.load_in_background()
