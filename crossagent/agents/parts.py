"""Cuts a letter into files for agents that attach a file whole only up to some size."""

from collections.abc import Callable
from pathlib import Path

from crossagent.agents.base import Parcel
from crossagent.protocol.prompts import Letter


def cut(text: str, max_bytes: int, max_lines: int) -> list[str]:
    """Parts that join to the text. A part ends inside a line only when that line alone is too long."""
    data = text.encode()
    parts = []
    start = 0
    while start < len(data):
        window = data[start : start + max_bytes]
        lines = window.split(b"\n", max_lines)
        if len(lines) > max_lines or (len(lines) > 1 and start + max_bytes < len(data)):
            window = window[: len(window) - len(lines[-1])]
        parts.append(window.decode(errors="ignore"))  # a character cut in two goes to the next part
        start += len(parts[-1].encode())
    return parts


def attached(
    letter: Letter, parts: list[str], folder: Path, mention: Callable[[Path], str], suffix: str = ".md"
) -> Parcel:
    """`mention` is how a prompt attaches a file. An agent may sort the files by name."""
    digits = len(str(len(parts)))
    files = {
        folder / f"crossagent-{letter.nonce}-{n:0{digits}}{suffix}": part for n, part in enumerate(parts, 1)
    }
    mentions = " ".join(map(mention, files))
    order = "Do as the attached file says" if len(parts) == 1 else "Do as the attached files say, read as one"
    return Parcel(f"{order}: {mentions} {letter.ending}", files)
