"""Finds the file that git runs for a hook, the hook manager that generated it, and where our lines belong."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from crossagent.changes.git import git
from crossagent.changes.workspace import Workspace

HookName = Literal["pre-commit", "pre-push"]
Manager = Literal["pre-commit", "husky", "lefthook"]

OWN_FOLDER = "crossagent-hooks"  # in the repository's git folder
_LARGEST_SCRIPT_BYTES = 2**20
_HUSKY_FOLDER = "_"  # husky generates this folder inside the one that holds the user's scripts
_SIGNATURES: dict[Manager, bytes] = {"pre-commit": b"ARGS=(hook-impl", "lefthook": b"\ncall_lefthook run "}


@dataclass(frozen=True)
class Hook:
    """One of a repository's git hooks."""

    name: HookName
    worktree: Path
    common_dir: Path
    file: Path  # what git runs; it may not exist
    manager: Manager | None  # the tool that generates that file

    @property
    def script(self) -> Path:
        """Return the shell script that this hook runs and that no manager generates."""
        if self.manager == "husky":
            return self.file.parent.parent / self.name
        if self.manager == "lefthook":
            return self._lefthook_script
        if self.manager == "pre-commit":  # it runs this file before the hooks in its config
            return self.file.with_name(f"{self.name}.legacy")
        return self.file

    @property
    def install_flag(self) -> Path:
        """Return the file that records that the gate was installed, so that its loss can be reported."""
        return self.common_dir / OWN_FOLDER / f"{self.name}.installed"

    @property
    def _lefthook_script(self) -> Path:
        return self.common_dir / OWN_FOLDER / f"{self.name}.sh"

    def other_scripts(self) -> list[Path]:
        """Return the other files in which an earlier install, or a manager since, may have left our lines."""
        folders = (self.file.parent, self.common_dir / "hooks")
        moved = [folder / f"{self.name}{suffix}" for folder in folders for suffix in ("", ".legacy", ".old")]
        return [file for file in dict.fromkeys([*moved, self._lefthook_script]) if file != self.script]

    def is_project_file(self, file: Path) -> bool:
        """Return whether a commit could take this file to other machines."""
        if not file.is_relative_to(self.worktree) or file.is_relative_to(self.worktree / ".git"):
            return False
        return not git(self.worktree, "check-ignore", "--", str(file))


def find_hooks(workspace: Workspace) -> tuple[Hook, Hook]:
    """Return the repository's pre-commit hook and its pre-push hook."""
    if not workspace.common_dir:
        raise workspace.not_in_git("Run this in one.")
    named = git(workspace.worktree, "rev-parse", "--git-path", "hooks", settings=()).removesuffix(b"\n")
    folder = (workspace.worktree / os.fsdecode(named)).resolve()
    names: tuple[HookName, ...] = ("pre-commit", "pre-push")
    commit_hook, push_hook = (
        Hook(name, workspace.worktree, workspace.common_dir, folder / name, _manager_of(folder / name))
        for name in names
    )
    return commit_hook, push_hook


def read_script(file: Path) -> bytes:
    """Return a script or config file, or nothing if it is missing, unreadable or too large to be one."""
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= _LARGEST_SCRIPT_BYTES:
            return file.read_bytes()
    return b""


def _manager_of(file: Path) -> Manager | None:
    folder = file.parent
    # A new worktree or clone lacks husky's folder until husky has run there.
    if folder.name == _HUSKY_FOLDER and ((folder / "h").is_file() or folder.parent.name == ".husky"):
        return "husky"
    text = read_script(file)
    return next((manager for manager, signature in _SIGNATURES.items() if signature in text), None)
