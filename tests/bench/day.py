"""How many reviews and bytes a day's work on one branch costs, against the least that would do.

The feature is a real change of 110 lines from this project's history. The floor is each version of each hunk
of the branch's diff, once, as `git diff` prints it. A stricter measure counts only the diff of each edit. The
code that was sent is the request's whole Code section, with its titles, line numbers and enclosing functions.
"""

import difflib
import re
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from crossagent import pairing
from crossagent.pairing.findings import Answer
from tests import reviews
from tests.bench.tables import Figure
from tests.rig import review
from tests.rig.memory import Room
from tests.rig.remedy import remedy_of
from tests.rig.repository import Repo

PEERS = {
    "pane": "a pane peer",
    "headless": "a headless peer",
    "forgetful": "a headless peer that cannot resume",
}
_ANNOUNCING = "crossagent/transports/terminal/announcing.py"
_LAYOUT = "crossagent/transports/terminal/layout.py"
_NIGHT_SECONDS = 16 * 3600
_HUNK = re.compile(r"^(@@ .*\n)((?:[-+ \\].*\n)+)", re.MULTILINE)
_CODE_SECTION = re.compile(r"^## Code\n.*(?=\n\n## Reply\n)", re.MULTILINE | re.DOTALL)
_PLAN = (
    "`announce` will list the clients and the worktree's panes. If no focused client shows Neovim, it sends "
    "a tmux message and writes a bell to each terminal. The notify command gets the text as an argument. "
    "`open_pane` will mark the panes that it opens, so that later peers share one column."
)
_FINDING = f"- [warning] {_LAYOUT}:29 `new-window` has no target, so a peer can open in an unrelated session."
# What a formatter with a shorter line length makes of three of the feature's lines.
_FORMATTED = {
    "_call_in_tmux, args=(alert, text, own_tmux), daemon=False).start()": (
        "_call_in_tmux,\n        args=(alert, text, own_tmux),\n        daemon=False,\n    ).start()"
    ),
    '[_Client(tty, session, window, "focused" in flags) for tty, session, window, flags in rows]': (
        '[\n        _Client(tty, session, window, "focused" in flags)\n'
        "        for tty, session, window, flags in rows\n    ]"
    ),
    "[words[first : first + len(fields)] for first in range(0, len(words), len(fields))]": (
        "[\n        words[first : first + len(fields)]\n"
        "        for first in range(0, len(words), len(fields))\n    ]"
    ),
}


class Sent(NamedTuple):
    """One request of the day."""

    step: str
    text: str
    floor: int  # the bytes of the hunks that were new at that time

    @property
    def code_bytes(self):
        return sum(len(section.encode()) for section in _CODE_SECTION.findall(self.text))


def figures(options):
    for kind, peer in PEERS.items():
        for last_edit in (True, False):
            with tempfile.TemporaryDirectory() as scratch:
                day = Day(Path(scratch, "repo"), kind).play(last_edit)
            yield Figure(
                f"A day with {peer}, with {'a' if last_edit else 'no'} last edit",
                f"{len(day.requests)} reviews, {day.sent_bytes:,} B. Code: {day.code_bytes:,} B, which is "
                f"{day.code_bytes / day.floor:.2f} times the floor of {day.floor:,} B, and "
                f"{day.code_bytes / day.edit_bytes:.2f} times the edits' {day.edit_bytes:,} B",
            )


