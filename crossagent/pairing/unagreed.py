"""Finds the part of a change that a round's peers have yet to agree to, so that only that is sent."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from crossagent.changes import merges
from crossagent.changes.contents import ContentReader, line_digest
from crossagent.changes.hunks import hunk_lines
from crossagent.changes.remainder import Remainder
from crossagent.changes.snapshots import Change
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


def all_of(call: Call, change: Change) -> list[Unagreed]:
    """Return a change with nothing left out: as from its base, and from each parent that is merged in."""
    return [
        Unagreed(part, {}, ContentReader(part.scope.worktree, call.store.steps.digests, part))
        for part in (change, *merges.from_other_parents(change))
    ]


def unagreed_by(call: Call, change: Change, branch: Branch, peers: Sequence[PeerAddress]) -> list[Unagreed]:
    """Return what not all of these peers have agreed to, in the form of `all_of`. If that is nothing, all."""
    if not all(peer.is_real for peer in peers):  # the practice peer keeps no code from one round to the next
        return all_of(call, change)
    counts = _is_word_of_all(call, peers)
    parts = [
        _unagreed(call, part, Cover(call, part, branch, counts))
        for part in (change, *merges.from_other_parents(change))
    ]
    return parts if any(part.change.versions for part in parts) else all_of(call, change)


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
        found.has_merged_lines,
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
