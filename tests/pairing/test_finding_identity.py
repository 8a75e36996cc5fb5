"""A finding is never overwritten or merged on a guess. Only an id that the prompt listed refers to one."""

import pytest

from crossagent import pairing
from crossagent.pairing.check import check
from tests.rig import Say, review

CODE = "def merge(f1, f2):\n    return run(f1 + f2)\n"
INJECTION = "- [error] app.py:2 The name goes into the query unescaped."
REWORDED = "- [error] app.py:2 The query takes the name unescaped."
FIX = "\n  ```suggestion\n      return run(escape(f1 + f2))\n  ```"


@pytest.fixture(autouse=True)
def change(repo):
    repo.write("app.py", CODE)


def stored(room):
    return [tracked.finding for tracked in room.store.findings.all()]


def states(room):
    return [finding.state for finding in stored(room)]


def ids(result):
    return [finding.id for finding in result.findings]


def dismiss(room, id_):
    pairing.findings.resolve_finding(room.call(), id_, "dismissed")


@pytest.mark.parametrize(("verdict", "new_topic"), [("ADJUST", False), ("AGREE", True)])
@pytest.mark.parametrize(
    "note",
    [
        "- [note] app.py:1 `merge(f1, f2)` has no docstring",
        "- [note] app.py:2 f1 is a poor name.",
        "- [note] app.py:2 (f1) The name goes into the query unescaped.",
        "- [note] app.py:2 The name goes into the query unescaped.",
    ],
)
def test_a_later_note_leaves_the_error_open_and_the_gate_shut(room, peer, note, verdict, new_topic):
    peer.will(review("AGREE", INJECTION), review(verdict, note))
    [error] = room.discuss(diff=True).findings
    assert ids(room.discuss("Again.", diff=True, new_topic=new_topic)) == ["f2"]
    dismiss(room, "f2")
    assert stored(room)[0] == error and error.state == "open"
    reason = (
        "the peer asked for changes in r2"
        if verdict == "ADJUST"
        else "agreed, but the error f1 is still open"
    )
    assert [file.reason for file in check(room.call()).uncovered] == [reason]


@pytest.mark.parametrize("in_one_review", [True, False])
def test_like_words_a_few_lines_apart_are_two_findings(room, repo, peer, in_one_review):
    repo.write("app.py", "a\nb\nc\nd\n")
    messages = [f"The {what} is concatenated into the SQL query" for what in ("username", "sort column")]
    items = [f"- [error] app.py:1 {messages[0]}", f"- [error] app.py:4 {messages[1]}"]
    for text in ["\n".join(items)] if in_one_review else items:
        peer.will(review("OBJECT", text))
        room.discuss(text, diff=True)
    assert [(finding.message, finding.state) for finding in stored(room)] == [
        (text, "open") for text in messages
    ]


@pytest.mark.parametrize(("repeat", "expected"), [(REWORDED, ["open", "open"]), (INJECTION, ["open"])])
@pytest.mark.parametrize("new_topic", [False, True])
def test_a_repeat_without_its_id_is_another_finding_unless_it_is_exact(
    room, peer, repeat, expected, new_topic
):
    peer.will(review("OBJECT", INJECTION), review("OBJECT", repeat))
    [first] = room.discuss(diff=True).findings
    assert len(room.discuss("Again.", diff=True, new_topic=new_topic).findings) == 1
    assert (stored(room)[0], states(room)) == (first, expected)


def test_the_same_words_on_other_code_are_another_finding(room, repo, peer):
    peer.will(review("OBJECT", INJECTION), review("OBJECT", INJECTION))
    room.discuss(diff=True)
    repo.write("app.py", f"def find(name):\n    return run(name)\n{CODE}")
    assert ids(room.discuss("Again.", diff=True)) == ["f2"]


def test_a_dismissal_outlasts_a_repeat_without_its_id(room, peer):
    peer.will(review("OBJECT", INJECTION), review("OBJECT", INJECTION))
    room.discuss(diff=True)
    dismiss(room, "f1")
    room.discuss("Again.", diff=True)
    assert states(room) == ["dismissed", "open"]


@pytest.mark.parametrize(("state", "expected"), [("standing", "open"), ("fixed", "settled")])
def test_a_peer_is_shown_its_open_findings_in_a_new_topic_and_stacks_no_duplicates(
    room, peer, state, expected
):
    peer.will(review("OBJECT", INJECTION), review("ADJUST", f"- f1 {state}"))
    first = room.discuss(diff=True)
    room.discuss("Again.", diff=True, new_topic=True)
    assert "f1 app.py:2 The name goes" in peer.asks[1].text and states(room) == [expected]
    assert ids(pairing.reviews.review(room.call(), first.id)) == ["f1"]


@pytest.mark.parametrize("other", [{"pane": "%2"}, {"pane": "%1", "kind": "plan"}])
def test_an_id_that_the_prompt_did_not_list_changes_nothing(room, peer, other):
    room.add("%2")
    peer.will(review("OBJECT", INJECTION))
    [error] = room.discuss(diff=True, pane="%1").findings
    asked = room.peers[other["pane"]]
    asked.will(review("AGREE", "- f1 withdrawn\n- f1 standing: [note] app.py:1 No docstring."))
    assert ids(room.discuss("And this?", diff=True, new_topic=True, **other)) == ["f2"]
    assert "f1 app.py" not in asked.asks[-1].text and stored(room)[0] == error


