"""A team's routine work on the same few files, which fills a store through the product's own calls."""

from itertools import count

from crossagent import pairing
from crossagent.pairing.findings import Answer
from tests.bench.timing import timed
from tests.rig import review
from tests.rig.memory import Room
from tests.rig.repository import Repo

_FILES = ("api.py", "jobs.py", "models.py")
_LINES = 120


class Routine:
    """A driver with a peer that remembers nothing, so that each request holds all that the store adds."""

    def __init__(self, folder):
        self.repo = Repo.create(folder)
        self.repo.commit(
            {path: "".join(f"value_{line:03} = compute(0)\n" for line in range(_LINES)) for path in _FILES}
        )
        self.room = Room(folder)
        self.peer = self.room.peers["%1"]
        self.numbers = count(10_000)  # they all have five digits, so that messages keep their length

    def feature(self):
        """Build a feature in five topics: a plan, a question, and three commits.

        It leaves a note on the plan, a note on the code, a dismissed warning and a decision by the human.
        """
        number = next(self.numbers)
        self.discuss(
            review("AGREE", f"- [note] {_FILES[0]}:1 Step {number} could be simpler."),
            kind="plan",
            task=f"Build feature {number}.",
        )
        self.discuss(review(), kind="question")

        place = self.edit()
        self.discuss(review("AGREE", f"- [note] {place} Value {number} has no test."), diff=True)
        self.repo.commit()

        place = self.edit()
        result = self.discuss(review("ADJUST", f"- [warning] {place} Value {number} is large."), diff=True)
        dismissal = Answer(id=result.findings[-1].id, state="dismissed", reason="It is meant to be.")
        self.discuss(review(), diff=True, answers=[dismissal])
        self.repo.commit()

        self.edit()
        result = self.discuss(review("ESCALATE", f"QUESTION: May value {number} change?"), diff=True)
        pairing.escalations.decide(self.room.call(), result.escalation.id, "accept", "It may.", "cli")
        pairing.escalations.take_unheard(self.room.call("driver"))
        self.repo.commit()

    def edit(self):
        """Give one line a new value, and return its location. In time each line has its turn."""
        number = next(self.numbers)
        path = _FILES[number % len(_FILES)]
        line = number * 37 % (_LINES - 7)
        lines = (self.repo.path / path).read_text().splitlines(keepends=True)
        lines[line + 3] = f"value_{line + 3:03} = compute({number})\n"
        self.repo.write(path, "".join(lines))
        return f"{path}:{line + 4}"

    def discuss(self, answer, **ask):
        self.peer.clear()
        self.peer.will(answer)
        result = self.room.discuss(f"Look at {next(self.numbers)}.", by=self.room.call("driver"), **ask)
        assert result.sent and result.verdict, result
        return result

    def request_bytes(self):
        """Build one more feature, and return the size of its longest request."""
        self.peer.asks.clear()
        self.feature()
        return max(len(ask.text.encode()) for ask in self.peer.asks)

    def time_discuss(self):
        self.edit()
        seconds = timed(lambda: self.discuss(review(), diff=True))
        self.repo.commit()
        return seconds

    def time_check(self, is_agreed=True):
        self.edit()
        if is_agreed:
            self.discuss(review(), diff=True)

        def check():
            assert pairing.check.check(self.room.call("driver")).passed == is_agreed

        seconds = timed(check)
        self.repo.git("restore", ".")
        return seconds
