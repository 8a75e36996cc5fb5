"""What waits in another worktree shows in :PairStatus and :PairEscalations, and can be dealt with there."""

import shutil

import pytest

from crossagent import calling, pairing
from crossagent.model.records import Positions
from crossagent.pairing.asking import Ask
from crossagent.waiting import Wait
from tests.editor.scene import APP
from tests.rig import STAND_IN, Call, review, until

pytestmark = pytest.mark.slow

SIDES = {"driver": "Drop it now.", "peer": "Keep it for a release."}


@pytest.fixture
def add_worktree(rig, enter):
    """Return a function that adds a worktree with a changed file, on a branch of this name."""
    enter(rig)
    added = {}

    def add(branch):
        folder = rig.root / f"{branch} é%|"
        rig.run("git", "worktree", "add", "-qB", branch, str(folder))
        (folder / "app.py").write_text(APP + f"{branch} = 1\n")
        added[branch] = folder
        return folder

    yield add
    for folder in added.values():
        shutil.rmtree(folder, ignore_errors=True)
    rig.run("git", "worktree", "prune")
    rig.run("git", "branch", "-D", *added)


def escalate(folder, question):
    positions = Positions(question=question, **SIDES)
    return pairing.escalations.escalate(calling.as_human(folder), positions, "app.py:12")


def test_an_escalation_of_another_worktree_is_decided_from_the_list_only(rig, add_worktree, open_editor):
    escalate(add_worktree("login"), "May we drop the email column?")
    gone = add_worktree("gone")
    escalate(gone, "Which licence?")
    shutil.rmtree(gone)
    nvim = open_editor("app.py", size=(80, 24))
    nvim.shows("2 escalations elsewhere")
    nvim.keys(":PairAccept<CR>")
    nvim.shows("Nothing waits in this worktree")
    nvim.keys(":PairEscalations<CR>")
    nvim.shows("on login, in ", "May we drop the email column?", "on gone, in ", "which is gone")
    nvim.keys("Gr<CR>")
    nvim.shows("e2 rejected")
    nvim.hides("Which licence?")
    nvim.keys("<CR>")
    nvim.shows("Your decision · e1", "[1 escalation")
    nvim.keys(":PairAccept<CR>")
    nvim.shows("e1 accepted")
    decided = pairing.escalations.decisions(calling.as_human(rig.repo))
    assert [escalation.decided_via for escalation in decided] == ["neovim", "neovim"]


def test_the_status_leads_to_the_card_the_review_and_the_worktree(add_worktree, open_editor, peer):
    escalate(add_worktree("login"), "May we drop the email column?")
    search = add_worktree("search")
    peer.model.will(review("ADJUST", "Nearly.\n- [error] app.py:14 Unused."))
    unseen = Wait(30, once_delivered=lambda mark_read: None)
    pairing.discuss.discuss(calling.as_human(search), Ask("Is it sound?", diff=True, pane=peer.pane), unseen)

    nvim = open_editor("app.py", size=(80, 24))
    nvim.keys(":PairStatus<CR>")
    nvim.shows("2 things wait for you", "1 open finding (1 error)", "uncommitted: 1 file not agreed")
    assert nvim.row("Decide e1: May we") < nvim.row("Read r1: ADJUST") < nvim.row("main (here)")
    nvim.keys("<CR>")
    nvim.shows("Escalations", "Drop it now.")
    nvim.keys("a<CR>")
    nvim.shows("e1 accepted")

    nvim.keys(":PairStatus<CR>")
    nvim.shows("1 thing waits for you")
    nvim.keys("<CR>")
    nvim.shows("You: Is it sound?", "Nearly.")
    until(lambda: calling.as_human(search).store.rounds.get("r1").read, 30, nvim.screen)

    (search / ".env").write_text("HOST=inner.example\n")
    nvim.keys("q:PairStatus<CR>")
    nvim.shows("Only you can approve .env")
    nvim.keys("<CR>")
    nvim.shows("HOST=inner.example", ":PairApprove % vouches")
    assert nvim.lua("return vim.fn.getcwd()") == str(search)
    nvim.keys(":PairStatus<CR>")
    nvim.shows("search (here)")
    nvim.keys("/^ main<CR>t")
    until(lambda: nvim.lua("return vim.fn.tabpagenr() .. '/' .. vim.fn.tabpagenr('$')") == "1/2")


@pytest.mark.parametrize("version", ["0.12"])
def test_typing_goes_on_while_the_status_is_looked_up(nvim):
    nvim.keys(":PairStatus<CR>")
    nvim.shows("Nothing waits for you")
    nvim.host().suspend()
    nvim.keys("q:PairStatus<CR>")
    nvim.shows("Looking at the worktrees")
    nvim.keys("qOtyped meanwhile")
    nvim.shows("typed meanwhile")
    nvim.host().resume()
    nvim.lua("require('crossagent.host').call('status', {}, function() vim.g.answered = true end)")
    until(lambda: nvim.lua("return vim.g.answered"))
    nvim.keys(", and after")
    nvim.shows("typed meanwhile, and after")


@pytest.mark.parametrize("version", ["0.12"])
def test_the_log_is_this_branchs_and_with_a_bang_every_branchs(add_worktree, nvim):
    escalate(add_worktree("login"), "May we drop the email column?")
    nvim.keys(":PairLog<CR>")
    nvim.shows("Nothing has been discussed here")
    nvim.keys(":PairLog!<CR>gg")
    until(lambda: "· on `login` · 20" in "".join(nvim.lines()), 30, nvim.screen)


@pytest.mark.parametrize("version", ["0.12"])
def test_the_open_status_notices_a_dialog_in_another_worktree_and_goes_to_its_pane(rig, add_worktree, nvim):
    agent = rig.start(STAND_IN, cwd=add_worktree("login"))
    nvim.keys(":PairStatus<CR>")
    nvim.shows("Nothing waits for you")
    agent.begin(Call("Bash", {"command": "true"}))
    nvim.shows("1 thing waits for you", f"! claude {agent.pane}:", seconds=90)
    assert nvim.row("login  ") < nvim.row("main (here)")
    nvim.keys("ggj<CR>")
    until(lambda: rig.tmux("display-message", "-p", "#{pane_id}").strip() == agent.pane)
