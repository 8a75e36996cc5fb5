"""The human comments on code in Neovim, hands it all over, and reads the answers at the lines."""

import pytest

from crossagent import calling, pairing
from crossagent.pairing.findings import Answer
from tests.editor.scene import APP, received
from tests.rig import Held, Say, review, until
from tests.rig.human import Human

pytestmark = pytest.mark.slow


def comments(rig):
    return [tracked.finding for tracked in pairing.comments.open_comments(calling.as_human(rig.repo))]


def test_a_comment_is_written_edited_and_taken_back_and_no_text_is_lost(rig, enter, open_editor):
    enter(rig)
    nvim = open_editor("app.py", size=(80, 24))
    nvim.keys("ggOimport os<Esc>6GVjj:PairComment<CR>")
    nvim.shows("Comment app.py:6-8", "gs suggest", "INSERT")
    nvim.keys("Use the built-in.<Esc>:q!<CR>:6,8PairComment<CR>")
    nvim.shows("the text that you had not saved")
    nvim.keys("gs3ddO    result = sum(prices)<Esc>Gdd:wq<CR>")
    nvim.shows("close it with", "result = sum(prices)")
    nvim.keys("o<C-u>```<Esc>:wq<CR>")
    nvim.shows("Use the built-in. (you, :PairApply)")
    assert len(nvim.request("nvim_list_wins")) == 1
    assert [finding.suggestion for finding in comments(rig)] == ["    result = sum(prices)"]

    nvim = open_editor("app.py", size=(80, 24))
    assert nvim.row("Use the built-in. (you") == 4  # the unsaved line above it is not in this Neovim
    nvim.keys("5G:PairComment!<CR>")
    nvim.shows("```suggestion")
    nvim.keys("ccUse sum.<Esc>:w<CR>")
    nvim.shows("Use sum. (you")
    nvim.hides("```suggestion")
    nvim.keys(":PairDismiss<CR>")
    nvim.hides("Use sum.")
    nvim.keys(":PairReopen<CR>")
    nvim.shows("Use sum. (you")
    nvim.keys(":PairApply!<CR>")
    nvim.shows("applied;")
    assert comments(rig) == [] and nvim.lines()[4] == "    result = sum(prices)"


def test_all_goes_in_one_message_once_it_is_saved_and_the_answers_show(rig, enter, peer, driver, nvim):
    human = Human(enter(rig), peer)
    (rig.repo / "app.py").write_text(APP + "# the end\n")
    peer.model.will(review("ADJUST", "- [warning] app.py:12 This loses data."))
    human.discuss(diff=True, pane=peer.pane)
    nvim.keys(":edit | 5PairComment Call it `subtotal`.<CR>")
    nvim.shows("Call it subtotal. (you)", "This loses data.")
    nvim.keys("ggOimport os<Esc>:PairHand!<CR>")
    nvim.shows("app.py has unsaved changes")
    nvim.keys("n")
    nvim.shows("nothing was handed over")
    assert human.caller.store.requests.about(["f1", "f2"]) == []
    nvim.keys(":PairHand! Both.<CR>")
    nvim.shows("[Y]es")
    nvim.keys("y")
    text = received(driver, 2)
    assert "### f1 [warning] app.py:13" in text and "### f2 [the human's comment] app.py:6" in text
    assert "6|     result = 0" in text and "Both." in text

    file = rig.repo / "app.py"
    file.write_text(file.read_text().replace("result", "subtotal"))
    answers = [
        Answer(id="f1", state="dismissed", reason="Backed up."),
        Answer(id="f2", state="applied", reason="Renamed."),
    ]
    pairing.responses.take_answers(human.caller, answers)
    nvim.shows("subtotal = 0", ": Renamed.", ": Backed up.", "[1 finding")
    peer.model.will(review("AGREE", "- f2 met: in all three places"))
    human.discuss("Fixed.", diff=True, pane=peer.pane)
    assert nvim.row(f"met · claude {peer.pane}: in all three places") == nvim.row("subtotal = 0")


@pytest.mark.rare
def test_a_handover_waits_for_an_edit_that_is_made_while_the_agent_is_busy(rig, enter, peer, driver, nvim):
    Human(enter(rig), peer).discuss()
    turn = Held(Say("Done."))
    driver.model.will(turn)
    driver.enter("Work on.")
    turn.reached.wait(30)
    nvim.keys(":5PairComment Rename it.<CR>")
    nvim.shows("Rename it. (you)")
    nvim.keys(":PairHand!<CR>")
    nvim.shows(f"1 finding will go to claude {driver.pane} later")
    nvim.keys("ggOimport os<Esc>")
    nvim.shows("import os")
    turn.release()
    nvim.shows("later: app.py has unsaved changes")
    nvim.keys(":write<CR>")
    assert "6|     result = 0" in received(driver, 3)


def test_a_comment_on_a_plan_in_the_review_window(rig, enter, peer, nvim):
    Human(enter(rig), peer).discuss("Keep the totals in a global.", kind="plan", pane=peer.pane)
    nvim.keys(":PairReview<CR>")
    nvim.shows("in a global")
    nvim.keys("/in a global<CR>v3ecNo globals.<CR>")
    nvim.shows("● comment", "No globals.")
    assert [finding.message for finding in comments(rig)] == ["No globals.\n\nOn the plan:\n> in a global"]


def test_quitting_waits_for_the_comment_to_be_stored(rig, enter, nvim):
    enter(rig)
    nvim.keys(":PairComment<CR>Why | 100% of it?<Esc>:wqa<CR>")
    until(lambda: not nvim.process.is_running() or nvim.process.status() == "zombie", 30, nvim.screen)
    assert [finding.message for finding in comments(rig)] == ["Why | 100% of it?"]


@pytest.mark.rare
def test_with_no_review_yet_the_user_picks_the_agent(rig, enter, peer, driver, nvim):
    nvim.keys(":PairComment Unused.<CR>")
    nvim.shows("Unused. (you)")
    nvim.keys(":PairHand<CR>")
    nvim.shows("which agent?", "2: claude")
    number = nvim.row(f": claude {driver.pane}") - nvim.row("which agent?")
    nvim.keys(f"{number}<CR>")
    nvim.shows(f"claude {driver.pane} has taken 1 finding")
    assert "The human, your user, wrote these comments." in received(driver)
