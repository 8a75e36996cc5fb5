"""Reads the attributes that `.gitattributes` gives to files."""

import tempfile
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from crossagent.changes.git import git


def attribute_values(
    worktree: Path, attribute: str, paths: Collection[str], index: Path | None = None
) -> dict[str, str]:
    """Return an attribute's value for each file that has it. With `index`, the disk is not read."""
    if not paths:
        return {}
    query = ("check-attr", *(["--cached"] if index else []), "-z", "--stdin", attribute)
    feed = "".join(f"{path}\0" for path in paths).encode(errors="replace")
    values = git(worktree, *query, feed=feed, index=index).decode(errors="replace").split("\0")[2::3]
    return {
        path: value
        for path, value in zip(paths, values, strict=True)
        if value not in ("unspecified", "unset")
    }


def committed_attribute_values(
    worktree: Path, attribute: str, paths: Collection[str], commit: str
) -> dict[str, str]:
    """Return an attribute's value for each file that has it under the `.gitattributes` of a commit."""
    folders = {path.rpartition("/")[0] for path in paths if path.isprintable()}
    names = sorted(
        {str(above / ".gitattributes") for folder in folders for above in PurePosixPath(folder, "_").parents}
    )
    feed = "".join(f"{commit}:{name}\n" for name in names).encode()
    ids = git(worktree, "cat-file", "--batch-check=%(objectname)", feed=feed).decode().split("\n")
    entries = [f"100644 {blob}\t{name}\0" for name, blob in zip(names, ids, strict=False) if blob.isalnum()]
    if not entries:
        return {}
    with tempfile.TemporaryDirectory(prefix="crossagent-") as scratch:
        index = Path(scratch, "index")
        git(worktree, "update-index", "-z", "--index-info", feed="".join(entries).encode(), index=index)
        return attribute_values(worktree, attribute, paths, index)
