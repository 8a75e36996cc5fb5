"""What Lua can ask for by name. Each runs in a thread of its own and returns plain data."""

import contextlib
import sys
import threading
from dataclasses import asdict, dataclass
from typing import Any, Literal

from crossagent import __version__, context, pairing
from crossagent.context.git import git
from crossagent.editor import asking, placement, wording
from crossagent.editor.placement import Seen, Text
from crossagent.editor.watch import Watch, log_of
from crossagent.errors import CrossagentError
from crossagent.protocol.records import Decision
from crossagent.protocol.text import printable


@dataclass(frozen=True)
class Actions:
    caller: pairing.Caller
    watch: Watch

    def discuss(self, **typed: Any) -> dict[str, Any]:
        caller, origin = self.caller, asking.origin(self.caller, typed)
        review = asking.attempt(caller, typed, lambda ask: pairing.discuss(caller, ask, pairing.Wait(0)))
        if review.sent is False:
            raise CrossagentError(wording.not_sent(review))
        if review.id:
            self.watch.expect(caller.workspace.worktree, review.id, origin)
        if review.status != "pending":
            return {}
        return {"notice": wording.sent_notice(review), "grave": bool(review.warnings)}

    def preview(self, **typed: Any) -> list[str]:
        preview = asking.attempt(self.caller, typed, lambda ask: pairing.preview(self.caller, ask))
        return wording.pages("".join(f"> {warning}\n\n" for warning in preview.warnings) + preview.text)

    def cancel(self, id: str | None = None) -> str:
        return wording.review_notice(pairing.cancel(self.caller, id))

    def log(self, topic: str | None = None) -> dict[str, Any]:
        return log_of(self.caller, topic)

    def peers(self) -> dict[str, Any]:
        peers = pairing.list_peers(self.caller).peers
        return {"peers": [wording.shown(peer) for peer in peers], "agents": pairing.installed_agents()}

    def choose(self, pane: str) -> None:
        pairing.choose(self.caller, pane)

    def read(self, pane: str) -> str:
        return printable(pairing.read(self.caller, pane).content)

    def show(self, pane: str) -> None:
        pairing.show(self.caller, pane)

    def brief(self, force: bool, pane: str | None = None) -> str:
        done = pairing.brief(self.caller, pane, force, pairing.Wait())
        if not done.briefed:
            raise CrossagentError(f"{done.pane} was not briefed: {done.reason}. See it in :PairPeers.")
        return f"{done.pane} is briefed"

    def start(self, agent: str | None = None) -> str:
        return pairing.start(self.caller, agent)

    def decide(self, id: str, decision: Decision, note: str) -> str:
        return wording.decision_notice(pairing.decide(self.caller, id, decision, note or None, "neovim"))

    def decisions(self) -> list[dict[str, Any]]:
        return [wording.shown(each) for each in pairing.decisions(self.caller)]

    def withdraw(self, id: str) -> list[dict[str, Any]]:
        pairing.withdraw(self.caller, id)
        return self.decisions()

    def resolve(self, id: str, state: Literal["applied", "dismissed"], reason: str = "") -> None:
        pairing.resolve_finding(self.caller, id, state, reason or None)

    def place(self, text: str, seen: list[str]) -> list[dict[str, Any]]:
        buffer = Text(text)
        return [asdict(buffer.place(Seen.model_validate_json(each))) for each in seen]

    def replacement(self, seen: str, lines: list[str], suggestion: str) -> list[str]:
        return placement.replacement(Seen.model_validate_json(seen), lines, suggestion)

    def completions(self) -> dict[str, list[str]]:
        threading.Thread(target=context.warm_up, daemon=True).start()  # a request is probably being typed
        values = {"agent": pairing.installed_agents(), "pane": []}
        values["topic"] = [printable(each.topic) for each in pairing.topics(self.caller)]
        with contextlib.suppress(CrossagentError):  # no repository
            branches = git(
                self.caller.workspace.worktree, "for-each-ref", "--format=%(refname:short)", "refs/heads"
            )
            values["diff"] = [
                "true",
                "false",
                "staged",
                *printable(branches.decode(errors="replace")).split(),
            ]
        with contextlib.suppress(CrossagentError):  # no tmux
            values["pane"] = [peer.pane for peer in pairing.list_peers(self.caller).peers]
        return values

    def ping(self) -> None:
        """Its answer tells Lua that the first report has come."""

    def health(self) -> list[dict[str, str]]:
        checks = [{"level": "ok", "text": f"crossagent {__version__} runs on {sys.executable}"}]
        ping = pairing.ping(self.caller)
        if ping.mode == "degraded":
            remedy = "Run Neovim inside tmux, or give :PairDiscuss a pane="
            return [*checks, {"level": "warn", "text": f"No tmux pane: {ping.reason}", "remedy": remedy}]
        checks.append({"level": "ok", "text": f"Neovim is in tmux pane {ping.pane}, in {ping.repo}"})
        if peers := pairing.list_peers(self.caller).peers:
            named = ", ".join(f"{peer.harness} {peer.pane} ({peer.state})" for peer in peers)
            checks.append({"level": "ok", "text": f"Peers: {named}"})
        else:
            checks.append({"level": "warn", "text": "No peer is open here", "remedy": "Run :PairStart"})
        return [*checks, {"level": "info", "text": "`crossagent doctor` checks the agents' own set-up"}]
