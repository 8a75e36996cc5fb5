"""Stores the human's own findings, which are called comments, and lists them.

A comment is a finding by `you`. A driver can only answer it. It ends when a peer calls it met, or by the
human's own hand: see `responses.py` and `findings.py`.
"""

import time
from pathlib import Path

from crossagent.changes import ancestry, sources
from crossagent.changes.snapshots import saved_versions
from crossagent.model.attachments import WITHHELD_LINE, Excerpt
from crossagent.model.comments import is_answered
from crossagent.model.location import Location
from crossagent.model.participants import YOU
from crossagent.model.records import DecidedVia, Finding
from crossagent.model.text import encodable, one_line
from crossagent.model.topics import Comment, Round, Topic, TrackedFinding
from crossagent.pairing.branches import current_branch, stored_branch
from crossagent.pairing.call import Call
from crossagent.pairing.findings import as_they_stand, find, require_own_hand
from crossagent.pairing.other_branches import other_branch
from crossagent.pairing.presence import still_there
from crossagent.replies.suggestions import split_suggestion

_ONLY_A_SUGGESTION = "Change these lines as suggested."


def open_comments(call: Call) -> list[TrackedFinding]:
    """Return the open comments of the branch that is checked out, at the lines where they are now."""
    branch = current_branch(call)
    return still_there(call.store, branch, call.workspace, call.store.findings.open_comments_on(branch.id))


def unanswered(call: Call) -> list[TrackedFinding]:
    """Return the open comments of the branch that is checked out which no driver has answered."""
    return [tracked for tracked in open_comments(call) if not is_answered(tracked)]


def beside_review(call: Call, round_: Round) -> list[TrackedFinding]:
    """Return the comments to show with a topic's review: the open ones, and then those that it has settled.

    A plan's review has only those on a plan.
    """
    if other_branch(call, round_.topic):
        return []
    comments = call.store.findings.comments_on(current_branch(call).id)
    if round_.kind == "plan":
        comments = [tracked for tracked in comments if not tracked.finding.path]
    rounds = {other.id for other in call.store.rounds.of_topic(round_.topic)}
    still_open = [tracked for tracked in comments if tracked.finding.state == "open"]
    settled = [
        tracked
        for tracked in comments
        if tracked.finding.state == "settled" and any(said.round in rounds for said in tracked.responses)
    ]
    return as_they_stand(call, still_open + settled)


def add(
    call: Call,
    via: DecidedVia,
    location: Location,
    text: str,
    excerpt: Excerpt | None = None,
    removed: str = "",
) -> TrackedFinding:
    """Store a comment on some lines of a file, whose path is absolute or relative to the caller's folder.

    An editor gives the masked `excerpt` of the lines that it shows. Without one, the saved file is read.
    `removed` has masked lines that the change has taken from that place, if the comment is about those.
    """
    require_own_hand(call, via)
    line = location.line
    end_line = location.end_line
    if not line or not end_line or end_line < line:
        raise call.refusal("comment_needs_lines", one_line(str(location)))
    file = call.caller.cwd / location.path
    path = sources.name_in(call.workspace, file)
    if path is None or sources.is_git_data(path):
        raise call.refusal("comment_outside", one_line(location.path))
    excerpt = excerpt or _saved_excerpt(call, file, line, end_line)
    if sources.is_secret(call.workspace, call.redactor, file):
        excerpt = Excerpt(first_line=line, lines=[WITHHELD_LINE] * (end_line - line + 1))
        removed = ""
    comment = Comment(quote=removed, side=saved_versions(call.workspace.worktree, [path])[path])
    return _store(call, Location(path, line, end_line), excerpt, comment, text)


def add_to_plan(call: Call, via: DecidedVia, topic_id: str, text: str, quote: str = "") -> TrackedFinding:
    """Store a comment on a plan, or on the quoted words of it."""
    require_own_hand(call, via)
    topic = call.store.topics.get(topic_id)
    if not topic or topic.kind != "plan":
        raise call.refusal("comment_needs_plan")
    if branch := other_branch(call, topic.id):
        raise call.refusal("not_checked_out", branch)
    comment = Comment(plan=topic.id, quote=_masked(call, quote) or topic.subject)
    return _store(call, Location(""), None, comment, text)


