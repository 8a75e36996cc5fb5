"""The card says what an accept covers, and :PairApprove vouches for what the person has before them."""

import pytest

from crossagent import calling, pairing
from crossagent.model.records import Positions
from tests.editor.driver import CHECKOUT, executable
from tests.editor.scene import APP
from tests.rig import review
from tests.rig.human import Human

pytestmark = pytest.mark.slow

# Prints each notice, and quits at the first that is not about the review or the escalation at hand.
PRINT_NOTICE = """lua
vim.o.columns = 400
vim.notify = function(text)
  io.write(text)
  if not (text:find("is needed") or text:find("OBJECT from")) then vim.cmd("qall!") end
end
""".replace("\n", " ")


@pytest.fixture(autouse=True)
def change(rig, enter):
    (enter(rig).repo / "app.py").write_text(APP.replace("email", "mail"))
    (rig.repo / "my docs").mkdir()
    (rig.repo / "my docs/a.md").write_text("Words.\n")


def refused(rig, diff=True):
    return [file.path for file in pairing.check.check(calling.as_human(rig.repo), diff).uncovered]


def dispute(rig, peer):
    """Have the peer object to the change, and then escalate another matter."""
    peer.model.will(review("OBJECT"))
    human = Human(rig, peer)
    human.discuss(diff=True)
    question = Positions(question="May I name the flag --fast?", driver="Yes.", peer="Call it --quick.")
    pairing.escalations.escalate(human.caller, question, "app.py:5")


def test_the_card_names_the_files_that_an_accept_lets_be_committed(rig, peer, open_editor):
    dispute(rig, peer)
    nvim = open_editor("app.py", size=(80, 24))
    nvim.shows("code    Accepting also overrules the peer's verdict", "my docs/a.md)", "the question alone")
    nvim.keys(":PairAccept<CR>")
    nvim.shows("goes ahead, with 2 files")
    assert refused(rig) == []


def test_it_approves_the_current_file_a_completed_folder_or_what_is_staged(rig, open_editor):
    nvim = open_editor("app.py", size=(80, 24))
    nvim.keys(":PairApprove %<CR>")
    nvim.shows("approved 1 file (1 more not agreed): app.py", "[not agreed]")
    nvim.keys(":PairApprove *.nothing<CR>")
    nvim.shows("Nothing was approved")
    nvim.keys(":PairApprove my<Tab><CR>")
    nvim.shows("approved 1 file: my docs/a.md", "Git does not track these yet")
    nvim.keys("<Esc>")
    nvim.shows("[agreed]")

    (rig.repo / "new.py").write_text("staged\n")
    rig.run("git", "add", "new.py")
    (rig.repo / "new.py").write_text("on disk\n")
    nvim.keys(":PairApprove diff=st<Tab><CR>")
    nvim.shows("approved 1 file: new.py")
    assert (refused(rig, "staged"), refused(rig)) == ([], ["new.py"])


def test_it_refuses_a_file_of_which_neovim_shows_other_content(rig, open_editor):
    nvim = open_editor("app.py", size=(80, 24))
    nvim.keys("dd:PairApprove<CR>")
    nvim.shows("you have unsaved changes to app.py")
    nvim.keys(":write<CR>")
    nvim.shows("written")
    (rig.repo / "app.py").write_text("rewritten_by_an_agent = True\n")
    nvim.keys(":PairApprove<CR>")
    nvim.shows("app.py had changed on disk", "rewritten_by_an_agent")
    assert refused(rig) == ["app.py", "my docs/a.md"]

    nvim.keys(":new notes.txt<CR>iSome.<Esc>:PairApprove<CR>")
    nvim.shows("approved 2 files: app.py, my docs/a.md", "Your unsaved changes to")
    assert refused(rig) == []


def headless(version, command):
    """Return the arguments of a Neovim with no UI that runs this command and prints its notice."""
    settings = ["--cmd", f"set rtp^={CHECKOUT}", "--cmd", PRINT_NOTICE]
    return [executable(version), "--clean", "--headless", *settings, "-c", command]


@pytest.mark.parametrize("version", ["0.12"])
def test_a_neovim_that_an_agent_runs_can_neither_approve_nor_accept(rig, peer, version):
    script = rig.root / "runs_its_arguments.py"
    script.write_text("import subprocess, sys\nsubprocess.run(sys.argv[1:], timeout=60)\n")
    as_agent = rig.claude_command(script)
    assert "an agent runs this" in rig.run(*as_agent, *headless(version, "PairApprove")).stdout
    dispute(rig, peer)
    assert "another driver's escalation" in rig.run(*as_agent, *headless(version, "PairAccept")).stdout
    assert refused(rig) == ["app.py", "my docs/a.md"]


@pytest.mark.parametrize("version", ["0.12"])
def test_a_neovim_with_no_ui_cannot_approve_and_its_accept_is_relayed(rig, peer, version):
    assert "with no terminal" in rig.run(*headless(version, "PairApprove")).stdout
    dispute(rig, peer)
    assert "covers no code" in rig.run(*headless(version, "PairAccept")).stdout
    assert pairing.escalations.decisions(calling.as_human(rig.repo))[0].decided_via == "relayed"
    assert refused(rig) == ["app.py", "my docs/a.md"]
