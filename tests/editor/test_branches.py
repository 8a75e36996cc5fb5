"""Neovim shows the findings of the branch that is checked out, and another branch's on the reviewed text."""

import time
from contextlib import closing

import pytest

from crossagent.store import Store
from tests.editor.scene import APP, FIX, escalation, received
from tests.rig import STAND_IN, review, until

pytestmark = pytest.mark.slow

THEIRS = "# theirs\n" + APP.replace("total", "their_total") + "\n" * 40 + "last = 1\n"
THEIR_FIX = FIX.replace("5-7", "6-8")
DIAGNOSTICS = "return vim.tbl_map(function(d) return d.lnum + 1 end, vim.diagnostic.get(0))"
HIGHLIGHTED = """
local namespace = vim.api.nvim_create_namespace("crossagent.review_keys")
local mark = vim.api.nvim_buf_get_extmarks(vim.fn.winbufnr(1), namespace, 0, -1, { details = true })[1]
return mark and { mark[2], mark[4].end_row }
"""


@pytest.fixture(autouse=True)
def trunk(rig):
    """Return the name of the first branch, and leave only that one behind."""
    name = git(rig, "branch --show-current")
    yield name
    rig.run("sh", "-c", "git rebase --abort; rm -rf ../second; git worktree prune", check=False)
    git(rig, f"switch -qf {name}")
    git(rig, f"branch --format='%(refname:short)' | grep -vx {name} | xargs -r git branch -D")


def git(rig, command):
    return rig.run("sh", "-c", f"git {command}").stdout.strip()


@pytest.fixture
def theirs(rig, trunk):
    """Make the branch `theirs`, whose lines are like the trunk's, and return the range of its commits."""
    git(rig, "switch -qc theirs")
    (rig.repo / "app.py").write_text(THEIRS)
    (rig.repo / ".env").write_text("HOST=inner.example\n")
    git(rig, f"add -f app.py .env && git commit -qm theirs && git switch -q {trunk}")
    return f"{trunk}..theirs"


def has_diagnostics(nvim, lines):
    until(lambda: sorted(nvim.lua(DIAGNOSTICS)) == lines, 30, nvim.screen)


def test_their_findings_show_on_their_text_and_apply_on_their_branch(rig, open_editor, peer, theirs, trunk):
    peer.model.will(review("ADJUST", THEIR_FIX + "\n- [note] app.py:55 Unused."), review())
    nvim = open_editor("app.py", size=(80, 24), open_review=True)
    nvim.keys(f":PairDiscuss diff={theirs}<CR>")
    nvim.shows("2 of 2 open", "theirs is not checked out here")
    assert nvim.lua(DIAGNOSTICS) == []
    nvim.keys(":PairReview<CR>]]")
    nvim.shows("read-only, as reviewed", "their_total")
    until(lambda: nvim.lua(HIGHLIGHTED) == [5, 8])
    nvim.keys("<CR>")
    has_diagnostics(nvim, [6, 55])
    assert nvim.lines() == THEIRS.splitlines()
    assert not nvim.lua("return vim.bo.modifiable")
    for command in ("PairApply!", "PairHand"):
        nvim.keys(f":echo<CR>:{command}<CR>")
        nvim.shows("theirs is not checked out here. Switch to it first.")
        nvim.keys("<C-l>")
        nvim.hides("Switch to it")
    nvim.keys(":PairAsk Why?<CR>")
    assert f"about theirs at {git(rig, 'rev-parse --short=12 theirs')}" in received(peer, 2)
    nvim.shows("You: Why?")
    nvim.keys("q55G:PairDismiss<CR>")
    has_diagnostics(nvim, [6])

    nvim.keys(":edit app.py<CR>")
    nvim.shows("def total")
    git(rig, "switch -q theirs")
    has_diagnostics(nvim, [6])
    nvim.keys("6G:PairApply!<CR>")
    nvim.shows("applied")
    assert nvim.lines()[4:6] == ["def their_total(prices):", "    result = sum(prices)"]
    assert git(rig, f"show {trunk}:app.py") == APP.strip()


def test_the_quickfix_list_and_the_log_lead_to_the_reviewed_text(open_editor, peer, theirs):
    peer.model.will(review("ADJUST", "- [error] app.py:55 Unused.\n- [note] .env Why is it here?"))
    with open_editor("app.py") as first:
        first.keys(f":PairDiscuss topic=look diff={theirs}<CR>")
        first.shows("ADJUST from")
        first.keys(":PairFindings<CR>")
        first.shows("theirs:app.py|55 error|", "theirs:.env|1 note|")
        first.keys("<CR>")
        first.shows("last = 1", "■ Unused.")
        assert first.lua("return vim.fn.line('.')") == 55
        first.keys(":cnext<CR>")
        first.shows(".env is withheld")
        assert first.lines() == [""]
        assert len(first.request("nvim_list_wins")) == 2
        assert first.lua("return vim.fn.getbufinfo({ bufmodified = 1 })") == []

    nvim = open_editor("app.py")
    nvim.keys(":PairLog look<CR>")
    nvim.shows("Unused.")
    nvim.keys("?app.py:55<CR><CR>")
    nvim.shows("last = 1", "■ Unused.")


def test_a_pruned_commit_leaves_the_lines_that_the_peer_saw(rig, open_editor, peer, theirs):
    peer.model.will(review("ADJUST", THEIR_FIX))
    nvim = open_editor("app.py")
    nvim.keys(f":PairDiscuss diff={theirs}<CR>")
    nvim.shows("ADJUST from")
    commit = git(rig, "rev-parse --short=7 theirs")
    git(rig, "branch -m theirs kept && git branch -f kept HEAD")
    git(rig, "reflog expire --expire=now --all && git prune")
    nvim.keys(":cfirst<CR>")
    nvim.shows(
        f"no longer has the reviewed commit {commit}", "only the lines that the peer saw", "their_total"
    )
    has_diagnostics(nvim, [6])


