"""Takes one attempt at a request to its pane, and follows it to the end of the peer's turn.

tmux accepts a key only from a process that saw the pane's latest claim, so several may do this at once.
"""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from crossagent.agents.base import DRAFT, Agent, ScreenState, TranscriptReader
from crossagent.agents.terminal.processes import Process
from crossagent.errors import CrossagentError
from crossagent.model.notes import Note
from crossagent.model.requests import Progress, Request
from crossagent.model.turns import Turn
from crossagent.prompts.prompt import Prompt
from crossagent.replies.scraping import verdict_digest
from crossagent.replies.turns import ends_on_verdict, gave_verdict, reply_of
from crossagent.store import Store
from crossagent.transports.base import Arrived, CopyPlace, Ended, Event, Holder, Ready, Waiting, Working
from crossagent.transports.copies.keeping import copy_folder
from crossagent.transports.pane import file_changes, pasting, screen_fallback
from crossagent.transports.pane.discovery import PeerView, occupants, view_peer
from crossagent.transports.pane.launching import started_in
from crossagent.transports.pane.nudging import Nudger
from crossagent.transports.pane.pane_lock import Claim, claim_on, holder_of, new_claim, would_deadlock
from crossagent.transports.pane.screen_fallback import ScreenHistory
from crossagent.transports.pane.tmux import Tmux
from crossagent.transports.writes import notes_on_writes
from crossagent.waiting import Wait

_PASTE_SECONDS = 3  # one step waits this long to see its paste, so that it leaves none unsent
_ENTER_AGAIN_SECONDS = 0.3
_NEXT_TRY_SECONDS = 8
_AFTER_DRAFT_SECONDS = 1.5
_MOST_ENTERS = 3  # if each makes a new line, the key is bound to that


