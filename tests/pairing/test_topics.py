"""Rounds, the cap, deltas and findings, on the transport in memory."""

import re
import subprocess

import pytest

from crossagent import pairing
from crossagent.errors import CrossagentError
from crossagent.pairing.findings import Answer
from tests.rig import Fail, Say, review
from tests.rig.core import COMMAND
from tests.rig.memory import Steps


def write_change(repo, fixed=()):
    lines = [f"value_{n} = {'fixed' if n in fixed else 'compute'}({n}, 'text')\n" for n in range(2000)]
    repo.write("big.py", "".join(lines))


def test_round_two_sends_only_the_delta_with_the_answer_to_each_finding(room, repo, peer):
    write_change(repo)
    raised = "\n".join(f"- big.py:{n} Point {n}." for n in (1, 2, 3, 4))
    peer.will(
        review("ADJUST", raised), review("ADJUST", "- f4 standing: [warning] big.py:4-5 Point 4."), review()
    )
    one, two, _, four = room.discuss("First.", diff=True).findings
    write_change(repo, fixed=range(1000, 1005))
    objects = repo.git("count-objects")
    answers = [Answer(id=one.id, state="applied"), Answer(id=two.id, state="dismissed", reason="By design.")]
    again = room.discuss("Fixed.", diff=True, answers=answers)
    first, second = (ask.text for ask in peer.asks)
    assert len(second) < 0.05 * len(first)
    assert "+value_1004 = fixed(" in second and "value_900" not in second
    for said in ("1. (applied by the driver)", "2. (dismissed by the driver: By design.)", "3. (still open)"):
        assert said in second
    assert [tracked.finding.state for tracked in room.store.findings.all()] == [
        "applied",
        "dismissed",
        "open",
        "open",
    ]
    assert [(finding.id, finding.line) for finding in again.findings] == [(four.id, 4)]
    assert room.discuss("No change.", diff=True).round == 3
    assert "has not changed" in peer.asks[2].text and "By design" not in peer.asks[2].text
    assert repo.git("count-objects") == objects
    record = subprocess.check_output([COMMAND, "log", again.topic, "--markdown"], cwd=repo.path, text=True)
    for part in (
        "Round 1: ADJUST",
        "Round 3: AGREE",
        "**dismissed**: By design.",
        "**applied**",
        "**settled**",
    ):
        assert part in record


def test_an_agent_gets_three_rounds_and_then_the_human_is_called(room, peer):
    peer.script, agent = lambda ask: review("OBJECT", "Use a queue."), room.call("a")
    _, second, third, fourth = (room.discuss(f"A list will do ({n}).", by=agent) for n in range(4))
    assert "the next round is the last" in second.next
    assert (third.status, third.escalation.raised_by, third.escalation.peer) == (
        "needs_human",
        "cap",
        "Use a queue.",
    )
    assert (fourth.sent, len(peer.asks), room.announced) == (False, 3, [third.escalation.question])


def test_neither_a_failure_nor_a_reply_with_no_verdict_uses_a_round(room, peer):
    peer.will(Fail(), Say("Hm."), Say("Still no block."), Say("Looks fine."), review("ADJUST"))
    answers = [room.discuss(f"Try {n}.", by=room.call("a")) for n in range(4)]
    outcomes = [(answer.verdict or answer.status, answer.round) for answer in answers]
    assert outcomes == [("failed", 1), ("UNPARSED", 1), ("ADJUST", 1), ("AGREE", 2)]
    assert answers[0].reason == "The peer (scripted %1) had an API error: scripted."


def test_an_agreement_that_is_followed_by_doubts_is_asked_about(room, peer):
    peer.thinks = True
    room.discuss()
    peer.answer()
    peer.turns[peer.claim[1]].messages["later"] = "But now the tests have failed."
    assert (room.wait().status, len(peer.asks)) == ("pending", 2)


def test_a_topic_waits_on_its_branch(room, repo, peer):
    peer.script = lambda ask: review("ADJUST")
    rounds = [room.discuss(f"Try {n}.").round for n in range(4)]  # a human has no cap
    repo.git("branch", "other")
    repo.commit()
    repo.git("checkout", "-q", "other")
    rounds += [room.discuss(f"Try {n}.").round for n in range(2)]
    repo.git("checkout", "-q", "main")
    assert [*rounds, room.discuss().round] == [1, 2, 3, 4, 1, 2, 5]


