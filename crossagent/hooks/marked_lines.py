"""Marks the lines that crossagent adds to a script or config file, and finds them again."""

import re

_START = "# >>> crossagent: `crossagent hook uninstall` takes these lines out"
_END = "# <<< crossagent"
# A formatter may indent the two comments, and a checkout may end them in CR LF.
_BLOCK = re.compile(
    rf"^[ \t]*{re.escape(_START)}\r?\n.*?{re.escape(_END)}(?:\r?\n|\Z)".encode(), re.DOTALL | re.MULTILINE
)
_COMMENT = re.compile(rb"^[ \t]*#.*", re.MULTILINE)

# These match the commands in our lines, and the same commands where a user has written them.
LOOKS_BEFORE = re.compile(rb"crossagent hook before\b|id: *[\"']?crossagent-before\b")
PLAIN_CHECK = re.compile(rb"crossagent['\"]? check --staged\b|id: *[\"']?crossagent-check\b")
LOOKS_AFTER = re.compile(rb"crossagent hook after\b|" + PLAIN_CHECK.pattern)
CHECKS_COMMIT = re.compile(rb"crossagent hook after\b(?! --no-check)|" + PLAIN_CHECK.pattern)
CHECKS_PUSH = re.compile(rb"crossagent hook push\b")


def marked(lines: list[str], indent: str = "") -> bytes:
    """Return the lines between the two comments that mark them as ours."""
    text = "".join(f"{indent}{line}\n" for line in (_START, *lines, _END))
    return text.encode(errors="surrogateescape")


def without_marked(text: bytes) -> bytes:
    """Return a file's text without our marked lines."""
    return _BLOCK.sub(b"", text)


def without_comments(text: bytes) -> bytes:
    """Return a script or YAML file without the lines that are only a comment."""
    return _COMMENT.sub(b"", text)
