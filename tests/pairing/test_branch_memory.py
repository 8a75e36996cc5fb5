"""A branch's plan, findings, decisions and agreements outlast its topics, and end by content alone."""

import pytest

from crossagent import pairing
from crossagent.model.records import Positions
from crossagent.pairing.check import check
from crossagent.pairing.findings import Answer
from tests.rig import review
from tests.rig.branches import BASE, PLAN, TASK, changed_lines, edit, next_request, on_main, open_ids
from tests.rig.memory import Room
from tests.rig.repository import Repo

pytestmark = pytest.mark.usefixtures("on_a_branch")


def test_a_headless_peer_gets_the_plan_and_the_task_with_the_implementation(room, repo):
    peer = room.add("codex")
    peer.will(review("ADJUST", "It goes stale."), review())
    agent = room.call("a")
    room.discuss(PLAN, by=agent, kind="plan", task=TASK, peer="codex")
    room.discuss("Clear it on each write.", by=agent)
    edit(repo, 10, "cached")
    peer.clear()  # each topic of a headless peer is a new conversation
    assert room.discuss("Implemented as planned.", by=agent, diff=True).peer == "codex"
    for part in (PLAN, "Amended: Clear it on each write.", TASK, "Check that the code does what was agreed"):
        assert part in peer.asks[-1].text


def test_a_peer_that_remembers_the_plan_is_only_pointed_to_it(room, repo, peer):
    room.discuss(f"{PLAN} {'Then go on. ' * 9}At last, measure.", kind="plan")
    edit(repo, 10, "cached")
    room.discuss("Implemented as planned.", diff=True)
    text = peer.asks[-1].text
    assert "does what was agreed" in text and PLAN in text and "At last" not in text


@pytest.mark.parametrize("how", ["objected", "rejected", "practice"])
def test_a_plan_that_was_not_agreed_is_not_sent_as_agreed(room, repo, peer, how):
    room.add("%2", harness="practice")
    peer.will(*{"objected": [review("OBJECT")], "rejected": [review("ESCALATE")], "practice": []}[how])
    room.discuss(PLAN, kind="plan", pane="%2" if how == "practice" else "%1")
    if how == "rejected":
        pairing.escalations.decide(room.call(), "e1", "reject", None, "cli")
    assert "## The agreed plan" not in next_request(room, repo, new_topic=True, pane="%1")


def test_a_new_plan_replaces_the_old_one_with_its_notes(room, repo, peer):
    peer.will(review("AGREE", "- [note] a.py:3 Mind the order."))
    room.discuss(PLAN, kind="plan")
    room.discuss("Use an index instead.", kind="plan")
    text = next_request(room, repo)
    assert "Use an index instead." in text and PLAN not in text and "Mind the order" not in text


def test_a_note_on_the_plan_ends_with_its_implementation(room, repo, peer):
    peer.will(review("AGREE", "- [note] b.py:3 Mind the order."))
    room.discuss(PLAN, kind="plan")
    assert open_ids(room) == ["f1"]
    assert "f1 b.py:3 Mind the order." in next_request(room, repo)
    assert open_ids(room) == []


@pytest.mark.parametrize("after", ["nothing", "a commit", "a rebase", "a night"])
def test_one_more_line_is_sent_with_the_open_findings_and_the_list_of_what_is_agreed(
    room, repo, peer, sleep, after
):
    edit(repo, 10, "mine ten")
    edit(repo, 40, "mine forty")
    edit(repo, 10, "mine too", "b.py")
    peer.will(review("AGREE", "- [note] b.py:10 It could be shorter."))
    room.discuss(diff=True)
    if after != "nothing":
        repo.commit()
    if after == "a rebase":
        on_main(repo, 25, "theirs")
        repo.git("rebase", "-q", "main")
    if after == "a night":
        sleep(25)
        peer.is_gone = True
        peer = room.add("%2")
    repo.write("a.py", (repo.path / "a.py").read_text().replace("mine forty", "better forty"))
    result = room.discuss("One more.", diff=True if after == "a commit" else "main")
    text = peer.asks[-1].text
    assert changed_lines(peer.asks[-1]) == ["-mine forty", "+better forty"]
    assert "40 +better forty" in text and "f1 b.py:10 It could be shorter." in text
    assert "b.py" in text.partition("## Already agreed")[2].partition("## Message")[0]
    assert not result.stale and check(room.call(), "main").covered == ["a.py", "b.py"]


