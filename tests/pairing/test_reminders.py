"""When the turn-end hook speaks, what it says, and when it keeps quiet."""

from dataclasses import replace

import pytest

from crossagent import hook_markers, pairing
from crossagent.config import Config
from crossagent.model.location import Location
from crossagent.model.notes import Note
from crossagent.model.records import Positions
from crossagent.pairing.findings import Answer
from crossagent.pairing.reminders import at_conversation_start, at_turn_end
from tests.rig import review
from tests.rig.branches import approve, open_ids

pytestmark = pytest.mark.usefixtures("earlier_commits")

ERROR = review("OBJECT", "- [error] app.py:1 Wrong.")


def test_an_edit_gets_one_reminder_and_a_driver_that_obeys_ends(driver, peer):
    driver.edit("app.py", "new\n")
    assert driver.end() == (
        "crossagent: no peer has seen your change to app.py. Before you finish, call crossagent's `discuss` "
        'with kind "implementation", diff true and a message that says what you did.'
    )
    assert peer.asks == []
    assert driver.discuss().verdict == "AGREE"
    assert driver.end() is None


def test_the_same_content_is_never_named_twice(driver):
    driver.edit("app.py", "one\n")
    assert (bool(driver.end()), driver.end()) == (True, None)
    driver.edit("app.py", "two\n")
    assert (bool(driver.end()), driver.end()) == (True, None)
    driver.edit("app.py", "one\n")
    assert driver.end() is None
    driver.edit("app.py", "one\n")
    driver.git("commit -qam mine")
    assert driver.end() is None


def test_a_driver_that_edits_after_each_reminder_ends_and_the_next_prompt_starts_afresh(driver):
    said = []
    for number in range(4):
        driver.edit("app.py", f"{number}\n")
        said.append(bool(driver.end()))
    assert said == [True, True, False, True]


def test_the_limit_holds_where_an_agent_does_not_say_that_it_continues(driver):
    began_at = driver.turn().began_at
    said = []
    for number in range(4):
        driver.edit("app.py", f"{number}\n")
        turn = replace(driver.turn(), began_at=began_at)
        said.append(bool(at_turn_end(driver.call, turn)))
    assert said == [True, True, False, False]


def test_of_two_hooks_at_once_one_speaks(driver, room, monkeypatch):
    driver.edit("app.py", "new\n")
    said = []
    expected_peers = pairing.reminders.expected_peers

    def while_another_runs(*arguments):
        monkeypatch.setattr(pairing.reminders, "expected_peers", expected_peers)
        said.append(at_turn_end(room.call("driver", driver.own, room.open_store()), driver.turn()))
        return expected_peers(*arguments)

    monkeypatch.setattr(pairing.reminders, "expected_peers", while_another_runs)
    said.append(driver.end())
    assert [*map(bool, said)] == [True, False]


@pytest.mark.parametrize("hook_id", [None, "another id"])
def test_without_auto_only_a_conversation_that_has_discussed_is_reminded(driver, room, hook_id):
    def end_after_edit(text):
        driver.edit("app.py", text)
        return driver.end(conversation=f"{hook_id or ''}{driver.own.conversation}")

    room.store.markers.set_auto(False)
    assert (end_after_edit("one\n"), room.store.folder.joinpath("store.sqlite3").exists()) == (None, False)
    room.discuss(kind="plan", pane="%1")
    assert not hook_markers.may_speak_at_turn_end(str(room.store.folder))
    driver.discuss(kind="plan", diff=False)
    assert hook_markers.may_speak_at_turn_end(str(room.store.folder))
    assert (bool(end_after_edit("two\n")), driver.end()) == (True, None)
    assert end_after_edit("three\n")
    driver.own.clear()
    driver.prompt()
    assert end_after_edit("four\n") is None


def test_a_resumed_conversation_still_pairs(driver, room):
    room.store.markers.set_auto(False)
    driver.discuss(kind="plan", diff=False)
    driver.prompt()
    driver.edit("app.py", "new\n")
    assert at_turn_end(room.call("another process", driver.own), driver.turn())


def test_an_error_is_named_once_until_it_is_answered(driver, peer):
    driver.edit("app.py", "wrong\n")
    assert driver.end()
    peer.will(ERROR)
    driver.discuss()
    text = driver.end()
    assert ("you have not answered f1" in text, "`answers`" in text, "no peer" in text) == (True, True, False)
    assert driver.end() is None
    driver.edit("other.py", "more\n")
    assert "your change to other.py, and you have not answered f1" in driver.end()
    driver.discuss(answers=[Answer(id="f1", state="dismissed", reason="It is right.")])
    assert driver.end() is None


