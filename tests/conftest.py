import os

import pytest
from hypothesis import settings

from tests.rig import Rig

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_configure():
    if not os.environ.get("CROSSAGENT_OFFLINE"):
        pytest.exit("The tests start agents and edit their config. Run them with scripts/test.", 2)


@pytest.fixture
def rig(monkeypatch):
    """A fresh rig, which is also this process's home, folder and tmux server."""
    with Rig() as fresh:
        for name in ("HOME", "TMUX_TMPDIR"):
            monkeypatch.setenv(name, fresh.env[name])
        monkeypatch.chdir(fresh.repo)
        yield fresh
        monkeypatch.undo()
