"""Holds a transport in memory, for tests of the rules. The store and git are real."""

import secrets
from collections import deque
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

from crossagent import pairing, wording
from crossagent.changes.workspace import locate
from crossagent.config import Config
from crossagent.model.notes import Note
from crossagent.model.participants import Caller, PeerAddress
from crossagent.model.records import Ran
from crossagent.model.turns import Turn
from crossagent.pairing.asking import Ask
from crossagent.pairing.call import Call, Reach
from crossagent.store import Store, store_folder
from crossagent.transports.base import (
    Arrived,
    CopyPlace,
    Ended,
    Holder,
    NoSuchPeer,
    PeerStatus,
    Ready,
    Waiting,
    Working,
)
from crossagent.transports.copies.keeping import copy_folder
from crossagent.waiting import Wait
from tests.rig.model import review
from tests.rig.wire import Fail


class AfterRunning(NamedTuple):
    """A step in which the peer runs commands, each given with its exit status, and then answers."""

    ran: list
    answer: object


class Peer:
    """A peer in memory. It answers at once with its next step or, if it `thinks`, when `answer` is called."""

    def __init__(self, pane, **address):
        self.address = PeerAddress(**{"pane": pane, "harness": "scripted"} | address)
        self.loads = ()
        self.folder = None
        self.reads_in = None  # the folder in which it can read a copy of the reviewed tree
        self.denied = ()
        self.waits_on = None
        self.sandbox = None
        self.allowed_commands = ()
        self.pane = pane
        self.asks = []
        self.turns = {}
        self._steps = deque()
        self.script = lambda ask: review()
        self.thinks = False
        self.is_gone = False
        self.claim = None  # the id and nonce of the last request that was sent
        self.can_resume = True  # if not, each prompt begins a new conversation
        self.clear()

    def will(self, *steps):
        """Queue the next answers."""
        self._steps.extend(steps)

    def clear(self):
        """Start a new conversation."""
        self.conversation = secrets.token_hex(4)

    def take(self, request, prompt):
        """Receive a request. One with no prompt clears the conversation."""
        if not self.can_resume:
            self.clear()
        self.claim = (request.id, request.nonce)
        self.turns[request.nonce] = Turn(self.conversation)
        if prompt:
            text = f"{prompt.heading}\n{prompt.body}"
            self.asks.append(SimpleNamespace(nonce=request.nonce, round=request.round, text=text))
        else:
            self.clear()
        if not self.thinks:
            self.answer()

    @property
    def is_busy(self):
        return any(not turn.ended for turn in self.turns.values())

    def answer(self, step=None):
        """End the current turn with this step, or with the next one."""
        turn = self.turns[self.claim[1]]
        step = step or (self._steps.popleft() if self._steps else self.script(self.asks[-1:]))
        turn.ended = True
        if isinstance(step, AfterRunning):
            turn.ran = {
                str(index): Ran(command=text, exit=code) for index, (text, code) in enumerate(step.ran)
            }
            step = step.answer
        if isinstance(step, Note):
            turn.failure = step
        elif isinstance(step, Fail):
            turn.failure = Note("api_error", "scripted")
        else:
            turn.messages["only"] = step.text


