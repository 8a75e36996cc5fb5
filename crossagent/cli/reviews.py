"""The commands that get a review: `discuss`, `wait`, `cancel` and `retry`."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

import typer

from crossagent import pairing
from crossagent.cli.calls import this_call
from crossagent.cli.options import AsJson, Base, diff_of
from crossagent.cli.output import say, say_json, say_review
from crossagent.cli.progress import wait_with_progress
from crossagent.errors import CrossagentError
from crossagent.model.finding_text import most_severe_first
from crossagent.model.records import Kind, Review
from crossagent.pairing.call import Call
from crossagent.waiting import Wait

ReviewId = Annotated[str | None, typer.Argument(metavar="[ID]", help="By default your latest request.")]
Timeout = Annotated[int | None, typer.Option(min=0, metavar="MS", help="Stop waiting after this long.")]

_PASS_MESSAGE = "Pipe the message in, or pass it in place of `-`."


def discuss(
    message: Annotated[
        str | None,
        typer.Argument(help="What to review, and why. `-` reads standard input. With code, it is optional."),
    ] = None,
    kind: Annotated[
        Kind | None,
        typer.Option(help="What is under review. By default the open topic's, else implementation."),
    ] = None,
    task: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the change is meant to solve.")
    ] = None,
    peer: Annotated[
        str | None, typer.Option(metavar="NAME", help="An agent, or a peer of your config. It needs no pane.")
    ] = None,
    pane: Annotated[
        str | None, typer.Option(help="The peer. By default the last one, or the only one.")
    ] = None,
    panel: Annotated[
        list[str] | None, typer.Option(metavar="PEERS", help="Ask several peers at once: %1,codex.")
    ] = None,
    topic: Annotated[str | None, typer.Option(help="The topic to continue, or a name for a new one.")] = None,
    diff: Annotated[bool, typer.Option("--diff", help="Attach all uncommitted work.")] = False,
    staged: Annotated[bool, typer.Option("--staged", help="Attach only what is staged.")] = False,
    base: Base = None,
    ref: Annotated[list[str] | None, typer.Option(metavar="PATH:LINES", help="Attach these lines.")] = None,
    whole: Annotated[bool, typer.Option("--whole", help="Send also what this peer has agreed.")] = False,
    timeout_ms: Timeout = None,
    as_json: AsJson = False,
) -> None:
    """Get a peer's review. Exits 0 only on AGREE to the code as it stands."""
    call = this_call()
    if message is None:
        if not (diff or staged or base or ref):
            raise typer.BadParameter(
                "Give a message, or code to review with --diff, --staged, --base or --ref."
            )
        message = pairing.asking.DEFAULT_MESSAGE
    ask = pairing.asking.Ask(
        message=_read_message(call) if message == "-" else message,
        kind=kind,
        pane=pane,
        topic=topic,
        diff=diff_of(diff, staged, base),
        refs=ref or (),
        peer=peer,
        task=task,
        whole=whole,
        panel=[name for names in panel or () for name in names.split(",") if name],
    )
    _await_review(call, lambda wait: pairing.discuss.discuss(call, ask, wait), timeout_ms, as_json)


def wait(id_: ReviewId = None, timeout_ms: Timeout = None, as_json: AsJson = False) -> None:
    """Wait for a review that is pending. Exits 0 only on AGREE."""
    call = this_call()
    _await_review(call, lambda wait: pairing.wait.wait_reply(call, id_, wait), timeout_ms, as_json)


def cancel(id_: ReviewId = None, as_json: AsJson = False) -> None:
    """Give up a request, which frees the peer for others."""
    _say_result(pairing.cancel.cancel(this_call(), id_), as_json)


def retry(id_: ReviewId = None, timeout_ms: Timeout = None, as_json: AsJson = False) -> None:
    """Send a failed request again, with the code as it is now. Exits 0 only on AGREE."""
    call = this_call()
    _await_review(call, lambda wait: pairing.retry.retry(call, id_, wait), timeout_ms, as_json)


def _read_message(call: Call) -> str:
    """Return the message on standard input. No more is read than it takes to know that it is too long."""
    limit = call.config.defaults.max_request_bytes
    try:
        data = sys.stdin.buffer.read(limit + 1)
    except OSError as error:
        raise CrossagentError(f"Cannot read standard input: {error.strerror}. {_PASS_MESSAGE}") from error
    if not data:
        raise CrossagentError(f"Standard input is empty or closed. {_PASS_MESSAGE}")
    if len(data) > limit:
        raise call.refusal("long_message", limit)
    return data.decode("utf-8-sig", "replace")


def _say_result(review: Review, as_json: bool) -> None:
    if as_json:
        say_json(review.model_copy(update={"findings": most_severe_first(review.findings)}))
    else:
        say_review(review)


def _await_review(call: Call, work: Callable[[Wait], Review], timeout_ms: int | None, as_json: bool) -> None:
    """Run `work` with a progress display, print its review, and exit with 0 only on a fresh AGREE."""
    once_printed: list[Callable[[], None]] = []
    try:
        with wait_with_progress(call.patience(timeout_ms)) as waiting:
            review = work(replace(waiting, once_delivered=once_printed.append))
    except KeyboardInterrupt:
        say(
            "A request that was sent goes on: `crossagent wait` gets its reply, `crossagent cancel` ends it.",
            err=True,
        )
        raise typer.Exit(130) from None
    _say_result(review, as_json)
    for action in once_printed:
        action()
    is_agreed = review.sent and review.status == "answered" and review.verdict == "AGREE"
    raise typer.Exit(0 if is_agreed and not review.stale and not review.open_comments else 1)