def edit(call: Call, via: DecidedVia, id_: str, text: str) -> TrackedFinding:
    """Give a comment a new text. It is then open, and what was said of the old text no longer counts."""
    require_own_hand(call, via)
    masked = _masked(call, text)
    with call.store.transaction():
        tracked = find(call, id_)
        if not tracked.comment:
            raise call.refusal("not_a_comment", tracked.id)
        if masked == tracked.comment.text and tracked.finding.state == "open":
            return tracked
        _set_text(call, tracked, masked)
        tracked.finding.state = "open"
        tracked.finding.reason = None
        tracked.responses = []
        tracked.handed_to = None
        tracked.raised_at = time.time()
        return call.store.findings.put(tracked)


def _saved_excerpt(call: Call, file: Path, line: int, end_line: int) -> Excerpt:
    path = sources.checked_name(call.workspace, file)
    lines = sources.searchable_text(file).removesuffix("\n").split("\n")
    if end_line > len(lines):
        raise call.refusal("comment_past_end", one_line(str(Location(path, line, end_line))))
    return sources.masked_excerpt(lines, line, end_line, call.redactor)


def _masked(call: Call, text: str) -> str:
    text = encodable(text).replace("\r\n", "\n")
    limit = call.config.defaults.max_request_bytes
    if len(text.encode()) > limit:
        raise call.refusal("long_message", limit)
    return call.redactor.redact(text, "the comment").text.strip()


def _set_text(call: Call, tracked: TrackedFinding, text: str) -> None:
    """Make a masked text a comment's message, and a `suggestion` block in it the comment's fix."""
    comment = tracked.comment
    assert comment
    if not text:
        raise call.refusal("empty_comment")
    comment.text = text
    if comment.plan:
        quoted = "\n".join(f"> {line}" for line in comment.quote.split("\n"))
        tracked.finding.message = f"{text}\n\nOn the plan:\n{quoted}"
        return
    parts = split_suggestion(text)
    if not parts:
        raise call.refusal("bad_suggestion")
    message, suggestion = parts
    # A suggestion repeats the lines, and out of their file a secret in them may not be recognised.
    if suggestion and tracked.cited and tracked.cited.is_masked:
        raise call.refusal("masked_suggestion")
    tracked.finding.message = message or _ONLY_A_SUGGESTION
    if comment.quote:
        quoted = "\n".join(f"    {line}" for line in comment.quote.split("\n"))
        tracked.finding.message += f"\n\nOn these removed lines:\n\n{quoted}"
    tracked.finding.suggestion = suggestion


def _store(call: Call, at: Location, excerpt: Excerpt | None, comment: Comment, text: str) -> TrackedFinding:
    """Store a new comment on the branch that is checked out."""
    store = call.store
    comment.head = ancestry.head_commit(call.workspace)
    finding = Finding(
        path=at.path, line=at.line or 0, end_line=at.end_line or 0, severity="error", message="", author=YOU
    )
    tracked = TrackedFinding(
        finding=finding,
        excerpt=excerpt,
        comment=comment,
        topic="",
        review="",
        harness="",
        worktree=call.worktree,
        raised_at=time.time(),
    )
    _set_text(call, tracked, _masked(call, text))
    branch = current_branch(call)
    with store.transaction():
        branch = stored_branch(call, branch)
        tracked.id = finding.id = store.findings.new_id()
        holder = Topic(
            id=f"#{tracked.id}",  # no call can name such a topic
            driver=call.driver,
            kind="plan" if comment.plan else "implementation",
            worktree=call.worktree,
            checkout=call.workspace.checkout,
            branch=branch.name,
            subject="",
            active_at=0,
        )
        store.topics.add_to(branch, store.topics.put(holder))
        tracked.topic = holder.id
        return store.findings.put(tracked)
