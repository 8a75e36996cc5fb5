"""A seeded walk of several processes through one store: they step, cancel and are killed, in any order.

Wherever a transport call lets another process in, one may: it runs to its end, or is killed, before the first
goes on with what it saw.
"""

import random
import re
from collections import Counter

import pytest

from crossagent import pairing
from crossagent.config import Config
from crossagent.model.notes import Note
from crossagent.model.requests import Answered, Cancelled, Queued, Request
from crossagent.pairing.asking import Ask
from crossagent.waiting import Wait
from tests.rig import Fail, Say, review
from tests.rig.memory import Room


class Killed(BaseException):
    pass


class Walk:
    def __init__(self, repo, seed):
        self.room, self.dice, self.seen = Room(repo, peers=2), random.Random(seed), Counter()
        self.idle_stores = [self.room.open_store() for _ in range(3)]
        self.said = {}  # by nonce
        self.cancelled = set()
        for peer in self.room.peers.values():
            peer.thinks = True

    def act(self):
        if self.dice.random() < 0.25:
            return self.answer(self.dice.choice([*self.room.peers.values()]))
        store = self.idle_stores.pop(self.dice.randrange(len(self.idle_stores)))
        action = self.dice.choices((self.ask, self.step, self.cancel), (1, 14, 0.4))[0]
        try:
            action(lambda name=None: self.room.call(name, store=store, meanwhile=self.meanwhile))
        except Killed:
            self.seen["kills"] += 1
            store.close()
        self.idle_stores.append(store)

    def meanwhile(self):
        # Now and then it stalls for long enough that its request is answered and sent again.
        for _ in range(self.dice.choices((0, 1, 2, 15), (12, 3, 2, 1))[0] if self.idle_stores else 0):
            self.seen["races"] += 1
            self.act()
        if self.dice.random() < 0.15:
            raise Killed

    def ask(self, call):
        self.seen["asked"] += 1
        name = f"job-{self.seen['asked']}"
        panel = self.dice.choice((["%1"], ["%2"], ["%1", "%2"]))
        pairing.discuss.discuss(call(name), Ask(name, panel=panel), Wait(0))

    def step(self, call):
        if unfinished := self.room.store.requests.unfinished():
            pairing.requests.advance(call(), self.dice.choice(unfinished).id)

    def cancel(self, call):
        if unfinished := self.room.store.requests.unfinished():
            self.cancelled.add(round_ := self.dice.choice(unfinished).round)
            pairing.cancel.cancel(call(), round_)

    def answer(self, peer):
        """A peer that is asked for a proper block answers about the last job that it was given."""
        if peer.is_busy:
            job = next(found[0] for ask in reversed(peer.asks) if (found := re.search(r"job-\d+", ask.text)))
            about = f"{job} by {peer.pane}"
            step = self.dice.choices((review("AGREE", about), Say(about), Fail()), (4, 4, 1))[0]
            self.said[peer.claim[1]] = step
            peer.answer(step)

    def finish(self):
        for _ in range(500):
            for peer in self.room.peers.values():
                self.answer(peer)
            pairing.requests.attend(self.room.call())
            if not self.room.store.requests.unfinished():
                return
        raise AssertionError("a request that nothing ends")


def test_nothing_is_lost_sent_twice_or_given_to_the_wrong_request(repo):
    seen = Counter()
    for seed in range(25):
        walk = Walk(repo.path, seed)
        for _ in range(50):
            walk.act()
        walk.finish()
        store = walk.room.store
        for peer in walk.room.peers.values():
            jobs = [job for ask in peer.asks for job in re.findall(r"job-\d+", ask.text)]
            assert len({ask.nonce for ask in peer.asks}) == len(peer.asks) and len(set(jobs)) == len(jobs), (
                seed
            )
        for request in store.requests.all():
            round_, said = store.rounds.get(request.round), walk.said.get(request.nonce)
            seen[request.state] += 1
            assert round_.finished, seed
            if request.state == "cancelled":
                assert round_.id in walk.cancelled, seed
            elif request.state == "failed":
                assert isinstance(said, Fail), seed
            else:
                assert request.answer.rationale == f"{round_.message} by {request.peer.pane}", seed
                agreed = isinstance(said, Say) and "AGREE" in said.text
                assert request.answer.verdict == ("AGREE" if agreed else "UNPARSED"), seed
        seen += walk.seen
        pairing.history.forget(walk.room.call())
    assert min(seen[outcome] for outcome in ("kills", "races", "answered", "failed", "cancelled")) > 10, seen


