"""Examines the installation for `crossagent doctor`.

Each test has a deadline. It returns what it found, or raises an error that says what to do.
"""

import contextlib
import re
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Literal

from crossagent import calling, hook_markers, locations
from crossagent.agents.base import Agent
from crossagent.agents.known import AGENTS, known_agents
from crossagent.agents.terminal.processes import ancestors, own_process
from crossagent.changes.recorded_names import recently_changed_names, tracked_names
from crossagent.changes.workspace import locate
from crossagent.config import config_path, load_config
from crossagent.errors import CrossagentError
from crossagent.hooks.state import gate_state
from crossagent.install import hook_state, probe, programs, setup
from crossagent.model.records import Record
from crossagent.model.text import listing
from crossagent.redaction import scanner
from crossagent.redaction.redactor import Redactor
from crossagent.store import open_store, store_folder
from crossagent.transports.pane.sockets import own_socket, servers_in
from crossagent.transports.pane.tmux import Tmux, TmuxGone


class Diagnosis(Record):
    """The result of one test. Its field names are public."""

    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str  # unless ok: the cause, then the remedy
    seen: list[str] = []  # by a probe that did not pass, for a bug report


class _Caution(CrossagentError):
    """A problem in spite of which pairing works."""


def examine(probed: str | None) -> list[Diagnosis]:
    """Run every test at once. With `probed`, also send a real request to the peer in that pane."""
    tests: dict[str, Callable[[], str]] = {
        "tmux": _tmux,
        "neovim": _neovim,
        "git": partial(programs.require, programs.GIT),
        "config": _config,
        "peers": _peers,
        "store": _store,
        "gate": _gate,
        "redaction": _redaction,
        "history": _history,
        "plugin": _plugin,
        "agents": _agents,
    }
    for agent in setup.present_agents():
        tests[f"{agent.name} version"] = partial(_version, agent)
        tests[f"{agent.name} registration"] = partial(_registration, agent)
        tests[f"{agent.name} skill"] = partial(_skill, agent)
        tests[f"{agent.name} sandbox"] = partial(_sandbox, agent)
        tests[f"{agent.name} hooks"] = partial(_hooks, agent)
    if probed:
        tests["probe"] = partial(_probe, probed)
    with ThreadPoolExecutor(len(tests)) as pool:
        done = list(pool.map(_run, tests, tests.values()))
    if probed and done[-1].status != "ok":
        with contextlib.suppress(CrossagentError):  # another test names a fault in tmux or the config
            done[-1].seen = probe.describe_pane(calling.as_human(Path.cwd(), is_probe=True), probed)
    return done


