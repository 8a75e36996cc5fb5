"""Starts Claude Code with a shell that its own sandbox contains.

Lists merge across its settings files, and it reloads them while it runs, so no file of ours could outrank
them. It therefore loads ours alone, which holds a copy of the user's settings without those that loosen.
"""

import json
import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from crossagent.agents import allowed_commands
from crossagent.agents.claude import denials, placeholders, read_only, settings
from crossagent.agents.claude.account import login_settings
from crossagent.agents.jsonl import Json
from crossagent.agents.setting import Launch
from crossagent.agents.terminal.processes import own_process
from crossagent.config import Profile
from crossagent.model.sandbox import Sandbox

_SETTINGS_FILE = "settings.json"
# We write the first two anew. The others name files that do not load, or plugins, which bring any hook.
_NOT_COPIED = ("sandbox", "permissions", "agent", "enabledPlugins")
_HOOKS_THAT_EXPORT = ("SessionStart", "Setup", "CwdChanged", "FileChanged")  # they set the shell's variables
# These hold what the user's rc files export, other sessions' transcripts, and old copies of its state file.
_PRIVATE_FOLDERS = ("shell-snapshots", "session-env", "projects", "backups")
_WRITABLE_BY_DEFAULT = ("/tmp/claude", "/private/tmp/claude", "~/.npm/_logs", "~/.claude/debug")
_MOST_FOLDER_BYTES = 64  # a socket's path holds about 100 bytes, and it adds a long name


def launch_sandboxed(scratch: Path, profile: Profile, sandbox: Sandbox, in_pane: bool) -> Launch:
    """Return the command that starts the peer. Its settings and its shell are written in `scratch`."""
    user = settings.read_json(settings.user_file(own_process()))
    login = login_settings(sandbox.worktree)
    variables = _agents_variables(scratch, sandbox)
    if not in_pane:
        variables |= settings.NO_ATTACHMENTS
    in_file, in_process = _split(_table(user.get("env")) | login["env"], sandbox)
    hooks = [_users_hooks(user), placeholders.hooks(scratch, sandbox) if in_pane else {}]
    if profile.allow:
        read_only.require_hooks(sandbox.worktree if in_pane else scratch)
        hooks.append(allowed_commands.hooks(profile.allow)["hooks"])
    ours = {
        "env": in_file | variables,
        "hooks": _joined(hooks),
        "permissions": _permissions(sandbox),
        "sandbox": _limits(scratch, sandbox),
    }
    copied = {key: value for key, value in user.items() if key not in _NOT_COPIED}
    (scratch / _SETTINGS_FILE).write_text(json.dumps(copied | login | ours))
    placeholders.note_absent(scratch, sandbox)

    argv = read_only.command(profile, with_shell=True)
    argv += [settings.NO_FILES_FLAG, "--settings", str(scratch / _SETTINGS_FILE)]
    users_guidelines = settings.home(own_process()) / "CLAUDE.md"
    if in_pane and users_guidelines.is_file():  # it would load with the user's settings
        argv += ["--append-system-prompt-file", str(users_guidelines)]
    return Launch(argv, in_process | variables)


def _split(users: Json, sandbox: Sandbox) -> tuple[Json, dict[str, str]]:
    """Split the variables of the user's settings into those for our file and those for the process.

    No key is to be copied to disk. But some variables would change how it starts, or be overridden.
    """
    overridden = _table(settings.read_json(settings.state_file(own_process())).get("env"))
    names = {*sandbox.variables, "CLAUDE_CONFIG_DIR", *overridden}
    in_file = {name: value for name, value in users.items() if name in names}
    in_process = {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in users.items()
        if name not in names
    }
    return in_file, in_process


def _users_hooks(user: Json) -> Json:
    return {
        event: hooks for event, hooks in _table(user.get("hooks")).items() if event not in _HOOKS_THAT_EXPORT
    }


def _joined(tables: list[Json]) -> Json:
    """Join several tables of hooks, event by event."""
    joined: Json = {}
    for table in tables:
        for event, hooks in table.items():
            if isinstance(hooks, list):
                joined.setdefault(event, []).extend(hooks)
    return joined


