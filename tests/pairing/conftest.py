import time

import pytest

from tests.rig.branches import BASE, edit
from tests.rig.memory import Room
from tests.rig.repository import Repo
from tests.rig.turns import GIT_DATES, TurnTaker


@pytest.fixture
def repo(tmp_path):
    repo = Repo.create(tmp_path / "repo")
    repo.commit({"app.py": "def add(a, b):\n    return a + b\n"})
    return repo


@pytest.fixture
def room(repo):
    return Room(repo.path)


@pytest.fixture
def peer(room):
    return room.peers["%1"]


@pytest.fixture
def agreed(room, repo):
    """The branch `work` has two agreed hunks in a.py, not yet committed."""
    repo.commit({"a.py": BASE})
    repo.git("switch", "-qc", "work")
    edit(repo, 10, "mine ten")
    edit(repo, 40, "mine forty")
    assert room.discuss(diff=True).verdict == "AGREE"


@pytest.fixture
def sleep(monkeypatch):
    """Set the clock back a year, and return a function that moves it on by some hours."""
    slept = []
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + (sum(slept) - 365 * 24) * 3600)
    return slept.append


@pytest.fixture
def on_a_branch(repo):
    """The branch `work` is checked out, and main has a.py and b.py."""
    repo.commit({"a.py": BASE, "b.py": BASE})
    repo.git("switch", "-qc", "work")


@pytest.fixture
def driver(room, repo, monkeypatch):
    """A driver in a repository where `auto` is on. An error in a hook fails the test."""

    def fail(message, *_):
        if message.startswith(("no reminder", "no greeting")):
            raise

    monkeypatch.setattr("crossagent.pairing.reminders.log.debug", fail)
    room.store.markers.set_auto(True)
    return TurnTaker(room, repo)


@pytest.fixture
def earlier_commits(monkeypatch):
    """Date the commits that set a test up, as git's times are too coarse to tell them from the turn's."""
    for variable in GIT_DATES:
        monkeypatch.setenv(variable, "2020-01-01T00:00:00Z")