def test_round_two_of_a_remainder_is_a_delta_and_its_findings_are_placed(room, repo, peer):
    repo.write("new.py", BASE)
    room.discuss(diff=True)
    edit(repo, 20, "first try", "new.py")
    edit(repo, 40, "fine", "new.py")
    peer.will(review("ADJUST", "- [warning] new.py:20 Wrong.\n- [note] new.py:2 Odd."))
    room.discuss(diff=True)
    assert [tracked.excerpt.lines.count("first try") for tracked in room.store.findings.all()] == [1, 0]
    repo.write("new.py", (repo.path / "new.py").read_text().replace("first try", "second try"))
    room.discuss("Fixed.")
    assert changed_lines(peer.asks[-1]) == ["-first try", "+second try"] and check(room.call()).passed


def test_the_peer_is_told_that_a_file_is_back_to_what_it_agreed(room, repo, peer):
    edit(repo, 10, "mine")
    room.discuss(diff=True)
    agreed = (repo.path / "a.py").read_text()
    for name in ("a.py", "b.py"):
        edit(repo, 40, "wrong", name)
    peer.will(review("OBJECT"))
    room.discuss(diff=True)
    repo.write("a.py", agreed)
    room.discuss("Taken back.")
    assert "### a.py: as it was last agreed" in peer.asks[-1].text and changed_lines(peer.asks[-1]) == []


@pytest.mark.parametrize("why", ["whole", "nothing is left", "another peer", "a panel"])
def test_all_is_sent(room, repo, peer, why):
    edit(repo, 10, "mine")
    room.discuss(diff=True)
    other = room.add("%2")
    if why != "nothing is left":
        edit(repo, 40, "more")
    ask = {"whole": {"whole": True}, "another peer": {"pane": "%2"}, "a panel": {"panel": ["%1", "%2"]}}
    room.discuss("Again.", diff=True, **ask.get(why, {}))
    assert "+mine" in changed_lines((other.asks or peer.asks)[-1])


def test_a_decision_does_not_make_the_peer_read_it_all_again(room, repo, peer):
    edit(repo, 10, "mine")
    peer.will(review("ESCALATE"))
    room.discuss(by=room.call("a"), diff=True)
    pairing.escalations.decide(room.call(), "e1", "answer", "Add a limit.", "cli")
    edit(repo, 40, "limit")
    assert room.discuss("Limited.", by=room.call("a"), diff=True).topic == "t2"
    assert changed_lines(peer.asks[-1]) == ["-line 40", "+limit"] and "Add a limit." in peer.asks[-1].text


@pytest.mark.parametrize("driver", ["the same", "its heir"])
@pytest.mark.parametrize("named", [{"topic": "t1"}, {}], ids=str)
def test_a_topic_goes_on_after_a_night(room, repo, sleep, driver, named):
    peer = room.add("codex")
    own = room.add("%9")
    edit(repo, 10, "wrong")
    peer.will(review("OBJECT", "- [error] a.py:10 Wrong."))
    room.discuss(by=room.call("a", own), diff=True, peer="codex")
    sleep(25)
    own.is_gone = driver == "its heir"
    agent = room.call("b", room.add("%8")) if own.is_gone else room.call("a", own)
    repo.write("a.py", BASE.replace("line 10", "right"))
    result = room.discuss("Fixed.", by=agent, answers=[Answer(id="f1", state="applied")], **named)
    assert (result.topic, result.round, result.peer) == ("t1", 2, "codex")
    assert changed_lines(peer.asks[-1]) == ["-wrong", "+right"]


def test_an_answer_in_a_closed_topic_brings_its_code(room, repo, peer):
    edit(repo, 10, "mine")
    peer.will(review("AGREE", "- [note] a.py:10 Name it."))
    room.discuss(by=room.call("a"), diff=True)
    repo.write("a.py", BASE.replace("line 10", "named"))
    room.discuss("Done.", by=room.call("a"), topic="t1", answers=[Answer(id="f1", state="applied")])
    assert changed_lines(peer.asks[-1]) == ["-mine", "+named"]
    assert "(applied by the driver)" in peer.asks[-1].text
    assert "Name it" not in next_request(room, repo)


