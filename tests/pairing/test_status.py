"""`status` shows what needs the human in each worktree, whatever state git has left that worktree in."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from crossagent import pairing
from crossagent.changes.workspace import locate
from crossagent.hooks.state import gate_state
from crossagent.model.branches import Branch
from crossagent.model.notes import Note
from crossagent.model.participants import Caller, human_key
from crossagent.model.records import Positions
from crossagent.transports.base import PeerStatus
from crossagent.waiting import Wait
from tests.rig import review
from tests.rig.memory import Memory, Room
from tests.rig.repository import Repo


def call_in(room, folder, agent=None):
    """Return a call by the human, or by the agent with this name, in another worktree of the room."""
    workspace = locate(folder)
    key = f"thread:{agent}" if agent else human_key(workspace.worktree)
    return replace(room.call(), caller=Caller(folder, key, human=not agent), workspace=workspace)


def status(room):
    """Return the status of each worktree, by the name of its folder and in the order in which they show."""
    found = pairing.status.status(room.call(), lambda folder: call_in(room, folder), gate_state)
    return {Path(worktree.worktree).name: worktree for worktree in found}


def add_worktree(repo, name):
    repo.git("worktree", "add", "-q", str(repo.path.parent / name))
    return Repo(repo.path.parent / name)


def escalate_in(room, worktree):
    call = call_in(room, worktree.path, "blocked")
    return pairing.escalations.escalate(call, Positions(question="May we drop the column?"))


def test_each_worktree_has_its_own_facts_and_what_needs_the_human_comes_first(repo, room, peer):
    agreed, asking, unread = (add_worktree(repo, name) for name in ("agreed", "asking", "unread"))
    for worktree in (agreed, asking, unread):
        worktree.write("app.py", f"name = '{worktree.path.name}'\n")
    room.discuss(by=call_in(room, agreed.path, "one"), diff=True)
    peer.will(review("OBJECT", "- [error] app.py:1 Wrong.\n- [note] app.py:1 Odd."))
    room.discuss(by=call_in(room, asking.path, "blocked"), diff=True)
    escalation = escalate_in(room, asking)
    unseen = Wait(5, once_delivered=lambda mark_read: None)
    mine = pairing.discuss.discuss(call_in(room, unread.path), pairing.asking.Ask("Is it sound?"), unseen)

    found = status(room)
    assert list(found) == ["asking", "unread", "repo", "agreed"]
    assert [(item.kind, item.id) for item in found["asking"].waiting] == [("escalation", escalation.id)]
    assert [item.text for item in found["unread"].waiting] == [f"Read {mine.id}: AGREE · Is it sound?"]
    assert found["unread"].waiting[0].next == f"cd {unread.path} && crossagent wait {mine.id}"
    assert (found["asking"].branch, found["asking"].findings, found["asking"].errors) == ("asking", 2, 1)
    assert (found["asking"].uncommitted.agreed, found["agreed"].uncommitted.agreed) == (False, True)
    assert (found["repo"].current, found["repo"].uncommitted.files, found["repo"].findings) == (True, 0, 0)

    room.wait(call_in(room, unread.path))
    pairing.escalations.decide(room.call(), escalation.id, "reject", None, "cli")
    assert [item for worktree in status(room).values() for item in worktree.waiting] == []


def test_it_says_who_is_at_work_and_sends_nothing(repo, room, peer):
    peer.thinks = True
    first = room.discuss(by=room.call("one"))
    second = room.discuss(by=call_in(room, add_worktree(repo, "other").path, "two"))
    found = status(room)
    assert [(worker.pane, worker.id) for worker in found["repo"].working] == [("%1", first.id)]
    assert "another request to answer first" in found["other"].working[0].activity

    peer.answer()
    room.wait(room.call("one"))
    assert f"crossagent wait {second.id}" in status(room)["other"].working[0].activity
    assert len(peer.asks) == 1
    peer.is_gone = True
    assert "exited" in status(room)["other"].working[0].activity


@pytest.mark.parametrize("is_asked", [True, False])
def test_an_agent_at_a_dialog_waits_for_the_human_though_the_store_does_not_know(
    room, peer, monkeypatch, is_asked
):
    if is_asked:
        peer.thinks = True
        room.discuss(by=room.call("one"))
        room.discuss(by=room.call("two"))
    at_dialog = PeerStatus(peer.address, "blocked", Note("dialog"), folder=room.repo)
    monkeypatch.setattr(Memory, "look", lambda transport, address: at_dialog)
    [found] = status(room).values()
    assert ([(item.kind, item.pane) for item in found.waiting], found.working) == ([("dialog", "%1")], [])


def delete(repo, worktree):
    shutil.rmtree(worktree.path)


def remove(repo, worktree):
    repo.git("worktree", "remove", "--force", str(worktree.path))


def lock_and_unmount(repo, worktree):
    repo.git("worktree", "lock", "--reason", "on a stick\nworktree /elsewhere", str(worktree.path))
    shutil.rmtree(worktree.path)


def replace_with_another_repository(repo, worktree):
    shutil.rmtree(worktree.path)
    Repo.create(worktree.path)


def lock(repo, worktree):
    repo.git("worktree", "lock", str(worktree.path))


def detach(repo, worktree):
    worktree.git("switch", "-q", "--detach")


def stop_in_a_rebase(repo, worktree):
    repo.commit({"app.py": "ours\n"})
    worktree.commit({"app.py": "theirs\n"})
    worktree.git("rebase", "main", check=False)


def damage_the_index(repo, worktree):
    (worktree.workspace.git_dir / "index").write_text("not an index")


@pytest.mark.parametrize(
    ("mishap", "expected"),
    [
        (delete, {"missing": True, "branch": "other"}),
        (remove, {"missing": True, "branch": "other"}),
        (lock_and_unmount, {"missing": True, "branch": "other"}),
        (replace_with_another_repository, {"missing": True, "uncommitted": None}),
        (lock, {"missing": False, "branch": "other", "warnings": []}),
        (detach, {"missing": False, "branch": None, "warnings": []}),
        (stop_in_a_rebase, {"operation": "rebase", "branch": "other"}),
        (damage_the_index, {"missing": False, "uncommitted": None}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_no_state_of_a_worktree_breaks_the_view_or_hides_its_escalation(repo, room, mishap, expected):
    other = add_worktree(repo, "other")
    escalation = escalate_in(room, other)
    mishap(repo, other)
    repo.write("new.py", "new = 1\n")
    found = status(room)
    assert list(found) == ["other", "repo"]
    assert [item.id for item in found["other"].waiting] == [escalation.id]
    assert found["other"].model_dump(include=set(expected)) == expected
    assert mishap is not damage_the_index or "index" in found["other"].warnings[0]
    assert found["repo"].uncommitted.uncovered == 1


def test_a_folder_with_an_odd_name_is_listed(repo):
    for number, name in enumerate(["two\nlines", os.fsdecode(b"\xff")]):
        repo.git("worktree", "add", "-qb", f"odd{number}", str(repo.path.parent / name))
    listed = repo.command("status", "--json").json["worktrees"]
    assert {found["branch"]: found["missing"] for found in listed} == dict.fromkeys(
        ["main", "odd0", "odd1"], False
    )


@pytest.mark.parametrize("git_dir", ["project.git", "project/.bare"])
def test_a_bare_repository_shows_its_worktrees_from_its_own_folder_too(repo, tmp_path, git_dir):
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / git_dir))
    bare = Repo(tmp_path / git_dir.partition("/")[0])
    if git_dir.endswith(".bare"):
        bare.write(".git", "gitdir: .bare\n")
    work = add_worktree(bare, "work")
    escalate_in(Room(work.path), work)
    shown = bare.command("status").stdout.splitlines()
    assert shown == [
        "1 thing waits for you.",
        "",
        f"work  {work.path}",
        "  ! Decide e1: May we drop the column?",
        "    → crossagent escalations",
        "  uncommitted: nothing · gate off",
    ]


def test_outside_git_it_shows_the_folder_and_creates_no_store(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    [found] = Repo(tmp_path).command("status", "--json").json["worktrees"]
    assert (found["worktree"], found["gate"], found["warnings"]) == (str(tmp_path), None, [])
    assert not (tmp_path / ".local/state/crossagent").exists()


def test_it_judges_the_commits_and_names_the_files_that_only_the_human_can_approve(repo, room):
    other = add_worktree(repo, "other")
    other.write("app.py", "agreed = 1\n")
    room.discuss(by=call_in(room, other.path), diff=True)
    other.commit()
    found = status(room)
    assert (found["other"].commits.agreed, found["other"].commits.base) == (True, "main")
    assert found["repo"].commits is None

    other.commit({".env": "A=1\n"})
    other.write("deep er/.env", "B=2\n")
    found = status(room)["other"]
    assert (found.commits.files, found.commits.uncovered) == (2, 1)
    assert [item.next for item in found.waiting] == [
        f"cd {other.path} && crossagent approve -- 'deep er/.env'",
        f"cd {other.path} && crossagent approve --base main..HEAD -- .env",
    ]


def test_it_says_whether_the_gate_is_in_force_and_why_not(repo, room):
    repo.command("hook", "install")
    assert status(room)["repo"].gate.on_commit
    (repo.path / ".git/hooks/pre-commit").chmod(0o644)
    found = status(room)["repo"]
    assert not found.gate.on_commit and "not executable" in found.warnings[0]


def test_a_reply_that_nobody_collected_shows_as_unread(room, peer):
    peer.thinks = True
    room.discuss()
    peer.answer(review("OBJECT"))
    assert [item.text for item in status(room)["repo"].waiting] == ["Read r1: OBJECT · Please look."]


def test_its_work_in_the_store_does_not_grow_with_other_branches(repo, room, peer):
    repo.git("switch", "-qc", "feature")
    repo.commit({"lib.py": "committed = 1\n"})
    repo.write("app.py", "changed = 1\n")
    peer.will(review("ADJUST", "- [error] app.py:1 Wrong."))
    room.discuss(diff="main")
    store = room.store
    [topic], [round_], [finding] = (table.all() for table in (store.topics, store.rounds, store.findings))

    def sqlite_steps_after_adding(branches):
        with store.transaction():
            for _ in range(branches):
                branch = store.branches.put(Branch(name=store.branches.new_id()))
                copy = store.topics.put(topic.model_copy(update={"id": "", "branch": branch.name}))
                store.topics.add_to(branch, copy)
                store.rounds.put(round_.model_copy(update={"id": "", "topic": copy.id, "branch": branch.id}))
                store.findings.put(finding.model_copy(update={"id": "", "topic": copy.id}))
        steps = []
        store._database._connection.set_progress_handler(lambda: steps.append(1), 1)
        assert status(room)["repo"].findings == 1
        return len(steps)

    few = sqlite_steps_after_adding(10)
    assert 0 < sqlite_steps_after_adding(500) <= 1.1 * few
