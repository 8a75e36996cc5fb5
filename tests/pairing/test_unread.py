"""A review that nobody has collected reaches its driver, or else the human."""

import pytest

from crossagent import pairing
from crossagent.model.notes import Note
from crossagent.model.turns import Turn
from tests.rig import review
from tests.rig.memory import Steps

OBJECTION = review("OBJECT", "- [error] app.py:2 The peer's own words.\n- [warning] app.py:1 Odd.")


@pytest.fixture(autouse=True)
def no_head_start(monkeypatch):
    monkeypatch.setattr(pairing.unread, "HEAD_START_SECONDS", 0)
    monkeypatch.setattr(pairing.unread, "PANELESS_SECONDS", 0)


def leave_pending(room, call, answer=OBJECTION):
    """Have a driver get `pending`, and the peer answer after that."""
    peer = room.peers["%1"]
    peer.thinks = True
    assert room.discuss(by=call, refs=["app.py"], pane="%1").status == "pending"
    peer.answer(answer)


def attend(room):
    """Work as a server does between calls, and return whether there is more to do."""
    return [pairing.requests.attend(room.call()) for _ in range(6)][-1]


def to_read(room):
    [found] = pairing.status.status(room.call(), lambda _: room.call(), lambda _: (False, False, []))
    return [(item.text, item.next) for item in found.waiting if item.kind == "review"]


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (OBJECTION, "OBJECT from scripted %1 (findings: 2, errors: 1)"),
        (review(), "AGREE from scripted %1"),
        (Note("out_of_quota"), "the request to scripted %1 failed"),
    ],
)
def test_an_idle_driver_is_told_once(room, driver, answer, outcome):
    leave_pending(room, driver.call, answer)
    assert not attend(room)
    [notice] = driver.own.asks
    assert notice.text.splitlines()[1:] == [
        f"Review r1 has ended, and you have not read it: {outcome}.",
        'Call crossagent\'s `wait_reply` with id "r1", and do what its `next` says.',
    ]
    assert (room.alerts, to_read(room), room.wait(driver.call).id) == ([], [], "r1")
    pairing.history.forget(room.call(), "t1")
    assert room.store.requests.all() == []


def test_a_call_that_waits_has_a_head_start(room, driver, monkeypatch):
    monkeypatch.setattr(pairing.unread, "HEAD_START_SECONDS", 60)
    leave_pending(room, driver.call)
    assert (attend(room), driver.own.asks, to_read(room)) == (True, [], [])


@pytest.mark.parametrize("is_queued", [False, True])
def test_a_driver_that_collects_it_first_is_not_told(room, driver, is_queued):
    leave_pending(room, driver.call)
    if is_queued:
        pairing.requests.advance(room.call(), "q1")
        pairing.unread.pass_on(room.call())
    work = driver.own.turns["its own"] = Turn()
    assert (attend(room), to_read(room)) == (True, [])
    assert room.wait(driver.call).verdict == "OBJECT"
    work.ended = True
    assert (attend(room), driver.own.asks, room.alerts) == (False, [], [])


@pytest.mark.parametrize("why", ["gone", "no pane", "no conversation", "its turn fails"])
def test_else_the_human_is_told_and_it_waits_for_them_until_read(room, driver, sleep, why):
    if why == "no conversation":
        driver.own.conversation = None
    call = room.call("driver") if why == "no pane" else driver.call
    leave_pending(room, call)
    driver.own.is_gone = why == "gone"
    driver.own.will(Note("out_of_quota"))
    assert not attend(room)
    [alert] = room.alerts
    assert alert.text.startswith("Review r1 did not reach its driver (crossagent wait r1): OBJECT from")

    pairing.findings.resolve_finding(room.call(), "f1", "dismissed")
    sleep(72)
    pairing.findings.resolve_finding(room.call(), "f2", "dismissed")
    assert (room.store.folder / "attention").read_text() == ""
    assert to_read(room) == [
        ("Read r1, which its driver has not: OBJECT · Please look.", "crossagent wait r1")
    ]
    assert pairing.wait.wait_reply(room.call(), "r1", Steps()).verdict == "OBJECT"
    assert (to_read(room), (room.store.folder / "attention").exists()) == ([], False)
    assert not room.store.rounds.get("r1").read  # so a driver that is resumed still gets it


@pytest.mark.parametrize("is_gone", [False, True])
def test_status_shows_it_where_no_process_was_left_to_pass_it_on(room, driver, is_gone):
    leave_pending(room, driver.call)
    driver.own.is_gone = is_gone
    assert (len(to_read(room)), driver.own.asks) == (1, [])


def test_it_no_longer_waits_once_another_driver_has_gone_on_with_the_topic(room, driver, peer, sleep):
    leave_pending(room, driver.call)
    driver.own.is_gone = True
    attend(room)
    sleep(12)
    peer.thinks = False
    assert room.discuss("Fixed.", by=room.call("next", room.add("%8")), topic="t1").round == 2
    assert to_read(room) == []


def test_an_escalation_calls_the_human_only_once(room, driver):
    leave_pending(room, driver.call, review("ESCALATE", "QUESTION: Drop it?"))
    driver.own.is_gone = True
    attend(room)
    assert ([alert.kind for alert in room.alerts], to_read(room)) == (["calls_to_decide"], [])


@pytest.mark.parametrize("answer", [OBJECTION, review("ESCALATE", "QUESTION: Drop it?")])
def test_a_driver_that_exits_on_a_finished_review_raises_one_alert(room, driver, answer):
    leave_pending(room, driver.call, answer)
    pairing.requests.advance(room.call(), "q1")
    pairing.unread.announce_leaving(driver.call)
    assert len(room.alerts) == 1
    driver.own.is_gone = True
    attend(room)
    assert len(room.alerts) == 1


def test_a_driver_that_exits_during_a_review_raises_an_alert_at_once(room, driver):
    leave_pending(room, driver.call)
    pairing.unread.announce_leaving(driver.call)
    assert [alert.kind for alert in room.alerts] == ["left_unread"]
