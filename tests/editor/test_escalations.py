import pytest

from tests.editor.scene import APP, escalation, received
from tests.rig import Call, Held, review, until

pytestmark = [pytest.mark.agents, pytest.mark.slow]

CARD = (
    "May we drop the email column?",
    "Drop it now.",
    "cost    Old addresses are lost.",
    ":PairReject  Peer    Keep it for a release.",
    "cost    A second migration.",
    ":PairAnswer",
)


def test_an_agents_escalation_shows_everywhere_and_the_decision_reaches_its_model(rig, open_editor, peer):
    first = open_editor("app.py")
    first.lua("""
        _G.events = {}
        vim.api.nvim_create_autocmd("User", { pattern = "CrossagentEscalation",
          callback = function(event) table.insert(_G.events, event.data) end })
    """)
    first.keys("ggA # typing")
    driver = rig.start("claude")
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
    assert [(each["status"], each.get("decided_via")) for each in events] == [
        ("open", None),
        ("decided", "neovim"),
    ]


@pytest.mark.parametrize("version", ["0.10"])
def test_an_agents_findings_land_on_lines_that_moved_while_the_peer_thought(rig, nvim, peer):
    held = Held(escalation())
    peer.model.will(held)
    driver = rig.start("claude")
    task = driver.begin(Call("discuss", {"message": "Dropping a column.", "refs": ["app.py:11-13"]}))
    nvim.shows("[claude 0:")
    (rig.repo / "app.py").write_text("# added\n" * 3 + APP)
    nvim.keys(":edit<CR>O# unsaved<Esc>")
    held.release()
    driver.finish(task)
    nvim.shows(*CARD, "This cannot be undone.")
    assert nvim.row("This cannot be undone.") == nvim.row("DROP COLUMN") == nvim.row("Your decision") - 1


def test_the_card_fits_the_window_and_a_banner_stands_in_for_it(nvim, peer):
    question = "Should " + "很长的问题" * 12 + " or " + "a long question " * 8 + "end here?"
    peer.model.will(escalation(question))
    nvim.keys(":12PairDiscuss<CR>")
    nvim.shows("Your decision ·", "your decision is needed")
    nvim.request("nvim_ui_try_resize", 50, 45)

    def card():
        rows = [row.strip() for row in nvim.screen().split("\n")]
        return "".join(row[1:-1] for row in rows if row.startswith("│") and row.endswith("│")).replace(
            " ", ""
        )

    until(
        lambda: question.replace(" ", "") in card() and len(nvim.screen().split("\n")) == 45, 30, nvim.screen
    )
    assert ":PairEscalations" not in nvim.screen()
    nvim.keys(":enew<CR>")
    nvim.shows(":PairEscalations")
    nvim.keys(":PairEscalations<CR>")
    nvim.shows("app.py:12", "Drop it now.")
    nvim.keys("<CR>")
    nvim.shows("DROP COLUMN", "Your decision ·")
    nvim.hides(":PairEscalations ╯")
    nvim.keys(":PairReject<CR>")
    nvim.shows("rejected")
    nvim.hides("Your decision")


def test_one_with_no_place_is_decided_from_the_list_remembered_and_withdrawn(rig, nvim, peer):
    peer.model.will(escalation("Which licence?", place=None), review(), review())
    nvim.keys(":PairDiscuss kind=question Open source?<CR>")
    nvim.shows("Your decision", "│ Which licence?", "your decision is needed")
    nvim.keys(":PairAnswer<CR>")
    nvim.shows("Say what you decide")
    nvim.keys(":PairEscalations<CR>")
    nvim.shows("Keep it for a release.")
    nvim.keys("AUse MIT.<CR>")
    nvim.shows("answered in your words")
    nvim.hides("Which licence?")

    nvim.keys(":PairDiscuss kind=plan Next step.<CR>")
    nvim.shows("AGREE from")
    assert "Use MIT." in received(peer, 2)
    nvim.keys(":PairDecisions<CR>")
    nvim.shows("Which licence?", "Answered  Use MIT.", "via neovim")
    nvim.keys("dd")
    nvim.shows("is withdrawn")
    nvim.keys(":PairDiscuss kind=plan Last step.<CR>")
    nvim.shows("AGREE from")
    assert "Use MIT." not in received(peer, 3)


@pytest.mark.parametrize("version", ["0.12"])
def test_of_two_the_one_at_the_cursor_is_decided(rig, nvim, peer):
    positions = {"driver": "Yes.", "driver_cost": "Some.", "peer": "No.", "peer_cost": "More."}
    rig.start("claude").drive(Call("escalate", {"question": "Floats?", "ref": "app.py:5", **positions}))
    peer.model.will(escalation())
    nvim.request("nvim_ui_try_resize", 100, 45)
    nvim.keys(f":12PairDiscuss pane={peer.pane}<CR>")
    nvim.shows("│ Floats?", *CARD, ":PairAccept  You     Drop", "2 escalations", "needed at app.py:12")
    nvim.keys("gg:PairReject<CR>")
    nvim.shows("Which one do you reject?")
    nvim.keys("<Esc>5G:PairReject<CR>")
    nvim.hides("Floats?")
    nvim.shows(*CARD, "1 escalation")
