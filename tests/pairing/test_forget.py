"""`forget` gives the disk space back, and keeps no other process from the store while it ends a peer."""

import random
import sqlite3
from contextlib import closing

import pytest

from crossagent import pairing
from crossagent.changes.scope import resolve_scope
from crossagent.changes.snapshots import survey
from crossagent.model.attachments import Attachment
from crossagent.pairing.vouching import approve_change
from tests.rig import review
from tests.rig.memory import Memory

MEGABYTE = 1_000_000


def bytes_on_disk(store):
    return sum(path.stat().st_size for path in store.folder.iterdir())


def add_large_topic(room):
    """Store a topic whose code takes a megabyte or more, even when it is compressed."""
    answer = room.discuss()
    text = random.Random(answer.id).randbytes(MEGABYTE).hex()
    room.store.attach(answer.id, [Attachment(kind="ref", path="large.txt", title="large.txt", text=text)])


def test_the_space_is_given_back_while_another_process_has_the_store_open(room):
    for _ in range(4):
        add_large_topic(room)
    other_process = room.open_store()
    assert len(other_process.topics.all()) == 4
    before = bytes_on_disk(room.store)

    pairing.history.forget(room.call(), "t2")
    assert 3 * MEGABYTE < bytes_on_disk(room.store) < min(4 * MEGABYTE, before - MEGABYTE)
    # Queries sort by rowid, which VACUUM may renumber.
    assert [topic.id for topic in other_process.topics.all()] == ["t1", "t3", "t4"]

    pairing.history.forget(room.call())
    assert bytes_on_disk(room.store) < MEGABYTE / 2
    assert room.discuss().topic == "t5"


@pytest.mark.parametrize("topic", ["t1", None])
def test_a_peer_is_ended_only_after_the_write_lock_is_released(room, peer, monkeypatch, topic):
    peer.thinks = True
    room.discuss()
    ended = []

    def write_while_ending(transport, request):
        with closing(sqlite3.connect(room.store.folder / "store.sqlite3", timeout=0)) as other_process:
            other_process.execute("BEGIN IMMEDIATE")
        ended.append(request.id)

    monkeypatch.setattr(Memory, "cancel", write_while_ending)
    pairing.history.forget(room.call(), topic)
    assert ended == ["q1"]


def work_on_branch(repo, room, word):
    """Store a task, a plan, an agreement and a finding that all hold this word, on a branch of that name."""
    repo.git("switch", "-qc", word, "main")
    room.discuss(f"Plan {word}.", kind="plan", task=f"Task {word}.", topic=f"{word}-plan")
    repo.write(f"{word}.py", f"{word} = 1\n")
    room.peers["%1"].will(review("AGREE", f"- [note] {word}.py:1 Finding {word}."))
    room.discuss(f"Code {word}.", kind="implementation", diff=True, topic=f"{word}-code")


def stored_bytes(store):
    return b"".join(path.read_bytes() for path in store.folder.rglob("*") if path.is_file())


def filled_tables(store):
    """Return the number of rows of each table that has any."""
    with closing(sqlite3.connect(store.folder / "store.sqlite3")) as connection:
        names = [
            name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        counts = {name: connection.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in names}
    return {name: count for name, count in counts.items() if count}


def test_nothing_is_left_of_branches_approvals_or_line_digests(repo, room):
    work_on_branch(repo, room, "zebra")
    repo.write("zebra/.env", "A=1\n")
    approve_change(room.call(), survey(resolve_scope(room.workspace, True)), ["zebra/.env"])
    assert {"branches", "vouchers", "steps", "line_digests"} <= filled_tables(room.store).keys()
    pairing.history.forget(room.call())
    assert list(filled_tables(room.store)) == ["counters"]
    assert b"zebra" not in stored_bytes(room.store)


def test_a_branchs_last_topic_takes_its_record_along_and_leaves_the_others(repo, room):
    work_on_branch(repo, room, "kept")
    repo.commit()
    before = filled_tables(room.store)
    work_on_branch(repo, room, "zebra")
    for topic in ("zebra-plan", "zebra-code"):
        pairing.history.forget(room.call(), topic)
    assert filled_tables(room.store) == before
    assert b"zebra" not in stored_bytes(room.store)
    repo.git("clean", "-qf")
    repo.git("switch", "-q", "kept")
    assert pairing.check.check(room.call(), "main").covered == ["kept.py"]