class Memory:
    """One process's transport and desk. It calls `meanwhile` wherever another process could get in."""

    def __init__(self, room, store, own=None, meanwhile=lambda: None):
        self._room = room
        self._store = store
        self._own = own
        self._meanwhile = meanwhile

    def peers(self, scope):
        return [
            seen
            for peer in self._room.peers.values()
            if peer is not self._own and peer.pane and (seen := self.look(peer.address))
        ]

    def find(self, name):
        if name not in self._room.peers or self._room.peers[name].is_gone:
            raise NoSuchPeer(f"There is no {name}.")
        return self._room.peers[name].address

    def look(self, address):
        peer = self._room.peers[address.handle]
        state = "busy" if peer.is_busy else "idle"
        folder = peer.folder or self._room.repo
        return (
            None
            if peer.is_gone
            else PeerStatus(address, state, folder=folder, briefed=bool(self._briefed_in(peer)))
        )

    def renewed(self, address):
        return address

    def step(self, store, request):
        event = self._observe(self._room.peers[request.peer.handle], request)
        self._meanwhile()
        return event, {}

    def cancel(self, request):
        self._room.let_go.append(request.id)

    def _observe(self, peer, request):
        turn = peer.turns.get(request.nonce)
        held = self._holder_of(peer)
        if turn and request.state == "sending":
            return Arrived(turn)
        if turn and turn.ended:
            return Ended(replace(turn))
        if peer.is_gone:
            return Ended(Turn.failed(Note("exited")))
        if turn:
            return Working(peer.waits_on, turn.activity)
        if held and held.request.id != request.id:
            return Waiting(Note("behind"), held)
        if peer.is_busy:
            return Waiting(Note("busy"))
        place = peer.reads_in and CopyPlace(copy_folder(peer.reads_in, request.nonce), peer.denied)
        return Ready(
            self._briefed_in(peer),
            partial(self._send, peer, peer.claim, request),
            peer.loads,
            peer.folder,
            peer.allowed_commands,
            sandbox=peer.sandbox,
            copy_place=lambda: place,
        )

    def _send(self, peer, claim_seen, request, prompt, store_first):
        if store_first({}):
            self._meanwhile()
            if peer.claim == claim_seen and not peer.is_gone:  # as tmux does
                peer.take(request, prompt)
            self._meanwhile()

    def _holder_of(self, peer):
        request = peer.claim and self._store.requests.if_unfinished(peer.claim[0])
        return request and Holder(self._store, request, peer.claim[1])

    def _briefed_in(self, peer):
        briefing = self._store.briefings.get(peer.address.key)
        return peer.conversation if briefing and briefing.conversation == peer.conversation else None

    def pane(self, told=None):
        return self._own.pane if self._own else "%0"

    def address(self):
        return self._own and self._own.address

    def holder(self):
        return self._own and self._holder_of(self._own)

    def mark_as_driver(self):
        pass

    def conversation(self):
        return self._own and self._own.conversation

    def announce(self, alert):
        self._room.alerts.append(alert)


class HeadlessMemory(Memory):
    """The transport in memory that stands in for the headless one."""

    def peers(self, scope):
        return [self.look(peer.address) for peer in self._room.peers.values() if not peer.pane]


class Room:
    """A repository with peers in memory."""

    def __init__(self, repo, peers=1):
        self.repo = Path(repo)
        self.workspace = locate(repo)
        self.config = Config()
        self.peers = {f"%{n}": Peer(f"%{n}") for n in range(1, peers + 1)}
        self.store = self.open_store()
        self.alerts = []
        self.let_go = []

    @property
    def announced(self):
        """Return the questions that the human was asked to decide."""
        return [alert.text.partition("): ")[2] for alert in self.alerts if alert.kind == "calls_to_decide"]

    def add(self, handle, **address):
        """Add and return a peer: in a pane if the handle is a pane id, and headless otherwise."""
        is_pane = handle.startswith("%")
        peer = Peer(handle, **address) if is_pane else Peer("", transport="headless", name=handle, **address)
        self.peers[handle] = peer
        return peer

    def open_store(self):
        """Open a new connection to the store, as another process would."""
        return Store(store_folder(self.workspace.common_dir))

    def call(self, agent=None, own=None, store=None, **hooks):
        """Return a call by the human, or by the agent with this name. `own` is that agent's own peer."""
        key = f"thread:{agent}" if agent else f"human:{self.workspace.worktree}"
        store = store or self.store
        memory = Memory(self, store, own, **hooks)
        caller = Caller(self.repo, key, human=not agent)
        reach = Reach({"pane": memory, "headless": HeadlessMemory(self, store)}, memory)
        return Call(caller, self.config, self.workspace, store, lambda: reach, wording.say)

    def discuss(self, message="Please look.", by=None, **arguments):
        """Ask for a review, and return once only a peer or a person could move it on."""
        call = by or self.call()
        return pairing.discuss.discuss(call, Ask(message, **arguments), Steps())

    def wait(self, by=None):
        return pairing.wait.wait_reply(by or self.call(), None, Steps())


class Steps(Wait):
    """A wait that lasts for a number of steps instead of a time."""

    def ticks(self, *_):
        return range(1 if self.seconds == 0 else 8)