def test_a_peer_that_was_cleared_gets_the_brief_and_a_recap(room, repo, peer):
    write_change(repo)
    peer.will(review("OBJECT", "Too big."))
    room.discuss("First.", diff=True)
    assert pairing.brief.brief(room.call(), None, True, Steps()).briefed
    peer.clear()
    room.discuss("It has to be.")
    assert [part in peer.asks[-1].text for part in ("## Your role", "OBJECT: Too big.", "value_1999")] == [
        True
    ] * 3


def test_a_request_that_cannot_go_expires(room, peer, monkeypatch):
    peer.thinks = True
    pairing.cancel.cancel(room.call(), room.discuss("One.").id)
    assert room.discuss("Two.").reason == "scripted %1: not sent yet: it is in the middle of a turn"
    monkeypatch.setattr(pairing.requests, "UNSENT_SECONDS", 0)
    assert "could not be reached in ten minutes: it is in the middle" in room.wait().reason
    assert (len(peer.asks), room.let_go) == (1, ["q1", "q2"])


def test_no_secret_reaches_the_peer_or_the_store(room, repo, peer):
    secret = "".join(["AKIA", "Q7ZX", "3MPL", "K2VN", "5RTB"])
    repo.write("app.py", f"key = '{secret}'\n")
    repo.write(".env", "ANYTHING=hunter2hunter2\n")
    peer.will(review("OBJECT", f"I opened it and saw {secret}"))
    answer = room.discuss(f"Is {secret} right?", diff=True)
    stored = b"".join(path.read_bytes() for path in room.store.folder.iterdir()).decode(errors="replace")
    for place in (
        peer.asks[0].text,
        stored + str(room.store.attachments(answer.id)),
        answer.model_dump_json(),
    ):
        assert secret not in place and "hunter2" not in place
    assert all(where in " ".join(answer.warnings) for where in ("the message", "app.py", ".env", "the reply"))


def test_an_empty_diff_sends_nothing(room, peer):
    with pytest.raises(CrossagentError, match=r"(?i)empty|no .*change"):
        room.discuss(diff=True)
    assert (peer.asks, pairing.history.topics(room.call())) == ([], [])


@pytest.mark.parametrize(
    ("before", "after", "sent", "says_crlf"),
    [
        ("a\r\nb\r\n", "a\r\nc\r\n", " a\n-b\n+c\n", True),
        ("a\r\n", "a\r\nlast", " a\n+last\n", True),
        ("a\r\n", "a\r\n-- b\r\n++ c\r\n", " a\n+-- b\n+++ c\n", True),
        ("a\r\n", "a\r\nb\n", " a␍\n+b\n", False),
        ("a\n", "a\r\n", "-a\n+a␍\n", False),
        ("a\r\n", "a\n", "-a␍\n+a\n", False),
        ("-- c\n", "-- c\r\n", "--- c\n+-- c␍\n", False),
        ("a\n", "a\rb\n", "+a␍b\n", False),
    ],
    ids=[
        "all CRLF",
        "no final ending",
        "like a header",
        "mixed",
        "to CRLF",
        "to LF",
        "to CRLF, like a header",
        "a lone CR",
    ],
)
def test_line_endings_show_only_where_they_matter(room, repo, peer, before, after, sent, says_crlf):
    repo.commit({"a.txt": before})
    repo.write("a.txt", after)
    room.discuss("One.\r\nTwo.", diff=True)
    [text] = (ask.text for ask in peer.asks)
    assert sent in re.sub(r"(?m)^[ \d] ", "", text) and "One.\nTwo." in text and "\r" not in text
    assert (text.count("uses CRLF"), "␍ stands for" in text) == (says_crlf, not says_crlf)


@pytest.mark.parametrize(
    ("content", "sent"),
    [
        ("a\r\nb\r\n", "as LF\n```\n1| a\n2| b\n"),
        ("a\r\nb", "as LF\n```\n1| a\n2| b\n"),
        ("a\nb\r\nc\n", "2| b␍\n"),
    ],
)
def test_line_endings_of_a_quoted_file(room, repo, peer, content, sent):
    repo.write("a.txt", content)
    room.discuss(refs=["a.txt"])
    assert sent in peer.asks[0].text
