"""Each real agent in a pane at 80x24, started as its user would: first as the peer, then as the driver.

The tests share one start of each agent. `scripts/try-version` runs the round trips on any release.
"""

import json

import pytest

from crossagent import pairing
from crossagent.agents.known import AGENTS
from crossagent.model.notes import Note
from tests.rig import SERVE, Call, Held, Rig, Say, review, until
from tests.rig.human import Human
from tests.rig.wire import reading

pytestmark = pytest.mark.contract

# Varied, because Gemini CLI stops a reply that repeats itself.
UNTIDY = "\n".join(
    f"- [warning] app.py:{n % 2 + 1} Point {n**3}:\t`{n * 7919:x}` 漢字 is off." for n in range(40)
)


@pytest.fixture(scope="module")
def stage(agent):
    with Rig(80, 24) as rig:
        yield Human(rig, rig.start(agent, SERVE))


@pytest.fixture(scope="module")
def stand_in(stage):
    return stage.rig.start_stand_in_with_own_model()


@pytest.fixture(scope="module")
def ask_with_tools(stage):
    """Wait until the agent offers our tools to its model, and return the request in which it did."""
    stage.peer.model.reset()
    stage.peer.await_tools()
    return stage.peer.model.asks[-1]


@pytest.fixture
def driver(human, ask_with_tools):
    """Return the real agent at rest, as the one that calls our tools."""
    human.peer.await_rest()
    return human.peer


@pytest.fixture
def reviewer(stand_in):
    """Return the peer that the driver asks."""
    stand_in.model.reset()
    return stand_in


def times_asked(actor, message):
    return sum(message in ask.text for ask in actor.model.asks)


def test_two_round_trips_as_the_peer(human, peer):
    (human.rig.repo / "new.py").write_text("".join(f"value_{n} =\t{n}\n" for n in range(300)))
    peer.model.will(review("ADJUST", UNTIDY), review())
    first = human.discuss(diff=True)
    assert (first.verdict, first.source, first.rationale, first.warnings) == (
        "ADJUST",
        "transcript",
        UNTIDY,
        [],
    )
    tab = "    " if peer.name == "copilot" else "\t"  # it takes no tabs
    assert f"+value_299 ={tab}299" in peer.model.asks[0].text
    human.rig.visit(peer.pane)
    second = human.discuss("Fixed.")
    assert (second.verdict, second.source, second.round, len(peer.model.asks)) == (
        "AGREE",
        "transcript",
        2,
        2,
    )


def test_a_round_trip_whose_review_is_followed_by_a_tool_call(human, peer):
    call = reading(peer.name, human.rig.repo / "app.py")
    call.text = review("OBJECT", "- [error] app.py:2 It adds.").text
    peer.model.will(call, Say("Done."))
    answer = human.discuss()
    assert (answer.verdict, answer.source, answer.warnings) == ("OBJECT", "transcript", [])
    assert (answer.rationale, len(peer.model.asks)) == ("- [error] app.py:2 It adds.\n\nDone.", 2)


def test_a_round_trip_as_the_driver(driver, reviewer, ask_with_tools):
    plan = Call("discuss", {"message": "I will add a test.", "kind": "plan", "pane": reviewer.pane})
    ping, answer = driver.drive(Call("ping"), plan)
    assert (ping["mode"], ping["pane"], ping["harness"]) == ("tmux", driver.pane, driver.name)
    assert (answer["verdict"], answer["source"]) == ("AGREE", "transcript")
    assert "decided_via" not in str(ask_with_tools.body), "Its model pays for our output schemas."


def test_a_review_slower_than_the_wait_is_pending_and_then_arrives(driver, reviewer):
    # The wait is shortened in the user's config. test_client_timeouts.py meets the real limits.
    config = reviewer.rig.home / ".config/crossagent/config.toml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text("[defaults]\ntimeout_ms = 500\n")
    slow = Held(review("AGREE", "Worth the wait."))
    message = f"Slow, from {driver.name}."
    reviewer.model.will(slow)

    def wait_again(_):
        assert slow.reached.wait(30)
        return Call("wait_reply")

    def wait_for_the_reply(_):
        config.unlink()
        slow.release()
        return Call("wait_reply")

    first, second, last = driver.drive(
        Call("discuss", {"message": message, "pane": reviewer.pane}), wait_again, wait_for_the_reply
    )
    assert [first["status"], second["status"], last["status"]] == ["pending", "pending", "answered"]
    assert "wait_reply" in first["next"]
    assert (last["id"], last["rationale"]) == (first["id"], "Worth the wait.")
    assert times_asked(reviewer, message) == 1