class UnrulyWalk(Walk):
    """Its peers forget conversations, drop attached files, run out of quota, exit, and seldom conclude."""

    def __init__(self, repo, seed):
        super().__init__(repo, seed)
        self.room.add("%3", harness="spare").thinks = True
        self.room.config = Config(peer={"scripted": {"agent": "scripted", "fallback": "spare"}})
        for peer in self.room.peers.values():
            peer.can_resume = self.dice.random() < 0.5

    def answer(self, peer):
        if not peer.is_busy:
            return
        peer.turns[peer.claim[1]].incomplete = self.dice.random() < 0.25
        steps = (review(), Say("No verdict."), Say(""), Fail(), Note("out_of_quota"))
        peer.answer(self.dice.choices(steps, (1, 8, 1, 1, 1))[0])
        if self.dice.random() < 0.2:
            peer.clear()
        peer.is_gone = self.dice.random() < 0.1

    def ask(self, call):
        for peer in self.room.peers.values():
            peer.is_gone = False
        super().ask(call)


def test_whatever_fails_a_round_ends_and_costs_a_peer_at_most_three_turns(repo):
    seen = Counter()
    for seed in range(15):
        walk = UnrulyWalk(repo.path, seed)
        for _ in range(50):
            walk.act()
        walk.finish()
        for peer in walk.room.peers.values():
            turns_by_round = Counter(ask.round for ask in peer.asks)
            assert max(turns_by_round.values(), default=0) <= 3, seed
            seen.update(turns_by_round.values())
        seen["fallbacks"] += len(walk.room.peers["%3"].asks)
        pairing.history.forget(walk.room.call())
    assert min(seen[outcome] for outcome in (1, 2, 3, "fallbacks")) > 3, seen


def test_a_peer_that_cannot_resume_is_asked_whole_once_more_and_its_words_are_kept(room):
    peer = room.peers["%1"]
    peer.can_resume = False
    peer.will(Say("The sign is wrong."), Say("Which request?"), Say("Still the sign."))
    room.discuss("Look at the sign.")
    result = room.wait()
    assert (result.verdict, result.rationale) == ("UNPARSED", "The sign is wrong.\n\nStill the sign.")
    assert ["Look at the sign." in ask.text for ask in peer.asks] == [True, False, True]


def test_an_answer_is_kept_when_the_request_for_its_block_fails(room):
    room.peers["%1"].will(Say("The sign is wrong."), Fail())
    result = room.discuss()
    assert (result.verdict, result.rationale) == ("UNPARSED", "The sign is wrong.")
    assert "had an API error" in result.warnings[0]


@pytest.mark.parametrize("stage", ["queued", "sending"])
def test_an_answer_is_kept_when_the_peer_exits_before_it_is_asked_for_its_block(room, stage):
    peer = room.peers["%1"]
    peer.thinks = True
    room.discuss()
    peer.answer(Say("The sign is wrong."))

    def exit_at_that_stage():
        [request] = room.store.requests.all()
        peer.is_gone |= (request.attempt, request.state) == (2, stage)

    peer.is_gone = stage == "queued"
    result = room.wait(room.call(meanwhile=exit_at_that_stage))
    assert (result.verdict, result.rationale, len(peer.asks)) == ("UNPARSED", "The sign is wrong.", 1)
    assert "exited" in result.warnings[0]


def test_a_stage_cannot_be_skipped_nor_an_end_undone(room):
    queued = Request(purpose="review", peer=room.peers["%1"].address, worktree="")
    with pytest.raises(AssertionError):
        queued.moved(Answered())
    with pytest.raises(AssertionError):
        queued.moved(Cancelled()).moved(Queued())


def test_an_older_look_at_the_peer_does_not_call_the_human_to_a_dialog_twice(room):
    peer = room.peers["%1"]
    peer.thinks = True
    room.discuss()
    peer.waits_on = Note("retrying")

    def another_process_sees_a_dialog():
        peer.waits_on = Note("dialog")
        room.wait(room.call(store=room.open_store()))

    room.wait(room.call(meanwhile=another_process_sees_a_dialog))
    assert [alert.kind for alert in room.alerts] == ["calls_to_dialog"]
