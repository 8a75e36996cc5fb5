""":PairChanges shows each hunk beside the live file, follows the work, and leaves Neovim as it was."""

import os

import pytest

from tests.editor.scene import APP
from tests.rig import review, until
from tests.rig.branches import refused, replace
from tests.rig.memory import Room
from tests.rig.repository import Repo

pytestmark = pytest.mark.slow

OPTIONS = """
local found = {
  vim.o.diffopt, #vim.fn.gettabinfo(), vim.fn.winlayout(), #vim.fn.getcompletion("", "buffer")
}
vim.cmd("tab split | enew | buffer app.py")
for _, name in ipairs({ "diff", "wrap", "number", "foldmethod", "signcolumn", "winhighlight" }) do
  table.insert(found, vim.wo[name])
end
vim.cmd("tabclose")
return found
"""


@pytest.fixture
def repo(rig):
    return Repo(rig.repo)


@pytest.fixture
def room(rig):
    return Room(rig.repo)


def test_a_walk_through_marks_approvals_and_edits_and_back_out(room, repo, open_editor):
    replace(repo, "import sqlite3", "import json", "app.py")
    room.discuss(diff=True)
    replace(repo, "result = 0", "result = 1", "app.py")
    replace(repo, "    db.commit()\n", "", "app.py")
    repo.write("new.py", "fresh = True\n")
    nvim = open_editor("app.py", size=(80, 24))
    nvim.keys(":set nowrap diffopt+=iwhite | vsplit<CR>")
    before = nvim.lua(OPTIONS)
    nvim.keys(":PairChanges<CR>")
    nvim.shows("3 of 4 hunks need you", "✓ agreed", "result = 0", "HEAD:app.py", "a approve")
    nvim.keys("a")
    nvim.shows("✓ approved", "2 of 4")
    nvim.keys("u")
    nvim.shows("3 of 4")

    nvim.keys("<CR>A0<Esc><C-w>pa")
    nvim.shows("you have unsaved changes to app.py")
    nvim.keys("<CR>:write<CR><C-w>p")
    nvim.shows("+1 -1  result = 10")
    replace(repo, "result = 10", "result = 2", "app.py")
    nvim.shows("+1 -1  result = 2")
    nvim.keys("a")
    nvim.shows("has just changed")
    nvim.keys("a")
    nvim.shows("2 of 4")
    nvim.keys("na")
    nvim.shows("1 of 4")
    assert [*refused(room)] == ["new.py"]

    room.peers["%1"].will(review("OBJECT", "- [error] new.py:1 It is stale."))
    with room.store.transaction():  # or Neovim's host may look for this peer in tmux, and fail the request
        room.discuss(diff=True)
    nvim.keys("n")
    nvim.shows("✗ objected", "● error It is stale.", "fresh = True")
    nvim.keys("q")
    nvim.hides("need")
    assert nvim.lua(OPTIONS) == before


def test_what_has_changed_since_the_last_visit_comes_first_in_a_new_neovim(repo, open_editor):
    repo.write("a.py", "first = 1\n")
    replace(repo, "result = 0", "result = 1", "app.py")
    with open_editor(size=(80, 24)) as nvim:
        nvim.keys(":PairChanges<CR>")
        nvim.shows("2 of 2 hunks")
        assert "NEW" not in nvim.screen()
    replace(repo, "email", "phone", "app.py")
    nvim = open_editor(size=(160, 45))
    nvim.keys(":PairChanges<CR>")
    assert nvim.row("Changed since you last looked") < nvim.row("NEW") < nvim.row("○ a.py")
    assert nvim.screen().count("NEW") == 1
    nvim.shows("COLUMN email")
    nvim.keys(":PairChanges nowhere<CR>")
    nvim.shows("is not a branch")
    until(lambda: nvim.lua("return vim.fn.tabpagenr('$')") == 1)