def _table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _permissions(sandbox: Sandbox) -> Json:
    """Return the rules for its tools. The sandbox does not hold Read, Grep and Glob."""
    readable = [denials.read_rule(folder, "/**") for folder in (sandbox.tmp, sandbox.copies)]
    hidden = map(denials.read_rule, _hidden(sandbox))
    return {"allow": ["Bash", *readable], "deny": [*denials.all_rules(sandbox.worktree), *hidden]}


def _hidden(sandbox: Sandbox) -> list[Path]:
    """Return the hidden paths, with the project's local settings, which may hold a login."""
    local = [path for path in settings.project_files(sandbox.worktree) if path.match(settings.LOCAL_FILE)]
    return [*sandbox.hidden, *filter(Path.exists, local)]


def _limits(scratch: Path, sandbox: Sandbox) -> Json:
    """Return the settings of the sandbox itself."""
    hidden = [*map(str, _hidden(sandbox))]
    unreadable = [
        *hidden,
        *(re.sub(r"[\[\]]", "?", path) for path in hidden),  # in case a name is taken for a glob
        *denials.unreadable_globs(own_process(), sandbox.worktree),
        *(str(settings.home(own_process()) / name) for name in _PRIVATE_FOLDERS),
        str(scratch / _SETTINGS_FILE),
    ]
    unwritable = [*map(str, (sandbox.worktree, *sandbox.git_folders)), *_WRITABLE_BY_DEFAULT]
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "filesystem": {
            "allowWrite": [str(sandbox.tmp)],
            "denyWrite": unwritable,
            "denyRead": [*dict.fromkeys(unreadable)],
        },
        "network": {"allowedDomains": [], "strictAllowlist": True},
    }


def _agents_variables(scratch: Path, sandbox: Sandbox) -> dict[str, str]:
    """Return the variables that give it a shell with only the sandbox's variables, and private folders."""
    # It chooses its shell by a path with "bash" in it. A key may have any name, so all variables are cleared.
    shell = scratch / "bash"
    assignments = [f"{name}={value}" for name, value in sandbox.variables.items()]
    bash = ["/usr/bin/env", "-i", *assignments, "bash", "--noprofile", "--norc"]
    shell.write_text(f'#!/bin/sh\nexec {shlex.join(bash)} "$@"\n', errors="surrogateescape")
    shell.chmod(0o700)
    # It sets a TMPDIR of its own before each command, and then runs this.
    (scratch / "env.sh").write_text(f"export TMPDIR={shlex.quote(str(sandbox.tmp))}\n")
    own_tmp = str(_short_folder(scratch))
    return {
        "CLAUDE_CODE_SHELL": str(shell),
        "CLAUDE_CODE_SHELL_PREFIX": "",
        "CLAUDE_ENV_FILE": str(scratch / "env.sh"),
        # Commands can write in a folder below these, which all of a user's sessions would share.
        "TMPDIR": own_tmp,
        "CLAUDE_CODE_TMPDIR": own_tmp,
        "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "0",  # it would put empty files in the worktree and the home
        "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1",  # so that a command means the same to the driver
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # a review would end before its tests
    }


def _short_folder(scratch: Path) -> Path:
    """Return a private folder whose path is short enough for the sandbox's sockets: `scratch`, if that is.

    Any other has a link to `scratch`, and goes when a later launch finds that link broken.
    """
    if len(bytes(scratch)) <= _MOST_FOLDER_BYTES:
        return scratch
    parent = Path(tempfile.gettempdir())
    if len(bytes(parent / "crossagent-claude-12345678")) > _MOST_FOLDER_BYTES:
        parent = Path("/tmp")
    for old in parent.glob("crossagent-claude-*"):
        if os.path.islink(old / "owner") and not os.path.exists(old / "owner"):  # noqa: PTH110, PTH114
            shutil.rmtree(old, ignore_errors=True)
    folder = Path(tempfile.mkdtemp(prefix="crossagent-claude-", dir=parent)).resolve()
    (folder / "owner").symlink_to(scratch)
    return folder
