"""Each hunk of a branch's change has the gate's own answer, and approving one passes it and no other."""

import os

import pytest

from crossagent.errors import CrossagentError
from crossagent.model.snapshots import Version
from crossagent.pairing import hunk_approval, walk
from crossagent.pairing.hunk_approval import LiveBuffer, ShownFile
from crossagent.pairing.vouching import vouch_for_hook
from tests.editor.scene import escalation
from tests.rig.branches import BASE, edit, on_main, publish_main, read, refused, replace
from tests.rig.model import review

pytestmark = pytest.mark.usefixtures("on_a_branch")


def listed(room, base=None):
    call = room.call()
    return walk.walk(call, walk.branch_change(call, base).change)


def marks(room, path="a.py"):
    [file] = [file for file in listed(room).files if file.path == path]
    return [marked.why.kind if marked.why else marked.by for marked in file.hunks]


def shown(room, path="a.py"):
    """Return a file as the list shows it, and the keys of its hunks."""
    [file] = [file for file in listed(room).files if file.path == path]
    version = file.diff.version
    errors = [error for marked in file.hunks for error in marked.errors]
    keys = [marked.hunk.key for marked in file.hunks]
    return ShownFile(path, version.before, version.after, version.source, errors), keys


def approve(room, index, path="a.py"):
    file, keys = shown(room, path)
    return hunk_approval.approve_hunk(room.call(), "neovim", None, file, keys[index])


def passes_every_way(room, repo):
    passes_on_disk = not refused(room) and not refused(room, "main")
    repo.git("add", "-A")
    return passes_on_disk and not refused(room, "staged")


def test_marks_hold_through_a_commit_and_a_rebase(room, repo):
    edit(repo, 10, "agreed")
    room.discuss(diff=True)
    edit(repo, 20, "approved")
    edit(repo, 30, "unseen")
    approve(room, 1)
    keys = shown(room)[1]
    assert marks(room) == ["peer", "human", "unreviewed"]
    repo.commit()
    on_main(repo, 2, "theirs\nand more")
    repo.git("rebase", "-q", "main")
    assert (marks(room), shown(room)[1]) == (["peer", "human", "unreviewed"], keys)
    approve(room, 2)
    assert marks(room) == ["peer", "human", "human"]
    assert passes_every_way(room, repo)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_a_moved_block_and_reworked_commit_pass_in_any_order(room, repo, order):
    edit(repo, 30, "first try")
    repo.commit()
    replace(repo, "first try", "second try")
    block = "".join(f"line {number}\n" for number in range(3, 13))
    repo.write("a.py", read(repo).replace(block, "") + block)
    for done, index in enumerate(order, 1):
        assert "a.py" in refused(room, "main")
        approve(room, index)
        assert marks(room) == ["human" if at in order[:done] else "unreviewed" for at in range(3)]
    assert passes_every_way(room, repo)


def test_one_approved_hunk_can_be_committed_alone_and_taken_back(room, repo):
    edit(repo, 10, "first try")
    repo.commit()
    replace(repo, "first try", "second try")
    repo.git("add", "-A")
    edit(repo, 30, "other")
    approval = approve(room, 0)
    assert (refused(room, "staged"), [*refused(room)]) == ({}, ["a.py"])
    hunk_approval.take_back(room.call(), "neovim", approval)
    assert (marks(room), [*refused(room, "staged")]) == (["unreviewed", "unreviewed"], ["a.py"])


def test_the_peer_is_not_sent_an_approved_hunk(room, repo, peer):
    edit(repo, 10, "approved")
    edit(repo, 40, "for the peer")
    approve(room, 0)
    room.discuss(diff=True)
    assert "+approved" not in peer.asks[-1].text
    assert (marks(room), refused(room)) == (["human", "peer"], {})


def test_an_objection_marks_only_the_hunks_that_the_peer_saw(room, repo, peer):
    edit(repo, 10, "disputed")
    peer.will(review("OBJECT"))
    room.discuss(diff=True)
    edit(repo, 30, "later")
    assert marks(room) == ["objected", "unreviewed"]
    approve(room, 0)
    assert marks(room) == ["human", "unreviewed"]


