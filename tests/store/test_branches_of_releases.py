"""What each release stored on several branches lands on the right branch, and its agreements still hold."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from crossagent import pairing
from crossagent.store.database import MIGRATIONS
from tests.rig.memory import Room
from tests.store.story import Story

FORMATS = range(1, len(MIGRATIONS) + 1)  # so a new format fails here until it has its sample
WITH_AGREEMENTS = FORMATS[1:]  # the first release had no gate, and could review no range of commits


class Sample(Story):
    """The story's repository, with the store that a release left in it."""

    def __init__(self, root, format_):
        super().__init__(root)
        self.play()
        store = root / "repo/.git/crossagent/store.sqlite3"
        store.parent.mkdir()
        dump = Path(__file__).with_name(f"story-format-{format_}.sql").read_text()
        with closing(sqlite3.connect(store)) as connection:
            connection.executescript(dump.replace("/project", str(root)))

    def visit(self, name):
        """Go to the worktree or the branch with this name, and return a room there."""
        self.folder = self.root / name
        if not self.folder.exists():
            self.folder = self.root / "repo"
            self.git("switch", name)
        return Room(self.folder)


def topics(room):
    return {topic.topic for topic in pairing.history.topics(room.call())}


def findings(room):
    return [tracked.finding.message for tracked in pairing.findings.open_findings(room.call())]


def uncovered(room, diff=True):
    result = pairing.check.check(room.call(), diff)
    assert result.covered or result.uncovered
    return [file.path for file in result.uncovered]


@pytest.mark.parametrize("format_", FORMATS)
def test_each_topic_and_finding_is_on_its_branch(tmp_path, format_):
    sample = Sample(tmp_path, format_)
    expected = {
        "main": ({"idea", "landed"}, []),
        "feature": ({"plan", "refunds", "totals"}, ["The total is lost."]),
        "whole": ({"notes"}, []),
        "continued": ({"early", "later"}, ["It began on main."]),
        "final": ({"draft"}, ["It had another name."]),
        "accepted": ({"risky"}, []),
        "side": ({"side", "quoted", "licence"}, []),
        "loose": ({"loose"}, ["It is on no branch."]),
    }
    if format_ in WITH_AGREEMENTS:
        expected |= {"theirs": ({"theirs"}, ["Their flag is wrong."]), "ready": ({"ready"}, [])}
    found = {}
    for name in expected:
        room = sample.visit(name)
        found[name] = (topics(room), findings(room))
    assert found == expected

    room = sample.visit("main")
    sample.git("switch", "--detach")
    assert (topics(room), findings(room)) == (set(), [])
    [waiting] = pairing.escalations.open_escalations(room.call(), everywhere=True)
    assert (waiting.question, waiting.worktree) == ("Which licence?", str(tmp_path / "side"))
    every_topic = pairing.history.topics(room.call(), limit=50, all_branches=True)
    assert {topic.topic for topic in every_topic} == set().union(*(names for names, _ in expected.values()))


@pytest.mark.parametrize("format_", FORMATS)
def test_an_open_topic_goes_on_with_its_plan_and_its_finding(tmp_path, format_):
    room = Sample(tmp_path, format_).visit("feature")
    again = room.discuss("It is on purpose.", topic="totals", pane="%1", diff="main")
    assert (again.topic, again.round) == ("totals", 2)
    [request] = room.peers["%1"].asks
    assert "The total is lost." in request.text and "Please look at plan." in request.text
    assert "It began on main." not in request.text


@pytest.mark.parametrize("format_", WITH_AGREEMENTS)
def test_each_agreement_covers_its_own_change(tmp_path, format_):
    sample = Sample(tmp_path, format_)
    assert uncovered(sample.visit("main"), "main..ready") == []
    assert uncovered(sample.visit("main"), "main..theirs") == ["util.py"]
    assert uncovered(sample.visit("feature"), "main") == ["cart.py"]
    assert uncovered(sample.visit("whole"), "main") == []
    assert uncovered(sample.visit("accepted"), "main") == []
    assert uncovered(sample.visit("loose")) == ["app.py"]
    side = sample.visit("side")
    assert uncovered(side) == ["moved.py"]  # `git commit -a` would take only half of that rename
    sample.git("add", "-A")
    assert uncovered(side) == uncovered(side, "staged") == []


@pytest.mark.parametrize("format_", WITH_AGREEMENTS)
def test_an_agreement_follows_a_rebase_but_covers_no_other_change(tmp_path, format_):
    sample = Sample(tmp_path, format_)
    sample.visit("main")
    for name in ("app.py", "notes.py"):
        sample.edit(name, 14, "check_auth()")
    sample.commit()
    feature = sample.visit("feature")
    sample.git("rebase", "main")
    assert uncovered(feature, "main") == ["cart.py"]

    # Each of these contents was agreed once, but now it drops the line that main has gained.
    main = sample.visit("main")
    sample.git("checkout", "feature@{1}", "--", "app.py")
    sample.git("checkout", "whole", "--", "notes.py")
    assert uncovered(main) == ["app.py", "notes.py"]


@pytest.mark.parametrize("end", ["origin/theirs", "upstream/theirs", "refs/heads/theirs", ".theirs"])
def test_a_range_belongs_to_its_branch_however_that_was_spelled(tmp_path, end):
    sample = Sample(tmp_path, 2)
    with closing(sqlite3.connect(tmp_path / "repo/.git/crossagent/store.sqlite3")) as connection, connection:
        connection.execute("UPDATE rounds SET data = replace(data, 'main..theirs', ?)", [f"main..{end}"])
    assert findings(sample.visit("theirs")) == ["Their flag is wrong."]


@pytest.mark.parametrize("format_", FORMATS)
def test_every_review_can_be_read_and_all_can_be_forgotten(tmp_path, format_):
    room = Sample(tmp_path, format_).visit("main")
    record = pairing.export.records_of_all_branches(room.call())
    for topic in room.store.topics.all():
        assert record.count(f"> Please look at {topic.id}.\n\n**claude") == 1
    pairing.history.forget(room.call())
    assert b"Please look" not in (room.store.folder / "store.sqlite3").read_bytes()
