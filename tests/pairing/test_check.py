"""`check` passes only for content that a peer agreed to, or that the human accepted."""

import os

import pytest

from crossagent import pairing
from crossagent.model.records import Positions
from crossagent.pairing.check import check
from tests.rig import Fail, Say, review
from tests.rig.memory import Room
from tests.rig.repository import Repo, numbered


def refused(room, diff=True):
    return {file.path: file.reason for file in check(room.call(), diff).uncovered}


def test_with_no_change_it_passes_and_makes_no_store(room):
    assert (check(room.call()).passed, room.store.folder.exists()) == (True, False)


@pytest.mark.parametrize(
    ("diff", "option"), [(True, "--diff"), ("staged", "--staged"), ("HEAD^", "--base 'HEAD^'")]
)
def test_a_refusal_names_the_files_and_a_command_that_helps(room, repo, diff, option):
    repo.commit()
    repo.write("é b.py", "1\r\n")
    repo.git("add", "-A")
    result = check(room.call(), diff)
    assert ([file.path for file in result.uncovered], result.passed) == (["é b.py"], False)
    assert f"crossagent discuss {option}" in result.next
    room.discuss(diff=diff)
    assert check(room.call(), diff).covered == ["é b.py"]


def test_several_topics_together_cover_a_change(room, repo):
    for name in ("a.py", "b.py"):
        repo.git("reset", "-q")
        repo.write(name, name)
        repo.git("add", name)
        assert [*refused(room)] == [name]
        room.discuss(diff="staged")
    assert check(room.call()).covered == ["a.py", "b.py"]


@pytest.mark.parametrize(
    ("later", "stays"), [("OBJECT", False), ("ESCALATE", False), ("ADJUST", False), ("AGREE", True)]
)
def test_a_later_verdict_on_the_same_content(room, repo, peer, later, stays):
    repo.write("a.py", "1\n")
    peer.will(review(), review(later))
    room.discuss(diff=True)
    room.discuss("Sure?", diff=True)
    assert check(room.call()).passed == stays


def test_amending_and_rebasing_keep_the_cover(room, repo):
    repo.git("switch", "-qc", "work")
    repo.write("a.py", "1\n")
    room.discuss(diff=True)
    repo.commit()
    repo.git("commit", "-q", "--amend", "-m", "Other words")
    repo.git("switch", "-q", "main")
    repo.commit({"b.py": "2\n"})
    repo.git("rebase", "-q", "main", "work")
    assert check(room.call(), "main").covered == check(room.call(), "main..work").covered == ["a.py"]


def test_commits_that_were_agreed_one_by_one_cover_their_branch(room, repo):
    repo.git("switch", "-qc", "work")
    for count in (50, 51, 52):
        repo.write("a.py", numbered(count))
        room.discuss(diff=True)
        repo.commit()
    assert refused(room, "main") == {}
    repo.commit({"a.py": "never seen\n" + numbered(52)})
    repo.write("a.py", "never seen\n" + numbered(53))
    room.discuss(diff=True)
    assert (refused(room), refused(room, "main")) == ({}, {"a.py": "only part of its change is agreed"})


def test_what_was_only_named_is_covered_as_it_was_and_listed(room, repo):
    for name, content in {"a.png": b"\0", "uv.lock": "1\n"}.items():
        repo.write(name, content)
    room.discuss(diff=True)
    result = check(room.call())
    assert result.passed
    assert {file.path: file.reason for file in result.unseen} == {
        "a.png": "binary",
        "uv.lock": "lock file",
    }
    repo.write("uv.lock", "2\n")
    assert [*refused(room)] == ["uv.lock"]


@pytest.mark.parametrize(
    ("ask", "covers"),
    [
        ({"refs": ["a.py"]}, True),
        ({"refs": ["a.py:1"]}, False),
        ({"diff": True, "kind": "plan"}, False),
        ({"diff": True, "kind": "question"}, False),
        ({}, False),
    ],
    ids=str,
)
def test_only_an_agreement_to_the_whole_implementation_covers(room, repo, ask, covers):
    repo.write("a.py", numbered(100))
    assert room.discuss(**ask).verdict == "AGREE"
    assert check(room.call()).passed == covers


