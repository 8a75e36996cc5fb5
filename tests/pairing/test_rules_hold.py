"""A seeded walk through all that drivers, peers and the human can do, on the real store and core.

Only the panes are left out: the walk plays the courier's part, by the same calls that the courier makes.
"""

import shutil
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from crossagent import pairing
from crossagent.agents.base import Turn
from crossagent.config import Config
from crossagent.pairing import Caller, ledger, receiving
from crossagent.protocol.proposal import Proposal
from crossagent.protocol.records import Positions
from crossagent.protocol.state import Round, Seat

SEATS = [Seat(socket="/nonexistent", server="1", pane=f"%{n}", harness="claude", pid=0) for n in (1, 2)]
REPLIES = [
    f"REVIEW: x\nVERDICT: {verdict}" for verdict in ("ADJUST", "OBJECT", "OBJECT", "AGREE", "ESCALATE")
]
drivers = st.sampled_from(["a", "a", "a", "b"])
which = st.integers(0, 3)


class Pairing(RuleBasedStateMachine):
    deadlocks = 0

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        (self.folder / ".git").mkdir()
        (self.folder / ".git/HEAD").write_text("ref: refs/heads/main\n")
        self.human = Caller(self.folder, Config(), human=True)
        self.store = self.human.store
        self.verdicts = Counter()  # by topic, counted here and not by the core
        self.decided = {}

    def driver(self, name):
        caller = Caller(self.folder, Config(), human=False, thread=name)
        caller.pane = None
        return caller

    def propose(self, name, message, kind="plan", topic=None, seats=SEATS[:1]):
        caller = self.driver(name)
        return ledger.admit(
            self.store,
            Proposal(caller.driver, caller.worktree, "main", kind, message, message, seats, 3, topic),
        )

    def pick(self, rows, n):
        return rows[n % len(rows)] if rows else None

    @rule(
        name=drivers,
        kind=st.sampled_from(["plan", "plan", "question"]),
        topic=st.sampled_from([None, None, "x", "t1"]),
        seats=st.sampled_from([SEATS[:1], SEATS[:1], SEATS[1:], SEATS]),
    )
    def discuss(self, name, kind, topic, seats):
        outcome = self.propose(name, "message", kind, topic, seats)
        if isinstance(outcome, Round):
            assert not self.store.open_escalation(outcome.driver)
            ledger.mark_read(self.store, outcome.id)

    @rule(n=which)
    def send(self, n):
        request = self.pick(self.store.requests.where("unfinished"), n)
        if request and request.state == "queued" and ledger.update(self.store, request, state="sending"):
            round_ = self.store.rounds.get(request.round)
            assert not [
                each for each in self.store.escalations.where("open") if each.driver.key == round_.driver
            ]
            assert self.verdicts[round_.topic] < 3, "a fourth round was sent"

    @rule(
        n=which, text=st.sampled_from([*REPLIES, "no block"]), fails=st.sampled_from([None] * 5 + ["crashed"])
    )
    def reply(self, n, text, fails):
        self.send(n)
        request = self.pick(self.store.requests.where("unfinished"), n)
        if request and request.state == "sending":
            for _ in range(2):  # two processes may see the same reply
                receiving.record_turn(
                    self.store, Config(), request, Turn("c", {}, True, {"only": text}, fails)
                )
        self.count_rounds()

    @rule(name=drivers, texts=st.lists(st.sampled_from(REPLIES[:3]), min_size=1, max_size=4))
    def argue(self, name, texts):
        for text in texts:
            for _ in range(2):  # the first call may only return the last review
                self.discuss(name, "plan", None, SEATS[:1])
            self.reply(-1, text, None)

    @rule(n=which)
    def time_out(self, n):
        if request := self.pick(self.store.requests.where("unfinished"), n):
            receiving.record_failure(self.store, Config(), request, "could not be reached")
        self.count_rounds()

    @rule(n=which)
    def cancel(self, n):
        if round_ := self.pick(self.store.rounds.where("NOT finished"), n):
            pairing.cancel(self.human, round_.id)
        self.count_rounds()

    @rule(name=drivers)
    def escalate(self, name):
        assert pairing.escalate(self.driver(name), Positions(question="Which?")).status == "open"

    @rule(n=which, decision=st.sampled_from(["accept", "reject", "answer"]), relayed=st.booleans())
    def decide(self, n, decision, relayed):
        if tracked := self.pick(self.store.escalations.where("TRUE ORDER BY open DESC"), n):
            by = self.driver(tracked.driver.key.removeprefix("thread:")) if relayed else self.human
            result = pairing.decide(by, tracked.id, decision, "Words.", "cli")
            first = self.decided.setdefault(tracked.id, (decision, "relayed" if relayed else "cli"))
            assert (result.decision, result.decided_via) == first

    @rule()
    def restart(self):
        self.store.close()

    def count_rounds(self):
        reviews = [pairing.review(self.human, each.id) for each in self.store.rounds.where("finished")]
        self.verdicts = Counter(each.topic for each in reviews if each.verdict not in (None, "UNPARSED"))

    @invariant()
    def decisions_stand(self):
        stored = {each.id: each.escalation for each in self.store.escalations.where("NOT open")}
        assert {id_: (each.decision, each.decided_via) for id_, each in stored.items()} == self.decided

    @invariant()
    def three_rounds_end_a_topic_or_bring_in_the_human(self):
        for id_, count in self.verdicts.items():
            assert count <= 3
            if count == 3 and self.store.topics.get(id_).status == "open":
                assert self.store.escalations.first("topic = ? AND open", id_)
                Pairing.deadlocks += 1

    def teardown(self):
        """Whatever the state, a driver that does as `next` says can send again."""
        for name in "ab":
            for _ in range(12):
                outcome = self.propose(name, "fresh")
                if not isinstance(outcome, Round):
                    pairing.decide(self.driver(name), None, "accept", "Go.", "relayed")
                elif outcome.message == "fresh":
                    break
                else:
                    pairing.cancel(self.driver(name), outcome.id)
            else:
                raise AssertionError("a lock that nothing clears")
        self.store.close()
        shutil.rmtree(self.folder)


@pytest.mark.slow
def test_the_rules_hold_whatever_happens():
    run_state_machine_as_test(Pairing, settings=settings(max_examples=60, stateful_step_count=30))
    assert Pairing.deadlocks, "the walk never reached the cap"