def test_findings_and_check_tell_one_truth_after_a_month(room, repo, peer, sleep):
    edit(repo, 10, "eval(x)")
    peer.will(review("AGREE", "- [error] a.py:10 It runs anything."))
    room.discuss(diff=True)
    sleep(24 * 30)
    assert open_ids(room) == ["f1"] and "f1" in check(room.call()).uncovered[0].reason


@pytest.mark.parametrize(
    ("verdict", "content", "is_open"),
    [
        ("AGREE", BASE.replace("line 10", 'call(\n    "x",\n)'), True),
        ("AGREE", BASE.replace("line 10", "other()"), False),
        ("OBJECT", BASE.replace("line 10", "other()"), True),
        ("OBJECT", BASE, False),
        ("OBJECT", "all new\n", False),
        ("OBJECT", None, False),
    ],
    ids=["formatted", "rewritten", "awaiting round two", "taken back", "replaced", "deleted"],
)
def test_a_finding_ends_when_its_code_is_gone_and_returns_with_it(
    room, repo, peer, verdict, content, is_open
):
    edit(repo, 10, "call('x')")
    reviewed = (repo.path / "a.py").read_text()
    peer.will(review(verdict, "- [note] a.py:10 Hm."))
    room.discuss(diff=True)
    repo.write("a.py", content) if content else (repo.path / "a.py").unlink()
    assert open_ids(room) == (["f1"] if is_open else [])
    repo.write("a.py", reviewed)
    assert open_ids(room) == ["f1"]


def test_a_decision_stays_with_its_branch(room, repo, peer):
    edit(repo, 10, "mine")
    room.discuss(by=room.call("a"), diff=True)
    pairing.escalations.escalate(room.call("a"), Positions(question="Drop the column?"))
    pairing.escalations.decide(room.call(), "e1", "answer", "Yes.", "cli")
    repo.commit()
    repo.git("switch", "-qc", "other", "main")
    assert "Drop the column?" not in next_request(room, repo)
    repo.commit()
    repo.git("switch", "-q", "work")
    assert "Drop the column?" in next_request(room, repo)


@pytest.mark.parametrize(
    "ask", [{"topic": "fresh"}, {"topic": "fresh", "task": "make the report faster!"}], ids=str
)
def test_an_unresolved_plan_keeps_its_count_under_a_new_name(room, peer, sleep, ask):
    peer.script = lambda _: review("OBJECT")
    for attempt in (1, 2):
        room.discuss(f"Plan {attempt}.", by=room.call("a"), kind="plan", task=TASK)
    sleep(2)
    third = room.discuss("A wholly new idea.", by=room.call("a"), kind="plan", **ask)
    assert (third.round, third.status) == (3, "needs_human")


@pytest.mark.parametrize("end", ["theirs", "origin/theirs", "theirs~0", "an id"])
def test_a_review_of_a_range_belongs_to_its_end(room, repo, peer, end):
    repo.git("switch", "-qc", "theirs", "main")
    edit(repo, 10, "their line")
    repo.commit()
    repo.git("update-ref", "refs/remotes/origin/theirs", "HEAD")
    end = repo.git("rev-parse", "HEAD").strip() if end == "an id" else end
    repo.git("switch", "-q", "work")
    peer.script = lambda _: review("ADJUST", "- [warning] a.py:10 Hm.")
    room.discuss(diff=f"main..{end}")
    assert open_ids(room) == [] and room.discuss("Why?").round == 2
    assert "Hm." not in next_request(room, repo)
    repo.commit()
    repo.git("switch", "-q", "theirs")
    assert open_ids(room) == ["f1"]


