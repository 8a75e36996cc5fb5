import contextlib
import os
import threading

import pytest
from hypothesis import settings

from tests.rig import Rig, until
from tests.rig.human import Human

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_configure():
    if not os.environ.get("CROSSAGENT_OFFLINE"):
        pytest.exit("The tests start agents and edit their config. Run them with scripts/test.", 2)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown():
    """Fixtures put the environment back, which fails a program that a thread starts at that moment."""
    for thread in threading.enumerate():
        if thread.name == "announce":
            thread.join()


@pytest.fixture
def enter(monkeypatch):
    """Makes a rig this process's home, folder and tmux server."""

    def enter(rig):
        for name in ("HOME", "TMUX_TMPDIR"):
            monkeypatch.setenv(name, rig.env[name])
        monkeypatch.chdir(rig.repo)
        return rig

    return enter


@pytest.fixture
def rig(enter):
    with Rig() as fresh:
        yield enter(fresh)


@pytest.fixture
def only(rig):
    return rig.only


@pytest.fixture(scope="module")
def agent():
    """The agent that `human` pairs with. A module overrides this to try others."""
    return "claude"


@pytest.fixture(scope="module")
def stage(agent):
    with Rig() as shared:
        yield Human(shared, shared.start(agent))


@pytest.fixture
def human(stage, enter):
    """A clean repository and an idle real agent, which is started again only if a test left it unfit."""
    rig = enter(stage.rig)
    stage.forget()
    rig.run("sh", "-c", "git reset -q --hard && git clean -qfd && git checkout -q main")
    # A screen shows work for a moment after the turn's end, and a new agent would lack the stage's flags.
    with contextlib.suppress(TimeoutError):
        until(lambda: not (seen := stage.listed()) or seen.state != "busy", 5)
    listed = stage.listed()
    if not listed or listed.state != "idle":
        rig.run("tmux", "kill-pane", "-t", stage.peer.pane, check=False)
        stage.peer = rig.start(stage.peer.name)
    stage.sees("idle")
    stage.peer.model.reset()
    return stage


@pytest.fixture
def peer(human):
    return human.peer