def test_esc_during_a_call_loses_nothing_and_the_driver_hears_when_the_review_ends(driver, reviewer):
    slow = Held(review("AGREE", "Kept for you."))
    message = f"Interrupted, from {driver.name}."
    reviewer.model.will(slow)
    discuss = Call("discuss", {"message": message, "pane": reviewer.pane})
    interrupted = driver.begin(discuss)
    assert slow.reached.wait(60), driver.screen()
    driver.interrupt()
    driver.await_rest()
    slow.release()
    until(lambda: times_asked(driver, "you have not read it: AGREE from"), 30, driver.screen)
    assert not interrupted.done.is_set()
    driver.await_rest()

    (again,) = driver.drive(discuss)
    assert (again["status"], again["rationale"]) == ("answered", "Kept for you.")
    assert times_asked(reviewer, message) == 1


def test_a_review_over_the_clients_output_limit_arrives_whole_in_pages(driver, reviewer):
    text = "\n".join(f'Point {n}:\t"漢字" needs a second look.' for n in range(1500))
    assert len(text) > 52_000  # more than any of the clients passes on in one result
    reviewer.model.will(review("AGREE", text))

    def next_page(results):
        offset = results[-1].get("next_offset")
        return offset and Call("history", {"id": results[0]["id"], "offset": offset})

    pages = driver.drive(Call("discuss", {"message": "Say all.", "pane": reviewer.pane}), *[next_page] * 20)
    assert pages[0]["verdict"] == "AGREE"
    assert "".join(page["rationale"] for page in pages) == text


def test_control_sequences_in_a_review_do_not_pass_through_the_drivers_screen(driver, reviewer):
    drawn = reviewer.rig.root / f"drawn-{driver.name}"
    controls = ("\x1b]2;owned\x07", "\x1b]52;c;b3duZWQ=\x07", "\x9d2;owned\x9c", "\x9b2J")
    text = " ".join(controls)
    reviewer.model.will(review("AGREE", text))
    reviewer.rig.tmux("pipe-pane", "-t", driver.pane, f"cat > {drawn}")
    (answer,) = driver.drive(Call("discuss", {"message": "Say it.", "pane": reviewer.pane}))
    driver.await_rest()
    until(drawn.read_bytes)
    reviewer.rig.tmux("pipe-pane", "-t", driver.pane)
    assert answer["rationale"] == text
    assert [control for control in controls if control.encode() in drawn.read_bytes()] == []


def test_a_decision_made_while_the_driver_is_idle_reaches_its_model(driver):
    (escalation,) = driver.drive(Call("escalate", {"question": "Drop the table?", "peer": "Keep it."}))
    driver.await_rest()
    note = f"Keep @app.py as it is, {driver.name}."
    decided = driver.rig.crossagent("reject", escalation["id"], note, "--json")
    assert json.loads(decided.stdout)["decision"] == "reject"
    until(lambda: any(note in ask.text for ask in driver.model.asks), 30, driver.screen)


def clear(driver):
    driver.await_rest()
    driver.enter(AGENTS[driver.name].reset_command)
    until(lambda: "Done." not in driver.screen(), 30, driver.screen)
    driver.await_rest()


def result_after_a_clear(driver, call):
    """Make a tool call until our server answers it.

    Copilot CLI restarts its servers some time after a clear.
    """

    def result():
        driver.await_tools()
        [answer] = driver.drive(call)
        return answer if isinstance(answer, dict) else None

    return until(result, 90, driver.screen)


def test_after_a_clear_an_escalation_holds_and_its_decision_waits_for_the_next_call(human, driver, reviewer):
    go_on = Call("discuss", {"message": "Go on?", "pane": reviewer.pane})
    [escalation] = driver.drive(Call("escalate", {"question": "Rename it?", "peer": "Keep it."}))
    clear(driver)
    stopped = result_after_a_clear(driver, go_on)
    assert (stopped["status"], stopped["sent"]) == ("needs_human", False)

    clear(driver)
    note = f"For the old {driver.name}."
    store = human.caller.store
    driver.rig.crossagent("reject", escalation["id"], note)
    notice = store.requests.get(store.escalations.get(escalation["id"]).notice)
    assert (human.finish(notice).why.cause, times_asked(driver, note)) == (Note("moved_on"), 0)
    assert note in str(result_after_a_clear(driver, go_on))


def test_a_finding_is_handed_to_its_driver_once_a_persons_draft_is_gone(human, driver, reviewer):
    words = f"Handed to {driver.name}."
    reviewer.model.will(review("ADJUST", f"- [warning] app.py:2 {words}"))
    [answer] = driver.drive(Call("discuss", {"message": "Look.", "pane": reviewer.pane, "new_topic": True}))
    driver.await_rest()
    driver.type("half a thought")
    handed = pairing.remarks.hand(human.caller, [answer["findings"][0]["id"]], "!Mind @app.py")
    assert (handed.state, handed.why.cause) == ("queued", Note("draft"))
    driver.submit("half a thought")
    assert human.finish(handed).state == "answered"
    until(lambda: times_asked(driver, words) == 1, 30, driver.screen)
    text = driver.model.asks[-1].text
    assert ("!Mind @app.py" in text, "half a thought" in text) == (True, False)
