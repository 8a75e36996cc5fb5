"""What the tests of branches and of the gate do to a repository, and read off a request."""

from crossagent import pairing
from crossagent.changes.scope import resolve_scope
from crossagent.changes.snapshots import survey
from crossagent.pairing.check import check
from tests.rig.repository import numbered

BASE = numbered(60)
PLAN = "Cache the totals in a dictionary."
TASK = "Make the report faster."


def edit(repo, number, text, name="a.py"):
    """Replace the line that was made as `line NUMBER`."""
    repo.write(name, (repo.path / name).read_text().replace(f"line {number}\n", f"{text}\n"))


def refused(room, diff=True):
    return {file.path: file.reason for file in check(room.call(), diff).uncovered}


def changed_lines(ask):
    """Return the lines that a request shows as added or removed."""
    code = ask.text.partition("## Code")[2].partition("## Reply")[0]
    rows = [row.lstrip(" 0123456789") for row in code.split("\n") if not row.startswith("- ")]
    return [row for row in rows if row.startswith(("+", "-"))]


def on_main(repo, number, text):
    """Commit a teammate's edit to main, and come back."""
    branch = repo.git("branch", "--show-current").strip()
    repo.git("switch", "-q", "main")
    edit(repo, number, text)
    repo.commit()
    repo.git("switch", "-q", branch)


def approve(room, *paths):
    change = survey(resolve_scope(room.workspace, True))
    pairing.vouching.approve_change(room.call(), change, paths)


def read(repo, name="a.py"):
    return (repo.path / name).read_text()


def replace(repo, old, new, name="a.py"):
    repo.write(name, read(repo, name).replace(old, new))


def publish_main(repo):
    """Make main look pushed to origin."""
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")


def open_ids(room):
    return [tracked.id for tracked in pairing.findings.open_findings(room.call())]


def next_request(room, repo, **ask):
    """Make a new change, and return the request that a peer with no memory gets for it."""
    peer = room.peers["%1"]
    peer.clear()
    repo.write("next.py", f"{len(peer.asks)}\n")
    room.discuss("Next.", diff=True, **ask)
    return peer.asks[-1].text
