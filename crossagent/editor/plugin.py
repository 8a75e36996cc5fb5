"""Receives Neovim's messages and sends it the answers. No exception crosses to Neovim."""

import contextlib
import threading
from pathlib import Path
from typing import Any

import pynvim

from crossagent import calling, pairing
from crossagent.editor import messages
from crossagent.editor.actions import Actions, peer_names, startable_agents
from crossagent.editor.change_actions import ChangeActions
from crossagent.editor.store_watcher import StoreWatcher, Subscription
from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.pairing.call import Call
from crossagent.pairing.choosing import NoPeer, SeveralPeers
from crossagent.pairing.peers import present_peer
from crossagent.redaction import scanner


@pynvim.plugin
class Plugin:
    """The notifications that lua/crossagent/host/init.lua sends."""

    def __init__(self, nvim: pynvim.Nvim) -> None:
        self._nvim = nvim
        self._watcher = StoreWatcher(self._send)

    @pynvim.rpc_export("crossagent_subscribe")  # type: ignore[untyped-decorator]
    def subscribe(self, subscription: dict[str, Any]) -> None:
        """Set what Neovim is kept up to date about."""
        self._watcher.subscribe(Subscription.model_validate(subscription))

    @pynvim.rpc_export("crossagent_recheck")  # type: ignore[untyped-decorator]
    def recheck(self) -> None:
        """Look at the files and the branch again, after something in Neovim may have changed them."""
        self._watcher.agreement.recheck()
        self._watcher.changes.recheck()
        self._watcher.rescan()

    @pynvim.rpc_export("crossagent_unsaved")  # type: ignore[untyped-decorator]
    def unsaved(self, files: list[str]) -> None:
        """Note which files have unsaved changes. It runs in no thread, so the next action knows of them."""
        self._watcher.unsaved.set_files(files)

    @pynvim.rpc_export("crossagent_mark_read")  # type: ignore[untyped-decorator]
    def mark_read(self, worktree: str, review: str) -> None:
        """Mark a review as read, now that Neovim has shown its notice.

        It runs in no thread, so it is done before the user's next request, which an unread review blocks.
        """
        with contextlib.suppress(CrossagentError, OSError):  # it stays unread, and is announced again
            pairing.rounds.mark_read(calling.as_human(Path(worktree)).store, review)

    @pynvim.rpc_export("crossagent_call")  # type: ignore[untyped-decorator]
    def call(self, id_: int, action: str, arguments: dict[str, Any]) -> None:
        """Run a method of `Actions` or `ChangeActions` in a thread, and send its answer under this id."""
        # A daemon thread never delays the exit, and the store makes it safe to drop one.
        threading.Thread(target=self._answer, args=(id_, action, arguments), daemon=True).start()

    def _answer(self, id_: int, action: str, arguments: dict[str, Any]) -> None:
        call = None
        try:
            call = calling.as_human(Path(arguments.pop("cwd")))
            if action in ("discuss", "retry", "preview", "comment") and scanner.must_compile():
                self._send("notice", call.say(Note("compiling")))
            actions = ChangeActions if hasattr(ChangeActions, action) else Actions
            answer = {"result": getattr(actions(call, self._watcher), action)(**arguments)}
        except Exception as error:  # noqa: BLE001 - the user gets one line, whatever went wrong
            answer = {"failure": _failure(error, call)}
        self._send("answer", {"id": id_, **answer})

    def _send(self, kind: str, value: object) -> None:
        code = "require('crossagent.host').receive(...)"
        self._nvim.async_call(self._nvim.exec_lua, code, kind, _without_none(value), async_=True)


def _failure(error: Exception, call: Call | None) -> dict[str, Any]:
    """Return an error's message, with the peers that the user could choose or start to get past it."""
    failure: dict[str, Any] = {"message": messages.error_message(error)}
    if isinstance(error, SeveralPeers) and call:
        failure["peers"] = [
            messages.printable_fields(present_peer(call, status)) for status in error.candidates
        ]
    elif isinstance(error, NoPeer) and call:
        failure["agents"] = startable_agents(call)
        failure["names"] = peer_names(call)
        failure["message"] = (
            "No peer is open in this repository. Open an agent in a tmux pane, or give peer=."
        )
    return failure


def _without_none(value: object) -> object:
    """Drop each key whose value is None, which would arrive as vim.NIL and be true in Lua."""
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_none(item) for item in value]
    return value
