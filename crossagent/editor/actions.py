"""What Lua can ask for by name. Each runs in a thread of its own and returns plain data."""

import contextlib
import sys
import threading
from dataclasses import asdict, dataclass
from typing import Any, Literal

from crossagent import __version__, context, pairing
from crossagent.agents import installed_agents
from crossagent.context.git import git
from crossagent.editor import asking, placement, wording
from crossagent.editor.placement import Seen, Text
from crossagent.editor.watch import Watch, log_of
from crossagent.errors import CrossagentError
from crossagent.pairing.call import Call
from crossagent.protocol.records import Decision
from crossagent.protocol.text import printable
from crossagent.waiting import Wait


@dataclass(frozen=True)
class Actions:
    call: Call
    watch: Watch

    def discuss(self, **typed: Any) -> dict[str, Any]:
        call, origin = self.call, asking.origin(self.call, typed)
        review = asking.attempt(call, typed, lambda ask: pairing.discuss.discuss(call, ask, Wait(0)))
        if review.sent is False:
            raise CrossagentError(wording.not_sent(review))
        if review.id:
            self.watch.expect(call.workspace.worktree, review.id, origin)
        if review.status != "pending":
            return {}
        return {"notice": wording.sent_notice(review), "grave": bool(review.warnings)}

    def preview(self, **typed: Any) -> list[str]:
        text, notes = asking.attempt(self.call, typed, lambda ask: pairing.discuss.preview(self.call, ask))
        return wording.pages("".join(f"> {self.call.say(note)}\n\n" for note in notes) + text)

    def cancel(self, id: str | None = None) -> str:
        return wording.review_notice(pairing.discuss.cancel(self.call, id))

    def log(self, topic: str | None = None) -> dict[str, Any]:
        return log_of(self.call, topic)

    def peers(self) -> dict[str, Any]:
        peers = pairing.peers.list_peers(self.call).peers
        return {"peers": [wording.shown(peer) for peer in peers], "agents": installed_agents()}

    def choose(self, pane: str) -> None:
        pairing.peers.choose(self.call, pairing.peers.pick(self.call, pane))

    def read(self, pane: str) -> str:
        return printable(pairing.peers.read(self.call, pane).content)

    def show(self, pane: str) -> None:
        self.call.desk.show(pane)

    def brief(self, force: bool, pane: str | None = None) -> str:
        done = pairing.brief.brief(self.call, pane, force, Wait())
        if not done.briefed:
            raise CrossagentError(f"{done.pane} was not briefed: {done.reason}. See it in :PairPeers.")
        return f"{done.pane} is briefed"

    def start(self, agent: str | None = None) -> str:
        return pairing.peers.start(self.call, agent)

    def decide(self, id: str, decision: Decision, note: str) -> str:
        decided = pairing.escalations.decide(self.call, id, decision, note or None, "neovim")
        return wording.decision_notice(decided)

    def decisions(self) -> list[dict[str, Any]]:
        return [wording.shown(each) for each in pairing.escalations.decisions(self.call)]

    def withdraw(self, id: str) -> list[dict[str, Any]]:
        pairing.escalations.withdraw(self.call, id)
        return self.decisions()

    def resolve(self, id: str, state: Literal["applied", "dismissed"], reason: str = "") -> None:
        pairing.findings.resolve_finding(self.call, id, state, reason or None)

    def place(self, text: str, seen: list[str]) -> list[dict[str, Any]]:
        buffer = Text(text)
        return [asdict(buffer.place(Seen.model_validate_json(each))) for each in seen]

    def replacement(self, seen: str, lines: list[str], suggestion: str) -> list[str]:
        return placement.replacement(Seen.model_validate_json(seen), lines, suggestion)

    def completions(self) -> dict[str, list[str]]:
        threading.Thread(target=context.warm_up, daemon=True).start()  # a request is probably being typed
        values = {"agent": installed_agents(), "pane": []}
        values["topic"] = [printable(each.topic) for each in pairing.history.topics(self.call)]
        with contextlib.suppress(CrossagentError):  # no repository
            branches = git(
                self.call.workspace.worktree, "for-each-ref", "--format=%(refname:short)", "refs/heads"
            )
            values["diff"] = [
                "true",
                "false",
                "staged",
                *printable(branches.decode(errors="replace")).split(),
            ]
        with contextlib.suppress(CrossagentError):  # no tmux
            values["pane"] = [peer.pane for peer in pairing.peers.list_peers(self.call).peers]
        return values

    def ping(self) -> None:
        """Its answer tells Lua that the first report has come."""

    def health(self) -> list[dict[str, str]]:
        checks = [{"level": "ok", "text": f"crossagent {__version__} runs on {sys.executable}"}]
        ping = pairing.peers.ping(self.call)
        if ping.mode == "degraded":
            remedy = "Run Neovim inside tmux, or give :PairDiscuss a pane="
            return [*checks, {"level": "warn", "text": f"No tmux pane: {ping.reason}", "remedy": remedy}]
        checks.append({"level": "ok", "text": f"Neovim is in tmux pane {ping.pane}, in {ping.repo}"})
        if peers := pairing.peers.list_peers(self.call).peers:
            named = ", ".join(f"{peer.harness} {peer.pane} ({peer.state})" for peer in peers)
            checks.append({"level": "ok", "text": f"Peers: {named}"})
        else:
            checks.append({"level": "warn", "text": "No peer is open here", "remedy": "Run :PairStart"})
        return [*checks, {"level": "info", "text": "`crossagent doctor` checks the agents' own set-up"}]
