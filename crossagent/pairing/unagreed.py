"""Finds the part of a change that a round's peers have yet to agree to, so that only that is sent."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from crossagent.changes import merges, own_commits
from crossagent.changes.change import collect
from crossagent.changes.contents import ContentReader, line_digest
from crossagent.changes.hunks import hunk_lines
from crossagent.changes.remainder import Remainder
from crossagent.changes.snapshots import Change, survey
from crossagent.model.branches import Branch
from crossagent.model.participants import PeerAddress
from crossagent.model.snapshots import Version
from crossagent.pairing.call import Call
from crossagent.pairing.cover import Cover, FileCover
from crossagent.pairing.rulings import Ruling

_STEPS_SEARCHED_FOR_TEXT = 30


class Unagreed(NamedTuple):
    """The files of a change that are to be sent, and the rest of those of which a part is agreed."""

    change: Change
    remainders: dict[str, Remainder]
    reader: ContentReader


def parts_to_send(
    call: Call, change: Change, branch: Branch, peers: Sequence[PeerAddress], whole: bool, may_be_empty: bool
) -> list[Unagreed]:
    """Return what not all of these peers have agreed to. If that is nothing, or with `whole`, return all.

    With `may_be_empty`, the round has another matter, so what is agreed is left out even if nothing remains.
    The first part is compared with the change's base. The others are compared with a merged parent
    or with HEAD, because only from there does it show that the change undoes a commit.
    """
    counts = _is_word_of_all(call, peers)
    changes = [change, *merges.from_other_parents(change)]
    parts = [
        Unagreed(part, {}, ContentReader(part.scope.worktree, call.store.steps.digests, part))
        for part in changes
    ]
    # The practice peer keeps no code from one round to the next.
    if not peers or not all(peer.is_real for peer in peers):
        return parts
    if not whole:
        rest = [_unagreed(call, part, Cover(call, part, branch, counts)) for part in changes]
        rest += _undoing_commits(call, change, rest[0].change, branch)
        if may_be_empty or any(part.change.versions for part in rest):
            return rest
    return parts + _undoing_commits(call, change, change, branch)


def _undoing_commits(call: Call, change: Change, sent: Change, branch: Branch) -> list[Unagreed]:
    """Return the uncommitted edits to the change's commits that an AGREE to `sent` would leave uncovered."""
    scope = change.scope
    from_head = [] if scope.is_merging else own_commits.steps_from_head(change)
    if not from_head:
        return []
    limit = call.config.defaults.max_request_bytes
    skipped = set(change.paths) - set(sent.paths)
    implied = {step.path for step in own_commits.tidying_steps(change)} - skipped
    uncommitted = survey(replace(scope, base=scope.head, merged=()))
    paths = {step.path for step in from_head} - implied
    deleted = {step.path for step in from_head if not step.after}
    # A file that the base has under a third name is new only to HEAD, and goes with its deletion as a rename.
    if deleted and (new := {version.path for version in uncommitted.versions.values() if not version.before}):
        renames = {patch.path: patch.old_path for patch in collect(uncommitted.only(deleted | new), limit)}
        paths |= {name for path, old in renames.items() if old != path for name in (path, old)}
    if not paths:
        return []
    part = uncommitted.only(paths)
    return [_unagreed(call, part, Cover(call, part, branch))]


def _is_word_of_all(call: Call, peers: Sequence[PeerAddress]) -> Callable[[Ruling], bool]:
    """Return a test for a ruling that each of these peers gave, or that is not a peer's at all."""

    @cache
    def is_same_reviewer(earlier: PeerAddress, peer: PeerAddress) -> bool:
        # Yesterday's pane lives on in today's. One that is still open beside it gives a second opinion.
        if earlier.key == peer.key or earlier.profile_name != peer.profile_name:
            return earlier.key == peer.key
        return not (earlier.stays_open and peer.stays_open and call.look(earlier))

    def counts(ruling: Ruling) -> bool:
        return not ruling.peers or all(
            any(is_same_reviewer(earlier, peer) for earlier in ruling.peers) for peer in peers
        )

    return counts


def _unagreed(call: Call, change: Change, cover: Cover) -> Unagreed:
    covers = cover.by_steps()
    remainders = {}
    for version in change.versions.values():
        if remainder := _remainder(call, cover, version, covers[version.path]):
            remainders[version.path] = remainder
    # With its old name beside it, a renamed file is sent as a rename and not as a new file.
    to_send = {name for path in covers if covers[path].why for name in (path, covers[path].source)}
    return Unagreed(change.only(to_send), remainders, cover.reader)


def _remainder(call: Call, cover: Cover, version: Version, found: FileCover) -> Remainder | None:
    """Return a file's agreed and present lines, or None if the text of one of them is not to be found."""
    agreed = found.partly
    lines = cover.reader.text(version.after) if agreed else None
    if lines is None or not agreed or not agreed.mode:
        return None
    known = {line_digest(line): line for line in lines}
    missing = set(agreed.lines) - known.keys()
    for digest, line in _earlier_lines(call, cover, version, found.source) if missing else ():
        known.setdefault(digest, line)
        missing.discard(digest)
        if not missing:
            break
    if missing:
        return None
    agreed_lines = [known[digest] for digest in agreed.lines]
    return Remainder(
        cover.reader.side_for(agreed),
        agreed_lines,
        version.after,
        lines,
        found.source,
        any(step.is_merged_in for step in found.steps),
    )


def _earlier_lines(
    call: Call, cover: Cover, version: Version, source: str | None
) -> Iterator[tuple[bytes, bytes]]:
    """Yield the digest and text of a file's earlier lines: from git, and then as they were sent, masked."""
    reader = cover.reader
    names = [*filter(None, (version.path, source))]
    steps = [step for name in names for step in cover.steps.of(name)[::-1][:_STEPS_SEARCHED_FOR_TEXT]]
    for side in dict.fromkeys(
        [version.before, *(side for step in steps for side in (step.before, step.after))]
    ):
        yield from ((line_digest(line), line) for line in reader.text(side) or ())
    for round_id, path, side in dict.fromkeys(
        (step.round, step.path, step.after) for step in steps if step.round
    ):
        digests = reader.digests(side) or ()
        for sent in call.store.attachments(round_id):
            if sent.kind == "diff" and sent.path == path:
                for line in hunk_lines(sent.text):
                    if line.sign != "-" and line.new <= len(digests):
                        yield digests[line.new - 1], line.text.encode()
