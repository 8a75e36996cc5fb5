"""Names the files that a peer wrote during its turn."""

from pathlib import Path

from crossagent.context import locate
from crossagent.protocol.notes import Note
from crossagent.protocol.text import encodable, shortened

_FILES_NAMED = 12
_SCRATCH = ("/tmp/", "/var/tmp/", "/private/", "/var/folders/")  # a check may keep its output there


def notes_on_writes(written: list[str], folder: Path | None, worktree: Path) -> list[Note]:
    """`folder` is the peer's, from which the paths count."""
    folder = folder or worktree
    repository = (f"{worktree}/", f"{locate(folder).worktree}/")
    paths = (str(folder / path) for path in written)
    kept = (path for path in paths if path.startswith(repository) or not path.startswith(_SCRATCH))
    names = [*dict.fromkeys(shortened(encodable(path.removeprefix(repository[0])), 120) for path in kept)]
    more = f" and {len(names) - _FILES_NAMED} more" if len(names) > _FILES_NAMED else ""
    return [Note("peer_wrote", ", ".join(names[:_FILES_NAMED]) + more)] if names else []
