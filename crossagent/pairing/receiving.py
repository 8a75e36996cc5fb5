"""Records what came of a request: that it arrived, its reply, or why there is none."""

import contextlib
import time
from pathlib import Path
from typing import Literal

from crossagent.agents.base import NOT_ATTACHED, Turn
from crossagent.config import Config
from crossagent.context import Redactor, excerpt, locate, relative_path
from crossagent.errors import CrossagentError
from crossagent.pairing import ledger
from crossagent.pairing.sending import remove_files
from crossagent.panes.processes import Process
from crossagent.panes.tmux import Tmux
from crossagent.protocol.records import Escalation, Finding
from crossagent.protocol.reply import Reply, parse_reply
from crossagent.protocol.state import Briefing, Request, TrackedFinding
from crossagent.protocol.text import encodable, shortened
from crossagent.protocol.turns import afterword
from crossagent.store import Store

_FILES_NAMED = 12
_SCRATCH = ("/tmp/", "/var/tmp/", "/private/", "/var/folders/")  # a check may keep its output there


def record_arrival(store: Store, request: Request, turn: Turn) -> Request | None:
    with store.transaction():
        arrived = ledger.update(
            store, request, state="delivered", mark=turn.mark, conversation=turn.conversation or None
        )
        if not arrived:
            return None
        known = store.briefings.get(request.seat.key)
        if arrived.briefs or (known and known.conversation == turn.conversation):
            store.briefings.put(
                Briefing(
                    id=request.seat.key, conversation=arrived.conversation, at=time.time(), mark=turn.mark
                )
            )
        for decided in filter(None, map(store.escalations.get, arrived.decisions)):
            decided.peers = [seat for seat in decided.peers if seat != request.seat.key]
            decided.heard = decided.heard or arrived.purpose == "notice"
            store.escalations.put(decided)
        return arrived


def record_failure(
    store: Store, config: Config, request: Request, what: str, turn: Turn | None = None
) -> None:
    """`what` completes "The peer ..."."""
    said = Redactor(config.redact).redact(encodable(what), "the peer's error").text
    reason = f"The peer ({request.seat}) {shortened(said, 500).rstrip('.')}."
    warnings = [*request.warnings, *(_write_warnings(request, turn) if turn else [])]
    _end(store, request, [], state="failed", reason=reason, warnings=warnings)


def record_turn(
    store: Store,
    config: Config,
    request: Request,
    turn: Turn,
    source: Literal["transcript", "screen"] = "transcript",
) -> None:
    """Take a turn that has ended. The request may well stay unfinished."""
    if turn.failure:
        return record_failure(store, config, request, turn.failure, turn)
    if request.purpose != "review":
        return _end(store, request, [], state="answered", reason=None)
    redactor = Redactor(config.redact)
    masked = redactor.redact(encodable(turn.text), "the reply")
    reply = parse_reply(masked.text)
    warnings = [*request.warnings, *turn.warnings, *_write_warnings(request, turn)]
    again = {"state": "queued", "nonce": ledger.new_nonce(), "queued_at": time.time(), "reason": None}
    if NOT_ATTACHED in turn.warnings and not request.inline:
        return _end(store, request, [], **again, inline=True, whole=True, warnings=warnings)
    if request.assumes and turn.conversation not in ("", request.assumes):
        note = "The peer's conversation had changed, so it was asked again with the whole topic."
        return _end(store, request, [], **again, whole=True, retry=False, warnings=[*warnings, note])
    if turn.tasks and not turn.ends_on_verdict:
        return say_why(store, request, "a background task of its turn is still running")
    if reply.verdict == "UNPARSED":
        if turn.typed_into:
            return record_failure(
                store, config, request, "was interrupted: a person typed into its turn", turn
            )
        if not request.retry:
            return _end(store, request, [], **again, retry=True, rationale=masked.text, warnings=warnings)
        both = dict.fromkeys(filter(None, (request.rationale, masked.text)))
        reply = Reply("UNPARSED", "\n\n".join(both))
    if reply.verdict == "AGREE" and (later := afterword([*turn.messages.values()])):
        said = redactor.redact(encodable(later), "the reply").text
        warnings.append(f"After its verdict the peer also said: {shortened(said, 400)}")
    if turn.typed_into:
        warnings.append("A person typed into the peer's turn, which may have swayed this review.")
    _end(
        store,
        request,
        _tracked(store, redactor, request, reply.findings),
        state="answered",
        reason=None,
        source=source,
        verdict=reply.verdict,
        rationale=reply.rationale,
        positions=reply.positions,
        warnings=list(dict.fromkeys([*warnings, *masked.warnings])),
    )


def say_why(store: Store, request: Request, reason: str | None, stuck: bool = False) -> None:
    if (reason, stuck) != (request.reason, request.stuck):
        ledger.update(store, request, reason=reason, stuck=stuck)


def announce(tmux: Tmux, escalation: Escalation) -> None:
    """Neovim shows an escalation by itself. Where the worktree has none, tmux does."""
    with contextlib.suppress(CrossagentError):
        if all(
            str(locate(folder).worktree) != escalation.worktree for folder in tmux.foreground_folders("nvim")
        ):
            tmux.tell(f"crossagent needs you (crossagent escalations): {shortened(escalation.question, 120)}")


def _end(store: Store, request: Request, findings: list[TrackedFinding], /, **changes: object) -> None:
    if ledger.update(store, request, findings, **changes):
        remove_files(request.files)
        round_ = store.rounds.get(request.round)
        if round_ and (raised := store.escalations.get(round_.escalation)):
            announce(Tmux(request.seat.socket), raised.escalation)


def _tracked(
    store: Store, redactor: Redactor, request: Request, findings: list[Finding]
) -> list[TrackedFinding]:
    round_ = store.rounds.get(request.round) if findings else None
    if not round_:
        return []
    workspace, attachments, now = locate(Path(round_.worktree)), store.attachments(round_.id), time.time()
    tracked = []
    for finding in findings:
        finding.path, finding.author = relative_path(workspace, finding.path), request.seat.pane
        lines = excerpt(
            workspace, redactor, attachments, finding.path, finding.line, finding.end_line, round_.created_at
        )
        tracked.append(
            TrackedFinding(
                finding=finding,
                excerpt=lines,
                topic=round_.topic,
                review=round_.id,
                harness=request.seat.harness,
                worktree=round_.worktree,
                raised_at=now,
            )
        )
    return tracked


def _write_warnings(request: Request, turn: Turn) -> list[str]:
    if not turn.written:
        return []
    folder = Process(request.seat.pid).cwd or Path(request.worktree)
    repository = (f"{request.worktree}/", f"{locate(folder).worktree}/")
    written = (str(folder / path) for path in turn.written)
    kept = (path for path in written if path.startswith(repository) or not path.startswith(_SCRATCH))
    paths = dict.fromkeys(path.removeprefix(repository[0]) for path in kept)
    names = [shortened(encodable(path), 120) for path in paths]
    more = f" and {len(names) - _FILES_NAMED} more" if len(names) > _FILES_NAMED else ""
    listed = ", ".join(names[:_FILES_NAMED]) + more
    return [f"The peer wrote during its review: {listed}. Nothing was reverted."] if names else []