class Day:
    """A driver who builds one feature, and asks for a review whenever the gate refuses."""

    def __init__(self, folder, kind):
        self.repo = Repo.create(folder)
        self.feature = reviews.lay_out("alerts", folder)
        self.repo.git("switch", "-qc", "alerts")
        self.room = Room(folder, peers=0)
        self.peer = self.room.add("%1" if kind == "pane" else "reviewer")
        self.kind = kind
        self.requests = []
        self.hunks = set()
        self.edit_bytes = 0  # the hunks of the driver's edits, each against the text just before it

    @property
    def sent_bytes(self):
        return sum(len(sent.text.encode()) for sent in self.requests)

    @property
    def code_bytes(self):
        return sum(sent.code_bytes for sent in self.requests)

    @property
    def floor(self):
        return sum(sent.floor for sent in self.requests)

    def play(self, last_edit):
        """Play the day, and return it. With no last edit, all is agreed before the last review."""
        clock = time.time
        with patch("time.time", lambda: clock() - _NIGHT_SECONDS):
            self.plan_and_implement()
            self.edit(_ANNOUNCING, _FORMATTED)
            self.pass_gate("formatter", True)
            self.commit_in_three_parts()
            self.rebase()
            if last_edit:
                self.edit(_LAYOUT, {"_MIN_ROWS = 20": "_MIN_ROWS = 24"})
                self.repo.commit()
            self.discuss("pull request", "This is ready for a pull request.", diff="main")
        self.edit(_ANNOUNCING, {"shortened(alert.text, 160)": "shortened(alert.text, 200)"})
        self.discuss("next morning", "The message may now be longer.", diff="main")
        self.pass_gate("last check", "main")
        return self

    def plan_and_implement(self):
        implementation = self.repo.git("diff")
        self.repo.git("restore", ".")
        self.discuss("plan", _PLAN, kind="plan", task=self.feature.task)
        self.repo.git("apply", feed=implementation.encode())
        self.edit_bytes += _hunk_bytes(implementation)
        self.peer.will(review("ADJUST", _FINDING), review("AGREE", "- f1 fixed"))
        self.discuss("implementation", "Implemented as planned.", diff=True)
        self.edit(_LAYOUT, {'"-d", *program))': '"-ad", *program, target=beside))'})
        answers = [Answer(id="f1", state="applied")]
        self.discuss("fix", "The window now opens beside the pane.", diff=True, answers=answers)

    def commit_in_three_parts(self):
        for arguments, keys in (([_LAYOUT], b""), (["-p"], b"s\ny\ny\ny\nq\n"), (["-A"], b"")):
            self.repo.git("add", *arguments, feed=keys)
            self.pass_gate("commit", "staged")
            self.repo.git("commit", "-qm", "A part of the feature")

    def rebase(self):
        self.repo.git("switch", "-q", "main")
        self.replace(_LAYOUT, {"get_terminal_size((160, 45))": "get_terminal_size((200, 50))"})
        self.repo.commit()
        self.repo.git("rebase", "-q", "main", "alerts")
        self.pass_gate("rebase", "main")

    def replace(self, path, replacements):
        """Replace texts in a file, and return the diff."""
        before = after = (self.repo.path / path).read_text()
        for old, new in replacements.items():
            assert after.count(old) == 1, old
            after = after.replace(old, new)
        self.repo.write(path, after)
        return "".join(difflib.unified_diff(before.splitlines(True), after.splitlines(True)))

    def edit(self, path, replacements):
        self.edit_bytes += _hunk_bytes(self.replace(path, replacements))

    def pass_gate(self, step, diff):
        result = pairing.check.check(self.room.call("driver"), diff)
        if not result.passed:
            self.discuss(step, f"Please review request {len(self.requests)}.", diff=remedy_of(result))
            assert pairing.check.check(self.room.call("driver"), diff).passed

    def discuss(self, step, message, **ask):
        # A headless peer resumes its conversation only within a topic.
        if self.kind == "forgetful" or (self.kind == "headless" and "answers" not in ask):
            self.peer.clear()
        result = self.room.discuss(message, by=self.room.call("driver"), **ask, **self.address)
        assert result.sent and result.verdict, result
        assert len(self.peer.asks) == len(self.requests) + 1
        self.requests.append(Sent(step, self.peer.asks[-1].text, self.new_hunk_bytes()))

    @property
    def address(self):
        return {"pane": self.peer.pane} if self.peer.pane else {"peer": self.peer.address.name}

    def new_hunk_bytes(self):
        """Return the size of the branch's hunks that no earlier review had, at whatever line numbers."""
        size = 0
        for header, lines in _HUNK.findall(self.repo.git("diff", "--merge-base", "main")):
            if lines not in self.hunks:
                self.hunks.add(lines)
                size += len((header + lines).encode())
        return size


def _hunk_bytes(diff):
    return sum(len((header + lines).encode()) for header, lines in _HUNK.findall(diff))
