"""A peer gets a copy of the reviewed tree when the disk has other files."""

import os
import re
import stat
from dataclasses import replace
from pathlib import Path

import pytest

from crossagent import pairing
from crossagent.config import Config
from crossagent.model.notes import Note
from crossagent.transports.copies import keeping
from tests.rig import Fail, Say, review, until
from tests.rig.memory import AfterRunning, Room
from tests.rig.repository import Repo

NEW = "def add(a, b):\n    return a - b\n"
SECRET = "first = not for the peer\nsecond = nor is this line\n"


@pytest.fixture
def place(tmp_path):
    return tmp_path / "the peer's é folder"


@pytest.fixture
def peer(room, place):
    peer = room.peers["%1"]
    peer.reads_in = place
    peer.thinks = True
    return peer


def commit_elsewhere(repo, files=None):
    """Commit the worktree and these files on the branch `work`, and go back to main."""
    repo.git("switch", "-qc", "work")
    repo.commit({"app.py": NEW, **(files or {})})
    repo.git("switch", "-q", "main")


def top_for(peer):
    return Path(re.search(r"Paths are relative to (.*)", peer.asks[-1].text)[1])


def files_in(top):
    return {str(path.relative_to(top)): path.read_text() for path in top.rglob("*") if path.is_file()}


def left(room, place):
    return [*place.glob("*"), *room.store.folder.glob("copies/*")]


def test_a_range_is_copied_privately_and_the_repository_is_untouched(room, repo, peer, place):
    commit_elsewhere(repo, {"dir é/a [1].py": "x\r\n"})
    before = {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}
    room.discuss(diff="main..work")
    top = top_for(peer)
    assert files_in(top).keys() == {"app.py", "dir é/a [1].py"}
    assert ((top / "app.py").read_text(), (top / "dir é/a [1].py").read_bytes()) == (NEW, b"x\r\n")
    assert stat.S_IMODE(top.parent.stat().st_mode) == 0o700
    peer.answer()
    assert (room.wait().warnings, left(room, place)) == ([], [])
    files = [path for path in repo.path.rglob("*") if path.is_file() and path.parent.name != "crossagent"]
    assert {path: path.read_bytes() for path in files} == before


@pytest.mark.parametrize("diff", [True, "staged", "HEAD^!"])
def test_what_is_on_disk_needs_no_copy(room, repo, peer, place, diff):
    repo.commit({".gitignore": "build\n"})
    repo.write("build", "ignored")
    if diff != "HEAD^!":
        repo.write("app.py", NEW)
        repo.git("add", "app.py")
    room.discuss(diff=diff)
    assert (top_for(peer), left(room, place)) == (repo.path, [])
    assert "## The reviewed files" not in peer.asks[0].text


@pytest.mark.parametrize("name", ["app.py", "never-added.py"])
def test_staged_content_is_copied_if_the_disk_has_more(room, repo, peer, name):
    repo.commit({"gone.py": "1\n", "same.py": "2\n"})
    repo.write("app.py", NEW)
    repo.git("add", "app.py")
    repo.git("rm", "-q", "gone.py")
    repo.write(name, "later = 1\n")
    room.discuss(diff="staged", refs=[name])
    assert files_in(top_for(peer)) == {"app.py": NEW, "same.py": "2\n"}


def test_a_hooks_index_is_copied_even_once_it_is_gone(room, repo, peer):
    index = repo.path / ".git/index"
    hooks = index.with_name("next-index-1.lock")
    repo.write("app.py", NEW)
    repo.git("add", "app.py")
    hooks.write_bytes(index.read_bytes())
    repo.git("reset", "-q", "--hard")
    call = room.call()
    room.discuss(diff="staged", by=replace(call, caller=call.caller._replace(git_index=hooks)))
    hooks.unlink()
    peer.answer(Say("No block."))
    room.wait()
    copy = re.search(r"write nothing in it: (.*)", peer.asks[1].text)[1]
    assert files_in(Path(copy)) == {"app.py": NEW}


def test_withheld_and_denied_files_are_left_out_under_any_name(room, repo, peer, tmp_path):
    room.config = Config(redact={"paths": ["private/"]})
    peer.denied = ("/users/**",)
    repo.commit({".env": SECRET, "old.pem": "a" + SECRET.upper(), "private/a.py": "1", "users/b.txt": "2"})
    repo.git("mv", "old.pem", "notes.txt")
    (tmp_path / "outside").write_text(SECRET)
    links = {
        "to-env": ".env",
        "to-worktree": repo.path / ".env",
        "up": "../../../outside",
        "here": ".",
        "by-two": "here/here/here/../../../outside",
        "loop": "loop",
        "fine.py": "app.py",
    }
    for name, target in links.items():
        (repo.path / name).symlink_to(target)
    commit_elsewhere(repo)
    room.discuss(diff="main..work")
    assert sorted(os.listdir(top_for(peer))) == ["app.py", "fine.py", "here"]  # noqa: PTH208