def test_approving_a_hunk_overrules_only_the_errors_under_it(room, repo, peer):
    edit(repo, 10, "fine")
    edit(repo, 40, "faulty")
    peer.will(review("ADJUST", "- [error] a.py:40 It is wrong."))
    room.discuss(diff=True)
    repo.write("a.py", "above\n" * 30 + read(repo))
    room.discuss(diff=True, topic="other")
    edit(repo, 20, "later")
    assert marks(room) == ["peer", "peer", "unreviewed", "open_error"]
    approve(room, 2)
    assert "f1" in refused(room)["a.py"]
    approve(room, 3)
    assert marks(room) == ["peer", "peer", "human", "human"]
    assert passes_every_way(room, repo)


def test_an_edit_to_an_agreed_new_file_names_its_open_lines(room, repo):
    repo.write("new.py", BASE)
    room.discuss(diff=True)
    edit(repo, 30, "later", "new.py")
    [[marked]] = [file.hunks for file in listed(room).files]
    assert (marked.why.kind, marked.open_lines) == ("seen_in_part", [range(29, 30)])


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_a_rename_its_mode_and_its_edit_are_approved_one_by_one(room, repo, order):
    (repo.path / "a.py").rename(repo.path / "c.py")
    (repo.path / "c.py").chmod(0o755)
    edit(repo, 10, "mine", "c.py")
    [file] = listed(room).files
    assert [marked.hunk.kind for marked in file.hunks] == ["rename", "mode", "lines"]
    for done, index in enumerate(order, 1):
        assert refused(room)
        approve(room, index, "c.py")
        assert marks(room, "c.py") == ["human" if at in order[:done] else "unreviewed" for at in range(3)]
    assert passes_every_way(room, repo)


def test_what_has_no_lines_is_one_hunk_and_a_withheld_text_is_kept_nowhere(room, repo):
    secret = os.urandom(12).hex()
    repo.write(".env", f"KEY={secret}\n")
    repo.write("logo.png", b"\x89PNG\0\1")
    repo.write(os.fsdecode(b"caf\xe9 [1].txt"), "Words.\n")
    (repo.path / "b.py").unlink()
    (repo.path / "link").symlink_to("a.py")
    paths = [file.path for file in listed(room).files]
    assert (marks(room, ".env"), len(paths)) == (["needs_approval"], 5)
    objects = repo.git("count-objects")
    for done, path in enumerate(paths, 1):
        approve(room, 0, path)
        assert (marks(room, path), [*refused(room)]) == (["human"], paths[done:])
    assert repo.git("count-objects") == objects
    assert not any(secret.encode() in file.read_bytes() for file in room.store.folder.iterdir())
    assert room.store.steps.of_file(".env", "", "")[0].added is None


def test_marks_hold_after_a_formatter_and_a_submodule_is_the_humans(room, repo):
    edit(repo, 10, "agreed( 1 )")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},library")
    (repo.path / "library").mkdir()
    room.discuss(diff=True)
    edit(repo, 30, "approved( 2 )")
    approve(room, 1)
    repo.git("add", "a.py")
    before = shown(room)[0].after
    repo.write("a.py", read(repo).replace("( ", "(").replace(" )", ")"))
    repo.git("add", "a.py")
    vouch_for_hook(room.call(), [Version("a.py", before, shown(room)[0].after)])
    edit(repo, 50, "later")
    assert (marks(room), marks(room, "library")) == (["peer", "human", "unreviewed"], ["needs_approval"])
    approve(room, 2)
    approve(room, 0, "library")
    assert passes_every_way(room, repo)


def test_an_escalated_hunk_waits_for_its_decision(room, repo, peer):
    edit(repo, 10, "disputed")
    peer.will(escalation(place=""))
    room.discuss(diff=True)
    assert marks(room) == ["escalated"]
    with pytest.raises(CrossagentError, match="waits for the decision on e1"):
        approve(room, 0)


def test_a_file_that_only_a_commit_would_refuse_is_listed_too(room, repo):
    edit(repo, 10, "committed")
    repo.commit()
    repo.write("a.py", BASE)
    edit(repo, 10, "staged", "b.py")
    repo.git("add", "b.py")
    repo.write("b.py", BASE)
    assert (marks(room), [*listed(room).wrongly_staged]) == (["unreviewed"], ["b.py"])
    approve(room, 0)
    assert ([*refused(room)], listed(room).files) == (["b.py"], [])


