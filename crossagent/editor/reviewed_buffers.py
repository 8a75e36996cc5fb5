"""Names and fills the read-only buffers that show the files of a branch that is not checked out.

lua/crossagent/review/text.lua is the other end.
"""

from typing import Any

from crossagent.model.notes import Note
from crossagent.pairing.call import Call
from crossagent.pairing.other_branches import other_branch, reviewed_files, reviewed_text


def buffer_name(call: Call, review: str, path: str) -> str:
    """Return the name of the buffer that shows a file as a review had it."""
    return f"crossagent://{call.worktree}//{review}/{path}"


def buffer_content(call: Call, review: str, path: str) -> dict[str, Any]:
    """Return the `crossagent.ReviewedText` for such a buffer."""
    round_ = call.store.rounds.get(review)
    topic = call.store.topics.get(round_.topic) if round_ else None
    if not round_ or not topic:
        raise call.refusal("no_review", review)
    text = reviewed_text(call, round_, path)
    branch = other_branch(call, topic.id) or topic.branch or call.say(Note("no_branch"))
    is_commit = round_.target == "commit" and round_.head
    return {
        "lines": text.lines,
        "source": f"{branch} at {(round_.head or '')[:7]}" if is_commit else branch,
        "warning": call.say(text.gap) if text.gap else None,
    }


def buffers_named_in(call: Call, topic: str, line: str) -> dict[str, str] | None:
    """Return the buffer for each reviewed file that a line names, or None for a topic of this branch."""
    rounds = call.store.rounds.of_topic(topic)
    if not rounds or not other_branch(call, topic):
        return None
    paths = reviewed_files(call, rounds[-1]).paths
    buffers = {path: buffer_name(call, rounds[-1].id, path) for path in paths if path in line}
    for tracked in call.store.findings.of_topic(topic):  # its numbers are those of its own round
        if tracked.finding.path and str(tracked.finding.location) in line:
            buffers[tracked.finding.path] = buffer_name(call, tracked.review, tracked.finding.path)
    return buffers
