"""Seeded days of work with real git: the gate passes no line that nobody saw, and refuses no agreed work.

tests/pairing/gate_model.py is the judge. A failure prints the actions that led to it.
"""

import random
import re
from collections import Counter, defaultdict
from itertools import count

import pytest

from crossagent.changes.scope import resolve_scope
from crossagent.changes.snapshots import survey
from crossagent.model.snapshots import Version
from crossagent.pairing import vouching
from crossagent.pairing.check import check
from tests.pairing.gate_model import (
    Ledger,
    count_lines,
    edits_between,
    edits_of,
    edits_shown,
    merged_count,
    not_merged_plainly,
)
from tests.rig import review
from tests.rig.memory import Room
from tests.rig.remedy import remedy_of
from tests.rig.repository import Repo

BRANCH = "main..HEAD"
REPEATED = ["", "", "    pass", "    count += 1"]
CONFLICT = re.compile(r"^<<<<<<< .*\n((?:.*\n)*?)=======\n((?:.*\n)*?)>>>>>>> .*\n", re.MULTILINE)


def is_editable(line):
    """Return whether a line is in a function's body. Its first and last lines keep the functions apart."""
    return not line.startswith(("def ", "    return "))


class Work:
    """A driver on a branch, a teammate on main and a peer, who act at random."""

    def __init__(self, folder, seed):
        self.chance = random.Random(seed)
        self.numbers = count()
        self.repo = Repo.create(folder / "repo")
        self.repo.commit({f"{name}.py": self.new_file(name) for name in "ab"})
        self.git("switch", "-qc", "work")
        self.git("worktree", "add", "-q", folder / "main", "main")
        self.teammate = Repo(folder / "main")
        self.room = Room(self.repo.path)
        self.peer = self.room.peers["%1"]
        self.ledger = Ledger()
        self.cases = Counter()
        self.copies = []  # the files of earlier commits
        self.gated = []  # the commits that passed the gate, other than merges
        self.branch_is_agreed = True  # all of its commits
        self.disk_is_agreed = True  # all uncommitted work

    def play(self, steps):
        weights = {
            self.edit_and_review: 4,
            self.edit_unseen: 2,
            self.argue: 1,
            self.approve: 1,
            self.commit_all: 3,
            self.commit_hunks: 2,
            self.commit_with_formatter: 1,
            self.tidy_unfinished_commit: 1,
            self.rename: 1,
            self.restore: 1,
            self.revert: 1,
            self.rebase: 3,
            self.merge: 3,
            self.squash: 1,
            self.cherry_pick: 1,
            self.land: 1,
        }
        for action in self.chance.choices([*weights], [*weights.values()], k=steps):
            print(action.__name__)
            action()
        return self.cases

    # Files

    def git(self, *arguments, **options):
        return self.repo.git("-c", "core.editor=true", *arguments, **options)

    def files(self, where):
        """Return the lines of each file in a commit, in the index ("--cached") or on disk (None)."""
        if where is None:
            return {file.name: file.read_text().splitlines() for file in sorted(self.repo.path.glob("*.py"))}
        files = defaultdict(list)
        for row in self.git("grep", "-z", "-e", "", where).splitlines():
            name, _, line = row.partition("\0")
            files[name.rpartition(":")[2]].append(line)
        return dict(files)

    def sides(self, diff):
        """Return the old and the new files of the change that a `diff` argument names."""
        if diff in (True, "staged"):
            return self.files("HEAD"), self.files("--cached" if diff == "staged" else None)
        base, is_range, head = diff.partition("..")
        return self.files(self.merge_base(base)), self.files(head if is_range else None)

    def merge_base(self, other="main"):
        return self.git("merge-base", other, "HEAD").strip()

    def new_line(self):
        if self.chance.random() < 0.3:
            return self.chance.choice(REPEATED)
        return f"    value_{next(self.numbers)}=compute()"

    def new_file(self, name):
        lines = []
        for number in range(6):
            body = [self.new_line() for _ in range(6)]
            lines += [f"def {name}{number}():", *body, f"    return {name}{number}"]
        return "\n".join(lines) + "\n"

    def edit(self, repo, times):
        """Insert, replace, move and delete lines. The last edit adds a line that nobody has seen."""
        for kind in [*self.chance.choices(["insert", "replace", "move", "delete"], k=times - 1), "new"]:
            file = self.chance.choice(sorted(repo.path.glob("*.py")))
            lines = file.read_text().splitlines()
            line = f"    new_{next(self.numbers)}=compute()" if kind == "new" else self.new_line()
            if kind in ("replace", "move", "delete"):
                removed = lines.pop(at := self.chance.choice(_positions(lines, is_editable)))
            if kind == "replace":
                lines.insert(at, line)
            elif kind != "delete":
                at = self.chance.choice(_positions(lines, lambda below: not below.startswith("def ")))
                lines.insert(at, removed if kind == "move" else line)
            file.write_text("\n".join(lines) + "\n")

    # The peer and the gate

    def review(self, diff, verdict="AGREE"):
        """Get a verdict, and return the edits that the peer was shown."""
        if self.chance.random() < 0.3:
            self.peer.clear()
            self.ledger.seen.clear()
        self.peer.will(review(verdict))
        assert self.room.discuss(f"Look {next(self.numbers)}.", diff=diff).verdict == verdict
        old, new = self.sides(diff)
        shown = edits_shown(self.peer.asks[-1].text, new)
        print(f"  {verdict} to {diff}: {[*shown]}")
        if verdict == "AGREE":
            self.ledger.agree(shown, old, new)
            if diff == "main":
                self.ledger.allow_tidying(old, self.files("HEAD"), new)
        else:
            self.ledger.disagree(shown)
        return shown

    def judge(self, case, diff, must_pass=False):
        """Run the gate, hold its result against the model, and return it."""
        result = check(self.room.call(), diff)
        old, new = self.sides(diff)
        outcome = "passed" if result.passed else "refused"
        print(f"  {case}, {diff}: {outcome}")
        if old != new:
            self.cases[f"{case} {outcome}"] += 1
        assert result.passed or not must_pass, f"{case} was refused: {result.uncovered}"
        if result.passed:
            unseen = self.own_edits(diff, old, new) - self.ledger.vouched
            assert not unseen, f"{case} passed with lines that nobody vouched for: {unseen}"
        return result

    def is_merging(self):
        return (self.repo.path / ".git/MERGE_HEAD").exists()

    def own_edits(self, diff, old, new):
        """Count the edits of a change, apart from those that the other parent of a merge brings."""
        if diff == BRANCH or not self.is_merging():
            return edits_of(old, new)
        return edits_between(merged_count(*map(count_lines, self.merge_sides())), count_lines(new))

    def merge_sides(self):
        """Return the files of a merge's base, of its two parents, and of its result."""
        return map(self.files, (self.merge_base("MERGE_HEAD"), "HEAD", "MERGE_HEAD", "--cached"))

    def pass_gate(self, case, diff, must_pass=False):
        """Run the gate. If it refuses, follow its remedy, which must help and send only lines in doubt."""
        result = self.judge(case, diff, must_pass)
        if result.passed:
            return
        remedy = remedy_of(result)
        if self.is_merging():
            in_doubt = not_merged_plainly(*self.merge_sides())
        else:
            in_doubt = self.ledger.in_doubt(*self.sides(remedy))
        sent = {function for _, function, _ in self.review(remedy)}
        assert sent <= in_doubt, f"the remedy for {case} sent {sent - in_doubt}, which were not in doubt"
        self.judge("a remedy", diff, must_pass=True)

    def commit(self, case, must_pass=False):
        """Commit what is staged, through the gate."""
        self.pass_gate(case, "staged", must_pass)
        is_merge = self.is_merging()
        if is_merge or self.git("diff", "--cached", "--name-only"):
            self.git("commit", "-qm", case)
            self.copies.append(self.files("HEAD"))
            if not is_merge:
                self.gated.append(self.git("rev-parse", "HEAD").strip())

    def check_branch(self, case):
        self.pass_gate(case, BRANCH, must_pass=self.branch_is_agreed)
        self.branch_is_agreed = True

    def resolve_conflicts(self):
        """Resolve git's conflicts in one of several ways, and return whether there were any."""
        paths = self.git("diff", "--name-only", "--diff-filter=U").split()
        way = self.chance.choice(["--ours", "--theirs", r"\1", r"\2", r"\1\2", r"\1\2"])
        for path in paths:
            print(f"  resolve {path} with {way}")
            file = self.repo.path / path
            if way.startswith("--"):
                self.git("checkout", way, path)
            else:
                file.write_text(CONFLICT.sub(way, file.read_text()))
        self.git("add", "-A")
        return bool(paths)

    # Actions

    def edit_unseen(self):
        self.edit(self.repo, self.chance.randint(1, 3))
        self.disk_is_agreed = False
        self.judge("an unseen edit", True)

    def edit_and_review(self):
        self.edit(self.repo, self.chance.randint(2, 5))
        diff = self.chance.choice([True, True, "staged", "main"])
        if diff == "staged":
            self.git("add", "-A")
        self.review(diff)
        self.disk_is_agreed = True
        self.judge("an agreed edit", diff, must_pass=True)

    def argue(self):
        """Get an ADJUST or an OBJECT, and then an AGREE to a second version, or else drop the work."""
        self.commit_all()
        self.edit(self.repo, 3)
        self.review(True, self.chance.choice(["ADJUST", "OBJECT"]))
        assert not self.judge("a disputed edit", True).passed
        if self.chance.random() < 0.3:
            self.git("reset", "-q", "--hard")
        self.edit_and_review()

    def approve(self):
        self.edit(self.repo, 2)
        change = survey(resolve_scope(self.room.workspace, True))
        vouching.approve_change(self.room.call(), change, change.paths)
        self.ledger.vouch(*self.sides(True))
        self.disk_is_agreed = True
        self.judge("an approved edit", True, must_pass=True)

    def commit_all(self):
        self.git("add", "-A")
        if self.git("status", "--porcelain"):
            self.commit("a commit", must_pass=self.disk_is_agreed)
        self.disk_is_agreed = True

    def commit_hunks(self):
        self.chance.choice([self.edit_and_review, self.edit_and_review, self.edit_unseen])()
        self.git("reset", "-q")
        self.git("add", "-p", feed="\n".join(self.chance.choices("yyns", k=40)).encode())
        is_part = self.files("--cached") != self.files(None)
        self.commit("some hunks" if is_part else "a commit", must_pass=self.disk_is_agreed)

    def commit_with_formatter(self):
        """Have a hook put spaces around the equals signs of the staged lines, and of one that was there."""
        self.edit_and_review()
        self.git("add", "-A")
        call = self.room.call()
        vouching.keep_lines(call, survey(resolve_scope(self.room.workspace, "staged")))
        old, staged = self.sides("staged")
        before = self.staged_contents()
        for path in self.git("diff", "--cached", "--name-only").split():
            touched = {*staged[path]} - {*old[path]} | {self.chance.choice(staged[path])}
            lines = [line.replace("=c", " = c") if line in touched else line for line in staged[path]]
            self.repo.write(path, "\n".join(lines) + "\n")
        self.git("add", "-A")
        after = self.staged_contents()
        versions = [Version(path, before[path], after[path]) for path in after if before[path] != after[path]]
        vouching.vouch_for_hook(call, versions)
        self.ledger.vouch(staged, self.files("--cached"))
        self.commit("a formatter's output", must_pass=True)

    def staged_contents(self):
        entries = map(str.split, self.git("ls-files", "--stage").splitlines())
        return {path: f"{mode} {blob}" for mode, blob, _, path in entries}

    def tidy_unfinished_commit(self):
        self.commit_all()
        self.edit(self.repo, 3)
        self.repo.commit()  # as with --no-verify
        self.judge("a commit that skipped the gate", BRANCH)
        self.edit(self.repo, 3)
        self.review("main")
        self.git("add", "-A")
        self.commit("a tidied commit", must_pass=True)
        self.gated.pop()  # it is agreed only on top of the unfinished commit
        self.branch_is_agreed = True
        self.check_branch("a tidied branch")

    def rename(self):
        """Rename a file and land that, so that no later action meets a conflict of names."""
        self.land()
        old_name = self.chance.choice([*self.files(None)])
        (self.repo.path / old_name).rename(self.repo.path / f"renamed_{next(self.numbers)}.py")
        self.edit(self.repo, 1)
        self.review(True)
        self.git("add", "-u")
        assert not self.judge("half of a rename", "staged").passed
        self.git("add", "-A")
        self.commit("a rename", must_pass=True)
        self.land()
        self.gated.clear()

    def restore(self):
        """Put an older copy of a file back."""
        self.commit_all()
        path, lines = self.chance.choice([*self.files(None).items()])
        if copies := [files[path] for files in self.copies[-6:] if files.get(path, lines) != lines]:
            self.repo.write(path, "\n".join(self.chance.choice(copies)) + "\n")
            self.git("add", "-A")
            self.commit("an old copy")

    def revert(self):
        self.commit_all()
        if self.gated:
            self.git("revert", "-n", self.chance.choice(self.gated[-3:]), check=False)
            self.resolve_conflicts()
            self.commit("a revert")
            self.git("revert", "--quit")

    def commit_on_main(self):
        self.edit(self.teammate, self.chance.choice([1, 2, 6]))
        self.teammate.commit()

    def diverge(self):
        """Give both the branch and main a commit that the other lacks."""
        self.commit_all()
        if not self.git("diff", "--name-only", "main...HEAD"):
            self.edit_and_review()
            self.commit_all()
        self.commit_on_main()

    def rebase(self):
        self.diverge()
        case = "a clean rebase"
        if self.git("rev-list", "--merges", BRANCH):
            self.squash()  # a rebase would drop the merges, and with them how their conflicts were resolved
        self.git("rebase", "main", check=False)
        while (self.repo.path / ".git/rebase-merge").exists():
            case = "a rebase with conflicts"
            self.branch_is_agreed = False
            assert self.resolve_conflicts()
            self.judge("a resolved conflict", "staged")
            self.git("rebase", "--continue", check=False)
        self.check_branch(case)

    def merge(self):
        self.diverge()
        by_hand = self.chance.random() < 0.6
        self.git("merge", "--no-ff", "--no-commit" if by_hand else "--commit", "main", check=False)
        if self.resolve_conflicts():
            self.branch_is_agreed = False
            self.commit("a merge with conflicts")
        elif by_hand:
            self.commit("a merge by hand", must_pass=True)
        self.check_branch("a merged branch")

    def squash(self):
        self.commit_all()
        self.git("reset", "-q", "--soft", self.merge_base())
        self.commit("a squash", must_pass=self.branch_is_agreed)
        self.branch_is_agreed = True

    def cherry_pick(self):
        """Begin another branch from main, with only the last commit of this one."""
        self.commit_all()
        self.edit(self.repo, 3)
        self.review(True)
        self.commit_all()
        self.commit_on_main()
        self.git("switch", "-qc", f"work-{next(self.numbers)}", "main")
        self.branch_is_agreed = True
        self.git("cherry-pick", "-n", self.gated[-1], check=False)
        if self.resolve_conflicts():
            self.commit("a cherry-pick with conflicts")
        else:
            self.commit("a clean cherry-pick", must_pass=True)

    def land(self):
        """Merge the branch into main, and go on with a new one."""
        self.commit_all()
        if self.git("rev-list", "HEAD..main"):
            self.merge()
        self.check_branch("a finished branch")
        self.teammate.git("merge", "-q", "--ff-only", self.git("rev-parse", "HEAD").strip())
        self.git("switch", "-qc", f"work-{next(self.numbers)}")