def test_a_tree_cannot_lead_a_write_outside_the_copy(room, repo, peer, tmp_path):
    def written(kind, content):
        return repo.git("hash-object", "-w", "--literally", "-t", kind, "--stdin", feed=content).strip()

    def tree(*entries):
        return written("tree", b"".join(f"{row}\0".encode() + bytes.fromhex(id_) for row, id_ in entries))

    outside = tmp_path / "outside"
    outside.mkdir()
    blob = written("blob", b"x\n")
    inner = tree(("100644 planted", blob))
    odd = [("40000 ..", inner), ("40000 .git", inner), ("120000 a", written("blob", bytes(outside)))]
    odd.append(("40000 a", inner))
    base = repo.git("commit-tree", "-m", "base", tree(*odd)).strip()
    end = repo.git("commit-tree", "-m", "end", "-p", base, tree(*odd, ("100644 b", blob))).strip()
    room.discuss(diff=f"{base}..{end}")
    assert files_in(top_for(peer).parent) == {"tree/a/planted": "x\n", "tree/b": "x\n"}
    assert [*outside.iterdir()] == []


def test_attributes_filters_and_a_sparse_checkout_change_nothing(room, repo, peer, tmp_path):
    attributes = "lib/* export-ignore filter=mark\n"
    repo.commit({".gitattributes": attributes, "lib/run.sh": "true\n"})
    (repo.path / "lib/run.sh").chmod(0o755)
    repo.commit()
    repo.commit({"app.py": NEW})
    repo.git("sparse-checkout", "set", "other")
    for direction in ("clean", "smudge"):
        repo.git("config", f"filter.mark.{direction}", f"touch {tmp_path}/ran; cat")
    room.discuss(diff="HEAD^!")
    top = top_for(peer)
    assert files_in(top) == {".gitattributes": attributes, "app.py": NEW, "lib/run.sh": "true\n"}
    assert os.access(top / "lib/run.sh", os.X_OK)
    assert not (tmp_path / "ran").exists()


def test_a_submodule_is_copied_at_its_recorded_commit_if_that_is_at_hand(room, repo, peer):
    inner = Repo.create(repo.path / "lib")
    inner.commit({"lib.py": "then\n", ".env": SECRET})
    repo.commit()
    (repo.path / "absent").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},absent")
    repo.commit()
    commit_elsewhere(repo)
    inner.commit({"lib.py": "now\n"})
    room.discuss(diff="main..work")
    assert files_in(top_for(peer)) == {"app.py": NEW, "lib/lib.py": "then\n"}
    assert (top_for(peer) / "absent").is_dir()


