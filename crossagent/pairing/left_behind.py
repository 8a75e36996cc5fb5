"""Finds what a driver's turn has left behind: edits that no peer has seen, and errors with no answer."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from crossagent.changes.snapshots import Change
from crossagent.changes.turn_edits import TurnEdits, edits_in, worktrees_of
from crossagent.changes.workspace import Workspace
from crossagent.model import rules
from crossagent.model.hook_events import FinishedTurn
from crossagent.model.reminders import Unreviewed
from crossagent.model.snapshots import Version
from crossagent.model.text import digest
from crossagent.model.topics import Round, TrackedFinding
from crossagent.pairing import comments, obstacles
from crossagent.pairing.asking import change_of
from crossagent.pairing.branches import branch_of, current_branch
from crossagent.pairing.call import Call
from crossagent.pairing.cover import judge
from crossagent.pairing.drivers import may_inherit
from crossagent.pairing.findings import open_findings
from crossagent.pairing.rulings import Rulings

# For any other reason a peer has had its say, or only the human can help.
_NEEDS_A_REVIEW = ("unreviewed", "seen_in_part")


class LeftBehind(NamedTuple):
    """What is new in one worktree at the end of a turn."""

    call: Call  # the driver's, in that worktree
    unreviewed: Unreviewed | None
    digests: list[str]  # of its changed files, whoever changed them, and of the errors that are named


def left_behind(
    call: Call, turn: FinishedTurn, known: Collection[str], must_answer: bool
) -> list[LeftBehind]:
    """Return what the turn has left in each worktree that it worked in, other than what is `known`.

    A turn with no new edit has left nothing, unless it `must_answer` a reminder or the errors of a review.
    """
    return [
        _left_in(call, workspace, turn, known, must_answer)
        for workspace in worktrees_of(call.workspace, turn)
    ]


def changed_contents(call: Call) -> list[str]:
    """Return a digest of each uncommitted file, in the form that `left_behind` takes as known."""
    return [_content_digest(version) for version in change_of(call, True).versions.values()]


def _left_in(
    own: Call, workspace: Workspace, turn: FinishedTurn, known: Collection[str], must_answer: bool
) -> LeftBehind:
    is_elsewhere = workspace != own.workspace
    call = own
    if is_elsewhere:
        call = replace(own, workspace=workspace, caller=own.caller._replace(cwd=workspace.worktree))
    edits = edits_in(workspace, turn)
    contents = {version.path: _content_digest(version) for version in edits.change.versions.values()}
    digests = [*contents.values()]
    new = {path for path in edits.paths if contents[path] not in known}
    if not new and not must_answer:
        return LeftBehind(call, None, digests)

    unread = obstacles.unread_rounds(call.store, call.driver)
    unseen = _unseen_edits(call, edits, new) if new else []
    # While a review is on its way, the driver cannot answer, and that review may settle the errors.
    is_review_coming = any(not round_.finished or _reaches_pane(call, round_) for round_ in unread)
    errors = [] if is_review_coming or is_elsewhere else _unanswered_errors(call)
    error_digests = [digest(f"{error.id} {error.raised_at}") for error in errors]
    if not unseen and all(told in known for told in error_digests):
        return LeftBehind(call, None, digests)
    unreviewed = Unreviewed(
        paths=unseen,
        errors=[error.id for error in errors],
        diff=edits.diff if edits.paths else False,
        elsewhere=call.worktree if is_elsewhere else None,
        to_collect=unread[0].id if unread else None,
    )
    return LeftBehind(call, unreviewed, digests + error_digests)


def _reaches_pane(call: Call, round_: Round) -> bool:
    """Return whether a finished review will be taken to its driver's pane once that is idle."""
    return round_.owed_to == "driver" and call.driver.address is not None


def _content_digest(version: Version) -> str:
    return digest(ascii((version.path, version.after or f"deleted {version.before}")))


def _unseen_edits(call: Call, edits: TurnEdits, paths: set[str]) -> list[str]:
    """Return those of these files in which the turn has written something that no peer has seen."""
    unseen = _unseen_files(call, edits.change, paths)
    if not edits.commits:
        return sorted(unseen)
    # A merge after the turn's commits may have brought lines that are not the turn's.
    own: set[str] = set()
    parts: list[bool | str] = [*(f"{commit}^!" for commit in edits.commits), True]
    for diff in parts:
        if own != unseen:
            own |= _unseen_files(call, change_of(call, diff), unseen)
    return sorted(own)


def _unseen_files(call: Call, change: Change, paths: set[str]) -> set[str]:
    """Return those of these files that the gate refuses, and that no peer has been sent as they are."""
    covers = judge(call, change)
    sent = set()
    for round_ in call.store.rounds.of_work(branch_of(call, change.scope)):
        requests = call.store.requests.of_round(round_.id)
        # What a real peer's AGREE is worth, the gate has just said.
        if rules.joint_verdict(requests) != "AGREE" or not any(request.peer.is_real for request in requests):
            versions = call.store.snapshot(round_).versions
            shown = [version for version in versions if version.shown_as != "lines" or not round_.finished]
            sent |= {(version.path, version.after) for version in shown}
    return {
        version.path
        for version in change.only(paths).versions.values()
        if (why := covers[version.path].why) and why.kind in _NEEDS_A_REVIEW
        if (version.path, version.after) not in sent
    }


def _unanswered_errors(call: Call) -> list[TrackedFinding]:
    """Return the open errors that are this driver's to answer, and the human's comments with no answer."""
    store = call.store
    branch = current_branch(call)
    rulings = Rulings(call)

    def is_to_answer(error: TrackedFinding) -> bool:
        topic = store.topics.get(error.topic)
        if not topic or topic.status == "decided":
            return False
        if rulings.is_overruled(error, store.steps.of_file(error.finding.path, "", branch.id)):
            return False
        is_handed_over = error.handed_to is not None and error.handed_to == call.driver.address
        return is_handed_over or may_inherit(call, topic)

    findings = [tracked for tracked in open_findings(call) if not tracked.comment]
    errors = [tracked for tracked in findings if tracked.finding.severity == "error" and tracked.is_real]
    return [*comments.unanswered(call), *filter(is_to_answer, errors)]
