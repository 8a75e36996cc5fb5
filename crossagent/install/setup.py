"""Does and undoes `crossagent setup`. A file that fails is named, and the others are still done."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from crossagent import locations
from crossagent.agents.base import Agent
from crossagent.agents.hooks import PROGRAM, Hooks
from crossagent.agents.known import AGENTS
from crossagent.agents.setting import Setting
from crossagent.errors import CrossagentError
from crossagent.install import files, hook_state
from crossagent.install.config_file import ConfigFile, dotted
from crossagent.install.journal import Journal

Result = Literal["changed", "unchanged", "skipped", "failed"]


@dataclass(frozen=True)
class Step:
    result: Result
    text: str


def present_agents() -> list[Agent]:
    return [agent for agent in AGENTS.values() if shutil.which(agent.command)]


def missing_settings(agent: Agent) -> list[Setting]:
    """Return the settings that an agent's config still needs for this installation."""
    settings = agent.settings(locations.serve_command())
    return [setting for setting in settings if ConfigFile(setting.path).lacks(setting)]


def skill_path(agent: Agent) -> Path:
    return agent.skill_folder() / "pair/SKILL.md"


def set_up(approves: Callable[[], bool], dry_run: bool) -> Iterator[Step]:
    """Register the server, copy the skill and link the plugin, yielding a step for each file.

    `approves` is called only if an agent's tools are still to be approved.
    """
    journal = Journal.load()
    settings = [
        setting for agent in present_agents() for setting in agent.settings(locations.serve_command())
    ]
    yield from _register_all(journal, settings, approves, dry_run)
    for path in dict.fromkeys(map(skill_path, present_agents())):
        yield _attempt(path, partial(_copy_skill, journal, path, dry_run))
    link = locations.plugin_link()
    yield _attempt(link, partial(_link_plugin, journal, link, dry_run))


def set_up_hooks(answer: bool | None, asks: Callable[[], bool], dry_run: bool) -> Iterator[Step]:
    """Install each agent's hooks, yielding a step for each file.

    With no `answer` from a flag, hooks that are there are brought up to date, and `asks` decides on the rest.
    """
    journal = Journal.load()
    for hooks in filter(None, (agent.hooks for agent in present_agents())):
        if answer or (answer is None and (hook_state.is_installed(hooks) or asks())):
            for step in _install_hooks(journal, hooks, dry_run):
                yield step
                if step.result in ("skipped", "failed"):  # an agent's later files only serve its first
                    break


def undo(dry_run: bool) -> Iterator[Step]:
    """Take out all that the journal lists, yielding a step for each file."""
    journal = Journal.load()
    for entries, take_out in (
        (journal.changes, partial(_unregister, journal)),
        (journal.skills, partial(_remove_copy, journal.skills)),
        (journal.files, partial(_remove_copy, journal.files)),
        (journal.links, partial(_remove_link, journal)),
    ):
        for path in list(entries):
            step = _attempt(path, partial(take_out, path, dry_run))
            if step.result != "failed":
                del entries[path]
            yield step
    if not dry_run:
        journal.close()


def _attempt(path: Path, action: Callable[[], Step]) -> Step:
    try:
        return action()
    except CrossagentError as error:
        return Step("failed", str(error))
    except OSError as error:
        return Step("failed", f"Cannot change {path}: {error.strerror}. Correct that, then run this again.")


def _install_hooks(journal: Journal, hooks: Hooks, dry_run: bool) -> Iterator[Step]:
    yield from _register_all(journal, hooks.settings(), lambda: True, dry_run)
    for path, text in hooks.files().items():
        yield _attempt(path, partial(_write_hook_file, journal, path, text.encode(), dry_run))


