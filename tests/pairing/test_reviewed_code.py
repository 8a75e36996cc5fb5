"""Findings on a commit or on staged content are placed in that code, and never in the checkout's."""

import pytest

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
