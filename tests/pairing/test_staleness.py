"""A verdict is about the code that was sent, and the next round about the code as it is."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from crossagent import pairing
from crossagent.model.attachments import Selection
from tests.rig import review
from tests.rig.repository import Repo, numbered

EDITS = {
    "edited": (lambda repo: repo.write("big.py", numbered(300).replace("line 9\n", "nine\n")), ["big.py"]),
    "added": (lambda repo: repo.write("new file.py", "x\n"), ["new file.py"]),
    "reverted": (lambda repo: (repo.path / "big.py").unlink(), ["big.py"]),
    "made executable": (lambda repo: (repo.path / "big.py").chmod(0o755), ["big.py"]),
    "another deleted": (lambda repo: (repo.path / "app.py").unlink(), ["app.py"]),
    "withheld": (lambda repo: repo.write(".env", "A=2\n"), [".env"]),
    "saved again": (lambda repo: repo.write("big.py", numbered(300)), []),
    "staged": (lambda repo: repo.git("add", "-A"), []),
    "committed": (lambda repo: repo.commit(), []),
}


@pytest.fixture
def agent(room, repo):
    repo.write("big.py", numbered(300))
    repo.write(".env", "A=1\n")
    return room.call("a")


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_while_the_peer_thinks(room, repo, peer, agent, edit):
    act, changed = EDITS[edit]
    peer.thinks = True
    room.discuss(by=agent, diff=True)
    act(repo)
    peer.answer()
    result = room.wait(agent)
    assert (result.verdict, result.stale, result.changed) == ("AGREE", bool(changed), changed)
    assert ("another round" in result.next) == bool(changed)


def test_the_round_after_a_stale_agreement_sends_the_difference_even_at_the_cap(room, repo, peer, agent):
    peer.will(review("ADJUST"), review("ADJUST"))
    room.discuss("One.", by=agent, diff=True)
    room.discuss("Two.", by=agent, diff=True)
    peer.thinks = True
    room.discuss("Three.", by=agent, diff=True)
    peer.answer()
    EDITS["edited"][0](repo)
    stale, peer.thinks = room.wait(agent), False
    again = room.discuss("One more line.", by=agent, diff=True)
    assert (stale.stale, again.topic, again.verdict, again.stale) == (True, stale.topic, "AGREE", False)
    assert "+nine" in peer.asks[-1].text and "line 200" not in peer.asks[-1].text


def test_a_repeated_call_says_that_its_new_code_was_not_sent(room, repo, peer, agent):
    peer.thinks = True
    room.discuss(by=agent, diff=True)
    assert room.discuss(by=agent, diff=True).sent
    EDITS["edited"][0](repo)
    assert (room.discuss(by=agent, diff=True).sent, len(peer.asks)) == (False, 1)


def test_a_staged_review_minds_only_the_index(room, repo, agent):
    repo.git("add", "big.py")
    id_ = room.discuss(by=agent, diff="staged").id
    EDITS["edited"][0](repo)
    assert not pairing.reviews.review(agent, id_).stale
    repo.git("add", "big.py")
    assert pairing.reviews.review(agent, id_).changed == ["big.py"]


@pytest.mark.parametrize("later", [None, "big.py", "app.py"])
def test_a_review_in_a_hook_outlasts_the_hook_s_index(room, repo, agent, later):
    """As under `git commit -p`: the index held a part of what is on disk."""
    repo.git("add", "big.py")
    index = Path(shutil.copy(repo.path / ".git/index", repo.path / ".git/index.lock"))
    EDITS["edited"][0](repo)
    in_hook = replace(agent, caller=agent.caller._replace(git_index=index))
    assert not room.discuss(by=in_hook, diff="staged").stale
    index.unlink()
    if later:
        repo.write(later, "later\n")
    assert pairing.reviews.review(agent, "r1").changed == ([later] if later else [])


def test_quoted_files_go_stale_too(room, repo):
    selection = Selection(path=str(repo.path / "app.py"), line=1, end_line=1, text="def add(a, b):\n")
    ids = [room.discuss(refs=["app.py:2"]).id, room.discuss(selection=selection).id]
    repo.write("app.py", "other\n")
    assert [pairing.reviews.review(room.call(), id_).changed for id_ in ids] == [["app.py"]] * 2


@pytest.mark.parametrize("first", [{"diff": True}, {"diff": "main"}, {"refs": ["big.py"]}], ids=str)
@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("is_cleared", [False, True])
def test_a_round_that_names_no_code_is_about_the_code_as_it_is(
    room, repo, peer, agent, first, is_committed, is_cleared
):
    repo.git("switch", "-qc", "work")
    peer.will(review("ADJUST"))
    room.discuss(by=agent, **first)
    EDITS["edited"][0](repo)
    if is_committed:
        repo.commit()
    if is_cleared:
        peer.clear()
    assert room.discuss("Fixed.", by=agent).round == 2
    assert "nine\n" in peer.asks[1].text
    assert ("line 200" in peer.asks[1].text) == (is_cleared or "refs" in first)
    assert "big.py" in pairing.check.check(agent, "main").covered


def test_a_peer_in_another_worktree_is_told_whose_files_count(room, repo, peer, agent, tmp_path):
    repo.git("worktree", "add", "-q", str(tmp_path / "other"))
    peer.folder = tmp_path / "other"
    result = room.discuss(by=agent, diff=True)
    assert f"You work in {peer.folder}, whose files are not the driver's" in peer.asks[0].text
    assert any(f"another worktree, {peer.folder}" in warning for warning in result.warnings)


def test_an_unsaved_buffer_of_a_changed_file_is_named(room, repo, agent):
    result = room.discuss(diff=True, unsaved=[str(repo.path / name) for name in ("big.py", "app.py")])
    assert [warning for warning in result.warnings if "unsaved" in warning] == [
        "The peer gets these files as saved, without your unsaved changes: big.py."
    ]


def test_a_moved_repository_keeps_its_record(room, repo, peer, agent, tmp_path):
    peer.will(review("ADJUST", "- [warning] big.py:3 Wrong."), review())
    room.discuss(diff=True)
    room.discuss("Anyway.", by=agent, diff=True)
    room.store.close()
    moved = Repo(repo.path.rename(tmp_path / "elsewhere"))
    assert len(moved.command("log", "--json").json["topics"]) == 2
    assert [finding["id"] for finding in moved.command("findings", "--json").json["findings"]] == ["f1"]
    assert moved.command("wait", "--json").json["id"] == "r1"
    assert moved.command("check", "--json").json["covered"] == ["big.py"]
