import pytest

from tests.headless.asking import Asker
from tests.rig import Rig


@pytest.fixture
def rig(enter):
    with Rig(terminal=None) as fresh:
        yield enter(fresh)


@pytest.fixture
def asker(rig, monkeypatch):
    """Sets up a headless peer, named `mine`, from an agent and more keys for its table."""
    return lambda agent, **table: Asker(rig, monkeypatch, agent, table)
