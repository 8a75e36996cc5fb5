import time

import pytest

from tests.rig.branches import BASE, edit
from tests.rig.memory import Room
from tests.rig.repository import Repo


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
