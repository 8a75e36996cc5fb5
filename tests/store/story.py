"""A morning's work on several branches, from which the sample store of each format is recorded.

The tests play only its git commands, at the same fixed times, and so get the very repository in which a
sample was recorded. Changing those commands therefore means recording every sample again.
"""

import os
import subprocess

from tests.rig.repository import numbered

START = 1_760_000_000
CODE_FILES = ("app.py", "util.py", "notes.py", "old.py", "spare.py", "cart.py", "draft.py", "risky.py")
ESCALATION = "QUESTION: {}\nDRIVER: Yes.\nDRIVER COST: Risk.\nPEER: No.\nPEER COST: Time."


class Story:
    """Plays the story in the folder `root`. A subclass also runs the commands of crossagent."""

    def __init__(self, root):
        self.root = root
        self.folder = root / "repo"
        self.now = START

    def git(self, *arguments):
        self.now += 10
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"@{self.now} +0000")
        command = ["git", *identity, *arguments]
        subprocess.run(command, cwd=self.folder, env=os.environ | dates, check=True, capture_output=True)

    def crossagent(self, *arguments, verdict=None, text="Fine.", since_format=1):
        """Let the time pass in which a command runs, and in which the peer answers it like this."""
        self.now += 30

    def review(self, topic, *options, **answer):
        self.crossagent("discuss", f"Please look at {topic}.", "--topic", topic, *options, **answer)

    def task_option(self, task):
        return ("--task", task)

    def edit(self, name, line, text):
        file = self.folder / name
        lines = file.read_text().splitlines()
        lines[line - 1] = text
        file.write_text("\n".join(lines) + "\n")

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-m", "work")

    def play(self):
        self.folder.mkdir(parents=True)
        self.git("init", "-b", "main", "--template=")
        for name in CODE_FILES:
            (self.folder / name).write_text(numbered(20).replace("line", name.removesuffix(".py")))
        self.commit()
        self._land_work_on_main()
        self._review_others_branches()
        self._plan_and_build_a_feature()
        self._show_a_whole_file()
        self._start_on_main_and_branch_off()
        self._rename_a_branch()
        self._overrule_the_peer()
        self.git("switch", "main")
        self._work_in_other_worktrees()

    def _land_work_on_main(self):
        self.review("idea", "--kind", "plan", verdict="AGREE")
        self.edit("spare.py", 17, "landed = True")
        self.review("landed", "--diff", verdict="AGREE")
        self.commit()

    def _review_others_branches(self):
        for branch, line in (("theirs", 3), ("ready", 15)):
            self.git("switch", "-c", branch, "main")
            self.edit("util.py", line, f"{branch} = True")
            self.commit()
        self.git("switch", "main")
        fault = "- [error] util.py:3 Their flag is wrong."
        self.review("theirs", "--base", "main..theirs", verdict="OBJECT", text=fault, since_format=2)
        self.review("ready", "--base", "main..ready", verdict="AGREE", since_format=2)

    def _plan_and_build_a_feature(self):
        self.git("switch", "-c", "feature", "main")
        self.review("plan", "--kind", "plan", *self.task_option("Add refunds."), verdict="AGREE")
        self.edit("app.py", 5, "refund = True")
        self.git("mv", "old.py", "new.py")
        self.edit("new.py", 1, "renamed = True")
        self.review("refunds", "--diff", verdict="AGREE")
        self.commit()
        self.edit("cart.py", 7, "total = 0")
        self.review("totals", "--diff", verdict="ADJUST", text="- [error] cart.py:7 The total is lost.")
        self.commit()

    def _show_a_whole_file(self):
        self.git("switch", "-c", "whole", "main")
        self.edit("notes.py", 9, "noted = True")
        self.review("notes", "--ref", "notes.py", verdict="AGREE")
        self.commit()

    def _start_on_main_and_branch_off(self):
        self.git("switch", "main")
        self.edit("spare.py", 4, "early = True")
        self.review("early", "--diff", verdict="ADJUST", text="- [warning] spare.py:4 It began on main.")
        self.git("switch", "-c", "continued")
        self.commit()
        self.review("later", "--kind", "question", verdict="AGREE")

    def _rename_a_branch(self):
        self.git("switch", "-c", "draft", "main")
        self.edit("draft.py", 2, "draft = True")
        self.review("draft", "--diff", verdict="ADJUST", text="- [warning] draft.py:2 It had another name.")
        self.commit()
        self.git("branch", "-m", "final")

    def _overrule_the_peer(self):
        self.git("switch", "-c", "accepted", "main")
        self.edit("risky.py", 6, "risky = True")
        self.review("risky", "--diff", verdict="ESCALATE", text=ESCALATION.format("May it be risky?"))
        self.crossagent("accept", "e1")
        self.commit()

    def _work_in_other_worktrees(self):
        self.git("worktree", "add", "-b", "side", "../side", "main")
        self.git("worktree", "add", "--detach", "../loose", "main")
        self.folder = self.root / "loose"
        self.edit("app.py", 11, "loose = True")
        self.review("loose", "--diff", verdict="ADJUST", text="- [warning] app.py:11 It is on no branch.")
        # Nothing here is committed or staged, so git has none of the contents that were agreed.
        self.folder = self.root / "side"
        self.edit("app.py", 18, "side = True")
        (self.folder / "old.py").rename(self.folder / "moved.py")
        (self.folder / "added.py").write_text("added = True\n")
        self.review("side", "--diff", verdict="AGREE")
        self.edit("notes.py", 2, "quoted = True")
        self.review("quoted", "--ref", "notes.py", verdict="AGREE")
        licence = ESCALATION.format("Which licence?")
        self.review("licence", "--kind", "question", verdict="ESCALATE", text=licence)