def test_only_what_was_shown_is_approved_and_only_by_hand(room, repo):
    edit(repo, 10, "mine")
    file, [key] = shown(room)
    lines = read(repo).splitlines()
    for call, via, buffer, why in (
        (room.call("agent"), "neovim", None, "an agent runs this"),
        (room.call(), "relayed", None, "terminal"),
        (room.call(), "neovim", LiveBuffer(lines, is_unsaved=True), "unsaved"),
        (room.call(), "neovim", LiveBuffer(BASE.splitlines()), "changed on disk"),
    ):
        with pytest.raises(CrossagentError, match=why):
            hunk_approval.approve_hunk(call, via, None, file._replace(buffer=buffer), key)
    edit(repo, 30, "meanwhile")
    with pytest.raises(CrossagentError, match="since it was shown"):
        hunk_approval.approve_hunk(room.call(), "neovim", None, file, key)
    assert marks(room) == ["unreviewed", "unreviewed"]


def test_the_default_base_leaves_out_the_trunks_own_commits(room, repo):
    publish_main(repo)
    on_main(repo, 2, "not pushed")
    repo.git("rebase", "-q", "main")
    repo.commit({"mine.py": "mine\n"})
    assert [file.path for file in listed(room).files] == ["mine.py"]
    with pytest.raises(CrossagentError, match="does not end in the files on disk"):
        listed(room, "main..work")
    repo.git("switch", "-q", "main")
    assert listed(room).files == []


def test_a_visit_knows_the_hunks_of_the_last_one_and_those_shown_since(room):
    assert walk.begin_visit(room.call(), None, {"a"}) == {"a"}
    walk.note_shown(room.call(), None, "b")
    assert walk.begin_visit(room.call(store=room.open_store()), None, {"a", "b", "c"}) == {"a", "b"}


def test_an_approval_does_not_cover_the_unseen_undoing_of_a_teammates_commit(room, repo):
    edit(repo, 10, "theirs")
    repo.git("commit", "-qam", "Theirs", "--author", "Other <other@example.com>")
    repo.write("a.py", BASE)
    edit(repo, 40, "mine")
    approve(room, 0)
    assert ([*refused(room)], marks(room)) == (["a.py"], ["unreviewed", "human"])
    approve(room, 0)
    assert passes_every_way(room, repo)


@pytest.mark.parametrize("base", [None, "HEAD"])
@pytest.mark.parametrize("drops_theirs", [False, True])
def test_an_approval_in_a_merge_does_not_cover_work_that_was_dropped_unseen(room, repo, base, drops_theirs):
    edit(repo, 40, "ours")
    repo.commit()
    on_main(repo, 10, "theirs")
    on_main(repo, 40, "conflict")
    repo.git("merge", "main", check=False)
    repo.write("a.py", BASE if drops_theirs else BASE.replace("line 10\n", "theirs\n"))
    edit(repo, 40, "resolved")
    repo.git("add", "a.py")
    approved = []
    while refused(room) and len(approved) < 4:
        [file] = listed(room, base).files
        hunk = next(marked.hunk for marked in file.hunks if marked.why)
        version = file.diff.version
        as_shown = ShownFile("a.py", version.before, version.after)
        hunk_approval.approve_hunk(room.call(), "neovim", base, as_shown, hunk.key)
        approved.append(hunk.new.stop)
    assert sorted(approved) == ([10, 40] if drops_theirs else [40])


def test_an_approved_hunk_covers_neither_its_twin_nor_itself_elsewhere(room, repo):
    repo.git("config", "core.autocrlf", "true")

    def insert_after(*numbers):
        lines = (f"line {at}\r\n" + ("twin\r\n" if at in numbers else "") for at in range(1, 61))
        repo.write("a.py", "".join(lines))

    insert_after(10, 40)
    approve(room, 1)
    assert marks(room) == ["unreviewed", "human"]
    for number, passes in ((10, False), (41, False), (40, True)):
        insert_after(number)
        repo.git("add", "-A")
        assert [not refused(room, diff) for diff in (True, "staged", "main")] == [passes] * 3


def test_a_filtered_file_is_approved_only_whole_and_as_it_stands(room, repo):
    repo.git("config", "filter.upper.clean", "tr a-z A-Z")
    repo.commit({".gitattributes": "c.txt filter=upper\n", "c.txt": BASE})
    edit(repo, 10, "one", "c.txt")
    edit(repo, 40, "two", "c.txt")
    approve(room, 0, "c.txt")
    assert (marks(room, "c.txt"), refused(room)) == (["human"], {})
    edit(repo, 20, "three", "c.txt")
    assert [*refused(room)] == ["c.txt"]
