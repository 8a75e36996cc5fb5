"""Sets up Gemini CLI's tool sandbox for a headless peer; doc/agents/gemini.md gives the reasons.

Its workspace is the peer's temporary folder, and the worktree is only included. In the worktree itself the
sandbox would create files, and mask the interpreter of a virtual environment.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from crossagent import environment
from crossagent.agents.gemini import bash_wrapper, denials, masks
from crossagent.agents.gemini.home_copy import home_with
from crossagent.agents.gemini.settings import Settings, user_folder
from crossagent.debug import passed_over
from crossagent.model.sandbox import Sandbox

# What the sandbox needs, whatever the user has set.
SETTINGS: dict[str, Any] = {
    "security.toolSandboxing": True,
    "security.environmentVariableRedaction.enabled": True,
    "security.environmentVariableRedaction.allowed": [],
    "security.environmentVariableRedaction.blocked": [],
    "context.includeDirectories": [],
    "context.includeDirectoryTree": False,  # it would list the links
    "context.fileName": "GEMINI.md",
    "tools.allowed": [],  # one allowed command would deny all others
    "tools.shell.enableInteractiveShell": False,
}
# It hands these to every command, whatever its settings say.
ALWAYS_PASSED_ON = ("GEMINI_CLI_", "GIT_CONFIG_")
_KEPT = ("GEMINI_CLI_HOME", "GEMINI_CLI_SYSTEM_", "GEMINI_CLI_USE_", "GEMINI_CLI_CUSTOM_HEADERS")
_OURS = ".crossagent"  # in the workspace, and included, which makes it read-only
_PROJECT = "peer"
# Before it runs one of these, it asks to widen the sandbox, unless its policy file already grants that.
_WIDENED = ("git", "npm", "npx", "yarn", "pnpm", "bun", "ssh", "scp", "sftp", "curl", "wget")
_MODE = "network = false\nreadonly = false\napprovedTools = []\nallowOverrides = false\n"
_GRANT = 'allow_network = true\nallowed_paths = ["/"]\n'  # with `allowOverrides` off, no grant takes effect
_GUIDANCE = """
# This session
The project is {worktree}. Shell commands start there. File tools do not, so give them absolute paths.
Search with `grep` in the shell. `additional_permissions` and `is_background` are refused.
"""


def set_up(sandbox: Sandbox, scratch: Path) -> dict[str, str]:
    """Prepare the workspace and a home with the sandbox's settings, and return the variables to add."""
    ours = sandbox.tmp / _OURS
    ours.mkdir()
    home = scratch / "contained-home"
    included = [*dict.fromkeys([sandbox.worktree, sandbox.copies, ours, *_needed_from_tmp(sandbox)])]
    denied = denials.denied_paths(Settings(sandbox.worktree, with_project=False), sandbox)
    _make_home(home, sandbox, included, _GUIDANCE.format(worktree=sandbox.worktree))

    always_included = home / ".gemini/tmp"
    masked_file = always_included / "masked"
    masked_file.touch()
    settings_files = [(folder / "settings.json").resolve() for folder in (home / ".gemini", user_folder())]
    hidden = [*sandbox.hidden, *denied, *masks.outside_sockets(), *settings_files, masked_file]
    masks.mask(hidden, ours / "masked", [*included, always_included])
    # It makes this folder, and would let git write there. Outside the sandbox, git runs what a config names.
    (sandbox.tmp / ".git").mkdir()
    (sandbox.tmp / ".geminiignore").write_text("/.git/\n")
    bash_wrapper.write(ours / "bash", sandbox, masked_file)

    passed_on = [name for name in environment.current() if name.startswith(ALWAYS_PASSED_ON)]
    emptied = [*(name for name in passed_on if not name.startswith(_KEPT)), "DEBUG", "DEBUG_MODE"]
    return dict.fromkeys(emptied, "") | {
        "HOME": str(home),  # it looks for the sandbox's policy only here
        "GEMINI_CLI_HOME": str(home),
        "TMPDIR": str(scratch),  # for the sandbox's own files, which it leaves behind if it is stopped
        "PATH": os.pathsep.join([str(ours), *bash_wrapper.absolute_path_folders()]),
    }


def may_read(path: Path, sandbox: Sandbox) -> bool:
    """Return whether `read_file`, which works outside the sandbox, may be given this file."""
    real = path.resolve()
    is_ours = any(map(real.is_relative_to, (sandbox.worktree, sandbox.copies, sandbox.tmp)))
    return is_ours and not masks.is_masked(real, sandbox.tmp / _OURS / "masked")


def _make_home(home: Path, sandbox: Sandbox, included: list[Path], guidance: str) -> None:
    """Make the home that holds the sandbox's settings and policy, and a way to the earlier conversations."""
    blocked = [name for name in environment.current() if name != "PATH"]
    changes = SETTINGS | {
        "context.includeDirectories": [*map(str, included)],
        "security.environmentVariableRedaction.blocked": blocked,
    }
    without = ("GEMINI.md", "policies", "projects.json", "tmp", "history")
    folder = home_with(changes, home, without) / ".gemini"
    with passed_over(OSError):
        guidance = (user_folder() / "GEMINI.md").read_text("utf-8-sig", "replace") + "\n" + guidance
    (folder / "GEMINI.md").write_text(guidance, "utf-8", "replace")

    modes = [f"[modes.{mode}]\n{_MODE}" for mode in ("default", "plan", "accepting_edits")]
    grants = [f"[commands.{command}]\n{_GRANT}" for command in _WIDENED]
    (folder / "policies").mkdir()
    (folder / "policies/sandbox.toml").write_text("".join([*modes, *grants]))

    # It keeps conversations by workspace, and ours is new in each turn.
    digest = hashlib.sha256(bytes(sandbox.worktree)).hexdigest()[:12]
    chats = user_folder() / f"tmp/crossagent-{digest}/chats"
    chats.mkdir(parents=True, exist_ok=True)
    (folder / "tmp" / _PROJECT).mkdir(parents=True)
    (folder / "tmp" / _PROJECT / "chats").symlink_to(chats.resolve())
    (folder / "projects.json").write_text(json.dumps({"projects": {str(sandbox.tmp): _PROJECT}}))


def _needed_from_tmp(sandbox: Sandbox) -> Iterable[Path]:
    """Yield git's folders and those in the peer's variables, if under /tmp, which the sandbox empties."""
    named = [Path(name) for value in sandbox.variables.values() for name in value.split(os.pathsep)]
    installs = [
        path.parent if path.name.endswith("bin") else path for path in named
    ]  # programs need their lib
    folders = {path for path in (*sandbox.git_folders, *named, *installs) if Path("/tmp") in path.parents}
    own = {sandbox.worktree, sandbox.tmp}
    for folder in sorted(folders - own):
        if folder.is_dir() and (folders | own).isdisjoint(folder.parents):
            yield folder
