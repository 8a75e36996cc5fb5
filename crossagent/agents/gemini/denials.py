"""Finds the files that the user keeps from Gemini CLI's file tools, to keep them from its shell too."""

import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from crossagent.agents.gemini import policies
from crossagent.agents.gemini.policies import PolicyRule
from crossagent.agents.gemini.settings import Settings
from crossagent.debug import passed_over
from crossagent.model.sandbox import Sandbox

_READING_TOOLS = {"*", "read_file", "read_many_files", "grep_search", "glob", "list_directory"}
_NOT_SEARCHED = (".git", "node_modules", "site-packages")  # they hold nothing of the user's own
_LEVELS_OF_THE_HOME = 2  # a rule is a regular expression, and a whole home takes too long to try it on


def deny_rules(settings: Settings) -> list[PolicyRule]:
    """Return the rules by which the user or the administrator denies one of Gemini CLI's own tools."""
    rules = policies.rules_in([*policies.user_paths(settings), *policies.admin_paths(settings)], 0)
    return [rule for rule in rules if rule.denies and "mcpName" not in rule.fields]


def denied_patterns(settings: Settings) -> list[re.Pattern[str]]:
    """Return the patterns of the arguments with which no file may be read. Raise `re.error` for a bad one."""
    rules = [rule for rule in deny_rules(settings) if _READING_TOOLS & {*rule.tools}]
    return [re.compile(str(rule.fields["argsPattern"])) for rule in rules if "argsPattern" in rule.fields]


def denied_globs(settings: Settings) -> list[str]:
    """Return the lines of the project's ignore files, and one for each of its files that a rule denies."""
    globs = _ignore_lines(settings)
    with passed_over(re.error):
        if patterns := denied_patterns(settings):
            top = settings.folder
            for path in _search(top, lambda name: _matches(patterns, name, f"{top}/{name}")):
                globs.append("/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", str(path.relative_to(top))))
    return globs


def denied_paths(settings: Settings, sandbox: Sandbox) -> list[Path]:
    """Return what deny rules and ignore files cover in the worktree, its copies and the top of the home."""
    patterns = denied_patterns(settings)
    ignored = _ignore_lines(settings)
    if not patterns and not ignored:
        return []
    from pathspec import GitIgnoreSpec  # it is slow to import, and few projects have an ignore file

    spec = GitIgnoreSpec.from_lines(map(str.lower, ignored))  # Gemini CLI ignores case

    def is_denied(name: str) -> bool:
        return spec.match_file(name.lower()) or _matches(patterns, name, f"{sandbox.worktree}/{name}")

    trees = [sandbox.worktree, *sandbox.copies.iterdir()]
    paths = [path for tree in trees for path in _search(tree, is_denied)]
    if patterns:
        home = Path.home()
        paths += _search(home, lambda name: _matches(patterns, f"{home}/{name}"), _LEVELS_OF_THE_HOME)
    return paths


def _ignore_lines(settings: Settings) -> list[str]:
    """Return the lines of the project's ignore files, trimmed as Gemini CLI trims them."""
    custom = settings.value("context.fileFiltering.customIgnoreFilePaths") or []
    lines = []
    for name in (".geminiignore", *custom):
        with passed_over(OSError):
            lines += (settings.folder / name).read_text("utf-8-sig", "replace").splitlines()
    return [line.strip() for line in lines if line.strip()]


def _matches(patterns: list[re.Pattern[str]], *paths: str) -> bool:
    """Return whether a pattern matches a call on one of these paths. That of a folder ends in a slash."""
    for pattern in patterns:
        for path in paths:
            calls = (
                [("file_path", path), ("dir_path", path[:-1])] if path[-1] == "/" else [("file_path", path)]
            )
            for key, value in calls:
                if pattern.search(f'{{\0"{key}":{json.dumps(value, ensure_ascii=False)}\0}}'):
                    return True
    return False


def _search(top: Path, is_denied: Callable[[str], bool], levels: int | None = None) -> Iterator[Path]:
    """Yield the outermost denied paths below a folder. A link is left to be judged by its target."""
    prefixes = [""]
    while prefixes:
        prefix = prefixes.pop()
        with passed_over(OSError), os.scandir(top / prefix) as entries:
            for entry in entries:
                if entry.is_symlink():
                    continue
                name = prefix + entry.name + ("/" if entry.is_dir() else "")
                if is_denied(name):
                    yield top / name
                elif entry.is_dir() and entry.name not in _NOT_SEARCHED and name.count("/") != levels:
                    prefixes.append(name)
