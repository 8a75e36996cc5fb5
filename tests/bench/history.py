"""Whether `check --base` on a branch of 100 files costs more in a repository with a longer history."""

import tempfile
from functools import partial
from pathlib import Path

from crossagent import pairing
from tests.bench.tables import growth
from tests.bench.timing import medians, timed
from tests.rig.memory import Room
from tests.rig.repository import Repo

_FILES = 100
_OTHER_FILES = 400
_COMMITS = (2_000, 20_000)


def figures(options):
    with tempfile.TemporaryDirectory() as scratch:
        rooms = [_agreed_branch(Path(scratch, str(commits)), commits) for commits in _COMMITS]
        yield _figure("`check --base` on 100 files with 2,000 commits; with 20,000", rooms, options.runs)
        for room in rooms:
            _rebase(Repo(room.repo))
        yield _figure("The same, after a rebase over main's change to all 100", rooms, options.runs)
        for room in rooms:
            _edit_all(Repo(room.repo), 30, "unseen")
        yield _figure("The same, when it refuses all 100", rooms, options.runs, covered=0)


def _figure(measure, rooms, runs, covered=_FILES):
    def check(room):
        assert len(pairing.check.check(room.call(), "main").covered) == covered

    seconds = medians({room: partial(timed, partial(check, room)) for room in rooms}, runs)
    return growth(measure, *seconds.values())


def _agreed_branch(folder, commits):
    """Make a repository with a branch of two commits to the same files, which were agreed one by one."""
    repo = Repo.create(folder)
    repo.git("fast-import", "--quiet", feed="".join(_history(commits)).encode())
    repo.git("switch", "-qfc", "work", "main")
    room = Room(folder)
    for line in (10, 20):
        _edit_all(repo, line, "agreed")
        assert room.discuss(f"I changed line {line}.", diff=True).verdict == "AGREE"
        repo.commit()
    return room


def _rebase(repo):
    repo.git("switch", "-q", "main")
    _edit_all(repo, 40, "theirs")
    repo.commit()
    repo.git("rebase", "-q", "main", "work")


def _edit_all(repo, line, name):
    for number in range(_FILES):
        lines = (repo.path / _path(number)).read_text().splitlines(keepends=True)
        lines[line] = f"{name}_{line} = {number}\n"
        repo.write(_path(number), "".join(lines))


def _path(number):
    return f"package_{number % 20}/module_{number}.py"


def _history(commits):
    """Yield a stream for `git fast-import`. Its first commit adds all files, and each later one edits one."""
    all_files = range(_FILES + _OTHER_FILES)
    for commit in range(commits):
        yield f"commit refs/heads/main\ncommitter Test <test@example.com> {1_500_000_000 + commit} +0000\n"
        yield "data 4\nwork\n"
        for number in [commit % len(all_files)] if commit else all_files:
            text = f"version = {commit}\n" + "".join(f"value_{line} = {number}\n" for line in range(50))
            yield f"M 100644 inline {_path(number)}\ndata {len(text)}\n{text}\n"