def _run(name: str, test: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(name=name, status="ok", detail=test())
    except CrossagentError as error:
        return Diagnosis(
            name=name, status="warning" if isinstance(error, _Caution) else "failed", detail=str(error)
        )
    except OSError as error:
        return Diagnosis(name=name, status="failed", detail=f"{error}. Check that file and its permissions.")


def _tmux() -> str:
    if not shutil.which("tmux"):
        raise _Caution(
            "It is not on PATH, so only a peer with no pane can be asked. For panes, install tmux."
        )
    version = programs.require(programs.TMUX)
    tmux = Tmux(own_socket(ancestors(own_process())))
    try:
        return f"{version}; panes open: {len(tmux.panes())}"
    except TmuxGone:
        if others := ", ".join(path.name for path in servers_in(Path(tmux.socket).parent)):
            raise _Caution(
                f"{version}, only on named sockets ({others}). Run this in a pane of one."
            ) from None
        raise _Caution(
            f"{version}, but no server runs. Start agents in tmux, or run `crossagent up`."
        ) from None


def _neovim() -> str:
    try:
        return programs.require(programs.NEOVIM)
    except CrossagentError as error:  # agents pair without it
        raise _Caution(error) from error


def _config() -> str:
    load_config()
    return str(config_path()) if config_path().exists() else f"the defaults; there is no {config_path()}"


def _peers() -> str:
    """Test that each peer that the config names can run. A fallback is first asked when nobody watches."""
    try:
        config = load_config()
    except CrossagentError as error:
        raise _Caution("Not checked. Correct the config first.") from error
    named = [config.defaults.peer, *config.peer, *(table.fallback for table in config.peer.values())]
    names = [*dict.fromkeys(filter(None, named))]
    agents = known_agents(config)
    for name in names:
        profile = config.profile(name)
        if not profile.command and profile.agent not in agents:
            raise CrossagentError(
                f"{name!r} in {config_path()} stands for no agent. Give [peer.{name}] a `command`, "
                f"or an `agent` that is one of: {', '.join(AGENTS)}."
            )
        agent = AGENTS.get(profile.agent or "")
        program = agent.command if agent else next(iter(profile.command), None)
        if program and not shutil.which(program):
            raise _Caution(f"{name} needs {program}, which is not on PATH. Install it.")
    return ", ".join(names) or "the config names none"


def _store() -> str:
    workspace = locate(Path.cwd())
    store = open_store(store_folder(workspace.common_dir))
    has_topic = store.topics.latest(str(workspace.worktree), 0, 1)
    return str(store.folder) if has_topic else f"{store.folder}, with no topic yet"


def _gate() -> str:
    """Report whether git runs the gate. It is optional, so only one that was installed can have a problem."""
    state = gate_state(locate(Path.cwd()))
    if state.problems:
        raise _Caution(f"It is {state.summary}. {' '.join(state.problems)}")
    if state.on_commit or state.on_push:
        return state.summary
    return f"{state.summary}; `crossagent hook install` adds it to a repository"


def _redaction() -> str:
    if not scanner.warm_up():
        raise _Caution(
            "Kingfisher does not load, so only crossagent's own patterns mask secrets. "
            "On macOS or a Linux with glibc, install crossagent-pair[kingfisher]; for others it has no wheel."
        )
    return "Kingfisher and crossagent's own patterns"


def _plugin() -> str:
    link = locations.plugin_link()
    folder = locations.plugin_folder()
    if link.resolve() != folder:
        raise _Caution(f"Neovim has no link to {folder}. Run `crossagent setup`, or use your plugin manager.")
    return str(link)


def _agents() -> str:
    found = [agent.name for agent in setup.present_agents()]
    if not found:
        raise _Caution(
            f"None is on PATH. Install one of: {', '.join(agent.title for agent in AGENTS.values())}."
        )
    return ", ".join(found)


def _version(agent: Agent) -> str:
    version = programs.require(programs.Program(agent.title, (agent.command, "--version")))
    both = f"{version} (tested: {agent.oldest_version} to {agent.tested_version})"
    if not _numbers(agent.oldest_version) <= _numbers(version) <= _numbers(agent.tested_version):
        raise _Caution(f"{both}. Try it with `crossagent doctor --probe PANE`.")
    return both


def _history() -> str:
    """Say whether a peer with a contained shell can use git here. Only the peer would otherwise notice."""
    try:
        redactor = Redactor(load_config().redact)
    except CrossagentError as error:
        raise _Caution("Not checked. Correct the config first.") from error
    workspace = locate(Path.cwd())
    if not workspace.git_dir:
        return "there is no repository here"
    try:
        names = tracked_names(workspace.worktree) + recently_changed_names(workspace.worktree)
    except CrossagentError as error:
        raise _Caution(
            f"A sandboxed peer cannot use git here, as its files cannot be listed. {error}"
        ) from error
    if withheld := sorted(redactor.withheld_among(names)):
        raise _Caution(
            f"A sandboxed peer cannot use git here, because git has {listing(withheld)}. "
            f"If that holds no secret, add it to `allow_paths` under [redact] in {config_path()}."
        )
    return "it has no withheld file, so a sandboxed peer may read it"


def _sandbox(agent: Agent) -> str:
    """Say whether the agent, as a peer in this worktree, gets a shell in which to run the tests."""
    worktree = locate(Path.cwd()).worktree
    headless = agent.why_no_sandbox(worktree, in_pane=False)
    in_pane = agent.why_no_sandbox(worktree, in_pane=True)
    if not headless and not in_pane:
        return "as a peer it can run the tests, in its own sandbox"
    if not headless and agent.sandbox_is_headless_only:
        return f"as a peer with no pane it can run the tests, in its own sandbox; {in_pane}"
    if headless == Agent.why_no_sandbox(agent, worktree, in_pane=False):  # nothing can be done about that
        return f"{headless}, so as a peer it runs only what `allow` lists"
    where = "" if headless and in_pane else " with no pane" if headless else " in a pane"
    raise _Caution(f"As a peer{where} it gets no contained shell to run the tests in: {headless or in_pane}")


def _numbers(version: str) -> list[int]:
    return [*map(int, re.findall(r"\d+", version)[:3])]


def _registration(agent: Agent) -> str:
    missing = setup.missing_settings(agent)
    if needed := next((setting for setting in missing if not setting.approves), None):
        raise CrossagentError(
            f"{needed.path} does not have {'.'.join(needed.keys)} for this installation, "
            f"so {agent.title} may not be able to drive. Run `crossagent setup`."
        )
    if obstacles := agent.obstacles(locate(Path.cwd()).worktree):
        raise CrossagentError(f"{agent.title} will not get crossagent's tools. {' '.join(obstacles)}")
    return (
        "registered; it asks before each call unless you run `setup --approve`" if missing else "registered"
    )


def _skill(agent: Agent) -> str:
    path = setup.skill_path(agent)
    if not path.exists():
        raise _Caution(f"There is no {path}. Run `crossagent setup`.")
    if path.read_bytes() != locations.SKILL.read_bytes():
        raise _Caution(
            f"{path} is not this version's. Run `crossagent setup`, which replaces only its own copy."
        )
    return str(path)


def _hooks(agent: Agent) -> str:
    """Report whether the agent runs our hooks. They are optional, unless this repository has `auto on`."""
    assert agent.hooks
    workspace = locate(Path.cwd())
    if not hook_state.is_installed(agent.hooks):
        if hook_markers.may_speak_at_start(str(store_folder(workspace.common_dir))):
            raise _Caution(
                "They are not installed, and `auto on` needs them. Run `crossagent setup --hooks`."
            )
        return "not installed; `crossagent setup --hooks` adds them"
    if path := hook_state.outdated_file(agent.hooks):
        raise _Caution(f"{path} does not have those of this installation. Run `crossagent setup --hooks`.")
    if obstacles := agent.hooks.obstacles(workspace.worktree):
        raise _Caution(f"They are installed, but {agent.title} will not run them. {' '.join(obstacles)}")
    return "installed and trusted"


def _probe(pane: str) -> str:
    began = time.monotonic()
    review = probe.send(calling.as_human(Path.cwd(), is_probe=True), pane)
    took = f"{review.harness} {pane} answered {review.verdict} in {time.monotonic() - began:.1f} s"
    if review.source == "screen":
        raise _Caution(f"{took}, read from its screen, which is not exact. See doc/agents.md for what helps.")
    return took
