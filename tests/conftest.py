"""The fixtures that all tests share, and the subsets of the tests that scripts/test runs."""

import contextlib
import os
import threading
from collections import Counter

import pytest
from hypothesis import settings

from crossagent.redaction.scanner import warm_up
from tests.rig import STAND_IN, Rig, until
from tests.rig.human import Human

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

SLOW_TO_START = {"gemini", "opencode", "copilot"}
TYPICAL_SECONDS = {"long": 60, "agents": 5, "contract": 5, "slow": 2}  # of one test with this marker


def pytest_addoption(parser):
    parser.addoption("--subset", choices=("quick", "default", "tmux"), help="run only these tests")


def pytest_configure():
    if not os.environ.get("CROSSAGENT_OFFLINE"):
        pytest.exit("The tests start agents and edit their config. Run them with scripts/test.", 2)


def pytest_xdist_setupnodes():
    """Compile the secret patterns before the workers start, as each would spend seconds on it in a test."""
    warm_up()


def is_in_subset(test, subset):
    """Return whether a test belongs to the named subset. With no name, every test does."""
    markers = {marker.name for marker in test.iter_markers()}
    if subset == "quick":
        return markers.isdisjoint({"agents", "contract", "old_neovim", "rare", "slow"})
    if subset == "default":
        return markers.isdisjoint({"agents", "managers", "old_neovim", "rare"})
    if subset == "tmux":  # to save minutes, a test of every agent is repeated on the two that start fastest
        parameters = test.callspec.id.split("-") if hasattr(test, "callspec") else []
        return "tmux" in markers and SLOW_TO_START.isdisjoint(parameters)
    return True


def expected_seconds(marker):
    """Return the time that a marker states for its test, or else the time that is typical of it."""
    return marker.kwargs.get("seconds", TYPICAL_SECONDS.get(marker.name, 0))


def longest_files_first(tests):
    """Sort whole files by the time that their markers suggest, so that no worker ends long after the rest."""
    seconds = Counter()
    for test in tests:
        seconds[test.path] += max(map(expected_seconds, test.iter_markers()), default=0)
    return sorted(tests, key=lambda test: (-seconds[test.path], test.path))


@pytest.hookimpl(trylast=True)  # after -k and -m have deselected theirs
def pytest_collection_modifyitems(config, items):
    """Deselect the tests that are not in the chosen subset, and put the rest in order."""
    subset = config.getoption("subset")
    config.hook.pytest_deselected(items=[test for test in items if not is_in_subset(test, subset)])
    items[:] = longest_files_first([test for test in items if is_in_subset(test, subset)])


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown():
    """Wait for alerts that are being sent, before the fixtures put the environment back.

    A program that such a thread started at that very moment would fail.
    """
    for thread in threading.enumerate():
        if thread.name == "announce":
            thread.join()


@pytest.fixture
def enter(monkeypatch):
    """Return a function that gives this process a rig's home, folder and tmux server for the test."""

    def enter(rig):
        for name in ("HOME", "TMUX_TMPDIR"):
            monkeypatch.setenv(name, rig.env[name])
        monkeypatch.chdir(rig.repo)
        return rig

    return enter


@pytest.fixture
def rig(enter):
    """Give the test a rig of its own, with no agent in it."""
    with Rig() as fresh:
        yield enter(fresh)


@pytest.fixture
def only(rig):
    """Return a function that cuts the rig's PATH down to the named programs."""
    return rig.only


@pytest.fixture(scope="module")
def agent(request):
    """Name the agent that `human` pairs with: Claude Code in a module marked `agents`, else the stand-in."""
    return "claude" if request.node.get_closest_marker("agents") else STAND_IN


@pytest.fixture(scope="module")
def stage(agent):
    """Start the agent once for all of a module's tests, and give the human who pairs with it."""
    with Rig() as shared:
        yield Human(shared, shared.start(agent))


@pytest.fixture
def human(stage, agent, enter):
    """Return the stage's human, with a clean repository and an idle peer.

    The peer is started again only if an earlier test left it unfit.
    """
    rig = enter(stage.rig)
    stage.forget()
    rig.run("sh", "-c", "git reset -q --hard && git clean -qfd && git checkout -q main")
    # A screen shows work for a moment after the turn's end, and a new agent would lack the stage's flags.
    with contextlib.suppress(TimeoutError):
        until(lambda: stage.peer_state() != "busy", 5)
    if stage.peer_state() != "idle":
        rig.run("tmux", "kill-pane", "-t", stage.peer.pane, check=False)
        stage.peer = rig.start(agent)
    stage.sees("idle")
    stage.peer.model.reset()
    return stage


@pytest.fixture
def peer(human):
    """Return the agent that `human` pairs with."""
    return human.peer
