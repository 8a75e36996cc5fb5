"""What is in view of a long review and of a long escalation, with no key pressed."""

import pytest

from tests.editor.scene import APP
from tests.rig import Say, review, until
from tests.rig.memory import Room
from tests.rig.repository import numbered

pytestmark = pytest.mark.slow

TWENTY = "\n".join(f"- [error] app.py:5 Fault {n:02} is here. Its cause is number {n:02}." for n in range(20))
PROSE = "I read all of it. " * 60 + "That is my summary."


def long_escalation(position):
    return Say(
        "REVIEW:\nNot ours.\n- [error] app.py:12 This cannot be undone.\nQUESTION: May we drop the column?\n"
        f"DRIVER: {position}\nDRIVER COST: {'Old addresses are lost for good. ' * 3}Driver's end.\n"
        f"PEER: {position}\nPEER COST: {'A second migration is needed. ' * 3}Peer's end.\nVERDICT: ESCALATE"
    )


def test_each_finding_has_a_line_in_view_and_the_prose_is_one_key_away(open_editor, peer):
    nvim = open_editor("app.py", size=(120, 35), open_review=True)
    peer.model.will(review("OBJECT", f"{PROSE}\n{TWENTY}"))
    nvim.keys(":%PairDiscuss Look.<CR>")
    nvim.shows(" OBJECT ", "ran nothing", *(f"● error app.py:5  Fault {n:02} is here." for n in range(20)))
    nvim.keys(":PairReview<CR>t")
    nvim.shows("You: Look.", "summary.")
    nvim.keys("t]]]]")
    nvim.shows("Its cause is number 01.", "Fault 00 is here.")
    assert "number 00" not in "\n".join(nvim.lines())
    nvim.keys("O")
    until(lambda: "\n".join(nvim.lines()).count("Its cause") == 20)
    nvim.keys("o")
    until(lambda: "\n".join(nvim.lines()).count("Its cause") == 19)


@pytest.mark.parametrize("open_review", [False, True])
@pytest.mark.parametrize("sentences", [8, 60])
def test_both_costs_are_whole_and_plain_at_80x24(open_editor, peer, open_review, sentences):
    nvim = open_editor("app.py", size=(80, 24), open_review=open_review)
    peer.model.will(long_escalation("Here is a reason for it. " * sentences))
    nvim.keys("12G:%PairDiscuss Look.<CR>")
    nvim.shows("Your decision", "Driver's end.", "Peer's end.", ":PairAnswer")
    cells = nvim.cells()[nvim.row("Peer's end.")]
    colour = next(style["foreground"] for text, style in cells if text == "P")
    assert colour == nvim.lua("return vim.api.nvim_get_hl(0, { name = 'Normal' }).fg")
    if sentences == 60:
        nvim.shows("all of it: :PairEscalations")


@pytest.mark.parametrize("tags", [("error", "warning"), ("warning", "error")])
def test_a_line_shows_its_most_severe_finding(nvim, peer, tags):
    peer.model.will(review("OBJECT", "\n".join(f"- [{tag}] app.py:5 The {tag}." for tag in tags)))
    nvim.keys(":%PairDiscuss Look.<CR>")
    row = nvim.row("The error.")
    line = nvim.screen().split("\n")[row]
    assert line.startswith("E ") and "The warning." not in line


@pytest.mark.parametrize("scrolloff", [8, 999])
@pytest.mark.rare
def test_a_card_fits_under_the_lines_that_scrolloff_keeps(rig, open_editor, scrolloff):
    (rig.repo / "app.py").write_text(numbered(60))
    room = Room(rig.repo)
    room.peers["%1"].will(long_escalation("Here is a reason for it. " * 4))
    room.discuss(diff=True)
    nvim = open_editor("app.py", size=(80, 24))
    nvim.keys(f":set scrolloff={scrolloff}<CR>G")
    nvim.shows("Your decision")
    nvim.keys(":PairEscalations<CR>")
    nvim.shows("go to code")
    nvim.keys("<CR>")
    nvim.hides("go to code")
    nvim.shows("line 12", "Driver's end.", "Peer's end.", "─╯")


def test_the_suggestion_in_an_answer_becomes_the_fix(nvim, peer):
    answer = Say("Like this:\n```suggestion\n    result = 0.0\n```")
    peer.model.will(review("ADJUST", "- [warning] app.py:5 Start from a float."), answer)
    nvim.keys(":%PairDiscuss Look.<CR>")
    nvim.shows("Start from a float.")
    nvim.keys("ggO# moved<Esc>:w<CR>6G:PairAsk How?<CR>")
    nvim.shows("a apply")
    nvim.keys("a")
    until(lambda: nvim.lines() == ["# moved", *APP.replace("result = 0", "result = 0.0").splitlines()])