@pytest.mark.parametrize("ask", [{"refs": ["a.py"]}, {"diff": True}], ids=str)
def test_line_endings_that_git_converts_and_other_hashes(tmp_path, ask):
    repo = Repo.create(tmp_path / "other", "--object-format=sha256")
    repo.git("config", "core.autocrlf", "true")
    repo.write("a.py", "1\r\n")
    room = Room(repo.path)
    assert not room.discuss(**ask).stale
    repo.git("add", "-A")
    assert check(room.call(), "staged").covered == ["a.py"]


def test_a_practice_peer_and_half_a_panel_cover_nothing(room, repo, peer):
    repo.write("a.py", "1\n")
    room.add("%2", harness="practice")
    room.add("%3").will(Fail())
    assert room.discuss(diff=True, pane="%2").verdict == "AGREE"
    room.discuss(diff=True, panel=["%1", "%3"])
    assert [*refused(room)] == ["a.py"]


def test_an_agreement_beside_an_error_counts_once_that_is_dealt_with(room, repo, peer):
    repo.write("a.py", "1\n")
    peer.will(review("AGREE", "- [error] a.py:1 It injects SQL."))
    result = room.discuss(diff=True)
    assert "raised an error (f1)" in result.warnings[0] and "Do not commit" in result.next
    assert refused(room) == {"a.py": "agreed, but the error f1 is still open"}
    pairing.findings.resolve_finding(room.call(), "f1", "dismissed", "It is a constant.")
    assert refused(room) == {}
    pairing.findings.reopen(room.call(), "f1")
    assert [*refused(room)] == ["a.py"]


@pytest.mark.parametrize("raised_by", ["cap", "driver"])
@pytest.mark.parametrize(("decision", "covers"), [("accept", True), ("reject", False), ("answer", False)])
def test_the_human_s_accept_covers_the_code_that_was_disputed(room, repo, peer, raised_by, decision, covers):
    repo.write("a.py", "1\n")
    peer.script, agent = lambda ask: review("OBJECT"), room.call("a")
    for n in range(3 if raised_by == "cap" else 1):
        room.discuss(f"Try {n}.", by=agent, diff=True)
    pairing.escalations.escalate(agent, Positions(question="Go on?"))
    assert refused(room) == {"a.py": "it waits for the human's decision on e1"}
    pairing.escalations.decide(room.call(), "e1", decision, "So.", "cli")
    assert check(room.call()).passed == covers
    repo.write("a.py", "2\n")
    assert not check(room.call()).passed


@pytest.mark.parametrize(("aside", "decision"), [("AGREE", "reject"), ("OBJECT", "accept")])
def test_a_decision_outranks_what_the_peer_said_while_it_was_open(room, repo, peer, aside, decision):
    repo.write("a.py", "1\n")
    peer.will(review("ESCALATE"), review(aside))
    room.discuss(by=room.call("a"), diff=True)
    room.discuss("Why?", topic="t1")
    assert "decision on e1" in refused(room)["a.py"]
    pairing.escalations.decide(room.call(), "e1", decision, None, "cli")
    assert check(room.call()).passed == (decision == "accept")


@pytest.mark.parametrize("place", ["a.py:1", "app.py:1", ""])
def test_asking_afresh_does_not_clear_an_error(room, repo, peer, place):
    repo.write("a.py", "1\n")
    peer.will(review("AGREE", f"- [error] {place} It injects SQL."))
    for message in ("Look.", "Look again."):
        room.discuss(message, diff=True, new_topic=True)
    assert "f1 is still open" in refused(room)["a.py"]


def test_the_peer_is_shown_its_error_again_and_the_content_that_had_it_stays_refused(room, repo, peer):
    repo.write("a.py", "1\n")
    repo.git("add", "a.py")
    peer.will(review("AGREE", "- [error] a.py:1 It injects SQL."))
    room.discuss(diff=True)
    repo.write("a.py", "2\n")
    assert room.discuss("Fixed.", diff=True).round == 2 and "f1 a.py:1" in peer.asks[1].text
    assert "the error f1 was found" in refused(room, "staged")["a.py"]
    assert "what is staged is not agreed" in refused(room)["a.py"]
    repo.git("add", "a.py")
    assert refused(room) == {}


def test_an_error_outlasts_being_asked_for_a_plain_verdict(room, repo, peer):
    repo.write("a.py", "1\n")
    first = "REVIEW:\n- [error] a.py:1 It injects SQL.\nVERDICT: AGREE, as long as you fix it"
    peer.will(Say(first), review("AGREE", "As above."))
    room.discuss(diff=True)
    assert "f1 is still open" in refused(room)["a.py"]


