"""The record of a branch, within which topics come and go."""

from crossagent.model.records import StoredRecord


class Branch(StoredRecord):
    """One branch, whatever it is called now. Its task, plan, findings and decisions are those of its topics.

    Its present work is the topics that were active after `landed_at`. So main, which never ends, starts
    afresh with each piece of work.
    """

    name: str | None  # None on a detached HEAD, and outside git
    worktree: str | None = None  # set only where there is no name to know it by
    birth: str | None = None  # the reflog entry that created it, which a later branch of its name lacks
    landed_at: float = 0
    landed_before: float = 0  # the previous `landed_at`, after which the work that landed last began
    known_hunks: dict[str, str] = {}  # by base, the joined keys of the hunks that the human has looked at


class ReflogPosition(StoredRecord):
    """How far a worktree's HEAD reflog has been read. The id is git's own name for the worktree."""

    size: int = 0
    last_line: str = ""  # its hash, which shows whether git has since rewritten the file
    at: float
