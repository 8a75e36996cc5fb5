"""The actions that Lua calls by name. Each runs in a thread of its own and returns plain data."""

import contextlib
import sys
from dataclasses import asdict, dataclass
from typing import Any, Literal

from crossagent import __version__, calling, pairing
from crossagent.agents.known import installed_agents
from crossagent.changes.git import git
from crossagent.changes.matching import SourceText
from crossagent.editor import asking, comments, finding_rows, fixes, messages, review_page, reviewed_buffers
from crossagent.editor.locator import Locator
from crossagent.editor.selections import BufferSelection, followed_selections, read_selection
from crossagent.editor.status_page import status_page
from crossagent.editor.store_watcher import StoreWatcher, log_of
from crossagent.editor.worktree_state import is_own
from crossagent.errors import CrossagentError
from crossagent.model.attachments import CitedLines
from crossagent.model.notes import Note
from crossagent.model.participants import PRACTICE
from crossagent.model.records import Decision, Review
from crossagent.model.requests import Request
from crossagent.model.text import printable, shortened
from crossagent.pairing.call import Call
from crossagent.pairing.other_branches import other_branch
from crossagent.redaction import scanner
from crossagent.waiting import Wait

_LATEST_COMMENTS = 20


@dataclass(frozen=True)
class Actions:
    """Each public method is an action, run as the human in the worktree of `call`."""

    call: Call
    watcher: StoreWatcher

    def discuss(self, selection: dict[str, Any] | None = None, **typed: Any) -> dict[str, Any]:
        """Send a request without waiting. Its review reaches Neovim as an event."""
        call = self.call
        selected = read_selection(call, selection) if selection else None
        review = asking.run_request(
            call, typed, selected, lambda ask: pairing.discuss.discuss(call, ask, Wait(0))
        )
        followed = followed_selections(call, review.id or "", typed.get("buffers", []))
        return self._follow_review(review, [selected, *followed] if selected else followed)

    def retry(self, id: str | None = None) -> dict[str, Any]:
        """Send a failed request again: that one, or the human's latest."""
        return self._follow_review(pairing.retry.retry(self.call, id, Wait(0)), [])

    def preview(self, selection: dict[str, Any] | None = None, **typed: Any) -> list[str]:
        """Return the lines of the request that `discuss` would send, under its warnings."""
        call = self.call
        selected = read_selection(call, selection) if selection else None
        typed["message"] = typed["message"] or "…"
        text, notes = asking.run_request(
            call, typed, selected, lambda ask: pairing.discuss.preview(call, ask)
        )
        return messages.lines_of("".join(f"> {call.say(note)}\n\n" for note in notes) + text)

    def cancel(self, id: str | None = None) -> str:
        """Give up a request, and return the notice to show."""
        return messages.review_notice(pairing.cancel.cancel(self.call, id))

    def page(self, topic: str | None = None) -> dict[str, Any]:
        """Return the review window's page for the latest round of a topic, or of the worktree."""
        round_ = review_page.find_round(self.call, topic, None)
        if topic and not round_:
            raise CrossagentError(
                f"There is no review in a topic {shortened(topic, 40)!r}. Tab lists the topics."
            )
        worktree = self.call.workspace.worktree
        changed = self.watcher.agreement.changed_since(worktree, round_.id) if round_ else []
        return review_page.page(self.call, self._locator(), round_, changed)

    def log(self, topic: str | None = None, all_branches: bool = False) -> dict[str, Any]:
        """Return what :PairLog shows."""
        return log_of(self.call, topic, all_branches)

    def status(self) -> dict[str, Any]:
        """Return what :PairStatus shows."""
        return status_page(self.call)

    def peers(self) -> dict[str, Any]:
        """Return the peers that :PairPeers lists, and the agents that it can start."""
        listed = pairing.peers.list_peers(self.call)
        here = [peer for peer in listed.peers if peer.worktree == self.call.worktree]
        # Such a name means the pane, so its headless peer cannot be asked for.
        names_in_panes = {name for peer in here for name in (peer.peer, peer.harness)}
        peers = [messages.printable_fields(peer) for peer in listed.peers]
        peers += [
            messages.printable_fields(peer) for peer in listed.headless if peer.peer not in names_in_panes
        ]
        return {"peers": peers, "agents": startable_agents(self.call)}

    def choose(self, peer: str) -> None:
        """Make this the peer that later requests go to."""
        pairing.choosing.remember_choice(self.call, pairing.choosing.pick(self.call, peer))

    def read_pane(self, pane: str) -> str:
        """Return the text on a peer's screen."""
        return printable(pairing.peers.read(self.call, pane).content)

    def focus_pane(self, pane: str) -> None:
        """Have tmux go to a peer's pane."""
        self.call.desk.show(pane)

    def brief(self, force: bool, pane: str | None = None) -> str:
        """Tell a peer its role, and return the notice to show. `force` clears its conversation first."""
        result = pairing.brief.brief(self.call, pane, force, Wait())
        if not result.briefed:
            raise CrossagentError(f"{result.pane} was not briefed: {result.reason}. See it in :PairPeers.")
        return f"{result.pane} is briefed"

    def start(self, agent: str | None = None) -> str:
        """Open a read-only peer, and return its pane."""
        return pairing.peers.start(self.call, agent)

    def decide(self, id: str, decision: Decision, note: str, has_ui: bool) -> dict[str, Any]:
        """Decide an escalation, and return the notice to show."""
        via = calling.decided_via("neovim", has_ui)
        decided = pairing.escalations.decide(self._true_call(), id, decision, note or None, via)
        if pairing.stakes.is_unconfirmed_accept(decided) and not decided.warnings:
            decided.warnings = [self.call.say(Note("accept_not_own"))]
        notice = messages.decision_notice(decided, is_own(self.call, decided))
        return {"notice": notice, "is_warning": bool(decided.warnings)}

    def approve(
        self, paths: list[str], unsaved: list[str], outdated: list[str], has_ui: bool, diff: str = "true"
    ) -> dict[str, Any]:
        """Vouch for the change to these paths, or for all of it, and return the notice to show."""
        if not diff:
            raise CrossagentError("diff= has no value. Put one right after the =, or press Tab there.")
        approval = pairing.approval.approve(
            self._true_call(),
            calling.decided_via("neovim", has_ui),
            True if diff == "true" else diff,
            paths,
            pairing.approval.EditorFiles(unsaved, outdated),
        )
        self.watcher.agreement.recheck()
        is_warning = bool(approval.warnings or approval.still_refused or not approval.approved)
        return {"notice": messages.approval_notice(approval), "is_warning": is_warning}

    def decisions(self) -> list[dict[str, Any]]:
        """Return the decisions that go along with later requests."""
        return [messages.printable_fields(decided) for decided in pairing.escalations.decisions(self.call)]

    def withdraw(self, id: str) -> list[dict[str, Any]]:
        """Withdraw a decision, and return those that remain."""
        pairing.escalations.withdraw(self._true_call(), id)
        return self.decisions()

    def comment(self, subject: dict[str, Any], text: str, has_ui: bool) -> str:
        """Store a new comment or an edit to one, and return the notice to show."""
        saved = comments.save_comment(self._true_call(), calling.decided_via("neovim", has_ui), subject, text)
        self.watcher.agreement.recheck()
        self.watcher.rescan()
        return f"comment {saved.id} is saved; :PairHand! sends all that is open"

    def resolve(
        self, id: str, state: Literal["applied", "dismissed"], reason: str = "", has_ui: bool = False
    ) -> None:
        """Record that a finding was applied or dismissed."""
        pairing.findings.resolve_finding(self.call, id, state, reason, calling.decided_via("neovim", has_ui))

    def reopen(self, id: str, has_ui: bool = False) -> None:
        """Make a finding open again."""
        pairing.findings.reopen(self.call, id, calling.decided_via("neovim", has_ui))

    def dismissed(self) -> list[dict[str, Any]]:
        """Return the dismissed findings of the latest topics, and the comments that were taken back."""
        findings = {
            tracked.id: tracked
            for topic in pairing.history.topics(self.call)
            for tracked in self.call.store.findings.of_topic(topic.topic)
        }
        own = self.call.store.findings.comments_on(pairing.branches.current_branch(self.call).id)
        findings |= {tracked.id: tracked for tracked in own[-_LATEST_COMMENTS:]}
        locator = self._locator()
        return [
            locator.finding(tracked) for tracked in findings.values() if tracked.finding.state == "dismissed"
        ]

    def ask(self, id: str, question: str) -> str:
        """Put a question to a finding's author, and return the notice to show."""
        request = pairing.remarks.ask(self.call, id, question)
        self._follow_finding_request(request)
        return f"asked {request.peer}"

    def hand(
        self, note: str, unsaved: list[str], ids: list[str] | None = None, pane: str | None = None
    ) -> dict[str, Any]:
        """Hand these findings, or all that are open, to the driving agent, and return the notice to show.

        Return instead the agents to pick from, or the files to write, if that must come first.
        """
        remarks = pairing.remarks
        handed = remarks.to_hand(self.call, ids)
        agents = remarks.possible_drivers(self.call, handed)
        if len(agents) > 1 and not pane:
            return {"agents": [{"pane": agent.pane, "label": printable(str(agent))} for agent in agents]}
        if agents and (
            files := pairing.handovers.unsaved_among(self.call.workspace.worktree, handed, unsaved)
        ):
            return {"unsaved": files}
        request = remarks.hand(self.call, [tracked.id for tracked in handed], note, pane)
        self._follow_finding_request(request)
        return {"notice": messages.handing_notice(self.call, request)}

    def finding(self, id: str) -> dict[str, Any]:
        """Return a finding, with the title and the rows of its popup."""
        [tracked] = pairing.findings.as_they_stand(self.call, [pairing.findings.find(self.call, id)])
        locator = self._locator()
        return {
            "finding": locator.finding(tracked),
            "title": finding_rows.heading(tracked, with_author=True),
            "rows": finding_rows.full_body(self.call, locator, tracked),
        }

    def fix(self, id: str, buffers: list[dict[str, Any]], line: int | None = None) -> dict[str, Any]:
        """Return the edits that apply a finding's fix to these buffers, with the popup that previews them."""
        [tracked] = pairing.findings.as_they_stand(self.call, [pairing.findings.find(self.call, id)])
        if branch := other_branch(self.call, tracked.topic):
            raise self.call.refusal("not_checked_out", branch)
        texts = {buffer["target"]: SourceText(buffer["text"], buffer["encoding"]) for buffer in buffers}
        edits = fixes.buffer_edits(self._locator().fix_parts(tracked), texts, line)
        return {
            "edits": [
                {"target": edit.target, "first": edit.first, "last": edit.last, "lines": edit.lines}
                for edit in fixes.bottom_up(edits)
            ],
            "title": finding_rows.heading(tracked, with_author=True),
            "rows": finding_rows.fix_preview(tracked, edits),
        }

    def reviewed_text(self, review: str, path: str) -> dict[str, Any]:
        """Return the content of the read-only buffer that shows a file as a review had it."""
        return reviewed_buffers.buffer_content(self.call, review, path)

    def reviewed_buffers(self, topic: str, line: str) -> dict[str, str] | None:
        """Return the read-only buffers for the files in a line of the log, if its topic needs them."""
        named = reviewed_buffers.buffers_named_in(self.call, topic, line)
        if named is not None:
            self.watcher.state_of(self.call).visited_topic = topic
            self.watcher.rescan()
        return named

    def find_lines(self, text: str, encoding: str, seen: list[str]) -> list[dict[str, Any]]:
        """Return where each of these excerpts, given as JSON, is in a buffer's text."""
        source = SourceText(text, encoding)
        return [asdict(source.find(CitedLines.model_validate_json(excerpt))) for excerpt in seen]

    def completions(self) -> dict[str, list[str]]:
        """Return the values that the command line can complete, by kind."""
        scanner.load_in_background()  # a request is probably being typed
        names = peer_names(self.call)
        values = {"agent": [*startable_agents(self.call), PRACTICE], "peer": names, "pane": []}
        values["topic"] = [printable(topic.topic) for topic in pairing.history.topics(self.call)]
        with contextlib.suppress(CrossagentError):  # no repository
            listed = git(
                self.call.workspace.worktree, "for-each-ref", "--format=%(refname:short)", "refs/heads"
            )
            values["branch"] = printable(listed.decode(errors="replace")).split()
        with contextlib.suppress(CrossagentError):  # no tmux
            peers = pairing.peers.list_peers(self.call).peers
            values["pane"] = [peer.pane for peer in peers]
            values["peer"] = list(dict.fromkeys([*names, *(peer.peer or peer.harness for peer in peers)]))
        return values

    def ping(self) -> None:
        """Do nothing. The answer tells Lua that the host's first report has come."""

    def health(self) -> list[dict[str, str]]:
        """Return the lines that the host adds to :checkhealth."""
        lines = [{"level": "ok", "text": f"crossagent {__version__} runs on {sys.executable}"}]
        ping = pairing.peers.ping(self.call)
        if ping.mode == "degraded":
            remedy = "Run Neovim inside tmux, or give :PairDiscuss a peer="
            return [*lines, {"level": "warn", "text": f"No tmux pane: {ping.reason}", "remedy": remedy}]
        lines.append({"level": "ok", "text": f"Neovim is in tmux pane {ping.pane}, in {ping.repo}"})
        if peers := [peer for peer in pairing.peers.list_peers(self.call).peers if peer.role != "driver"]:
            named = ", ".join(f"{peer.harness} {peer.pane} ({peer.state})" for peer in peers)
            lines.append({"level": "ok", "text": f"Peers: {named}"})
        else:
            lines.append({"level": "warn", "text": "No peer is open here", "remedy": "Run :PairStart"})
        return [*lines, {"level": "info", "text": "`crossagent doctor` tests the agents' own set-up"}]

    def _true_call(self) -> Call:
        """Return the call of whoever started this Neovim, for what only the human may do.

        An agent can run Neovim with a command in its arguments, and then has only an agent's rights.
        """
        return calling.as_shell_user(self.call.caller.cwd)

    def _follow_review(self, review: Review, selections: list[BufferSelection]) -> dict[str, Any]:
        """Have the watcher announce a review that was just asked for, and return what to show meanwhile."""
        if review.sent is False:
            raise CrossagentError(messages.not_sent_message(review))
        if review.id:
            state = self.watcher.state_of(self.call)
            state.expect(review.id, selections)
            if round_ := self.call.store.rounds.get(review.id):
                state.visit(self.call, round_)
            self.watcher.rescan()
        return {
            "notice": messages.sent_notice(review) if review.status == "pending" else None,
            "is_warning": bool(review.warnings),
            "subject": {"cwd": self.call.worktree, "topic": review.topic},
        }

    def _follow_finding_request(self, request: Request) -> None:
        """Have the watcher announce the end of this request."""
        self.watcher.state_of(self.call).finding_requests.add(request.id)
        self.watcher.rescan()

    def _locator(self) -> Locator:
        return self.watcher.state_of(self.call).locator(self.call)


def peer_names(call: Call) -> list[str]:
    """Return the names of the peers that can be asked with no pane."""
    return list(dict.fromkeys([*installed_agents(), *call.config.peer]))


def startable_agents(call: Call) -> list[str]:
    """Return the names of the peers that :PairStart can open in a pane."""
    return [name for name in peer_names(call) if not call.config.profile(name).command]