@pytest.mark.parametrize("by", ["human", "driver"])
def test_an_agreement_to_a_question_overturns_no_objection(room, repo, peer, by):
    repo.write("a.py", "1\n")
    agent = room.call("a")
    peer.will(review("OBJECT", "- [error] a.py:1 It injects SQL."), review("AGREE", "Yes, it does."))
    room.discuss(by=agent, diff=True)
    room.discuss("Does it?", topic="t1", **{"by": agent, "kind": "question"} if by == "driver" else {})
    assert [*refused(room)] == ["a.py"] and room.store.findings.get("f1").finding.state == "open"
    assert room.discuss("Again.", by=agent, diff=True).topic == "t1"


@pytest.mark.parametrize(("step", "ref"), [(review("OBJECT"), "app.py:1"), (Fail(), None)])
def test_an_accept_of_something_else_covers_nothing(room, repo, peer, step, ref):
    repo.write("a.py", "1\n")
    peer.will(step)
    room.discuss(by=room.call("a"), diff=True)
    pairing.escalations.escalate(room.call("a"), Positions(question="And this?"), ref)
    pairing.escalations.decide(room.call(), "e1", "accept", None, "cli")
    assert [*refused(room)] == ["a.py"]


def test_a_file_is_not_hidden_by_the_name_of_a_generated_one(room, repo, peer):
    repo.commit({"x.py": numbered(40)})
    repo.git("mv", "x.py", "x.generated.py")
    repo.write("x.generated.py", numbered(40) + "backdoor\n")
    room.discuss(diff=True)
    assert "+backdoor" in peer.asks[0].text and check(room.call()).unseen == []


def test_an_error_in_a_file_that_was_then_mended_holds_up_no_other(room, repo, peer):
    repo.write("a.py", "1\n")
    repo.write("b.py", "1\n")
    peer.will(review("AGREE", "- [error] a.py:1 It injects SQL."))
    room.discuss(diff=True)
    repo.write("a.py", "2\n")
    room.discuss(diff=True)
    assert refused(room) == {}


@pytest.mark.parametrize("was_agreed", [False, True])
def test_a_rename_is_covered_only_as_far_as_its_source(room, repo, was_agreed):
    repo.git("switch", "-qc", "work")
    repo.write("x.py", numbered(40))
    if was_agreed:
        room.discuss(diff=True)
    repo.commit()
    repo.git("mv", "x.py", "y.py")
    room.discuss(diff=True)
    assert (refused(room), check(room.call(), "main").passed) == ({}, was_agreed)


def test_a_review_of_a_branch_covers_its_last_commit_even_after_a_rebase(room, repo):
    repo.commit({"gone.py": "1\n"})
    repo.git("switch", "-qc", "work")
    repo.commit({"app.py": "B\n", "gone.py": "2\n"})
    repo.write("app.py", "C\n")
    repo.git("rm", "-q", "gone.py")
    room.discuss(diff="main")
    assert check(room.call()).covered == ["app.py", "gone.py"]
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.commit({"z.py": "1\n"})
    repo.git("rebase", "-q", "main", "work")
    assert "app.py" in check(room.call(), "HEAD^").covered


def test_a_practice_peer_takes_no_cover_away(room, repo):
    repo.write("a.py", "1\n")
    room.discuss(diff=True)
    room.add("%2", harness="practice").will(review("OBJECT", "- [error] a.py:1 No."), review("ESCALATE"))
    for message in ("One.", "Two."):
        room.discuss(message, diff=True, pane="%2")
    assert refused(room) == {}


def test_a_huge_file_is_covered_by_name_until_it_is_written_to(room, repo):
    repo.write("backup.zip", "PK")
    os.truncate(repo.path / "backup.zip", 40_000_000)
    assert [*refused(room)] == ["backup.zip"]
    room.discuss(diff=True)
    repo.git("add", "-A")
    for diff in (True, "staged"):
        result = check(room.call(), diff)
        assert result.passed and [file.reason for file in result.unseen] == ["binary"]
    os.truncate(repo.path / "backup.zip", 200 * 2**30)  # hashing this would time out
    assert [*refused(room)] == ["backup.zip"]
