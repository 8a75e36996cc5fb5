"""`crossagent up`: one tmux session for each worktree, with Neovim and a peer."""

import hashlib
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from crossagent import pairing
from crossagent.agents import known_agents
from crossagent.agents.practice import Practice
from crossagent.errors import CrossagentError
from crossagent.install import locations, programs
from crossagent.panes import launching
from crossagent.panes.tmux import Tmux, TmuxGone

_PART = "@crossagent_up"  # on each pane that `up` opened: "editor", or the agent's name
_EDITOR = "editor"


@dataclass(frozen=True)
class Session:
    tmux: Tmux
    name: str

    def parts(self) -> dict[str, str]:
        """The pane of each part that is still open."""
        try:
            rows = self.tmux.run("list-panes", "-st", f"={self.name}:", "-F", f"#{{pane_id}} #{{{_PART}}}")
        except TmuxGone:
            return {}
        return {part: pane for pane, _, part in (row.partition(" ") for row in rows.splitlines())}

    def attach_command(self) -> list[str]:
        return ["tmux", "-u", "-S", self.tmux.socket, "attach-session", "-t", f"={self.name}"]


def open_session(agent: str | None) -> Session:
    """Open whatever of this worktree's session is not open."""
    programs.require(programs.TMUX)
    programs.require(programs.NEOVIM)
    caller = pairing.as_human(Path.cwd())
    worktree = caller.workspace.worktree
    label = re.sub(r"[^A-Za-z0-9_-]", "_", worktree.name)[:20]
    session = Session(caller.tmux, f"{label}-{hashlib.sha256(bytes(worktree)).hexdigest()[:6]}")
    parts = session.parts()
    agents = known_agents(caller.config)
    choices = [*pairing.installed_agents(), Practice.name]
    if agent and agent not in choices:
        raise CrossagentError(f"No agent {agent!r} is installed. Give --agent one of: {', '.join(choices)}.")
    agent = agent or next((part for part in parts if part in agents), choices[0])

    editor = parts.get(_EDITOR) or _open_editor(session, exists=bool(parts), peer=agents[agent].title)
    if agent not in parts:
        caller.pane = next(
            (pane for pane in caller.panes if pane.id == editor), None
        )  # the peer goes beside it
        session.tmux.set_option(pairing.start(caller, agent), _PART, agent)
    return session


def _open_editor(session: Session, exists: bool, peer: str) -> str:
    variables = {
        "CROSSAGENT_UP_PLUGIN": str(locations.plugin_folder()),
        "CROSSAGENT_UP_PYTHON": sys.executable,
        "CROSSAGENT_UP_PEER": "" if peer == Practice.title else peer,
    }
    welcome = Path(__file__).with_name("welcome.lua")
    # Several words, so that tmux runs no shell. With no -c, the pane starts in our own folder.
    command = launching.command_for(
        launching.new_scratch(), ["nvim", "-S", str(welcome)], variables, (), False
    )
    target, lasting = f"={session.name}:", []
    if exists:
        where = ["split-window", "-hbf", "-l", "60%", "-t", target]
    else:
        Path(session.tmux.socket).parent.mkdir(mode=0o700, exist_ok=True)  # given -S, tmux does not
        columns, rows = shutil.get_terminal_size((160, 45))
        where = ["new-session", "-ds", session.name, "-x", str(columns), "-y", str(rows)]
        # Two settings would end the session before anyone is attached. The server's holds again after that.
        restore = f"set-hook -t '{target}' client-attached 'set-option -s exit-unattached on'"
        lasting = [";", "set-option", "-t", target, "destroy-unattached", "off"]
        lasting += [
            ";",
            "if-shell",
            "-F",
            "#{exit-unattached}",
            f"set-option -s exit-unattached off; {restore}",
        ]
    pane = session.tmux.run(*where, "-PF", "#{pane_id}", *command, *lasting).strip()
    session.tmux.set_option(pane, _PART, _EDITOR)
    return pane