def test_a_turn_with_no_edit_is_left_alone_even_with_an_error_of_an_earlier_turn(driver, repo, peer):
    repo.write("app.py", "wrong\n")
    peer.will(ERROR)
    driver.discuss()
    driver.prompt()  # the user has interrupted it, so no hook ran
    driver.git("status")
    assert driver.end() is None


@pytest.mark.parametrize("was_pending", [False, True])
def test_a_turn_that_gets_an_error_is_reminded_once_though_it_edits_nothing(driver, room, peer, was_pending):
    driver.edit("app.py", "wrong\n")
    assert (bool(driver.end()), driver.end()) == (True, None)
    peer.will(ERROR)
    peer.thinks = was_pending
    driver.discuss()
    if was_pending:
        assert driver.end() is None
        peer.answer()
        pairing.requests.advance(room.call(), "q1")
        driver.prompt()
        room.wait(driver.call)
    assert driver.end() == (
        "crossagent: you have not answered f1. Before you finish, fix or rebut each error and comment that "
        "`findings` lists, then call crossagent's `discuss` with `answers` and a message that says what you "
        "did. If that is for the user to decide, tell them instead."
    )
    assert (driver.end(), driver.end()) == (None, None)


def test_an_error_in_a_plan_does_not_ask_for_a_review_of_the_humans_code(driver, room, repo, peer):
    peer.is_gone = True
    room.add("codex").will(review("OBJECT", "- [error] The plan drops the cache."))
    repo.write("app.py", "by the human\n")
    driver.prompt()
    driver.discuss(kind="plan", diff=False, peer="codex")
    text = driver.end()
    assert ("not answered f1" in text, "diff" in text, "implementation" in text) == (True, False, False)
    answer = Answer(id="f1", state="applied")
    assert driver.discuss(diff=False, answers=[answer]).round == 2


def test_our_own_notice_of_a_review_does_not_lift_the_limit(driver, room, peer, monkeypatch):
    monkeypatch.setattr(pairing.unread, "HEAD_START_SECONDS", 0)
    peer.thinks = True
    said = []
    for number in range(3):
        driver.edit("app.py", f"{number}\n")
        said.append(bool(driver.end()))
        driver.discuss()
        assert driver.end() is None
        peer.answer()
        for _ in range(3):
            pairing.requests.attend(room.call())
        assert len(driver.own.asks) == number + 1
        room.wait(driver.call)
    assert said == [True, True, False]


def test_what_the_human_wrote_before_the_conversation_does_not_become_an_edit_by_a_stash(driver, repo):
    repo.write("app.py", "by the human\n")
    assert at_conversation_start(driver.call, driver.own.conversation)
    driver.prompt()
    driver.git("stash", "stash pop")
    assert driver.end() is None


def test_a_start_hook_after_a_compaction_does_not_hide_the_turns_edits(driver, sleep):
    assert at_conversation_start(driver.call, driver.own.conversation)
    sleep(365 * 24)
    driver.prompt()
    driver.edit("app.py", "new\n")
    assert at_conversation_start(driver.call, driver.own.conversation)
    assert driver.end()


@pytest.mark.parametrize("whose", ["warning", "approved", "the human's review"])
def test_a_finding_that_is_not_the_drivers_to_answer_is_not_named(driver, room, peer, whose):
    driver.edit("app.py", "wrong\n")
    peer.will(review("ADJUST", "- [warning] app.py:1 Odd.") if whose == "warning" else ERROR)
    if whose == "the human's review":
        room.discuss(diff=True, pane="%1")
    else:
        driver.discuss()
    if whose == "approved":
        approve(room, "app.py")
    assert driver.end() is None


def test_it_is_quiet_while_that_content_is_under_review_and_else_says_to_collect_that_first(driver, peer):
    driver.edit("app.py", "one\n")
    peer.thinks = True
    assert driver.discuss().status == "pending"
    assert driver.end() is None
    driver.edit("app.py", "two\n")
    assert 'call `wait_reply` with id "r1", then call' in driver.end()