class Delivery:
    """One process's work on one attempt. Any process can take over from the pane and the request's progress.

    The progress holds:
    - `mark`: where the transcript stood before the send
    - `old_reply`: the digest of a verdict that was then on the screen
    - `files`: the files that are attached
    - `inline`: whether attaching has failed, so that everything is pasted
    - `watched`: a `ScreenHistory`
    - `after_draft`, `idle_since`: whether it last waited for a person's draft, and since when that is gone
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._nudger = Nudger()
        self._began = time.monotonic()
        self._agents: Mapping[str, Agent] = {}
        self._reader: TranscriptReader | None = None
        self._next_look = 0.0
        self._behind: Holder | None = None
        self._in_input_since: float | None = None

    def step(self, request: Request, agents: Mapping[str, Agent]) -> tuple[Event | None, Progress]:
        """Read the transcript, and look at the screen if that is due. Return any event, and new progress."""
        self._agents = agents
        agent = agents.get(request.peer.harness)
        if agent and request.state != "queued" and not self._reader:
            offsets = request.progress.get("mark", {})
            self._reader = agent.follow(Process(request.peer.pid), request.nonce, offsets)
        turn = self._read_transcript()
        if turn and request.state == "sending":
            return Arrived(turn), {"mark": turn.mark}
        is_over = bool(turn and _has_outcome(request, turn) and not _awaits_task(request, turn))
        changes = Progress()
        event: Event | None = None
        if turn and is_over and agent and (agent.exact_end or turn.failure or turn.ended_in_menu):
            event = Ended(turn)
        elif is_over or time.monotonic() >= self._next_look or self._is_pane_freed():
            event = self._look_at_screen(request, changes)
        if isinstance(event, Ended):
            event = self._with_warnings(request, agent, event)
            if event.turn.incomplete:
                changes["inline"] = True
        elif turn and isinstance(event, Working):
            event = replace(event, activity=turn.activity)
        return event, changes

    def _with_warnings(self, request: Request, agent: Agent | None, ended: Ended) -> Ended:
        """Return an ended turn with warnings about what the peer wrote."""
        turn = ended.turn
        # The files themselves are the better evidence, as a transcript shows refused writes too.
        warnings = file_changes.notes_on_files_since(self._store, request)
        if request.progress.get("is_contained"):  # whatever it wrote is in its scratch folder
            warnings = []
        elif warnings is None:
            folder = agent.folder(Process(request.peer.pid)) if agent else None
            warnings = notes_on_writes(turn.written, folder, Path(request.worktree))
        is_incomplete = turn.incomplete and not request.progress.get("inline")
        return Ended(replace(turn, notes=turn.notes + warnings, incomplete=is_incomplete), ended.source)

    def _is_pane_freed(self) -> bool:
        """Return whether the request that this one was queued behind has ended."""
        holder = self._behind
        return holder is not None and not holder.store.requests.if_unfinished(holder.request.id)

    def _read_transcript(self) -> Turn | None:
        return self._reader.poll() if self._reader else None

    def _view(self, request: Request) -> PeerView | None:
        """Look at the request's peer, or return None if it has gone."""
        view = view_peer(request.peer, self._agents)
        return view and self._nudger.clarified(view)

    def _look_at_screen(self, request: Request, changes: Progress) -> Event | None:
        """Return what the screen and the transcript together show, and add new progress to `changes`."""
        view = self._view(request)
        now = time.monotonic()
        self._behind = None
        self._next_look = now + min(0.1 + (now - self._began) / 20, 0.5)
        turn = self._read_transcript()  # after the view, so that the screen is never the newer of the two
        if turn and request.state == "sending":
            self._next_look = 0
            return None
        if not view:
            if turn and turn.ended and gave_verdict(turn):
                return Ended(turn)
            return Ended(Turn.failed(self._why_gone(request), turn))
        if failure := _failure_on_screen(request, view, turn):
            return Ended(Turn.failed(failure, turn))
        before = ScreenHistory(**request.progress.get("watched", {}))
        history = before.updated(request, view, turn)
        if request.state != "queued" and history != before:
            changes["watched"] = history.model_dump()
        if turn:
            return self._await_end_of_turn(request, view, turn, history)
        claim = claim_on(view.pane)
        if claim and claim.nonce == request.nonce:
            return self._await_arrival(request, view, claim, history)
        if request.state == "delivered":
            return screen_fallback.judge(request, view, None, history, bool(self._reader))
        return self._await_free_pane(request, view, changes)

    def _why_gone(self, request: Request) -> Note:
        """Return the failure of a request whose peer is no longer in its pane."""
        if request.goes_to_driver and request.follows and request.state == "queued":
            tmux = Tmux(request.peer.socket)
            capture = tmux.look(request.peer.pane)
            if capture and occupants(tmux, [capture.pane], self._agents):
                return Note("moved_on")  # it was restarted
        return Note("exited_in_send" if request.state == "sending" else "exited")

    def _await_free_pane(self, request: Request, view: PeerView, changes: Progress) -> Event:
        """Return `Ready` if nothing is in the way of a paste, and else what is."""
        holder = holder_of(view.pane)
        if holder and (holder.store, holder.request.id) != (self._store, request.id):
            self._behind = holder
            waiting = Waiting(Note("behind"), holder)
        elif why := self._why_not_now(request, view.screen_state, changes):
            waiting = _held_by_screen(view, why)
        elif request.goes_to_driver and _has_left_conversation(request, view):
            return Ended(Turn.failed(Note("moved_on")))
        else:
            return Ready(
                conversation=view.briefed_in(self._store),
                send=partial(self._send, request, view),
                loaded_guidelines=view.agent.loaded_guidelines(view.process),
                folder=view.folder,
                allowed_commands=started_in(view.pane).allowed_commands,
                only_ours=view.is_only_ours(self._store),
                sandbox=started_in(view.pane).sandbox,
                copy_place=partial(_copy_place, request, view),
            )
        return Ended(Turn.failed(Note("circle"))) if would_deadlock(request, view.pane) else waiting

    def _why_not_now(self, request: Request, screen_state: ScreenState, changes: Progress) -> Note | None:
        """Return why the pane cannot take a paste now, if it cannot.

        A draft that a person sends leaves the input before its turn shows. The pane then looks idle for a
        moment, so we wait a little after any draft.
        """
        # The stored progress may be newer than ours: another process may have seen the draft meanwhile.
        progress = (self._store.requests.if_unfinished(request.id) or request).progress
        after_draft = progress.get("after_draft", False)
        idle_since = progress.get("idle_since")
        before = (after_draft, idle_since)
        if screen_state.state in ("draft", "busy"):
            after_draft = screen_state.state == "draft" and not screen_state.may_be_hint
        idle_since = (idle_since or time.time()) if after_draft and not screen_state.reason else None
        if (after_draft, idle_since) != before:
            changes |= {"after_draft": after_draft, "idle_since": idle_since}
        is_too_soon = idle_since and abs(time.time() - idle_since) < _AFTER_DRAFT_SECONDS
        return DRAFT.reason if is_too_soon else screen_state.reason

    def _send(
        self, request: Request, view: PeerView, prompt: Prompt | None, store_first: Callable[[Progress], bool]
    ) -> Note | None:
        """Paste the prompt, or else the agent's reset command, and submit it. See `Ready.send`."""
        agent = view.agent
        progress = Progress(watched={}, is_contained=bool(started_in(view.pane).sandbox))
        if request.state == "queued":  # on a later try the transcript may already be past our prompt
            progress["mark"] = agent.transcript_offsets(view.process)
            progress["old_reply"] = verdict_digest(view.screen.text)
        try:
            submit_key = agent.submit_key(view.process)  # first, so that nothing is pasted in vain
            paste = prompt and pasting.pack(view.occupant, prompt, request.progress.get("inline", False))
        except CrossagentError as error:
            return Note("text", str(error))
        if prompt and paste:
            # The heading is a paste of its own, so it stays in sight when the agent folds the rest.
            texts = [f"{prompt.heading} ", *paste.leading, paste.text]
            after_each = paste.after_each
            files = [*map(str, paste.files)]
        else:
            texts = [agent.reset_command or ""]
            after_each = ""
            files = []
        progress["files"] = files + file_changes.record_files_before(self._store, request, view.occupant)
        if not store_first(progress):
            if not self._store.requests.if_unfinished(request.id):
                pasting.remove_files(progress["files"])
        elif view.tmux.paste(view.capture, new_claim(self._store, request, 0), texts, after_each):
            self._submit(request, submit_key)
        return None

    def _submit(self, pasted: Request, submit_key: str) -> None:
        """Press the submit key once the paste shows in the input box, unless another process has."""
        self._in_input_since = None
        for _ in Wait(_PASTE_SECONDS).ticks(0.002):
            request = self._store.requests.if_unfinished(pasted.id)
            if not request or request.nonce != pasted.nonce or not (view := self._view(request)):
                break
            claim = claim_on(view.pane)
            if not claim or claim.entered or self._press_enter_if_pasted(request, view, submit_key):
                break
        self._next_look = time.monotonic() + _ENTER_AGAIN_SECONDS

    def _press_enter_if_pasted(self, request: Request, view: PeerView, submit_key: str | None = None) -> bool:
        """Submit the request once it has been in the input box for the agent's delay.

        Return whether we did.
        """
        if not pasting.is_in_input(request, view):
            return False
        self._in_input_since = self._in_input_since or time.monotonic()
        is_ready = time.monotonic() - self._in_input_since >= view.agent.enter_delay
        return is_ready and pasting.press_enter(self._store, request, view, submit_key)

    def _await_arrival(self, request: Request, view: PeerView, claim: Claim, history: ScreenHistory) -> Event:
        """Follow a request that is pasted but not in the transcript yet.

        Press Enter again if one was lost.
        """
        if not claim.entered:
            return self._await_paste(request, view, claim, history)
        waited = time.time() - claim.at
        # Once it has left the input box, it is back only because a person took it back.
        may_be_lost = view.agent.enter_delay and not history.left_input
        if may_be_lost and claim.entered < _MOST_ENTERS and waited < screen_fallback.QUIET_NOTHING:
            # An Enter that has not shown as a new line may still be unread, and a second would send twice.
            draft = view.screen_state.draft
            new_lines = len(draft) - len(draft.rstrip("\n"))
            if (new_lines >= claim.entered or request.purpose == "reset") and waited > _ENTER_AGAIN_SECONDS:
                pasting.press_enter(self._store, request, view)
            return Working()
        if request.purpose == "reset" and view.state == "idle":
            return Ended(Turn(ended=True)) if _is_cleared(request, view, history) else Working()
        return screen_fallback.judge(request, view, None, history, bool(self._reader))

    def _await_paste(self, request: Request, view: PeerView, claim: Claim, history: ScreenHistory) -> Event:
        """Follow a request that is pasted, and for which we have not pressed Enter."""
        if self._press_enter_if_pasted(request, view) or pasting.is_in_input(request, view):
            return Working()
        if screen_fallback.was_sent_by_hand(request, view, history):
            return screen_fallback.judge(request, view, None, history, bool(self._reader))
        if not view.screen_state.reason:
            return screen_fallback.stalled(history, Note("not_taken"))
        if view.state == "draft" and time.time() - claim.at > pasting.SHOWS_SECONDS:
            return _held_by_screen(view, Note("input_changed", request.peer.pane))
        return _held_by_screen(view, view.screen_state.reason)

    def _await_end_of_turn(
        self, request: Request, view: PeerView, turn: Turn, history: ScreenHistory
    ) -> Event:
        """Follow a turn that is in the transcript, whose end the transcript alone does not show."""
        is_at_rest = view.state in ("idle", "draft")
        if history.quiet > screen_fallback.LONGEST_SECONDS:
            turn.tasks.clear()  # such as a server that it left running
        if _awaits_task(request, turn):
            return Working(Note("background_task") if turn.ended else None)
        if (_has_outcome(request, turn) and is_at_rest) or (request.goes_to_driver and not is_at_rest):
            return Ended(turn)
        return Working() if turn.tasks else screen_fallback.judge(request, view, turn, history, True)


