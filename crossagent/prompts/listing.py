"""Lays out the code of a request so that a peer can cite it."""

import re
from collections.abc import Sequence

from crossagent.changes.hunks import hunk_lines
from crossagent.model.attachments import Attachment

# These match the lines that have an ending. A quote does not show whether its last line has one.
_DIFF_LINE = re.compile(r"^[-+ ](.*)\n(?!\\)", re.MULTILINE)
_QUOTED_LINE = re.compile(r"^ *\d+\| (.*)\n(?= *\d+\| )", re.MULTILINE)
_PART_OF_LINE = re.compile(r"(.*)\n")
_MODE = re.compile(r"(old|new) mode |new file mode (?!100644)")  # all else in a header is in the title


def code_section(attachments: Sequence[Attachment], is_delta: bool) -> str:
    """Return the prompt's section with the diffs and quoted files, or "" if there are none."""
    patches = [attachment for attachment in attachments if attachment.kind == "diff"]
    rows = [attachment.text for attachment in attachments if attachment.kind == "commits"]
    if is_delta:
        note = "The diff holds only what changed" if patches else "The diff has not changed"
        rows.append(f"{note} since your last verdict.")
    if len(patches) > 1:
        rows.append("Files: " + ", ".join(map(_name_and_size, patches)))
    if any(patch.text for patch in patches):
        rows.append("In a diff, the number before a line is its number in the new file.")
    for code in (_with_lf(attachment) for attachment in attachments if attachment.is_code):
        rows.append(f"### {code.title}")
        is_diff = code.kind == "diff"
        if text := _numbered(code.text) if is_diff else code.text:
            rows.append(fenced(text, "diff" if is_diff else ""))
    return "\n".join(["## Code", *rows]) if rows else ""


def fenced(text: str, info: str = "") -> str:
    """Put a text in a code fence that is longer than any fence inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("```+", text))])
    body = text.removesuffix("\n")
    return f"{fence}{info}\n{body}\n{fence}"


def _name_and_size(patch: Attachment) -> str:
    """Return a patch's path with its counts of added and removed lines."""
    hunks = patch.text.partition("\n@@ ")[2]
    added = hunks.count("\n+")
    removed = hunks.count("\n-")
    name = patch.path if patch.path.isprintable() else ascii(patch.path)
    return f"{name} (+{added} -{removed})" if patch.text else f"{name} (not shown)"


def _numbered(patch: str) -> str:
    """Return a patch's hunks, with each line's number in the new file before it."""
    lines = {line.row: line for line in hunk_lines(patch)}
    width = len(str(max((line.new for line in lines.values() if line.sign != "-"), default=0)))
    rows = []
    for number, row in enumerate(patch.split("\n"), 1):
        line = lines.get(number)
        if line and line.sign != "-":
            rows.append(f"{line.new:>{width}} {row}")
        elif line or row.startswith("\\"):
            rows.append(f"{'':{width}} {row}")
        elif row.startswith("@@ ") or _MODE.match(row):
            rows.append(row)
    return "\n".join(rows)


def _with_lf(attachment: Attachment) -> Attachment:
    """Show a file with LF if all its lines end in CRLF, and say so in its title. Any other CR is kept."""
    text = attachment.text
    if "\r\n" not in text:
        return attachment
    if attachment.kind == "diff":
        lines = _DIFF_LINE.findall(text.partition("\n@@ -")[2])
    else:
        lines = (_PART_OF_LINE if attachment.partial else _QUOTED_LINE).findall(text)
    if not all(line.endswith("\r") for line in lines):
        return attachment
    title = f"{attachment.title}; the file uses CRLF, shown here as LF"
    return attachment.model_copy(update={"title": title, "text": re.sub(r"\r\n(?!\\)", "\n", text)})
