"""Findings on a commit or on staged content are placed in that code, and never in the checkout's."""

import secrets

import pytest

from crossagent import pairing
from crossagent.pairing.other_branches import latest_round, other_branch, reviewed_text
from tests.rig.model import review
from tests.rig.repository import numbered

THEIRS = numbered(60).replace("line 2\n", "changed\n").replace("line 40\n", "their 40\n")
MINE = "mine\n" * 45


@pytest.fixture(params=["main..theirs", "staged"])
def diff(request, repo):
    """Make a change that is not on the disk, and return the `diff` argument that names it."""
    repo.commit(
        {"app.py": THEIRS.replace("changed", "line 2"), "lib/same.py": numbered(9), ".env": "A=inner\n"}
    )
    (repo.path / "link").symlink_to(".env")
    repo.commit()
    repo.git("switch", "-qc", "theirs")
    repo.write("app.py", THEIRS)
    repo.git("add", "-A")
    if request.param != "staged":
        repo.commit()
        repo.git("switch", "-q", "main")
    repo.write("app.py", MINE)
    repo.write("only_mine.py", numbered(5))
    (repo.path / "lib/same.py").unlink()
    return request.param


def raised(room, peer, diff, finding):
    peer.will(review("ADJUST", f"- [error] {finding}"))
    [found] = room.discuss(diff=diff).findings
    return room.store.findings.get(found.id)


@pytest.mark.parametrize(
    ("location", "text"), [("app.py:40", "their 40"), ("app.py:58", "line 58"), ("same.py:5", "line 5")]
)
def test_lines_outside_the_diff_are_those_of_the_reviewed_code(room, peer, diff, location, text):
    tracked = raised(room, peer, diff, f"{location} Wrong.")
    assert str(tracked.finding.location).endswith(location)
    assert tracked.excerpt.lines[tracked.finding.line - tracked.excerpt.first_line] == text
    assert not tracked.excerpt.doubt


@pytest.mark.parametrize("location", ["only_mine.py:2", "app.py:61", ".env:1", "link:1"])
def test_no_lines_are_taken_from_the_disk_or_from_a_withheld_file(room, peer, diff, location):
    assert raised(room, peer, diff, f"{location} Wrong.").excerpt is None


@pytest.mark.parametrize("diff", ["main..theirs"], indirect=True)
def test_a_reply_from_my_branch_leaves_the_topic_with_theirs(room, peer, diff):
    first = raised(room, peer, diff, "app.py:40 Wrong.")
    peer.will(review("ADJUST", "- [error] app.py:58 Wrong too."))
    [*_, second] = room.discuss("And the rest?", topic=first.topic).findings
    assert "line 58" in room.store.findings.get(second.id).excerpt.lines
    assert other_branch(room.call(), first.topic) == "theirs"
    assert pairing.findings.open_findings(room.call()) == []


def test_the_reviewed_text_of_uncommitted_work_outlasts_a_switch(room, repo, peer):
    repo.commit({"app.py": numbered(60)})
    repo.git("switch", "-qc", "work")
    token = "ghp_" + secrets.token_hex(18)
    repo.write("app.py", THEIRS.replace("line 20\n", f"token = '{token}'\n"))
    round_ = room.store.rounds.get(raised(room, peer, True, "app.py:55 Wrong.").review)

    lines, gap = reviewed_text(room.call(), round_, "app.py")
    assert gap.kind == "text_not_in_git"
    assert (lines[39], lines[54], lines[29]) == ("their 40", "line 55", "")

    repo.commit()
    repo.git("switch", "-q", "main")
    lines, gap = reviewed_text(room.call(), round_, "app.py")
    assert (lines[29], gap) == ("line 30", None)
    assert lines[19].startswith("token = '[REDACTED")
    assert latest_round(room.call()) is None
