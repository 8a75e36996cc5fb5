"""The driver's own server, as the only process alive, passes on a review that the driver left pending."""

import signal

import pytest

from crossagent.model.notes import Note
from crossagent.store import Store
from tests.rig import SERVE, STAND_IN, Call, Held, Rig, review, until
from tests.rig.headless import configure

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def rig():
    with Rig() as rig:
        rig.alerts = rig.root / "alerts"
        rig.alerts.touch()
        configure(rig, notify={"command": ["sh", "-c", f'echo "$1" >> {rig.alerts}']})
        rig.peer = rig.start(STAND_IN, SERVE)
        rig.store = Store(rig.repo / ".git/crossagent")
        yield rig


def leave_pending(rig):
    """Return a driver that has ended its turn on `pending`, the review's id, and the peer's held answer."""
    driver = rig.start_stand_in_with_own_model()
    held = Held(review("OBJECT", "- [error] app.py:2 Wrong."))
    rig.peer.model.will(held)
    [result] = driver.drive(Call("discuss", {"message": "Look.", "pane": rig.peer.pane, "timeout_ms": 0}))
    assert result["status"] == "pending"
    until(held.reached.is_set)
    driver.await_rest()
    return driver, result["id"], held


def is_held_by_draft(request):
    return request.tells_of and request.why.cause == Note("draft")


def notices(driver):
    return [ask.text for ask in driver.model.asks if "has ended, and you have not read it" in ask.text]


@pytest.mark.rare
def test_it_reaches_the_driver_after_a_draft_and_never_another_conversation(rig):
    driver, id_, held = leave_pending(rig)
    driver.type("half a thought")
    held.release()
    until(lambda: any(is_held_by_draft(request) for request in rig.store.requests.unfinished()))
    assert notices(driver) == []
    driver.submit("half a thought")
    [notice] = until(lambda: notices(driver), 30, driver.screen)
    assert (f'`wait_reply` with id "{id_}"' in notice, "half a thought" in notice) == (True, False)
    driver.await_rest()

    rig.peer.model.will(held := Held(review()))
    again = Call("discuss", {"message": "Again.", "timeout_ms": 0})
    read, result = driver.drive(Call("wait_reply", {"id": id_}), again)
    assert (read["verdict"], result["status"], rig.alerts.read_text()) == ("OBJECT", "pending", "")
    driver.await_rest()
    driver.enter("/clear")
    until(lambda: "Done." not in driver.screen())
    held.release()
    until(lambda: f"Review {result['id']} did not reach its driver" in rig.alerts.read_text())
    assert len(notices(driver)) == 1
    rig.tmux("kill-pane", "-t", driver.pane)


def test_it_reaches_a_driver_that_asked_in_its_shell_from_another_worktree(rig):
    other = rig.root / "other"
    rig.run("git", "worktree", "add", "-q", str(other))
    driver = rig.start_stand_in_with_own_model()
    rig.peer.model.will(held := Held(review("OBJECT", "- [error] app.py:2 Wrong.")))
    command = f"cd {other} && crossagent discuss --pane {rig.peer.pane} --timeout-ms 0 Look."
    task = driver.begin(Call("ping", {}), Call("shell", {"command": command}))  # ping starts its server
    until(lambda: "Do you want to proceed?" in driver.screen())
    rig.tmux("send-keys", "-t", driver.pane, "Enter")
    driver.finish(task)
    until(held.reached.is_set)
    held.release()
    [notice] = until(lambda: notices(driver), 30, driver.screen)
    assert "OBJECT" in notice
    driver.await_rest()
    rig.tmux("kill-pane", "-t", driver.pane)


@pytest.mark.parametrize(
    "how", ["its pane closes", pytest.param("it ends its server", marks=pytest.mark.long)]
)
def test_a_driver_that_leaves_first_has_the_human_told(rig, how):
    driver, id_, held = leave_pending(rig)
    if how == "it ends its server":
        rig.process_with("serve").send_signal(signal.SIGTERM)
    else:
        rig.tmux("kill-pane", "-t", driver.pane)
    until(lambda: f"The driver has left without review {id_}" in rig.alerts.read_text())
    held.release()
    assert "OBJECT" in rig.crossagent("wait", id_).stdout
    rig.run("tmux", "kill-pane", "-t", driver.pane, check=False)