def _positions(lines, is_wanted):
    return [at for at, line in enumerate(lines) if is_wanted(line)]


KNOWN_FAULTS = {73: "A squash is refused where its agreed hunks adjoin a blank line that came and went."}
INTERESTING = {
    "a clean cherry-pick passed",
    "a clean rebase passed",
    "a commit passed",
    "a commit refused",
    "a disputed edit refused",
    "a formatter's output passed",
    "a merge by hand passed",
    "a merge with conflicts refused",
    "a merged branch passed",
    "a rebase with conflicts refused",
    "a remedy passed",
    "a rename passed",
    "a revert refused",
    "a squash passed",
    "a tidied commit passed",
    "an approved edit passed",
    "an old copy refused",
    "half of a rename refused",
    "some hunks passed",
    "some hunks refused",
}


@pytest.mark.slow(seconds=20)
def test_the_gate_holds_through_every_kind_of_case(tmp_path_factory):
    cases = Counter()
    for seed in range(3):
        print(f"seed {seed}")
        cases += Work(tmp_path_factory.mktemp("work"), seed).play(steps=25)
    assert {*cases} >= INTERESTING


@pytest.mark.long
@pytest.mark.parametrize("seed", range(3, 103))
def test_the_gate_holds_on_more_seeds(request, tmp_path, seed):
    if fault := KNOWN_FAULTS.get(seed):
        request.applymarker(pytest.mark.xfail(reason=fault, raises=AssertionError))
    Work(tmp_path, seed).play(steps=25)
