"""Real agents show the form for an accept of code, and only a deliberate "Yes" confirms it."""

import contextlib

import pytest

from crossagent import pairing
from tests.rig import SERVE, Call, review, until
from tests.rig.human import Human

pytestmark = pytest.mark.agents

ACCEPT = Call("relay_decision", {"decision": "accept", "note": "Fine."})
# The keys that choose "Yes", each with what the screen then shows.
KEYS_FOR_YES = {
    "claude": {"Right": "◯ Yes", "Down": "❯ ◯ Yes", "Space": "▸ Yes"},
    "codex": {"Down": "› 2. Yes"},
    "copilot": {"Down": "❯ Yes"},
}


def driver_in_dispute(rig, agent, *flags):
    """Start a driver whose change a peer has objected to, and which has then escalated another matter."""
    driver = rig.start(agent, SERVE, flags)
    peer = rig.start_stand_in_with_own_model()
    peer.model.will(review("OBJECT"))
    (rig.repo / "app.py").write_text("def add(a, b):\n    return a - b\n")
    driver.await_tools()
    *_, raised = driver.drive(
        Call("discuss", {"message": "Look.", "diff": True, "pane": peer.pane}),
        Call(
            "escalate",
            {"question": "May I name the flag --fast? " * 9, "driver": "Yes. " * 50, "peer": "No. " * 50},
        ),
    )
    assert raised["covers"] == ["app.py"]
    driver.await_rest()
    return driver


def open_form(driver):
    """Have the driver relay an accept, wait for the form, and return the driver's task."""
    driver.await_rest()
    task = driver.begin(ACCEPT)
    driver.shows("No, decide nothing", 60)
    return task


def press_until(driver, key, has_worked):
    """Press a key until it has worked. A form may drop a key that comes as it opens, or need it twice."""
    for _ in range(6):
        driver.keys(key)
        with contextlib.suppress(TimeoutError):
            return until(has_worked, 5)
    raise TimeoutError(driver.screen())


@pytest.mark.parametrize("agent", KEYS_FOR_YES)
def test_enter_alone_decides_nothing_and_yes_covers_the_code(rig, agent):
    driver = driver_in_dispute(rig, agent)
    rig.tmux("resize-window", "-t", driver.pane, "-x", "80", "-y", "24")
    task = open_form(driver)
    assert "overrules the peer's verdict, and lets app.py be" in driver.screen()
    assert "Question: May I name the flag" in driver.screen()
    press_until(driver, "Enter", task.done.is_set)
    [result] = driver.finish(task)
    assert (result["status"], "Nothing is decided" in result["next"]) == ("open", True)

    task = open_form(driver)
    for key, text in KEYS_FOR_YES[agent].items():
        press_until(driver, key, lambda text=text: text in driver.screen())
    press_until(driver, "Enter", task.done.is_set)
    assert driver.finish(task)[0]["decided_via"] == "form"
    assert pairing.check.check(Human(rig).caller).covered == ["app.py"]


@pytest.mark.parametrize(
    ("agent", "flags"),
    [
        ("codex", ["--dangerously-bypass-approvals-and-sandbox"]),
        ("copilot", ["--autopilot", "--allow-all", "--max-autopilot-continues", "0"]),
    ],
)
def test_a_client_that_answers_by_itself_decides_nothing(rig, agent, flags):
    [result] = driver_in_dispute(rig, agent, *flags).drive(ACCEPT)
    assert (result["status"], "Nothing is decided" in result["next"]) == ("open", True)
