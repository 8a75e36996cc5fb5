"""Puts the gate where the repository's hook or its manager will run it, and takes it out again."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crossagent.changes.workspace import Workspace
from crossagent.errors import CrossagentError
from crossagent.hooks import lefthook_config, pre_commit_config, shell_script, state
from crossagent.hooks.layout import Hook, find_hooks, read_script
from crossagent.hooks.marked_lines import LOOKS_BEFORE, PLAIN_CHECK, without_comments, without_marked


def install(workspace: Workspace, at_push: bool) -> tuple[list[str], bool]:
    """Install the gate for each commit, or for each push. A gate of the other kind stays.

    Return the sentences for the user, and whether the gate is in force with no further step of theirs.
    """
    commit_hook, push_hook = find_hooks(workspace)
    gated = push_hook if at_push else commit_hook
    project_files = {file: read_script(file) for file in _project_files(commit_hook, push_hook)}
    with _plain_errors(gated):
        sentences = _add(gated, checks=True)
        gated.install_flag.parent.mkdir(exist_ok=True)
        gated.install_flag.touch()
        if at_push and state.has_other_work(commit_hook):
            # What a formatter makes of agreed content can pass at the push only if we saw it at work.
            sentences += _add(commit_hook, checks=state.is_in_force(commit_hook))
    for file, old_text in project_files.items():
        if read_script(file) != old_text:
            sentences.append(_project_file_notice(commit_hook, file))
    if not at_push or state.has_other_work(commit_hook):
        sentences += _advice_on_configs(commit_hook)
    if any(_waits_for_lefthook(hook) for hook in (commit_hook, push_hook)):
        sentences.append("Run `lefthook install`, so that its hooks read the setting `rc`.")
    elif gated.manager == "husky" and not gated.file.exists():
        sentences.append("Run `npx husky`, as husky has not generated its hooks in this worktree.")
    if not any(gated.file.is_relative_to(top) for top in (gated.worktree, gated.common_dir)):
        sentences.append(
            "core.hooksPath leads out of this repository, so every repository that shares it has the hook."
        )
    is_in_force = state.is_in_force(gated)
    if is_in_force:
        headline = f"The gate is in force for each {'push' if at_push else 'commit'}, through {gated.file}."
    else:
        headline = "The gate is not in force yet."
    return [headline, *dict.fromkeys(sentences)], is_in_force


def uninstall(workspace: Workspace) -> list[str]:
    """Take our lines out of both hooks, wherever they are now. Return the sentences for the user."""
    commit_hook, push_hook = find_hooks(workspace)
    sentences = []
    for hook in (commit_hook, push_hook):
        with _plain_errors(hook):
            for script in dict.fromkeys([hook.script, *hook.other_scripts(), _usual_husky_script(hook)]):
                sentences += shell_script.remove_lines(hook, script)
            hook.install_flag.unlink(missing_ok=True)
    with _plain_errors(commit_hook):
        for config in _configs(commit_hook):
            text = read_script(config)
            if without_marked(text) != text:
                config.write_bytes(without_marked(text))
                sentences.append(f"{config} no longer has crossagent's lines.")
    with suppress(OSError):
        commit_hook.install_flag.parent.rmdir()
    for hook in find_hooks(workspace):
        if state.is_in_force(hook):
            sentences.append(
                f"The {hook.name} hook still runs crossagent, by lines that were written by hand. "
                f"Remove them from {hook.manager}'s config."
                if hook.manager
                else f"{hook.file} still runs crossagent, by lines that were written by hand. Remove them."
            )
    return sentences or ["No hook has lines of crossagent's, so nothing was changed."]


def _add(hook: Hook, checks: bool) -> list[str]:
    """Put our lines where this hook runs them, and take older ones out of every other place."""
    sentences = []
    if hook.manager == "pre-commit" and hook.name == "pre-commit":
        shell_script.remove_lines(hook, hook.script)
        if hook.script.exists():  # the hook from before the framework still runs, and may format files too
            sentences += shell_script.add_lines(hook, checks=False)
        sentences += pre_commit_config.add_entries(hook, checks)
    else:
        # For a push under pre-commit this is the legacy hook: those in its config learn of one ref only.
        sentences += shell_script.add_lines(hook, checks)
    if hook.manager == "lefthook":
        sentences += lefthook_config.add_setting(hook)
    for script in hook.other_scripts():
        shell_script.remove_lines(hook, script)
    return sentences


def _advice_on_configs(hook: Hook) -> list[str]:
    """Return what the user should know about the config of the commit hook's manager."""
    sentences = []
    configs = lefthook_config.config_files(hook.worktree) if hook.manager == "lefthook" else []
    if hook.manager == "pre-commit":
        configs = [pre_commit_config.config_file(hook)]
        if pre_commit_config.fails_fast(read_script(configs[0])):
            sentences.append(
                "With `fail_fast`, pre-commit stops before crossagent sees what a formatter changed, so "
                "those lines need a review. Take `fail_fast` out to avoid that."
            )
    for config in configs:
        own_entries = without_comments(without_marked(read_script(config)))
        if PLAIN_CHECK.search(own_entries) and not LOOKS_BEFORE.search(own_entries):
            sentences.append(f"{config} has an older entry that runs crossagent's check. Remove that one.")
    return sentences


def _waits_for_lefthook(hook: Hook) -> bool:
    return hook.manager == "lefthook" and hook.script.exists() and not lefthook_config.reads_our_script(hook)


def _project_file_notice(hook: Hook, file: Path) -> str:
    """Return what the user must know about a file of the project that now has our lines."""
    remedy = f"Run `crossagent approve {shlex.quote(str(file))}`, and commit it."
    if file in lefthook_config.config_files(hook.worktree):
        return f"{file.name} now sets `rc`, which does nothing in a clone without the gate. {remedy}"
    return f"{file.name} is a file of the project. All who use it need crossagent. {remedy}"


def _project_files(commit_hook: Hook, push_hook: Hook) -> list[Path]:
    """Return the files of the project that an install may change."""
    files = [commit_hook.script, push_hook.script, *_configs(commit_hook)]
    return [file for file in files if commit_hook.is_project_file(file)]


def _configs(hook: Hook) -> list[Path]:
    return [pre_commit_config.config_file(hook), *lefthook_config.config_files(hook.worktree)]


def _usual_husky_script(hook: Hook) -> Path:
    return hook.worktree / ".husky" / hook.name


@contextmanager
def _plain_errors(hook: Hook) -> Iterator[None]:
    """Turn a failure to change a file into an error with a remedy."""
    try:
        yield
    except OSError as error:
        raise CrossagentError(
            f"Cannot change {error.filename or hook.script}: {error.strerror}. "
            "Check its permissions, and git's core.hooksPath."
        ) from error