@lru_cache(maxsize=64)
def delivery_of(store: Store, id_: str, nonce: str) -> Delivery:
    """Return this process's `Delivery` for one attempt at a request. It is the same one on each call."""
    return Delivery(store)


def _copy_place(request: Request, view: PeerView) -> CopyPlace | None:
    sandbox = started_in(view.pane).sandbox
    parent = sandbox.copies if sandbox else view.agent.readable_folder(view.process)
    if not parent:
        return None
    denied = view.agent.denied_files(view.process, Path(request.worktree))
    return CopyPlace(copy_folder(parent, request.nonce), tuple(denied))


def _has_left_conversation(request: Request, view: PeerView) -> bool:
    """Return whether the agent has left the conversation that the request belongs in. In doubt, it has."""
    if not request.follows:
        return False
    if present := view.agent.conversation(view.process, view.screen):
        return present != request.follows
    return not view.is_still_in(request.follows, request.follows_since)


def _is_cleared(request: Request, view: PeerView, history: ScreenHistory) -> bool:
    """Return whether an idle agent has carried out its reset command, or has had all the time for it."""
    if history.quiet <= screen_fallback.QUIET_VERDICT:
        return False
    is_still_there = request.follows and view.is_still_in(request.follows, request.follows_since)
    return not is_still_there or history.quiet > screen_fallback.QUIET_NOTHING


def _held_by_screen(view: PeerView, why: Note) -> Waiting:
    """Return the event for a request that waits for what the screen shows."""
    return Waiting(Note("unreadable", view.pane.id, why) if view.state == "unknown" else why)


def _failure_on_screen(request: Request, view: PeerView, turn: Turn | None) -> Note | None:
    """Return the failure that the screen shows. A new request waits a little, as an old failure may pass."""
    is_due = not turn.ended if turn else time.time() - request.queued_at > _NEXT_TRY_SECONDS
    return view.screen_state.failure if is_due and not request.goes_to_driver else None


def _has_outcome(request: Request, turn: Turn) -> bool:
    """Return whether a turn has ended with something to report.

    A review with no text is most likely in a transcript record that we do not know, so the screen decides.
    """
    is_blank = request.wants_reply and not (reply_of(turn) or turn.failure or turn.tasks)
    return turn.ended and (not is_blank or turn.followed)


def _awaits_task(request: Request, turn: Turn) -> bool:
    """Return whether the peer has yet to give its verdict, and a background task of its turn still runs."""
    return request.wants_reply and bool(turn.tasks) and not turn.failure and not ends_on_verdict(turn)
