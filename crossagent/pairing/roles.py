"""What the caller's own pane says about it."""

from dataclasses import replace

from crossagent.pairing.call import Call
from crossagent.pairing.requests import advance
from crossagent.waiting import Wait


def refuse_reviewer(call: Call) -> None:
    held = None if call.caller.human else call.desk.holder()
    if held and held.request.wants_reply:
        # It may be long over, with nobody to notice.
        advance(replace(call, store=held.store), held.request.id)
        request = held.store.requests.if_unfinished(held.request.id)
        if request and request.state != "queued" and request.nonce == held.nonce:
            raise call.refusal("is_reviewing")


def has_left(call: Call, wait: Wait) -> bool:
    """Whether the result would reach nobody. Some clients drop a call on Esc without cancelling it."""
    if wait.stop.is_set():
        return True
    seen = call.caller.harness and (address := call.desk.address()) and call.look(address)
    return bool(seen and seen.state in ("idle", "draft"))
