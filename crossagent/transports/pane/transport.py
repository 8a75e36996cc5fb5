"""The transport for peers that run in tmux panes."""

from pathlib import Path

from crossagent.agents.sandbox import sandbox_for
from crossagent.changes.workspace import locate
from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.model.participants import PeerAddress
from crossagent.model.records import PeerFilter
from crossagent.model.requests import Progress, Request
from crossagent.model.text import listing
from crossagent.store import Store
from crossagent.transports.base import Event, PeerStatus
from crossagent.transports.pane import driving, pane_lock, pasting
from crossagent.transports.pane.delivery import delivery_of
from crossagent.transports.pane.desk import TmuxDesk
from crossagent.transports.pane.discovery import PeerView, occupants, view_peer
from crossagent.transports.pane.launching import changed_settings, started_in
from crossagent.transports.pane.tmux import Pane


class PaneTransport:
    """Implements `Transport` for the panes of the caller's tmux server."""

    def __init__(self, desk: TmuxDesk) -> None:
        self._desk = desk

    def peers(self, scope: PeerFilter) -> list[PeerStatus]:
        desk = self._desk
        found = occupants(desk.tmux, self._other_panes(scope), desk.agents)
        if scope == "repo":
            found = [occupant for occupant in found if self._shares_repository(occupant.folder)]
        captures = desk.tmux.look_at_all([occupant.pane.id for occupant in found])
        still_open = [occupant for occupant in found if occupant.pane.id in captures]
        return [self._status(occupant.view(captures[occupant.pane.id])) for occupant in still_open]

    def find(self, name: str) -> PeerAddress:
        return self._desk.agent_in(name).address

    def look(self, address: PeerAddress) -> PeerStatus | None:
        view = view_peer(address, self._desk.agents)
        return self._status(view) if view else None

    def renewed(self, address: PeerAddress) -> PeerAddress:
        """Restart a started peer if its sandbox, which cannot be changed, lacks a file that must be hidden.

        A file that need no longer be hidden does not count, as callers with other variables list others.
        """
        desk = self._desk
        view = view_peer(address, desk.agents) if address.name else None
        sandbox = view and started_in(view.pane).sandbox
        if not view or not sandbox:
            return address
        denied = view.agent.denied_files(view.process, sandbox.worktree)
        present = sandbox_for(sandbox.worktree, sandbox.tmp.parent, desk.config.redact, denied)
        settings = changed_settings(sandbox.tmp.parent, view.agent.reloaded_settings(sandbox.worktree))
        hidden = {*sandbox.hidden}
        exposed = [path for path in present.hidden if hidden.isdisjoint([path, *path.parents])]
        changed = sorted({*map(str, exposed), *settings})
        if not changed:
            return address
        is_unused = view.state in ("idle", "starting") and not pane_lock.holder_of(view.pane)
        if not is_unused or not view.is_only_ours(desk.store):
            raise CrossagentError(
                f"{address} is in use, and must start afresh because its sandbox is out of date for "
                f"{listing(changed)}. Close its pane and start it again."
            )
        return desk.restart(address, sandbox.worktree)

    def step(self, store: Store, request: Request) -> tuple[Event | None, Progress]:
        return delivery_of(store, request.id, request.nonce).step(request, self._desk.agents)

    def cancel(self, request: Request) -> list[Note]:
        """Remove the request's attached files. No key is pressed, so the peer's turn runs on."""
        pasting.remove_files(request.progress.get("files", []))
        return []

    def _other_panes(self, scope: PeerFilter) -> list[Pane]:
        """Return all panes but the caller's. The scope "window" keeps only those in the caller's window."""
        own = self._desk.own_pane
        others = [pane for pane in self._desk.panes if pane != own]
        if scope != "window":
            return others
        if not own:
            raise CrossagentError(
                "The caller's own pane was not found, so it has no window. Use the scope `repo` or `all`."
            )
        return [pane for pane in others if pane.window_id == own.window_id]

    def _shares_repository(self, folder: Path | None) -> bool:
        workspace = self._desk.workspace
        if folder and workspace.common_dir:
            return locate(folder).common_dir == workspace.common_dir
        return folder is not None and folder.is_relative_to(workspace.worktree)

    def _status(self, view: PeerView) -> PeerStatus:
        """Return what the core needs to know of the agent in this view."""
        address = view.occupant.address
        holder = pane_lock.holder_of(view.pane)
        return PeerStatus(
            address=address,
            state=view.state,
            why=view.screen_state.reason,
            folder=view.folder or Path("/"),
            window=view.pane.window,
            briefed=view.briefed_in(self._desk.store) is not None,
            drives=driving.is_driving(view, self._desk.store),
            reviews=bool(holder and holder.request.round),
            can_reset=bool(view.agent.reset_command),
        )