def test_it_is_quiet_while_an_escalation_is_open(driver, room):
    raised = pairing.escalations.escalate(driver.call, Positions(question="Which?"))
    driver.edit("app.py", "one\n")
    assert driver.end() is None
    pairing.escalations.decide(room.call(), raised.id, "reject", None, "cli")
    driver.edit("app.py", "two\n")
    assert driver.end()


def test_it_is_quiet_with_no_peer_and_a_headless_one_counts_only_as_the_default(driver, room, peer):
    peer.is_gone = True
    room.add("codex")
    driver.edit("app.py", "one\n")
    assert (driver.end(), at_conversation_start(driver.call, "new")) == (None, None)
    room.config = Config(defaults={"peer": "codex"})
    driver.edit("app.py", "two\n")
    assert driver.end()
    assert "you pair with codex." in at_conversation_start(driver.call, "new")


def test_it_is_quiet_after_a_failed_request_until_one_is_answered(driver, room, peer):
    driver.edit("app.py", "one\n")
    peer.will(Note("out_of_quota"))
    assert driver.discuss().status == "failed"
    driver.end()
    driver.edit("app.py", "two\n")
    assert driver.end() is None
    room.discuss(kind="question", pane="%1")
    driver.edit("app.py", "three\n")
    assert driver.end()


@pytest.mark.parametrize("is_collected", [False, True])
def test_it_is_quiet_in_a_peer_until_that_is_given_work_of_its_own(driver, room, repo, is_collected):
    driver.own.thinks = not is_collected
    room.discuss(kind="plan", pane="%9")
    with driver.shell():
        repo.write("app.py", "by the driver, while the peer runs the tests\n")
    assert driver.end() is None
    if is_collected:
        driver.edit("app.py", "its own\n")
        assert driver.end()
    else:
        assert at_conversation_start(driver.call, "new") is None


def test_it_is_quiet_in_a_peer_that_was_started(driver):
    driver.own.address = driver.own.address.model_copy(update={"name": "codex"})
    driver.edit("app.py", "new\n")
    assert (driver.end(), at_conversation_start(driver.call, "new")) == (None, None)


@pytest.mark.parametrize("damaged", ["crossagent/store.sqlite3", "index"])
def test_it_is_quiet_on_an_error_of_its_own(driver, repo, monkeypatch, damaged):
    monkeypatch.undo()
    repo.write(f".git/{damaged}", "damaged" * 100)
    driver.edit("app.py", "new\n")
    assert driver.end() is None
    assert damaged == "index" or at_conversation_start(driver.call, "new") is None


def test_it_waits_for_background_work_and_then_names_its_edits_too(driver, repo):
    driver.edit("app.py", "new\n")
    assert driver.end(has_background_work=True) is None
    repo.write("later.py", "by the subagent\n")
    driver.prompt()
    assert "app.py, later.py." in driver.end()


def test_a_conversation_starts_with_its_peers_name_only_under_auto(driver, room):
    text = at_conversation_start(driver.call, "one")
    assert ("you pair with scripted %1." in text, 'kind "plan"' in text) == (True, True)
    assert at_conversation_start(driver.call, "one") is None
    assert driver.discuss(kind="plan", diff=False).pane == "%1"
    room.store.markers.set_auto(False)
    assert at_conversation_start(driver.call, "two") is None


def test_with_several_peers_the_user_is_to_choose(driver, room):
    room.add("%2")
    driver.edit("app.py", "new\n")
    for text in (driver.end(), at_conversation_start(driver.call, "new")):
        assert "Ask the user which peer is to review (scripted %1, scripted %2)" in text


def test_a_driver_with_no_pane_is_told_how_to_name_its_peer(driver, room):
    del room.peers["%9"]
    call = room.call("in an IDE")
    call.desk.pane = lambda: None
    assert 'Pass peer "%1".' in at_conversation_start(call, "new")
    assert room.discuss(by=call, kind="plan", peer="%1").verdict == "AGREE"


def test_the_humans_comment_is_named_until_the_driver_has_answered_it(driver, room):
    driver.edit("app.py", "one\n")
    driver.discuss()
    pairing.comments.add(room.call(), "cli", Location("app.py", 1, 1), "Name it better.")
    assert "you have not answered f1" in driver.end()
    driver.discuss(kind="implementation", answers=[Answer(id="f1", state="dismissed", reason="It is clear.")])
    assert driver.end() is None
    driver.edit("other.py", "two\n")
    assert (open_ids(room), "f1" in driver.end()) == (["f1"], False)
