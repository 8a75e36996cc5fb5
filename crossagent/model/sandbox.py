"""The limits of a peer's shell. Each agent's own sandbox enforces them."""

from pathlib import Path

from crossagent.model.records import Record


class Sandbox(Record):
    """What a peer's commands may touch. They reach no network. All paths are absolute and hold no link."""

    worktree: Path
    git_folders: list[Path] = []  # readable like the worktree, but for what is hidden
    tmp: Path  # the only folder that they can write in, and their TMPDIR
    copies: Path  # holds the copies of reviewed trees, which commands and file tools can read
    hidden: list[Path] = []  # files and folders that exist and cannot be read; none is inside another
    hides_history: bool = False  # git's objects are among those, because they hold a withheld file
    variables: dict[str, str] = {}  # all that they get of the user's variables. None holds a secret

    def make_folders(self) -> None:
        self.tmp.mkdir(mode=0o700, exist_ok=True)
        self.copies.mkdir(mode=0o700, exist_ok=True)
