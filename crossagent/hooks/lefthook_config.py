"""Has lefthook's generated hooks read our script, through the setting `rc` of its config.

A job would not do. Jobs may run in parallel, and lefthook stages what they fixed only after the last one.
"""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from string import Template

from crossagent import environment
from crossagent.hooks.layout import OWN_FOLDER, Hook, read_script
from crossagent.hooks.marked_lines import marked, without_comments, without_marked

# The script exists only in a clone where the gate is installed, so other users of the config lose nothing.
_SCRIPT = f'"$(git rev-parse --git-common-dir)/{OWN_FOLDER}/${{0##*/}}.sh"'
_EXTENSIONS = (".yml", ".yaml", ".json", ".jsonc", ".toml")  # in the order in which lefthook tries them
_RC_SETTING = re.compile(rb"^(?:rc|\s*\"rc\")\s*[:=]", re.MULTILINE)
_RC_LINE = re.compile(rb"^\[ -f (.+) \] && \. \1$", re.MULTILINE)
_FIRST_KEY = re.compile(rb"^[\w\"'][^\n]*:", re.MULTILINE)
_DEFAULTED_VARIABLE = re.compile(r"\$\{(\w+):-([^{}]*)\}")


def config_files(worktree: Path) -> list[Path]:
    """Return lefthook's config files in a worktree, the main one first."""
    files = (
        worktree / f"{prefix}{stem}{extension}"
        for stem in ("lefthook", "lefthook-local")
        for extension in _EXTENSIONS
        for prefix in ("", ".", ".config/")
    )
    return [file for file in files if file.is_file()]


def add_setting(hook: Hook) -> list[str]:
    """Set `rc` in the main config. Give the line to add instead if `rc` is taken or the file is not YAML."""
    if reads_our_script(hook):
        return []
    files = config_files(hook.worktree)
    has_own_rc = any(_RC_SETTING.search(without_marked(read_script(file))) for file in files)
    if has_own_rc or _rc_of(hook):
        return [
            "Add this line at the end of the file that `rc` names in lefthook's config:",
            f"if [ -f {_SCRIPT} ]; then . {_SCRIPT}; fi",
        ]
    config = files[0] if files else hook.worktree / "lefthook.yml"
    text = without_marked(read_script(config))
    first_key = _FIRST_KEY.search(text) if config.suffix in (".yml", ".yaml") else None
    if not first_key:
        return [f"Set `rc` at the top level of {config} to this text, with its quotes:", _SCRIPT]
    start = first_key.start()
    config.write_bytes(text[:start] + marked([f"rc: '{_SCRIPT}'"]) + text[start:])
    return []


def reads_our_script(hook: Hook) -> bool:
    """Return whether the generated hook reads our script, by itself or through the user's own `rc` file."""
    rc = _rc_of(hook)
    if rc == _SCRIPT:
        return True
    with suppress(ValueError):
        for word in shlex.split(rc):
            return _SCRIPT.encode() in without_comments(read_script(hook.worktree / _expanded(word)))
    return False


def _rc_of(hook: Hook) -> str:
    """Return the shell word for the file that the generated hook reads first, or "" if it reads none."""
    line = _RC_LINE.search(read_script(hook.file))
    return os.fsdecode(line[1]) if line else ""


def _expanded(word: str) -> str:
    """Expand `~`, `$NAME` and `${NAME:-default}` in a path. No shell runs, as the config is a project's."""
    variables = environment.current()
    word = re.sub(r"^~(?=/)", "$HOME", word)
    word = _DEFAULTED_VARIABLE.sub(lambda found: variables.get(found[1]) or found[2], word)
    return Template(word).safe_substitute(variables)