def _write_hook_file(journal: Journal, path: Path, content: bytes, dry_run: bool) -> Step:
    digest = hashlib.sha256(content).hexdigest()
    found = _digest(path)
    if found == digest:
        return Step("unchanged", str(path))
    came_with_dotfiles = found and path not in journal.files and PROGRAM.encode() in path.read_bytes()
    if found and found != journal.files.get(path) and not came_with_dotfiles:
        return Step("skipped", f"{path} is not from setup, or was edited. Move it away to get crossagent's.")
    if not dry_run:
        journal.files[path] = digest
        journal.save_before_writing(path)
        files.write(path, content)
    return Step("changed", f"{path}: for the hooks")


def _register_all(
    journal: Journal, settings: Sequence[Setting], approves: Callable[[], bool], dry_run: bool
) -> Iterator[Step]:
    for path in dict.fromkeys(setting.path for setting in settings):
        own = [setting for setting in settings if setting.path == path]
        yield _attempt(path, partial(_register, journal, path, own, approves, dry_run))


def _register(
    journal: Journal, path: Path, settings: list[Setting], approves: Callable[[], bool], dry_run: bool
) -> Step:
    """Add the settings that one config file lacks."""
    missing = [setting for setting in settings if ConfigFile(path).lacks(setting)]
    wanted = [setting for setting in missing if not setting.approves or approves()]
    file = ConfigFile(path)  # read after the question: a running agent may have rewritten it meanwhile
    changes = [change for setting in wanted for change in file.apply(setting)]
    if not changes:
        return Step("unchanged", str(path))
    if not dry_run:
        journal.changes.setdefault(path, []).extend(changes)
        journal.save_before_writing(path)
        file.save()
    return Step("changed", f"{path}: {', '.join(dotted(change.keys) for change in changes)}")


def _unregister(journal: Journal, path: Path, dry_run: bool) -> Step:
    file = ConfigFile(path)
    before = file.text
    for change in reversed(journal.changes[path]):
        file.revert(change)
    if file.text == before:
        return Step("unchanged", str(path))
    if not dry_run:
        if path in journal.created and file.is_empty():
            path.resolve().unlink()
        else:
            file.save()
    return Step("changed", f"{path}: without crossagent's settings")


def _digest(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def _copy_skill(journal: Journal, path: Path, dry_run: bool) -> Step:
    shipped = _digest(locations.SKILL)
    found = _digest(path)
    if found == shipped:
        return Step("unchanged", str(path))
    occupied = path.parent.is_symlink() or any(path.parent.glob("*"))
    if occupied and not (found and found == journal.skills.get(path)):
        remedy = "Move it away if you want crossagent's; the tools work without it."
        return Step("skipped", f"{path.parent} is another `pair` skill, or was edited. {remedy}")
    if not dry_run:
        journal.skills[path] = str(shipped)
        journal.save_before_writing(path)
        files.write(path, locations.SKILL.read_bytes())
    return Step("changed", f"{path}: the pair skill")


def _remove_copy(digests: dict[Path, str], path: Path, dry_run: bool) -> Step:
    if not path.exists():
        return Step("unchanged", str(path))
    if _digest(path) != digests[path]:
        return Step("skipped", f"{path} was edited since, so it stays.")
    if not dry_run:
        path.unlink()
    return Step("changed", f"{path}: removed")


def _is_our_link(journal: Journal, link: Path) -> bool:
    return link.is_symlink() and link.readlink() == journal.links.get(link)


def _link_plugin(journal: Journal, link: Path, dry_run: bool) -> Step:
    folder = locations.plugin_folder()
    if link.resolve() == folder:
        return Step("unchanged", str(link))
    if (link.exists() or link.is_symlink()) and not _is_our_link(journal, link):
        return Step("skipped", f"{link} is not from setup. Move it away to get this installation's plugin.")
    if not dry_run:
        journal.links[link] = folder
        journal.save_before_writing(link)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(folder)
    return Step("changed", f"{link}: a link to the Neovim plugin")


def _remove_link(journal: Journal, link: Path, dry_run: bool) -> Step:
    if not _is_our_link(journal, link):
        return Step("unchanged", str(link))
    if not dry_run:
        link.unlink()
    return Step("changed", f"{link}: removed")
