"""An agent that is busy driving is asked only if it is named."""

import pytest

from crossagent import pairing
from crossagent.pairing.choosing import NoPeer, SeveralPeers, pick, remember_choice
from tests.rig import SERVE, STAND_IN, Call, Held, Rig, review, until
from tests.rig.headless import configure
from tests.rig.human import Human

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stage():
    with Rig() as rig:
        yield Human(rig, rig.start(STAND_IN, SERVE))


@pytest.fixture
def driver(human):
    actor = human.rig.start_stand_in_with_own_model()
    yield actor
    human.rig.tmux("kill-pane", "-t", actor.pane)


def open_a_topic(driver, peer):
    peer.model.will(review("ADJUST"))
    [result] = driver.drive(Call("discuss", {"message": "Look.", "pane": peer.pane}))
    assert result["verdict"] == "ADJUST"
    driver.await_rest()


def test_with_a_topic_under_way_it_is_not_offered_until_it_is_cleared(human, peer, driver):
    remember_choice(human.caller, pick(human.caller, driver.pane))
    open_a_topic(driver, peer)
    store = human.caller.store
    for topic in store.topics.all():
        store.topics.put(topic.model_copy(update={"active_at": topic.active_at - 30 * 3600}))

    assert pick(human.caller, None).pane == peer.pane
    listed = pairing.peers.list_peers(human.caller)
    assert [(entry.role, entry.paired) for entry in listed.peers] == [("peer", False), ("driver", False)]
    assert listed.next == f"Your next request goes to {peer.pane}."
    table, _, below = human.rig.crossagent("peers").stdout.partition("\n\n")
    assert (driver.pane in table, f"name it: claude {driver.pane}." in below) == (False, True)

    third = human.rig.start(STAND_IN)
    with pytest.raises(SeveralPeers) as several:  # Neovim's picker shows these
        pick(human.caller, None)
    assert [status.address.pane for status in several.value.candidates] == [peer.pane, third.pane]
    human.rig.tmux("kill-pane", "-t", third.pane)

    driver.enter("/clear")
    until(lambda: human.listed(driver).role is None)


def test_named_or_chosen_it_is_asked_and_keeps_that_topic(human, peer, driver):
    open_a_topic(driver, peer)
    driver.model.will(review("ADJUST"))
    assert human.discuss(pane=driver.pane).pane == driver.pane
    assert human.discuss("Fixed.", pane=None).pane == driver.pane
    assert pick(human.caller, None).pane == peer.pane
    remember_choice(human.caller, pick(human.caller, driver.pane))
    assert pick(human.caller, None).pane == driver.pane


def test_in_a_turn_it_drives_until_it_has_been_asked_as_a_peer(human, driver):
    driver.drive(Call("list_peers"))
    driver.await_rest()
    assert human.listed(driver).role is None

    def role_in_a_turn():
        held = Held(review())
        driver.model.will(held)
        driver.enter("work on")
        until(held.reached.is_set)
        role = human.listed(driver).role
        held.release()
        driver.await_rest()
        return role

    assert role_in_a_turn() == "driver"
    human.discuss(pane=driver.pane)
    driver.await_rest()
    assert role_in_a_turn() == "peer"


def test_waiting_on_an_escalation_it_is_neither_the_only_peer_nor_the_default(human, peer, driver):
    driver.drive(Call("escalate", {"question": "Which?"}))
    driver.await_rest()
    human.rig.tmux("kill-pane", "-t", peer.pane)
    with pytest.raises(NoPeer, match=f"No peer is open.*name it: claude {driver.pane}"):
        pick(human.caller, None)
    configure(human.rig, defaults={"peer": "claude"})
    assert pick(human.caller, None).transport == "headless"
    assert pick(human.caller, "claude").pane == driver.pane