@pytest.mark.rare
def test_files_as_people_save_them_differ_only_in_their_hunk(room, repo, open_editor):
    text = APP.replace("sqlite3", "café")
    saved = {
        "a %#|[1].txt": b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        os.fsdecode(b"b\xe9\n.txt"): text.encode("latin-1"),
    }
    repo.commit(saved)
    for name, data in saved.items():
        repo.write(name, data.replace(b"result = 0", b"result = 1"))
    nvim = open_editor(size=(80, 24))
    nvim.keys(":PairChanges<CR>")
    for old_side, left in (("HEAD:a %#|[1].txt", "1 of 2"), (r"HEAD:b\xe9\n.txt", "nothing needs you")):
        nvim.shows(old_side, "result = 0")
        old, live = (
            nvim.lua("return vim.fn.getbufline(vim.fn.winbufnr(...), 1, '$')", win) for win in (2, 3)
        )
        assert (old, live) == (text.splitlines(), text.replace("result = 0", "result = 1").splitlines())
        nvim.keys("a")
        nvim.shows(left)
        nvim.keys("n")
    assert refused(room) == {}


@pytest.mark.rare
def test_writing_a_comment_leaves_the_view_and_the_focus_as_they_were(room, repo, open_editor):
    replace(repo, "import sqlite3", "import json", "app.py")
    replace(repo, "db.commit()", "db.close()", "app.py")
    room.peers["%1"].will(review("OBJECT", "- [error] app.py:13 It loses data."))
    room.discuss(diff=True)
    nvim = open_editor(size=(80, 24))
    nvim.keys(":set scrolloff=8 laststatus=3<CR>:PairChanges<CR>")
    nvim.shows("2 of 2 hunks")
    nvim.keys("n")
    assert nvim.row("db.commit()") == nvim.row("13     db.close()") >= 19  # the rows above it are in use
    nvim.keys("c")
    nvim.shows("Comment app.py:13", "INSERT")
    until(lambda: nvim.row("db.commit()") == nvim.row("E 13"), 30, nvim.screen)
    nvim.keys("Commit first.<Esc>:w<CR>")
    nvim.shows("● comment Commit first.", "! app.py", "n next")
    nvim.keys("c")
    nvim.shows("Comment app.py:13")
    nvim.keys("<Esc>:q<CR>")
    nvim.shows("n next")  # the status line is the current window's


def test_comments_from_the_list_and_the_old_side_are_at_live_lines(room, repo, open_editor):
    secret = os.urandom(12).hex()
    repo.commit({".env": f"KEY={secret}\n", "gone.py": "needed = True\n"})
    repo.git("rm", "-q", ".env", "gone.py")
    replace(repo, "import sqlite3", "import json\nimport sqlite3", "app.py")
    replace(repo, "        result += price\n", "", "app.py")
    nvim = open_editor(size=(80, 24))
    nvim.keys(":PairChanges<CR>")
    nvim.shows("deleted withheld file", secret)
    nvim.keys("<C-w>j:PairComment Keep it.<CR><C-w>p")
    nvim.shows("f1 is saved")
    nvim.keys("nc")
    nvim.shows("Comment app.py:1")
    nvim.keys("Unused.<Esc>:w<CR>")
    nvim.shows("● comment Unused.")
    nvim.hides("Comment app.py:1")
    nvim.keys("a")
    nvim.shows("! your comment", "your comment f2 is still open")
    nvim.keys("<C-w>j7G:PairComment Why?<CR>")
    nvim.shows("f3 is saved")
    nvim.keys("n")
    nvim.shows("HEAD:gone.py")
    nvim.keys("<C-w>k:PairComment Still used.<CR>")
    nvim.shows("● comment Still used.")
    quote = "\n\nOn these removed lines:\n\n    "
    assert [(str(found.finding.location), found.finding.message) for found in room.store.findings.all()] == [
        (".env:1", "Keep it."),
        ("app.py:1", "Unused."),
        ("app.py:7", f"Why?{quote}        result += price"),
        ("gone.py:1", f"Still used.{quote}needed = True"),
    ]
    assert not any(secret.encode() in file.read_bytes() for file in room.store.folder.iterdir())
    nvim.keys("H")
    nvim.shows(":PairHand!")
