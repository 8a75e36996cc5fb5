"""A review that runs nothing, in a repository of 50,000 files, against the code from before peers had a copy.

Each side has its own rig and server. The earlier code is taken from this checkout's history.
"""

import itertools
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import psutil

from crossagent.agents.known import AGENTS
from crossagent.transports.copies import writer
from tests.bench.tables import Figure, ms
from tests.bench.timing import medians, timed
from tests.rig import STAND_IN, Held, Rig, review, until
from tests.rig.headless import give_temporary_folder
from tests.soak.client import Client

BEFORE = "37ffcf62"
FILES = 50_000
SANDBOXED = ("claude", "codex", "gemini")
# How each case makes its change, and the `diff` that names it.
CASES = {
    "uncommitted work": ("echo {n} >>app.py", True),
    "a commit that is checked out": ("echo {n} >>app.py && git commit -qam {n}", "HEAD^!"),
    "a range that is not on disk": (
        "git switch -qc b{n} && echo {n} >>app.py && git commit -qam {n} && git switch -q main",
        "main..b{n}",
    ),
    "staged content that is not on disk": ("echo {n} >>app.py && git add app.py && echo >>app.py", "staged"),
}


def figures(options):
    headless = [agent for agent in options.agents if agent in SANDBOXED]
    with ExitStack() as stack:
        sides = {name: Side(stack, headless, commit) for name, commit in (("before", BEFORE), ("now", None))}
        for peer in (STAND_IN, *headless):
            title = "a stand-in in a pane" if peer == STAND_IN else f"headless {AGENTS[peer].title}"
            for (
                side
            ) in sides.values():  # the server loads the redaction rules, and the agent sets up its home
                side.seconds_of_review(peer, "uncommitted work")
            for case in CASES:
                samplers = {name: partial(side.seconds_of_review, peer, case) for name, side in sides.items()}
                before, now = medians(samplers, options.runs).values()
                value = f"{ms(before)}; {ms(now)} ({(now - before) * 1000:+,.0f} ms)"
                yield Figure(f"50,000 files, {title}, {case}: before; now", value)
        until_whole, until_result = sides["now"].seconds_with_whole_copy()
        yield Figure("50,000 files: from the request until the copy is there", ms(until_whole))
        yield Figure(
            "50,000 files: from the answer to the result, with that copy to remove", ms(until_result)
        )


class Side:
    """A rig with the large repository, and a server that runs the code of a commit or of this checkout."""

    def __init__(self, stack, agents, commit):
        self._rig = rig = stack.enter_context(Rig())
        self._numbers = itertools.count()
        give_temporary_folder(rig)
        _add_files(rig)
        for agent in agents:
            rig.prepare(agent)
        self._stand_in = rig.start(STAND_IN)
        if commit:
            checkout = Path(__file__).parents[2]
            archive = subprocess.check_output(["git", "archive", commit, "crossagent"], cwd=checkout)
            subprocess.run(["tar", "-x"], input=archive, cwd=rig.root, check=True)
            rig.env["PYTHONPATH"] = str(rig.root)
        self._client = stack.enter_context(Client(rig))

    def seconds_of_review(self, peer, case):
        """Time one review, and then wait until nothing of it is still at work."""
        seconds = timed(self._prepared(peer, case))
        until(self._is_at_rest, 120)
        return seconds

    def seconds_with_whole_copy(self):
        """Time a review whose peer waits for its copy: until that is there, and from then to the result."""
        discuss = self._prepared(STAND_IN, "a range that is not on disk")
        model = self._stand_in.model
        model.will(answer := Held(review()))
        with ThreadPoolExecutor() as pool:
            result = pool.submit(discuss)
            answer.reached.wait(60)
            top = Path(re.search(r"Paths are relative to (\S+)", model.asks[-1].text)[1])
            until_whole = timed(lambda: until(top.exists, 190))
            answer.release()
            return until_whole, timed(result.result)

    def _is_at_rest(self):
        with suppress(psutil.Error):
            is_writing = any(writer.__name__ in process.cmdline() for process in self._rig.processes())
            return not is_writing and not any(self._rig.repo.glob(".git/crossagent/copies/*"))
        return False

    def _prepared(self, peer, case):
        """Make a new change, and return the function that has it reviewed."""
        command, diff = CASES[case]
        number = next(self._numbers)
        self._rig.run("sh", "-c", f"git reset -q --hard && {command.format(n=number)}")
        diff = diff if diff is True else diff.format(n=number)
        who = {"pane": self._stand_in.pane} if peer == STAND_IN else {"peer": peer}

        def discuss():
            result = self._client.call("discuss", message="Sound?", diff=diff, timeout_ms=200_000, **who)
            assert result["verdict"] == "AGREE", result

        return discuss


def _add_files(rig):
    """Commit and check out the files, 2 KB each and 25 to a folder."""
    rows = ["commit refs/heads/main", "committer Rig <rig@example.com> 0 +0000", "data 0", "from main^0"]
    for number in range(FILES):
        text = f"value_{number:05} = 1234567\n" * 90
        rows += [f"M 100644 inline p{number // 1000}/m{number // 25}/f{number}.py", f"data {len(text)}", text]
    rig.run("git", "fast-import", "--quiet", stdin="\n".join(rows))
    rig.run("git", "reset", "-q", "--hard")
