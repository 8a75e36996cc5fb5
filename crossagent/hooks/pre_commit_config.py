"""Adds the gate to the config of the pre-commit framework, as its first hook and its last."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from crossagent.hooks.layout import Hook, read_script
from crossagent.hooks.marked_lines import (
    CHECKS_COMMIT,
    LOOKS_AFTER,
    LOOKS_BEFORE,
    marked,
    without_comments,
    without_marked,
)

DEFAULT_NAME = ".pre-commit-config.yaml"
_ARGUMENTS = re.compile(rb"^ARGS=\((hook-impl .*)\)$", re.MULTILINE)
# This matches `repos:` and its list, up to the last line that is neither blank nor a comment.
_REPOS = re.compile(
    rb"^repos:[ \t]*(?:#.*)?\r?\n"
    rb"(?P<items>(?:[ \t]*(?:#.*)?\r?\n)*(?P<indent> *)-\s.*\n(?:(?:(?:[ \t#].*|-\s.*|\r)?\n))*)",
    re.MULTILINE,
)
_FAILS_FAST = re.compile(rb"^[ \t-]*fail_fast: *(?:true|yes|on)\b", re.MULTILINE | re.IGNORECASE)
_HOOK_ID = re.compile(rb"\bid:")


def config_file(hook: Hook) -> Path:
    """Return the config file that the generated hook names, or else the usual one."""
    if arguments := _ARGUMENTS.search(read_script(hook.file)):
        with suppress(ValueError):
            for word in shlex.split(os.fsdecode(arguments[1])):
                if word.startswith("--config="):
                    return hook.worktree / word.removeprefix("--config=")
    return hook.worktree / DEFAULT_NAME


def add_entries(hook: Hook, checks: bool) -> list[str]:
    """Put our two hooks around the others, or give their lines if the config is in another form."""
    config = config_file(hook)
    first = _entry("crossagent-before", "crossagent notes the files", "crossagent hook before")
    if checks:
        last = _entry("crossagent-after", "crossagent check", "crossagent hook after")
    else:
        last = _entry("crossagent-after", "crossagent notes the changes", "crossagent hook after --no-check")
    text = without_marked(read_script(config))
    if has_hooks_between_ours(text) and (CHECKS_COMMIT.search(text) or not checks):  # the user wrote them
        return []
    if not text.endswith(b"\n"):
        text += b"\n"
    repos = _REPOS.search(text)
    if not repos:
        return [
            "\n".join([f"Put this first in the list `repos` of {config}:", *first]),
            "\n".join(["Put this last in that list:", *last]),
        ]
    indent = repos["indent"].decode()
    start, end = repos.span("items")
    config.write_bytes(
        text[:start] + marked(first, indent) + repos["items"] + marked(last, indent) + text[end:]
    )
    return []


def has_hooks_between_ours(config: bytes) -> bool:
    """Return whether the config has both of our hooks, with every other hook between the two."""
    text = without_comments(config)
    first = LOOKS_BEFORE.search(text)
    last_ends = [found.end() for found in LOOKS_AFTER.finditer(text)]
    if not first or not last_ends:
        return False
    return len(_HOOK_ID.findall(text, 0, first.end())) == 1 and not _HOOK_ID.search(text, last_ends[-1])


def fails_fast(config: bytes) -> bool:
    """Return whether pre-commit may stop at a failing hook, and so never reach our last one."""
    return bool(_FAILS_FAST.search(config))


def _entry(hook_id: str, name: str, command: str) -> list[str]:
    return [
        "- repo: local",
        "  hooks:",
        f"    - id: {hook_id}",
        f"      name: {name}",
        f"      entry: {command}",
        "      language: system",
        "      pass_filenames: false",
        "      always_run: true",
        "      stages: [pre-commit]",
    ]
