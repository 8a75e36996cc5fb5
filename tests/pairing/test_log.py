"""The log is the branch's own, and its record for a pull request holds nothing else."""

import re
import time
from datetime import datetime
from pathlib import Path

import pytest

from crossagent import pairing
from crossagent.changes.scope import resolve_scope
from crossagent.changes.snapshots import survey
from crossagent.model.records import Positions
from crossagent.pairing.vouching import approve_change
from tests.rig import review
from tests.rig.repository import numbered


def record(room):
    return pairing.export.branch_record(room.call())


def build(repo, room, name):
    """Have a plan for a task agreed, and then its implementation in a file of this name."""
    room.discuss(f"Plan of {name}.", kind="plan", task=f"Task of {name}.")
    repo.write(name, f"{name} = 1\n")
    room.discuss(f"Code of {name}.", kind="implementation", diff=True)


@pytest.fixture
def two_branches(repo, room, peer):
    repo.git("switch", "-qc", "private")
    repo.write("secret.py", "layoffs = 1\n")
    peer.will(review("OBJECT", "- [error] secret.py:1 The layoffs leak."))
    room.discuss("About the layoffs.", diff=True, topic="private", task="Plan the layoffs.")
    repo.commit()
    repo.git("switch", "-qc", "feature", "main")
    repo.write("app.py", "refund = 1\n")
    peer.will(review("ADJUST"), review("AGREE"))
    room.discuss("About refunds.", diff=True, topic="refunds")
    room.discuss("Again.", topic="refunds")


@pytest.mark.usefixtures("two_branches")
def test_the_log_is_this_branchs_unless_all_are_asked_for(repo, room):
    [own] = repo.command("log", "--json").json["topics"]
    assert (own["topic"], own["branch"], own["verdict"]) == ("refunds", "feature", "AGREE")
    assert 0 <= time.time() - datetime.fromisoformat(own["time"]).timestamp() < 600
    _, first, second = repo.command("log", "--all").stdout.splitlines()
    assert re.match(r"refunds +\d{4}-\d\d-\d\d \d\d:\d\d +feature +AGREE +agreed ", first)
    assert re.match(r"private +[-\d :]+ private +OBJECT +open ", second)

    call = room.call()
    assert "layoffs" not in record(room) + pairing.export.conversations(call)
    assert "layoffs" in pairing.export.conversations(call, all_branches=True)
    assert re.findall("Review of `(.*)`", pairing.export.records_of_all_branches(call)) == [
        "private",
        "feature",
    ]
    first_page = pairing.history.history(call, per_page=1, all_branches=True)
    second_page = pairing.history.history(call, offset=first_page.next_offset, all_branches=True)
    assert [topic.topic for topic in second_page.topics] == ["private"]


def test_the_record_has_the_task_the_plan_the_verdicts_the_decisions_and_each_finding_once(repo, room, peer):
    repo.git("switch", "-qc", "feature")
    room.discuss("Add a refund table.", kind="plan", task="Let customers get refunds.", topic="plan")
    repo.write("app.py", numbered(9))
    repo.write("gone.py", "doomed = 1\n")
    raised = (
        "- [error] app.py:1 It is wrong.\n- [note] app.py:5 It is odd.\n- [warning] gone.py:1 It is spare."
    )
    peer.will(review("ADJUST", raised), review("ADJUST", "- f1 still stands"))
    room.discuss("As planned.", kind="implementation", diff=True, topic="code")
    pairing.findings.resolve_finding(room.call(), "f2", "dismissed", "By design.")
    room.discuss("Is it?", topic="code")
    pairing.escalations.escalate(room.call(), Positions(question="Keep the log?", peer="Drop it."))
    pairing.escalations.decide(room.call(), "e1", "reject", None, "cli")
    for number in range(12):
        room.discuss(f"Question {number}?", kind="question", topic=f"q{number}")
    (repo.path / "gone.py").unlink()
    repo.write(".env", "A=1\n")
    approve_change(room.call(), survey(resolve_scope(room.workspace, True)), [".env"])

    outcome = [line for line in record(room).partition("<details>")[0].splitlines() if line]
    assert outcome == [
        "## Review of `feature`",
        "### Task",
        "> Let customers get refunds.",
        "### Agreed plan",
        "> Add a refund table.",
        "### Verdicts",
        "- `plan` (plan) Add a refund table. — **AGREE** (scripted, ran nothing)",
        "- `code` (implementation) As planned. — **ADJUST** (scripted, ran nothing) → "
        "**ADJUST** (scripted, ran nothing)",
        *(
            f"- `q{number}` (question) Question {number}? — **AGREE** (scripted, ran nothing)"
            for number in range(12)
        ),
        "### Decisions",
        "**The human decided:** Keep the log? → Drop it.",
        "**The human approved:** `.env`",
        "### Findings",
        "- [ ] `app.py:1` It is wrong. (error) — **open**",
        "- [x] `gone.py:1` It is spare. (warning) — **settled**: its code is gone",
        "- [x] `app.py:5` It is odd. (note) — **dismissed**: By design.",
    ]


