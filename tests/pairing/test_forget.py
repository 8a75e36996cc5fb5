"""`forget` gives the disk space back, and keeps no other process from the store while it ends a peer."""

import random
import sqlite3
from contextlib import closing

import pytest

from crossagent import pairing
from crossagent.model.attachments import Attachment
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
