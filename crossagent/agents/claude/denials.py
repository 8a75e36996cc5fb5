"""Reads what the user and the project deny Claude Code, in forms that hold outside their settings files."""

import re
from collections.abc import Iterator
from pathlib import Path

from crossagent.agents.claude import settings
from crossagent.agents.denied_files import from_top
from crossagent.agents.terminal.processes import Process, own_process
from crossagent.agents.user_files import value_at

_RULE_FROM_TOP = re.compile(r"Read\(/(?!/)")
_READ_RULE = re.compile(r"Read\(([^!].*)\)", re.DOTALL)


def project_rules(worktree: Path) -> list[str]:
    """Return the project's `deny` and `ask` rules."""
    return _rules_in(_project_files(worktree))


def all_rules(worktree: Path) -> list[str]:
    """Return the `deny` and `ask` rules of the user and of the project."""
    return _rules_in(_all_files(own_process(), worktree))


def denied_files(process: Process, worktree: Path) -> list[str]:
    """Return globs, as in `.gitignore`, of the worktree's files that the settings keep from it."""
    return [glob for denied in unreadable_globs(process, worktree) for glob in from_top(worktree, denied)]


def unreadable_globs(process: Process, worktree: Path) -> list[str]:
    """Return absolute globs for all that the settings keep from a file tool or from a sandboxed command.

    Left to itself, the sandbox applies `Read(name)` only at the project's top, and the tools at any depth.
    """
    tops = [*filter(None, (worktree, settings.main_checkout(worktree)))]
    files = [*_all_files(process, worktree), *((path, worktree) for path in settings.managed_files())]
    globs = []
    for rule in _rules_in(files):
        if found := _READ_RULE.fullmatch(rule):
            globs += _globs_of_rule(found[1], tops)
    for path, top in files:
        globs += [str(top / _from_home(entry)) for entry in _sandbox_entries(path)]
    return [*dict.fromkeys(globs)]


def _sandbox_entries(path: Path) -> Iterator[str]:
    """Yield the paths that a settings file keeps from sandboxed commands."""
    sandbox = settings.read_json(path).get("sandbox")
    credentials = value_at(sandbox, "credentials", "files")
    yield from _texts(value_at(sandbox, "filesystem", "denyRead"))
    if isinstance(credentials, list):
        yield from _texts([value_at(entry, "path") for entry in credentials])


def read_rule(path: Path, pattern: str = "") -> str:
    """Return the rule for reading this very path, whatever its name holds, or `pattern` below it."""
    literal = re.sub(r"[\\*?\[\]()]| $", r"\\\g<0>", str(path))
    return f"Read(/{literal}{pattern})"


def _project_files(worktree: Path) -> list[tuple[Path, Path]]:
    """Return the project's settings files, each with every folder from which its paths count."""
    return [
        (path, top) for path in settings.project_files(worktree) for top in (worktree, path.parent.parent)
    ]


def _all_files(process: Process, worktree: Path) -> list[tuple[Path, Path]]:
    user_file = settings.user_file(process)
    return [(user_file, user_file.parent), *_project_files(worktree)]


def _rules_in(files: list[tuple[Path, Path]]) -> list[str]:
    rules = []
    for path, top in files:
        permissions = settings.read_json(path).get("permissions")
        for kind in ("deny", "ask"):
            rules += [_made_absolute(rule, top) for rule in _texts(value_at(permissions, kind))]
    return [*dict.fromkeys(rules)]


def _made_absolute(rule: str, top: Path) -> str:
    """Rewrite `Read(/path)`, which counts from a top folder, as `Read(//top/path)`."""
    found = _RULE_FROM_TOP.match(rule)
    return f"Read(/{top}/{rule[found.end() :]}" if found else rule


def _globs_of_rule(pattern: str, tops: list[Path]) -> list[str]:
    # The sandbox has no escapes. `?` matches the character that one stood for.
    glob = re.sub(r"\\.", "?", pattern).removesuffix("/**").removesuffix("/")
    if pattern.startswith(("//", "~/")):
        return [_from_home(glob.removeprefix("/"))]
    glob = glob.removeprefix("./")
    return [f"{top}/{glob}" if "/" in glob else f"{top}/**/{glob}" for top in tops]


def _from_home(path: str) -> str:
    return re.sub(r"^~(?=/|$)", lambda _: str(Path.home()), path)


def _texts(values: object) -> list[str]:
    return [value for value in values if value and isinstance(value, str)] if isinstance(values, list) else []
