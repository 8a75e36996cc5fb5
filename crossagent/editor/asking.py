"""Turns what was typed after :PairDiscuss or :PairReply into the core's request."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar, get_args

from crossagent import pairing
from crossagent.changes.change import EmptyDiff
from crossagent.editor.selections import BufferSelection, read_buffers
from crossagent.errors import CrossagentError
from crossagent.model.records import Kind
from crossagent.model.text import encodable
from crossagent.pairing.asking import Ask
from crossagent.pairing.call import Call
from crossagent.pairing.other_branches import is_at_hand, latest_round

_Result = TypeVar("_Result")


def run_request(
    call: Call, typed: dict[str, Any], selected: BufferSelection | None, run: Callable[[Ask], _Result]
) -> _Result:
    """Build the request and pass it to `run`.

    If the diff is empty and was not asked for by name, it runs again with none, provided that the message can
    stand alone or the topic has quoted lines.
    """
    ask = _build_request(call, typed, selected)
    try:
        return run(ask)
    except EmptyDiff:
        stands_alone = typed["message"] and (typed.get("reply") or ask.kind != "implementation")
        if "diff" in typed or not (stands_alone or _has_quotes(call, ask.topic)):
            raise
        return run(replace(ask, diff=False))


def _build_request(call: Call, typed: dict[str, Any], selected: BufferSelection | None) -> Ask:
    """Check the command's settings, and apply them to a new topic or to the next round of one."""
    for name, value in typed.items():
        if value == "" and name != "message":
            raise CrossagentError(f"{name}= has no value. Put one right after the =, or press Tab there.")
    kind = typed.get("kind", "implementation")
    if kind not in get_args(Kind):
        raise CrossagentError(f"There is no kind={kind}. Use {', '.join(get_args(Kind))}.")
    whole = typed.get("whole", "false")
    if whole not in ("true", "false"):
        raise CrossagentError(f"There is no whole={whole}. Use true or false.")
    message = encodable(typed["message"])
    topic = typed.get("topic")
    if typed.get("reply"):
        ask = pairing.discuss.follow_up(call, message, topic or _default_topic(call))
    else:
        ask = Ask(
            message or pairing.asking.DEFAULT_MESSAGE, kind, topic=topic, diff=True, new_topic=not topic
        )
    if selected:
        ask = replace(ask, selection=selected.selection, diff=False)
    if diff := typed.get("diff"):
        ask = replace(ask, diff={"true": True, "false": False}.get(diff, diff))
    if typed.keys() & {"pane", "peer", "panel"}:
        panel = [pane for pane in typed.get("panel", "").split(",") if pane]
        ask = replace(ask, pane=typed.get("pane"), peer=typed.get("peer"), panel=panel)
    return replace(
        ask,
        whole=whole == "true",
        task=encodable(typed.get("task", "")) or None,
        unsaved=typed.get("unsaved", ()),
        buffers=read_buffers(call, typed.get("buffers", [])),
    )


def _has_quotes(call: Call, topic: str | None) -> bool:
    """Return whether a round of this topic has sent a selection or a ref."""
    rounds = call.store.rounds.of_topic(topic) if topic else []
    return any(
        attachment.kind in ("selection", "ref")
        for round_ in rounds
        for attachment in call.store.attachments(round_.id)
    )


def _default_topic(call: Call) -> str:
    """Return the human's latest topic, else the latest of any agent, of those that can go on from here."""
    own = call.store.rounds.latest_of(call.caller.key)
    last = own if own and is_at_hand(call, own) else latest_round(call)
    if not last:
        raise call.refusal("no_topic_yet")
    return last.topic
