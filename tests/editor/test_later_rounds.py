"""A later round from Neovim sends the lines of a selection as they are in the buffer now."""

import pytest

from tests.editor.scene import APP, received
from tests.rig import review

pytestmark = pytest.mark.slow


def test_a_reply_follows_the_selection_through_a_restart_and_unsaved_edits(rig, open_editor, peer):
    peer.model.will(review("ADJUST", "Round it."), review("AGREE"))
    with open_editor("app.py") as first:
        first.keys(":4,8PairDiscuss<CR>")
        first.shows("ADJUST from")
    (rig.repo / "app.py").write_text("# saved\n" * 10 + APP)
    nvim = open_editor("app.py")
    nvim.keys("17Go    result = round(result)<Esc>ggO# unsaved<Esc>:PairReply Better?<CR>")
    nvim.shows("AGREE from")
    assert "app.py:15-20 (unsaved)" in received(peer, 2)
    assert "result = round(result)" in received(peer, 2)
    assert "def migrate" not in received(peer, 2)


def test_an_unnamed_buffer_is_followed_and_gets_the_new_findings(open_editor, peer):
    peer.model.will(review("ADJUST", "Too big."), review("ADJUST", "- [error] [unnamed buffer]:3 Still big."))
    nvim = open_editor()
    nvim.keys("ia = 1<CR>b = 2000<CR>c = 3<Esc>:2PairDiscuss topic=big<CR>")
    nvim.shows("ADJUST from")
    nvim.keys("2G$xggOnew = 0<Esc>:PairDiscuss topic=big Smaller.<CR>")
    assert "3| b = 200\n" in received(peer, 2)
    assert nvim.row("■ Still big.") == nvim.row("b = 200")