def test_a_partial_clone_is_reviewed_without_a_copy_and_both_are_told(repo, tmp_path, place):
    repo.commit({"far/away.py": "never fetched\n"})
    repo.commit({"new.py": "x = 1\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--sparse", "--filter=blob:none", repo.path.as_uri(), str(tmp_path / "clone"))
    room = Room(tmp_path / "clone")
    peer = room.peers["%1"]
    peer.reads_in = place
    answer = room.discuss(diff="HEAD^!")
    assert (answer.verdict, left(room, place)) == ("AGREE", [])
    assert ["partial clone" in warning for warning in answer.warnings] == [True]
    assert "There is no copy" in peer.asks[0].text


def test_a_peer_with_no_place_for_a_copy_is_told_how_to_read_the_files(room, repo, peer):
    peer.reads_in = None
    commit_elsewhere(repo)
    room.discuss(diff="main..work")
    command = re.search(r"`git (show \w+:)PATH`", peer.asks[0].text)[1]
    assert repo.git(*f"{command}app.py".split()) == NEW


def test_a_peer_with_listed_commands_is_not_told_to_run_one_that_is_refused(room, repo, peer):
    peer.allowed_commands = ["pytest"]
    commit_elsewhere(repo)
    room.discuss(diff="main..work")
    assert "as its working folder" in peer.asks[0].text
    assert "with a `cd`" not in peer.asks[0].text


def test_each_package_has_the_worktrees_node_modules(room, repo, peer):
    repo.commit({".gitignore": "node_modules\n", "package.json": "{}", "web/package.json": "{}"})
    for package in (".", "web"):
        repo.write(f"{package}/node_modules/left/index.js", package)
    commit_elsewhere(repo)
    room.discuss(diff="main..work")
    top = top_for(peer)
    assert [(top / name / "node_modules/left/index.js").read_text() for name in (".", "web")] == [".", "web"]
    peer.answer()
    room.wait()
    assert (repo.path / "web/node_modules/left/index.js").exists()


def test_paths_in_the_copy_land_on_the_files_and_a_question_gets_a_copy_too(room, repo, peer, place):
    commit_elsewhere(repo, {"new/app.py": NEW})
    room.discuss(diff="main..work")
    first = top_for(peer)
    findings = [
        f"- [error] {first}/new/app.py:2 One, as {first}/app.py shows.",
        f"- [error] [app.py:2](file://{first}/app.py) Two.",
        f"- [error] `../{first.parent.name}/tree/new/app.py:1` Three.",
    ]
    peer.answer(review("OBJECT", "\n".join(findings)))
    raised = room.wait().findings
    assert {(found.path, found.line) for found in raised} == {
        ("new/app.py", 2),
        ("app.py", 2),
        ("new/app.py", 1),
    }
    assert not any("crossagent-copy" in found.message for found in raised)

    asked = pairing.remarks.ask(room.call(), raised[0].id, "Why?")
    assert (top_for(peer) / "new/app.py").read_text() == NEW
    peer.answer(Say("Because."))
    pairing.requests.advance(room.call(), asked.id)
    assert left(room, place) == []

    room.discuss("Again.")
    assert (top_for(peer) / "new/app.py").read_text() == NEW
    peer.answer(review("OBJECT", f"- [error] {first}/app.py:1 Four."))
    assert ("app.py", 1) in [(found.path, found.line) for found in room.wait().findings]


def test_a_proof_that_ran_in_the_copy_counts_and_names_no_folder_that_is_gone(room, repo, peer):
    commit_elsewhere(repo)
    room.discuss(diff="main..work")
    top = top_for(peer)
    proof = f'PYTHONPATH="{top}/src" pytest'
    answer = review("OBJECT", f"- [error] app.py:2 Wrong.\n  ```proof\n  {proof}\n  ```")
    peer.answer(AfterRunning([(f'cd "{top}" && {proof}', 1)], answer))
    (finding,) = room.wait().findings
    assert (finding.proof, finding.reproduced) == ('PYTHONPATH="./src" pytest', True)


def test_each_peer_of_a_panel_and_a_fallback_has_its_own_copy(room, repo, peer, place):
    room.config = Config(
        peer={"first": {"agent": "claude", "fallback": "spare"}, "spare": {"agent": "codex"}}
    )
    first, spare = room.add("first"), room.add("spare")
    for other in (first, spare):
        other.reads_in = place
        other.thinks = True
    commit_elsewhere(repo)
    room.discuss(diff="main..work", panel=["%1", "first"])
    peer.answer()
    first.answer(Note("out_of_quota"))
    room.wait()
    assert [top_for(one).exists() for one in (peer, first, spare)] == [False, False, True]


@pytest.mark.parametrize("ending", ["failed", "cancelled", "forgotten", "killed"])
def test_the_copy_goes_with_its_request(room, repo, peer, place, monkeypatch, ending):
    commit_elsewhere(repo)
    room.discuss(diff="main..work")
    assert top_for(peer).exists()
    if ending == "failed":
        peer.answer(Fail(500, "No."))
        room.wait()
    elif ending == "forgotten":
        pairing.history.forget(room.call())
    elif ending == "cancelled":
        pairing.cancel.cancel(room.call())
    else:
        with monkeypatch.context() as dying:  # between storing the end and removing the copy
            dying.setattr(pairing.requests, "remove_ended_copies", lambda store: None)
            pairing.cancel.cancel(room.call())
        pairing.requests.attend(room.call())
    assert left(room, place) == []


@pytest.mark.slow
def test_a_large_copy_appears_whole_and_nothing_waits_for_it(room, repo, peer, place, monkeypatch):
    monkeypatch.setattr(keeping, "_SMALL_LISTING_BYTES", 100)
    room.config = Config(redact={"paths": ["d0/"], "patterns": ["walrus"]})
    repo.commit({f"d{number % 10}/{number}.py": "x\n" for number in range(500)})
    commit_elsewhere(repo)
    room.discuss(diff="main..work")
    assert "look again" in peer.asks[0].text
    until(top_for(peer).exists, 90)
    assert len(files_in(top_for(peer))) == 451
    peer.answer(review("ADJUST"))
    assert (room.wait().warnings, top_for(peer).exists()) == ([], False)

    peer.thinks = False
    assert ["before it had a copy" in warning for warning in room.discuss("Again.").warnings] == [True]
    until(lambda: not left(room, place), 90)