MOVES = {
    "a commit": [("commit", "-qam", "work")],
    "switch -c": [("switch", "-qc", "next")],
    "a stacked branch": [("commit", "-qam", "work"), ("switch", "-qc", "next")],
    "a rename": [("branch", "-m", "next")],
    "both": [("switch", "-qc", "draft"), ("branch", "-m", "next"), ("switch", "-qc", "last")],
    "away and back": [
        ("switch", "-qc", "next"),
        ("commit", "-qam", "work"),
        ("switch", "-q", "main"),
        ("switch", "-q", "-"),
    ],
    "mid-rebase": [
        ("commit", "-qam", "work"),
        ("-c", "sequence.editor=echo break >>", "rebase", "-qi", "main"),
    ],
}


@pytest.mark.parametrize("start", ["work", "main"])
@pytest.mark.parametrize("move", MOVES)
def test_the_record_follows_the_work(room, repo, peer, start, move):
    if start == "main" and move not in ("switch -c", "away and back"):
        repo.git("switch", "-qc", "another")
    elif start == "main":
        repo.git("switch", "-q", "main")
    room.discuss(PLAN, kind="plan", task=TASK)
    edit(repo, 10, "mine")
    peer.will(review("AGREE", "- [note] a.py:10 Hm."))
    room.discuss(diff=True)
    for command in MOVES[move]:
        repo.git(*command)
    assert open_ids(room) == ["f1"]
    text = next_request(room, repo)
    assert PLAN in text and TASK in text


def test_the_record_goes_with_its_branch_to_another_worktree(room, repo, peer, tmp_path):
    room.discuss(PLAN, kind="plan")
    edit(repo, 10, "mine")
    peer.will(review("ADJUST", "- [warning] a.py:10 Hm."))
    room.discuss(diff=True)
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("worktree", "add", "-q", str(tmp_path / "second"), "work")
    there = Room(tmp_path / "second")
    assert (open_ids(room), open_ids(there)) == ([], ["f1"])
    result = there.discuss("Anyway.", diff="main")
    assert (result.round, result.worktree) == (2, str(there.repo)) and PLAN in there.peers["%1"].asks[0].text


@pytest.mark.parametrize("how", ["sibling", "made ahead", "a worktree", "the name again", "left behind"])
def test_other_work_gets_none_of_it(room, repo, peer, how, tmp_path):
    repo.git("branch", "ahead", "main")
    if how == "left behind":
        repo.git("switch", "-q", "main")
    room.discuss(PLAN, kind="plan", task=TASK)
    if how == "a worktree":
        repo.git("worktree", "add", "-qb", "other", str(tmp_path / "second"))
        repo = Repo(tmp_path / "second")
        room = Room(repo.path)
    elif how == "left behind":
        repo.git("switch", "-qc", "other")
        repo.git("switch", "-q", "main")
    elif how == "made ahead":
        repo.git("switch", "-q", "ahead")
    else:
        repo.git("switch", "-q", "main")
        repo.git("branch", "-D", "work") if how == "the name again" else None
        repo.git("switch", "-qc", "work" if how == "the name again" else "other", "main")
    text = next_request(room, repo)
    assert PLAN not in text and TASK not in text


@pytest.mark.parametrize("how", ["merged", "squashed", "on main", "reformatted on main"])
def test_a_plan_ends_when_its_work_has_landed(room, repo, how):
    if how.endswith("on main"):
        repo.git("switch", "-q", "main")
    room.discuss(PLAN, kind="plan", task=TASK)
    for number in (10, 20, 30):
        edit(repo, number, f"mine {number}")
    room.discuss(diff=True)
    repo.commit({"a.py": (repo.path / "a.py").read_text() + "\n"} if how.startswith("reformatted") else {})
    if not how.endswith("on main"):
        repo.git("switch", "-q", "main")
        repo.git("merge", "-q", *(["--squash"] if how == "squashed" else []), "work")
        repo.commit()
        repo.git("switch", "-q", "work")
    text = next_request(room, repo)
    assert PLAN not in text and TASK not in text


def test_on_main_with_a_remote_the_work_lands_when_it_is_pushed(room, repo):
    repo.git("switch", "-q", "main")
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    room.discuss(PLAN, kind="plan")
    for _ in range(2):
        assert PLAN in next_request(room, repo)
        repo.commit()
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    assert PLAN not in next_request(room, repo)
