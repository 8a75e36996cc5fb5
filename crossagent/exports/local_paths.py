"""Takes the paths of this machine out of a text that is to be published."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path


def without_local_paths(text: str, worktrees: Iterable[str], files: Iterable[str]) -> str:
    """Return the text with each path in a worktree made relative, and with other local folders left out.

    Those are the home folder, the temporary folder, and the folder of each of `files` that is absolute.
    """
    names = {str(Path(file).parent): "…" for file in files if Path(file).is_absolute()}
    names |= {tempfile.gettempdir(): "$TMPDIR", str(Path.home()): "~", str(Path.home().resolve()): "~"}
    names |= dict.fromkeys(worktrees, ".")
    for same_everywhere in ("/", "/tmp"):
        names.pop(same_everywhere, None)
    if not names:
        return text
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    folder = re.compile(rf"(?:file://|(?<![\w.~-]))(?P<folder>{longest_first})(?![\w-]|\.\w)(?P<slash>/?)")

    def replacement(found: re.Match[str]) -> str:
        name = names[found["folder"]]
        return "" if name == "." and found["slash"] else name + found["slash"]

    return folder.sub(replacement, text)
