"""Writes a copy into its folder. As a program, it takes a folder that holds the order for a large one."""

import sys
from contextlib import suppress
from pathlib import Path

from crossagent.changes.copying import CopyOrder, SizedEntry, files_to_copy, write_copy
from crossagent.changes.git import NotFetched
from crossagent.errors import CrossagentError
from crossagent.model.text import encodable

TREE = "tree"
ORDER = "order.json"  # only a large copy has it
FAILURE = "failure.txt"


def write(order: CopyOrder, folder: Path, files: list[SizedEntry] | None = None) -> None:
    """Write the copy, or else why that failed. `files` are those of the order, if they are known."""
    try:
        if not (folder / TREE).exists():
            write_copy(files or files_to_copy(order), order.tree.worktree, folder / TREE)
    except (CrossagentError, OSError) as error:
        with suppress(OSError):  # the request has ended, and its folder is gone
            (folder / FAILURE).write_text(cause_of(error), encoding="utf-8")


def cause_of(error: CrossagentError | OSError) -> str:
    """Return why a copy cannot be made, in words that fit into a warning."""
    if isinstance(error, NotFetched):
        return "git lacks some of the files, as in a partial clone, and crossagent fetches nothing"
    return encodable(getattr(error, "strerror", None) or str(error)).rstrip(".")


if __name__ == "__main__":
    given = Path(sys.argv[1])
    write(CopyOrder.model_validate_json((given / ORDER).read_bytes()), given)
