"""One agent drives, another reviews, and the human watches."""

import pytest

from tests.editor import journey
from tests.editor.scene import APP, CARD, FIX, escalation, received
from tests.reviews import lay_out
from tests.rig import Call, Held, review, until
from tests.rig.headless import configure

pytestmark = pytest.mark.slow


def test_an_agents_escalation_shows_everywhere_and_the_decision_reaches_its_model(open_editor, peer, driver):
    first = open_editor("app.py")
    first.lua("""
        _G.events = {}
        vim.api.nvim_create_autocmd("User", { pattern = "CrossagentEscalation",
          callback = function(event) table.insert(_G.events, event.data) end })
    """)
    first.keys("ggA # typing")
    peer.model.will(escalation())
    [result] = driver.drive(Call("discuss", {"message": "Dropping a column.", "refs": ["app.py:11-13"]}))
    assert result["status"] == "needs_human"
    first.shows(*CARD, ":PairAccept  Driver  Drop")
    assert first.row("Your decision") == first.row("DROP COLUMN") + 1
    first.keys(" on<Esc>")
    first.shows("import sqlite3 # typing on")

    later = open_editor("app.py")
    later.shows(*CARD, "1 escalation", "your decision is needed")
    later.keys(":PairAccept We have a backup.<CR>")
    later.shows("accepted: the driver's position goes ahead")
    for nvim in (first, later):
        nvim.hides("Your decision")
    assert "We have a backup." in received(driver, 2)
    driver.shows("The human has decided")
    events = until(lambda: (seen := first.lua("return _G.events"))[1:] and seen)
    assert [(event["status"], event.get("decided_via")) for event in events] == [
        ("open", None),
        ("decided", "neovim"),
    ]


@pytest.mark.parametrize("version", ["0.10"])
def test_an_agents_findings_land_on_lines_that_moved_while_the_peer_thought(rig, nvim, peer, driver):
    held = Held(escalation())
    peer.model.will(held)
    task = driver.begin(Call("discuss", {"message": "Dropping a column.", "refs": ["app.py:11-13"]}))
    nvim.shows("[claude 0:")
    (rig.repo / "app.py").write_text("# added\n" * 3 + APP)
    nvim.keys(":edit<CR>O# unsaved<Esc>")
    held.release()
    driver.finish(task)
    nvim.shows(*CARD, "This cannot be undone.")
    assert nvim.row("This cannot be undone.") == nvim.row("DROP COLUMN") == nvim.row("Your decision") - 1


@pytest.mark.parametrize("version", ["0.12"])
def test_of_two_the_one_at_the_cursor_is_decided(nvim, peer, driver):
    positions = {"driver": "Yes.", "driver_cost": "Some.", "peer": "No.", "peer_cost": "More."}
    driver.drive(Call("escalate", {"question": "Floats?", "ref": "app.py:5", **positions}))
    peer.model.will(escalation())
    nvim.request("nvim_ui_try_resize", 100, 45)
    nvim.keys(f":12PairDiscuss pane={peer.pane}<CR>")
    nvim.shows("│ Floats?", *CARD, ":PairAccept  You     Drop", "2 escalations", "needed at app.py:12")
    nvim.keys("gg:PairReject<CR>")
    nvim.shows("Which one do you reject?")
    nvim.keys("<Esc>5G:PairReject<CR>")
    nvim.hides("Floats?")
    nvim.shows(*CARD, "1 escalation")
    assert "Floats?" in received(driver, 2)


@pytest.mark.parametrize("version", ["0.12"])
def test_the_window_follows_an_agents_topic_and_the_human_speaks_in_it(open_editor, peer, driver):
    nvim = open_editor("app.py", size=(160, 40))
    nvim.keys(f":1PairDiscuss pane={peer.pane} My own topic.<CR>")
    nvim.shows("AGREE from")
    nvim.keys(":PairReview<CR>")
    nvim.shows("You: My own topic.")
    peer.model.will(review("ADJUST", f"{FIX}\n- [note] app.py:13 Close it."), review("ADJUST", "It is."))
    [first] = driver.drive(Call("discuss", {"message": "Sums prices.", "refs": ["app.py"]}))
    nvim.shows(f"claude {driver.pane}: Sums prices.", "2 of 2 open")

    nvim.keys("<C-w>p:PairReply Is it faster?<CR>")
    nvim.shows("You: Is it faster?", " It is.", "round 2", "· It is.")
    assert nvim.lua("return require('crossagent.review').visible_page().topic") == first["topic"]

    driver.type("half a thought")
    nvim.keys("<C-w>p:%PairHand Both, please.<CR>")
    nvim.shows("2 findings will go to", "later: unsent text", f"Handed to claude {driver.pane}")
    assert len(peer.model.asks) == 3
    driver.keys("C-u")
    nvim.shows(f"claude {driver.pane} has taken 2 findings")
    handed = received(driver, 4)
    assert all(text in handed for text in ("Both, please.", "result = sum(prices)", "Close it."))
    assert "half a thought" not in handed
    [second] = driver.drive(Call("discuss", {"message": "Done.", "refs": ["app.py"]}))
    assert (second["topic"], second["round"]) == (first["topic"], 2)


@pytest.mark.parametrize("version", ["0.10"])
def test_a_panels_verdicts_stand_side_by_side(open_editor, peer, driver):
    nvim = open_editor("app.py", size=(80, 24), open_review=True)
    peer.model.will(
        review("OBJECT", "- [error] app.py:1 Unused."), review("AGREE", "- [note] app.py:4 Neat.")
    )
    nvim.keys(f":%PairDiscuss panel={peer.pane},{driver.pane} Both of you.<CR>")
    nvim.shows("2 of 2 open", "1 finding  ")
    names, verdicts, counts = nvim.screen().split("\n")[nvim.row("1 finding  ") - 2 :][:3]
    assert counts.split() == ["1", "finding"] * 2
    assert names.split() == ["claude", peer.pane, "claude", driver.pane]
    assert sorted(verdicts.split()) == ["AGREE", "OBJECT"]


@pytest.mark.parametrize("version", ["0.10"])
def test_at_the_cap_a_card_lists_the_notes_that_remain(rig, nvim, peer, driver):
    configure(rig, defaults={"max_rounds": 1})
    peer.model.will(review("ADJUST", "- [note] app.py:4 Add a docstring.\n- [note] app.py:13 Close it."))
    driver.drive(Call("discuss", {"message": "Totals.", "refs": ["app.py"]}))
    nvim.shows("Only notes remain")
    nvim.keys(":PairEscalations<CR>")
    nvim.shows("Go on as it stands.", "- app.py:4 Add a docstring.", "- app.py:13 Close it.")


@pytest.mark.parametrize("size", [(80, 24), (200, 50)], ids=str)
def test_a_real_review_is_worked_through_without_leaving_neovim(rig, open_editor, peer, driver, size):
    recorded = lay_out("renewal", rig.repo)
    nvim = open_editor(journey.FILE, size=size, open_review=True)
    for step in journey.steps(nvim, peer, driver, recorded):
        assert not nvim.request("nvim_get_mode")["blocking"], step