def test_their_escalation_has_no_card_in_my_code(open_editor, peer, theirs):
    peer.model.will(escalation(place="app.py:13"))
    nvim = open_editor("app.py")
    nvim.keys(f":PairDiscuss diff={theirs}<CR>")
    nvim.shows("May we drop the email column?")
    nvim.keys(":PairEscalations<CR>")
    nvim.shows("go to code")
    cards = nvim.request("nvim_create_namespace", "crossagent.cards")
    assert nvim.request("nvim_buf_get_extmarks", 1, cards, 0, -1, {}) == []
    nvim.keys("<CR>")
    nvim.shows("read-only, as reviewed", "DROP COLUMN", "Keep it for a release.")


@pytest.fixture
def mine(rig, open_editor, peer):
    """Leave a year-old finding on the last line of the branch `mine`, with no Neovim open."""
    git(rig, "switch -qc mine")
    (rig.repo / "app.py").write_text(APP + "extra = 1\n")
    git(rig, "commit -qam mine")
    peer.model.will(review("ADJUST", "- [warning] app.py:14 Unused."))
    with open_editor("app.py") as nvim, closing(Store(rig.repo / ".git/crossagent")) as store:
        nvim.keys(":PairDiscuss diff=app<CR>")
        nvim.shows("■ Unused.")
        until(lambda: not store.rounds.unread())
        [tracked] = store.findings.all()
        store.findings.put(tracked.model_copy(update={"raised_at": time.time() - 365 * 86400}))


def test_old_findings_follow_switches_rebases_and_their_code(rig, open_editor, mine, trunk):
    nvim = open_editor("app.py")
    nvim.shows("■ Unused.")
    git(rig, f"switch -q {trunk}")
    nvim.hides("Unused.")
    (rig.repo / "app.py").write_text("# new\n" + APP)
    git(rig, "commit -qam new && git switch -q mine")
    nvim.shows("■ Unused.", "1 finding")

    git(rig, f"-c sequence.editor='sed -i s/^pick/edit/' rebase -qi {trunk}")
    nvim.keys(":checktime<CR>")
    has_diagnostics(nvim, [15])
    git(rig, "rebase --continue")
    git(rig, "checkout -q app -- app.py")
    nvim.hides("1 finding")
    git(rig, "reset -q --hard")
    nvim.shows("1 finding")
    has_diagnostics(nvim, [15])


def test_findings_show_in_the_worktree_that_now_has_the_branch(rig, open_editor, peer, mine, trunk):
    rig.start(STAND_IN)
    second = rig.repo.parent / "second"
    git(rig, f"switch -q {trunk} && git worktree add -q {second} mine")
    nvim = open_editor("app.py", cwd=second)
    nvim.shows("■ Unused.")
    nvim.keys("G:PairHand<CR>")
    nvim.shows("No agent")  # the one that is open works in the first worktree, on the trunk
    nvim.keys(":PairAsk Why?<CR>")
    assert "not checked out" not in received(peer, 2)
    nvim.shows("You: Why?", "Fine.")
    nvim.keys("q:PairReview<CR>")
    nvim.shows("1 of 1 open")
    driver = rig.start(STAND_IN, cwd=second)
    nvim.keys("]]:PairHand Remove it.<CR>")
    assert "Remove it." in received(driver, 3)


@pytest.mark.parametrize(
    ("command", "is_due"),
    [
        ("switch -q TRUNK", False),
        ("switch -q TRUNK && git switch -qc other", False),
        ("switch -qc next && git switch -qc third", True),
        ("switch -q TRUNK && git branch -m mine renamed && git switch -q renamed", True),
    ],
)
@pytest.mark.parametrize("version", ["0.12"])
def test_only_a_branch_with_findings_starts_python(rig, open_editor, mine, trunk, command, is_due):
    git(rig, command.replace("TRUNK", trunk))
    nvim = open_editor("app.py")
    assert nvim.lua("return require('crossagent.host.attention').is_due(vim.fn.getcwd())") == is_due
    if not is_due:
        assert not nvim.host()
        git(rig, "switch -q mine")
    nvim.shows("■ Unused.")


@pytest.mark.parametrize("version", ["0.12"])
def test_whole_sends_what_was_agreed_too(rig, nvim, peer):
    git(rig, "switch -qc mine")
    (rig.repo / "app.py").write_text(APP + "agreed = 1\n")
    nvim.keys(":PairDiscuss<CR>")
    nvim.shows("AGREE from")
    (rig.repo / "new.py").write_text("new = 2\n")
    nvim.keys(":PairDiscuss wh<Tab>t<Tab><CR>")
    assert "+agreed = 1" in received(peer, 2)
    nvim.keys(":PairDiscuss whole=yes<CR>")
    nvim.shows("There is no whole=yes")


@pytest.mark.parametrize("version", ["0.12"])
def test_a_fix_applies_in_a_file_that_was_renamed(rig, nvim, peer):
    peer.model.will(review("ADJUST", FIX))
    nvim.keys(":4,8PairDiscuss<CR>")
    nvim.shows("■ Use the built-in.")
    git(rig, "mv app.py moved.py")
    nvim.keys(":edit moved.py<CR>")
    nvim.shows("moved.py [1 finding", "■ Use the built-in.")
    nvim.keys("5G:PairApply!<CR>")
    nvim.shows("applied", "sum(prices)")