def test_the_listed_ids_hold_when_the_peer_is_asked_again(room, peer):
    peer.will(review("OBJECT", INJECTION), Say("Hm."), review("ADJUST", "- f1 fixed"))
    room.discuss(diff=True)
    room.discuss("Fixed.", diff=True)
    assert states(room) == ["settled"]


@pytest.mark.parametrize("code", [CODE, f"import db\n{CODE}"])
@pytest.mark.parametrize("words", ["- f1 nur teilweise behoben", "| f1 | standing |"])
def test_unclear_words_on_an_error_are_asked_about_and_never_settle_it(room, repo, peer, words, code):
    peer.will(review("OBJECT", INJECTION), review("AGREE", words), review())
    room.discuss(diff=True)
    repo.write("app.py", code)
    room.discuss("Fixed.", diff=True)
    assert (len(peer.asks), states(room), check(room.call()).passed) == (3, ["open"], False)


@pytest.mark.parametrize(("opening", "severity"), [("f1 standing:", "note"), ("F1:", "error")])
@pytest.mark.parametrize("new_topic", [False, True])
def test_a_follow_up_may_lower_a_severity_and_keeps_the_first_words(room, peer, opening, severity, new_topic):
    lowered = f"- {opening} [note] app.py:2 Only tests call it."
    peer.will(review("OBJECT", INJECTION + FIX), review("AGREE", lowered))
    first = room.discuss(diff=True)
    [finding] = room.discuss("Only tests call it.", diff=True, new_topic=new_topic).findings
    assert (finding.id, finding.severity, finding.has_fix) == ("f1", severity, True)
    assert finding.message == "The name goes into the query unescaped.\n\nUpdate: Only tests call it."
    assert check(room.call()).passed == (severity == "note")
    assert pairing.reviews.review(room.call(), first.id).findings == first.findings


@pytest.mark.parametrize(("rest", "has_fix"), [(FIX, True), ("", False)])
def test_a_follow_up_that_moves_a_finding_leaves_no_fix_for_the_old_lines(room, repo, peer, rest, has_fix):
    peer.will(review("OBJECT", INJECTION + FIX), review("OBJECT", f"- f1 standing: [error] app.py:3{rest}"))
    room.discuss(diff=True)
    repo.write("app.py", f"import db\n{CODE}")
    [finding] = room.discuss("Again.", diff=True).findings
    assert (finding.id, finding.line, finding.has_fix) == ("f1", 3, has_fix)


def test_a_panel_s_findings_on_the_same_lines_stand_together_and_whole(room, peer):
    peer.will(
        review("OBJECT", f"- [note] app.py:1 No docstring.\n{INJECTION}"), review("ADJUST", "- f2 fixed")
    )
    other = room.add("%2")
    other.will(review("ADJUST", f"- [warning] app.py:2 It is slow.{FIX}"), review("ADJUST", "- f2 withdrawn"))
    findings = room.discuss(diff=True, panel=["%1", "%2"]).findings
    assert [(found.id, found.severity, found.author, found.also_by, found.has_fix) for found in findings] == [
        ("f2", "error", "%1", ["%2"], False),
        ("f3", "warning", "%2", ["%1"], True),
        ("f1", "note", "%1", [], False),
    ]
    room.discuss("Fixed.", diff=True)
    assert "f2 app.py" not in other.asks[1].text
    assert [(found.state, found.reason) for found in stored(room)[1:]] == [
        ("settled", "fixed"),
        ("open", None),
    ]


@pytest.mark.parametrize(("code", "also_by"), [(CODE, [["%2"], ["%1"]]), (f"import db\n{CODE}", [[], []])])
def test_a_second_opinion_names_the_first_peer_where_the_line_is_the_same(room, repo, peer, code, also_by):
    peer.will(review("OBJECT", INJECTION))
    room.add("%2").will(review("OBJECT", INJECTION))
    room.discuss(diff=True, pane="%1")
    repo.write("app.py", code)
    [second] = room.discuss(diff=True, pane="%2", new_topic=True).findings
    assert (second.id, second.also_by) == ("f2", also_by[1])
    assert [tracked.finding.also_by for tracked in pairing.findings.open_findings(room.call())] == also_by


@pytest.mark.parametrize("order", [("%1", "%2"), ("%2", "%1")])
@pytest.mark.parametrize(
    ("first", "second", "state"),
    [
        ("- f1 fixed", "Not yet.", "open"),
        ("- f1 standing: as before", "- f1 withdrawn", "open"),
        ("- f1 standing: as before", "- f1 standing: [note] app.py:2 It is rare.", "open"),
        ("- f1 fixed", "- f1 withdrawn", "settled"),
    ],
)
def test_a_finding_that_two_peers_uphold_needs_both_to_end_or_lower_it(
    room, peer, order, first, second, state
):
    peer.will(review("OBJECT", INJECTION))
    room.add("%2").will(review("OBJECT", "- f1 standing: I see it too."))
    room.discuss(diff=True, pane="%1")
    [upheld] = room.discuss("And you?", pane="%2", topic="t1").findings
    assert (upheld.id, upheld.author, upheld.also_by) == ("f1", "%1", ["%2"])
    assert pairing.remarks.ask(room.call(), "f1", "Why?").peer.handle == "%2"
    for _ in range(4):
        pairing.requests.attend(room.call())
    for pane, answer in zip(order, (first, second), strict=True):
        room.peers[pane].will(review("ADJUST", answer))
    assert ids(room.discuss("Fixed.", panel=["%1", "%2"], topic="t1")) in ([], ["f1"])
    assert [(finding.state, finding.severity) for finding in stored(room)] == [(state, "error")]
