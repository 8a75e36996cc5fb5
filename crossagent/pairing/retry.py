"""Sends a failed round again."""

from crossagent.model import rules
from crossagent.model.records import Review
from crossagent.pairing import rounds
from crossagent.pairing.asking import Ask
from crossagent.pairing.call import Call
from crossagent.pairing.discuss import discuss
from crossagent.pairing.earlier_quotes import earlier_quotes
from crossagent.pairing.requests import advance
from crossagent.pairing.restarts import present_address
from crossagent.pairing.reviews import find_own_round
from crossagent.waiting import Wait


def retry(call: Call, id_: str | None, wait: Wait) -> Review:
    """Send a failed round's message again, to the same peers, with the code as it is now."""
    round_ = find_own_round(call, id_)
    for request in call.store.requests.of_round(round_.id):
        advance(call, request.id)  # it may have failed while nobody waited, or while the disk was full
    requests = call.store.requests.of_round(round_.id)
    has_ended = not any(request.unfinished for request in requests)
    has_failed = has_ended and any(request.state == "failed" for request in requests)
    if not has_failed or rules.uses_round(rules.joint_verdict(requests)):
        raise call.refusal("not_failed", round_.id)
    rounds.mark_read(call.store, round_.id)
    topic = call.store.topics.get(round_.topic)
    assert topic
    refs = earlier_quotes(call, Ask(round_.message), round_, ()).refs  # their lines may have moved
    ask = Ask(
        round_.message,
        round_.kind or topic.kind,
        topic=topic.id,
        diff=round_.diff,
        refs=[f"{call.worktree}/{ref}" for ref in refs],
        panel=[
            request.first_asked
            for request in requests
            if request.passed_over or present_address(call, request.peer)
        ],
        task=topic.task,
        whole=round_.whole,
        kept=[
            attachment for attachment in call.store.attachments(round_.id) if attachment.kind == "selection"
        ],
    )
    return discuss(call, ask, wait)