def test_on_main_the_record_is_the_present_work_or_else_the_last_that_landed(repo, room):
    for name, earlier in (("first", "none"), ("second", "first"), ("third", "second")):
        build(repo, room, name)
        present = record(room)
        repo.commit()
        assert record(room) == present
        assert all(f"> {part} of {name}." in present for part in ("Task", "Plan", "Code"))
        assert f"of {earlier}" not in present


def test_a_branch_keeps_all_of_its_record_after_it_has_landed(repo, room):
    repo.git("switch", "-qc", "feature")
    build(repo, room, "first")
    repo.commit()
    repo.git("branch", "-f", "main")
    room.discuss("One more thing.", kind="question")
    assert all(text in record(room) for text in ("Task of first", "### Agreed plan", "One more thing"))


def test_a_topic_that_went_on_in_a_stacked_branch_leaves_that_round_out(repo, room, peer, monkeypatch):
    repo.git("switch", "-qc", "lower")
    repo.commit({"app.py": "lower = 1\n"})
    peer.will(review("ADJUST"), review("ADJUST", "- [error] app.py:1 Only upstairs."))
    room.discuss("Shared start.", diff="main", topic="shared")
    repo.git("switch", "-qc", "upper")
    later = time.time
    monkeypatch.setattr(time, "time", lambda: later() + 5)
    room.discuss("Said upstairs.", topic="shared")
    assert all(text in record(room) for text in ("Shared start.", "Said upstairs.", "Only upstairs."))
    repo.git("switch", "-q", "lower")
    assert "Shared start." in record(room) and "upstairs" not in record(room)


def test_the_record_names_no_path_of_this_machine(repo, room, peer, tmp_path):
    repo.git("switch", "-qc", "feature")
    repo.git("worktree", "add", "-q", str(tmp_path / "sibling"))
    said = (
        f"See [it](file://{repo.path}/app.py), {tmp_path}/sibling/lib.py and {Path.home()}/notes.md in "
        f"{repo.path}. The route /api/users stays.\n- [error] {repo.path}/app.py:1 Look in {repo.path}/deep."
    )
    peer.will(review("ADJUST", said))
    peer.folder = tmp_path / "sibling"
    room.discuss(f"Look at {repo.path}/app.py.", refs=["app.py"], task=f"Fix {repo.path}/app.py.")
    for text in (record(room), pairing.export.topic_record(room.call(), "t1")):
        assert "See [it](app.py), lib.py and ~/notes.md in .. The route /api/users stays." in text
        assert str(tmp_path.parent) not in text and str(Path.home()) not in text


def test_a_long_conversation_is_left_out_so_that_the_record_fits_a_pull_request(repo, room, peer):
    for number in range(4):
        peer.will(review("AGREE", "A long thought. " * 1500))
        room.discuss(kind="question", topic=f"q{number}")
    text = record(room)
    assert len(text) < 1000 and text.count("**AGREE**") == 4 and "too long to go here" in text
