import shutil
import sys

import psutil
import pytest

from tests.editor.driver import CHECKOUT, Editor
from tests.editor.scene import escalation, received
from tests.rig import Held, review, until

pytestmark = pytest.mark.slow


def test_it_starts_only_when_needed_follows_cd_and_ends_with_neovim(rig, open_editor, peer):
    quiet, linked = rig.repo / "quiet", rig.repo / "linked"
    rig.run("git", "init", "-q", str(quiet))
    rig.run("git", "worktree", "add", "-q", "--force", "--detach", str(linked))
    peer.model.will(escalation(place=None))
    rig.crossagent("discuss", "A plan.", "--kind", "plan", cwd=linked)
    (linked / "deep").mkdir()

    nvim = open_editor(cwd=quiet)
    nvim.lua("vim.wait(500)")  # nothing is to happen, in two ticks of the watcher
    assert nvim.host() is None
    assert not (quiet / ".git/crossagent").exists()
    nvim.keys(":cd ../linked/deep<CR>")
    nvim.shows("May we drop", "1 escalation")
    nvim.keys(":cd ../..<CR>")
    nvim.hides("Your decision")
    nvim.keys(":cd linked<CR>")
    nvim.shows("Your decision")
    host = nvim.host()
    nvim.keys(":q<CR>")
    until(lambda: not host.is_running() or host.status() == psutil.STATUS_ZOMBIE, 10)
    rig.run("git", "worktree", "remove", "--force", str(linked))


def test_a_crash_of_the_host_or_of_neovim_loses_no_reply(open_editor, peer):
    first, second = Held(review("ADJUST", "- [error] app.py:1 Unused.")), Held(review("AGREE"))
    peer.model.will(first, second)
    nvim = open_editor("app.py")
    nvim.keys(":1PairDiscuss<CR>")
    nvim.shows("asked claude")
    received(peer)
    nvim.host().kill()
    first.release()
    nvim.shows("ADJUST from", "Unused. (claude")

    nvim.keys(":PairReply It is used.<CR>")
    received(peer, 2)
    nvim.host().kill()
    nvim.process.kill()
    second.release()
    open_editor("app.py").shows("AGREE from")
    assert len(peer.model.asks) == 2


def test_it_works_when_loaded_late_and_checks_its_health(rig, open_editor, peer):
    (rig.repo / "msgpack.py").write_text("raise SystemExit('imported from the project')\n")
    nvim = open_editor("app.py", plugin=None)
    assert nvim.lua("return vim.fn.exists(':PairPeers')") == 0
    nvim.lua("vim.opt.rtp:prepend(...) vim.cmd.runtime('plugin/crossagent.lua')", str(CHECKOUT))
    nvim.keys(":1PairDiscuss<CR>")
    nvim.shows("AGREE from")
    nvim.keys(":checkhealth crossagent<CR>")
    nvim.shows("The options are valid", f"Peers: claude {peer.pane}")
    assert "ERROR" not in nvim.screen()


def test_a_fault_is_one_line_with_its_remedy(rig, open_editor):
    nvim = open_editor(size=(250, 20))
    for setup, message in {
        "virtual_text = 1": "`virtual_text` must be a boolean, not a number.",
        "pyton = 'x'": "setup() has no option `pyton`. Use: open_review, python, virtual_text.",
        "python = '/no/python'": "No Python at /no/python. Set the `python` option",
        f"python = '{sys._base_executable}'": "No module named",
        f"python = '{shutil.which('false')}'": "The host keeps stopping (exit status 1). Run :checkhealth",
    }.items():
        then = " vim.cmd.PairPeers()" if setup.startswith("python") else ""
        nvim.keys(f":lua require('crossagent').setup({{ {setup} }}){then}<CR>")
        assert nvim.row(message) == 19

    config = rig.home / ".config/crossagent/config.toml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text("[defaults]\nrounds = 1\n")
    try:
        nvim.keys(":lua require('crossagent').setup() vim.cmd.PairPeers()<CR>")
        assert nvim.row("defaults.rounds") == 19
    finally:
        config.unlink()
    nvim.keys(":PairPeers<CR>")
    nvim.shows("Worktree")
    nvim.keys("q")
    nvim.hides("Worktree")
    nvim.keys("<Esc>q:")  # a prompt or a late list would take the q for itself
    nvim.shows("[Command Line]")
    nvim.lua("vim.cmd.PairLog()")
    nvim.shows("crossagent: E11")
    assert "traceback" not in nvim.screen()


@pytest.mark.long
def test_vim_pack_installs_a_checkout_that_builds_its_own_python(rig, peer, tmp_path):
    source = tmp_path / "crossagent"
    for name in rig.run("git", "ls-files", "-coz", "--exclude-standard", cwd=CHECKOUT).stdout.split("\0"):
        if (CHECKOUT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, source / name)
    rig.run("sh", "-c", "git init -qb main && git add . && git commit -qm copy", cwd=source)
    add = f"lua vim.pack.add({{ 'file://{source}' }}, {{ confirm = false }})"
    with Editor(rig, plugin=None, files=["app.py"], size=(250, 30)) as nvim:
        nvim.lua("vim.env.PIP_NO_INDEX = '1'")
        nvim.request("nvim_command", f"silent {add}")
        nvim.keys(":1PairDiscuss<CR>")
        nvim.shows("Cannot build the Python environment", "Check that it reaches PyPI", seconds=90)
        nvim.keys("<Esc>")
        nvim.lua("vim.env.PIP_FIND_LINKS = ...", str(CHECKOUT / ".tools/wheels"))
        nvim.keys(":1PairDiscuss<CR>")
        nvim.shows("building its Python environment")
        until(lambda: "AGREE from" in nvim.screen() or "Cannot" in nvim.screen(), 200, nvim.screen)
        assert "AGREE from" in nvim.screen()
        assert "/site/pack/" in nvim.host().cmdline()[0]
    shutil.rmtree(rig.home / ".local/share/nvim/site")
    (rig.home / ".config/nvim/nvim-pack-lock.json").unlink()
