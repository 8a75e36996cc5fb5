"""How long :PairChanges takes to open a large change, and how long it holds up typing."""

import statistics
import time

from tests.bench.tables import Figure
from tests.editor import bench
from tests.editor.driver import Editor
from tests.rig import Rig
from tests.rig.memory import Room
from tests.rig.repository import Repo

FILES = 300
LINES = 200


def write_files(repo, numbers, edited):
    for number in numbers:
        lines = (f"value_{number}_{line} = {line + (line in edited)}\n" for line in range(LINES))
        repo.write(f"src/file_{number:03}.py", "".join(lines))


def ms_until(nvim, began, text):
    while text not in nvim.screen():
        assert time.monotonic() - began < 60, nvim.screen()
        time.sleep(0.002)
    return (time.monotonic() - began) * 1000


def opening_ms(nvim):
    """Return the time until the files are listed, and that until their hunks have marks."""
    began = time.monotonic()
    nvim.keys(":PairChanges<CR>")
    times = [ms_until(nvim, began, text) for text in (f"{FILES} files", "need you")]
    nvim.shows("value_")
    nvim.keys("q")
    nvim.hides("Changes since")
    return times


def git_diff_ms(repo):
    began = time.monotonic()
    repo.git("diff", "main")
    return (time.monotonic() - began) * 1000


def figures(options):
    with Rig() as rig:
        repo = Repo(rig.repo)
        write_files(repo, range(FILES), ())
        repo.commit()
        repo.git("switch", "-qc", "work")
        write_files(repo, range(FILES // 3), (20, 100, 180))
        assert Room(rig.repo).discuss(diff=True).verdict == "AGREE"
        write_files(repo, range(FILES // 3, FILES), (20, 100, 180))
        write_files(repo, range(10), (20, 60, 100, 180))
        floor = statistics.median(git_diff_ms(repo) for _ in range(options.runs))
        with Editor(rig, files=["app.py"]) as nvim:
            cold, _ = opening_ms(nvim)
            nvim.lua(bench.STALLS)
            samples = [opening_ms(nvim) for _ in range(options.runs)]
            longest = nvim.lua("return _G.longest")
    listed, marked = map(statistics.median, zip(*samples, strict=True))
    measure = f"`:PairChanges` on {FILES} files"
    yield Figure(
        f"{measure}: `git diff`; listed; marked", f"{floor:.0f} ms; {listed:.0f} ms; {marked:.0f} ms"
    )
    yield Figure(
        f"{measure}: listed, if it starts the host; longest hold", f"{cold:.0f} ms; {longest:.0f} ms"
    )
