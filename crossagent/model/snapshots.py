"""The exact code that a round is about."""

from typing import Literal, NamedTuple

# Where the new side of a change is read. "hook" is an index that git has made for one commit.
Target = Literal["worktree", "index", "hook", "commit"]


class Version(NamedTuple):
    """A file on both sides of a change. A side is its mode and git's id of its content, or "" if absent."""

    path: str
    before: str
    after: str
    shown_as: Literal["diff", "file", "lines"] = "diff"  # a quoted file has no `before`
    unseen: str | None = None  # why the peer was only told its name
    source: str | None = None  # the path that it was shown as renamed from, whose content is `before`
    hidden: str | None = None  # why the peer could not see its change, which only the human can then approve


class Snapshot(NamedTuple):
    """The version of each file that a round was about, and what its diff compared."""

    versions: tuple[Version, ...] = ()
    base: str | None = None  # a commit; None with no diff
    target: Target = "worktree"
    head: str | None = None  # the last commit of the change, or HEAD


def side_of(mode: bytes, object_id: bytes) -> str:
    """Return one side of a `Version` from the mode and id that git prints. A mode of zeros means absent."""
    return f"{mode.decode()} {object_id.decode()}" if int(mode) else ""


def blob_of(side: str) -> str:
    """Return git's blob id in one side of a `Version`, or "" if that side is absent or a submodule."""
    mode, _, id_ = side.partition(" ")
    return id_ if mode in ("100644", "100755", "120000") else ""
