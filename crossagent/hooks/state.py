"""Finds out whether git will run the gate, for `doctor`, `status` and `hook install`."""

import os
from typing import NamedTuple

from crossagent.changes.workspace import Workspace
from crossagent.hooks import lefthook_config, pre_commit_config
from crossagent.hooks.layout import Hook, find_hooks, read_script
from crossagent.hooks.marked_lines import CHECKS_COMMIT, CHECKS_PUSH, LOOKS_BEFORE, without_comments

_GATE = {"pre-commit": CHECKS_COMMIT, "pre-push": CHECKS_PUSH}
_INSTALL = {"pre-commit": "crossagent hook install", "pre-push": "crossagent hook install --push"}


class GateState(NamedTuple):
    """Whether the gate is in force in a worktree, and what is wrong with a gate that was installed."""

    on_commit: bool
    on_push: bool
    problems: list[str]  # each gives a cause, then the remedy

    @property
    def summary(self) -> str:
        """Return where the gate is in force, as a phrase such as "in force for each commit"."""
        if self.on_commit and self.on_push:
            return "in force for each commit and each push"
        if self.on_commit or self.on_push:
            return f"in force for each {'commit' if self.on_commit else 'push'}"
        return "not in force"


def gate_state(workspace: Workspace) -> GateState:
    """Return whether commits and pushes in this worktree go through the gate. This runs no hook."""
    if not workspace.common_dir:
        return GateState(False, False, [])
    commit_hook, push_hook = find_hooks(workspace)
    on_commit = is_in_force(commit_hook)
    on_push = is_in_force(push_hook)
    problems = [
        f"The gate was installed in the {hook.name} hook, but {_why_lost(hook)}"
        for hook, is_running in ((commit_hook, on_commit), (push_hook, on_push))
        if not is_running and was_installed(hook)
    ]
    if (on_commit or (on_push and has_other_work(commit_hook))) and _misses_formatters(commit_hook):
        command = _INSTALL["pre-commit" if on_commit else "pre-push"]
        problems.append(
            f"The gate does not see what your commit hooks change, and refuses it. Run `{command}`."
        )
    return GateState(on_commit, on_push, problems)


def is_in_force(hook: Hook) -> bool:
    """Return whether running this hook runs the gate."""
    return bool(_GATE[hook.name].search(_commands_run(hook)))


def was_installed(hook: Hook) -> bool:
    """Return whether the gate was put into this hook at some time, and not uninstalled."""
    return hook.install_flag.exists() or any(
        _GATE[hook.name].search(without_comments(read_script(file)))
        for file in (hook.script, *hook.other_scripts())
    )


def has_other_work(hook: Hook) -> bool:
    """Return whether the hook runs anything, such as a formatter."""
    if hook.manager == "husky":
        return hook.script.exists()
    return os.access(hook.file, os.X_OK)


def _commands_run(hook: Hook) -> bytes:
    """Return the text of the scripts and config files that running this hook runs, without comments."""
    if not os.access(hook.file, os.X_OK):
        return b""
    files = [hook.file]
    if hook.manager == "husky":
        files.append(hook.script)
    elif hook.manager == "lefthook":
        if lefthook_config.reads_our_script(hook):
            files.append(hook.script)
        files += lefthook_config.config_files(hook.worktree)
    elif hook.manager == "pre-commit":
        if os.access(hook.script, os.X_OK):
            files.append(hook.script)
        if hook.name == "pre-commit":
            files.append(pre_commit_config.config_file(hook))
    return without_comments(b"\n".join(map(read_script, files)))


def _misses_formatters(hook: Hook) -> bool:
    """Return whether something in the commit hook runs outside our two looks at the files."""
    if hook.manager != "pre-commit":
        return not LOOKS_BEFORE.search(_commands_run(hook))
    return not pre_commit_config.has_hooks_between_ours(read_script(pre_commit_config.config_file(hook)))


def _why_lost(hook: Hook) -> str:
    """Return why git does not run a gate that was installed, and the remedy."""
    install = f"Run `{_INSTALL[hook.name]}`."
    is_in_script = _GATE[hook.name].search(read_script(hook.script))
    if hook.manager == "husky" and not hook.file.exists():
        return "husky has not generated its hooks in this worktree. Run `npx husky`."
    if hook.file.exists() and not os.access(hook.file, os.X_OK):
        return f"{hook.file} is not executable, so git skips it. Make it executable."
    if hook.manager == "lefthook" and is_in_script:
        return f"lefthook's hook does not read it. Run `{_INSTALL[hook.name]}`, then `lefthook install`."
    if hook.manager:
        return f"{hook.manager} now manages that hook, and does not run it. {install}"
    if hook.file.parent != (hook.common_dir / "hooks").resolve():
        return f"core.hooksPath leads to {hook.file.parent}, which does not have it. {install}"
    return f"{hook.file} no longer runs it. {install}"
