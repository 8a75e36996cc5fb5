"""Decides whether a request's peer needs a copy of the reviewed tree, and what to leave out of it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.copying import CopyOrder
from crossagent.changes.trees import Tree, is_on_disk
from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.model.requests import Request
from crossagent.model.topics import Round
from crossagent.model.turns import Turn
from crossagent.pairing.call import Call
from crossagent.prompts.copies import OffDisk
from crossagent.store import Store
from crossagent.transports.base import Ready
from crossagent.transports.copies import keeping
from crossagent.transports.copies.keeping import PlannedCopy
from crossagent.transports.copies.writer import cause_of


class FilesForPeer(NamedTuple):
    """What a peer is told of the reviewed files, the copy to make for it, and warnings for the driver."""

    off_disk: OffDisk | None = None
    copy: PlannedCopy | None = None
    notes: Sequence[Note] = ()


def files_for(call: Call, request: Request, ready: Ready) -> FilesForPeer:
    """Return where a peer that is ready for this request will find the reviewed files."""
    round_ = _round_behind(call.store, request)
    if not round_ or round_.target == "worktree" or not round_.head or not request.peer.is_real:
        return FilesForPeer()
    tree = _tree_of(call.store, round_, round_.head)
    off_disk = OffDisk(
        round_.worktree, round_.target, round_.head, has_fixed_commands=bool(ready.allowed_commands)
    )
    hook_index = call.caller.git_index if call.worktree == round_.worktree else None
    try:
        if is_on_disk(tree, hook_index):
            return FilesForPeer()
        if not (place := ready.copy_place()):
            return FilesForPeer(off_disk)
        withheld = _withheld_paths(call, round_)
        order = CopyOrder(tree=tree, redact=call.config.redact, withheld=withheld, denied=place.denied)
        copy = keeping.plan_copy(order, place.folder)
    except CrossagentError as error:
        return FilesForPeer(off_disk, notes=[Note("no_copy", cause_of(error))])
    return FilesForPeer(replace(off_disk, copy=str(copy.top), is_being_written=copy.files is None), copy)


def without_copy_paths(store: Store, request: Request, turn: Turn) -> Turn:
    """Return a finished turn with `.` for the copy's top, which is about to go, and any warning about it."""
    round_ = _round_behind(store, request)
    if not round_ or round_.target == "worktree":
        return turn
    top = keeping.copy_paths(store, request)
    return replace(
        turn,
        messages={key: top.sub(".", text) for key, text in turn.messages.items()},
        ran={
            key: ran.model_copy(update={"command": top.sub(".", ran.command)})
            for key, ran in turn.ran.items()
        },
        notes=[*turn.notes, *([] if turn.failure else keeping.warnings(store, request))],
    )


def with_relative_paths(store: Store, request: Request, actions: Sequence[Note]) -> list[Note]:
    """Return a peer's actions with `.` for the copy's top, whose path would fill a status line."""
    top = keeping.copy_paths(store, request)
    return [Note(action.kind, top.sub(".", action.detail), action.cause) for action in actions]


def _round_behind(store: Store, request: Request) -> Round | None:
    """Return the round that a request is part of, or in which the finding that it asks about was raised."""
    if request.purpose == "ask":
        tracked = next(filter(None, map(store.findings.get, request.about)), None)
        return store.rounds.get(tracked.review) if tracked else None
    return store.rounds.get(request.round) if request.purpose == "review" else None


def _tree_of(store: Store, round_: Round, commit: str) -> Tree:
    versions = () if round_.target == "commit" else store.snapshot(round_).versions
    staged = {version.path: version.after for version in versions if version.shown_as == "diff"}
    return Tree(worktree=Path(round_.worktree), commit=commit, staged=staged)


def _withheld_paths(call: Call, round_: Round) -> set[str]:
    """Return the changed files that took their content from a withheld one, in any round of the topic."""
    versions = [
        version
        for past in call.store.rounds.of_topic(round_.topic)
        for version in call.store.snapshot(past).versions
    ]
    # A file that the human has approved is not compared, so only its content shows where it came from.
    moved = {
        version.before for version in versions if not version.after and call.redactor.withholds(version.path)
    }
    return {version.path for version in versions if version.unseen == "withheld" or version.after in moved}
