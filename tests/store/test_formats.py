"""What any release has stored opens whole, and goes on."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from crossagent import pairing
from crossagent.errors import CrossagentError
from crossagent.model.participants import PeerAddress
from crossagent.model.records import Positions
from crossagent.model.turns import Turn
from tests.rig import review
from tests.rig.memory import Room


def sql(room, statement):
    with closing(sqlite3.connect(room.store.folder / "store.sqlite3")) as connection, connection:
        return connection.execute(statement).fetchall()


def opened(folder, sample):
    """The sample's panes are played by the transport in memory."""
    (folder / ".git/crossagent").mkdir(parents=True)
    (folder / ".git/HEAD").write_text("ref: refs/heads/main\n")
    with closing(sqlite3.connect(folder / ".git/crossagent/store.sqlite3")) as connection:
        connection.executescript(
            Path(__file__).with_name(sample).read_text().replace("/project", str(folder))
        )
    room = Room(folder, peers=7)
    for n, peer in enumerate(room.peers.values(), 1):
        where = {"socket": "/sockets/default", "server": "11-1798206563", "pid": 20 + n}
        peer.address, peer.conversation = PeerAddress(pane=peer.pane, harness="claude", **where), "c"
    return room


def test_a_store_of_format_1_opens_whole(tmp_path):
    room = opened(tmp_path, "format-1.sql")
    store = room.store
    [topic], [choice], [briefed] = (table.all() for table in (store.topics, store.choices, store.briefings))
    first, second = (pairing.reviews.stored_review(room.call(), round_) for round_ in store.rounds.all())
    [finding], decided = first.findings, second.escalation
    assert (topic.id, topic.status, topic.rounds, choice.peer.key) == ("sums", "decided", 2, briefed.id)
    assert (first.verdict, finding.suggestion, finding.reason) == ("ADJUST", "\treturn a + b", "On purpose.")
    assert (second.rationale, decided.peer_cost) == ("Callers rely on it.", "An odd name.")
    assert (decided.decision, decided.note, decided.decided_via) == ("reject", "Keep the sum.", "cli")
    assert "+\treturn a - b  # 漢字\r\n" in store.attachments(first.id)[0].text
    assert store.rounds.new_id() == "r3"


def test_a_review_with_a_nul_in_it_is_migrated_whole(tmp_path):
    room = opened(tmp_path, "format-1.sql")
    sql(room, r"UPDATE requests SET data = replace(data, 'Callers rely', 'Callers\u0000rely')")
    assert pairing.reviews.review(room.call(), "r2").rationale == "Callers\0rely on it."


@pytest.fixture(params=["format-1-in-flight.sql", "format-2.sql"])
def room(request, tmp_path):
    return opened(tmp_path, request.param)


def test_what_had_ended_reads_as_it_did(room):
    going, _, failed, cancelled = (pairing.reviews.review(room.call(), f"r{n}") for n in (1, 2, 3, 4))
    assert (going.verdict, going.source, going.findings[0].message) == (
        "OBJECT",
        "transcript",
        "Wrong; 漢字.",
    )
    assert [warning[:14] for warning in going.warnings] == ["Masked email i", "The peer wrote"]
    assert (failed.status, failed.reason) == ("failed", "The peer (claude %1) had an API error: 429.")
    assert (cancelled.status, cancelled.reason) == ("cancelled", "The request was cancelled.")
    assert [(attachment.withheld, attachment.partial) for attachment in room.store.attachments("r5")] == [
        (True, False),
        (False, True),
    ]


def test_an_open_topic_and_an_open_escalation_go_on(room, monkeypatch):
    again = room.discuss("Fixed.", by=room.call("going"), kind="plan")
    assert (again.topic, again.round, again.verdict) == ("going", 2, "AGREE")
    assert "app.py:2 Wrong; 漢字. (still open)" in room.peers["%1"].asks[0].text
    driver = room.call("asking", room.peers["%7"])
    assert room.discuss(by=driver).status == "needs_human"
    filled = pairing.escalations.escalate(driver, Positions(question="Other?", peer_cost="Clutter."))
    assert (filled.question, filled.peer_cost) == ("Drop it?", "Clutter.")
    pairing.escalations.decide(room.call(), filled.id, "reject", None, "cli")
    assert "the peer's position goes ahead: Keep it." in room.peers["%7"].asks[0].text


def test_requests_in_flight_go_on_and_none_is_sent_twice(room, monkeypatch):
    monkeypatch.setattr(pairing.requests, "UNSENT_SECONDS", 1e12)
    _, sending, delivered, _, _ = room.store.requests.unfinished()
    files = {"mark": {"/agent/c.jsonl": 7}, "old_reply": "ab", "files": ["/agent/part.md"], "inline": True}
    assert (sending.progress.items() >= files.items(), sending.stage.retry.whole) == (True, True)
    assert (delivered.progress["watched"]["worked"], delivered.stage.carried.brief) == (True, True)
    for request in (sending, delivered):
        room.peers[request.peer.pane].turns[request.nonce] = Turn(
            "c", ended=True, messages={"": review("ADJUST").text}
        )
    for _ in range(3):
        pairing.requests.attend(room.call())
    verdicts = [pairing.reviews.review(room.call(), f"r{n}").verdict for n in (5, 6, 7, 8)]
    assert verdicts == ["AGREE", "ADJUST", "ADJUST", "AGREE"]
    queued, *unasked, retry, notice = (
        [ask.text for ask in room.peers[f"%{n}"].asks] for n in (2, 3, 4, 5, 6)
    )
    assert unasked == [[], []]
    assert [
        "Not sent yet." in "".join(queued),
        "proper block" in "".join(retry),
        "Neither." in "".join(notice),
    ] == [True] * 3


def test_a_process_of_the_first_release_can_still_read_each_request(room):
    """It then refuses to write, and says to upgrade. A row that it could not read it would call damaged."""
    room.discuss(pane="%1")
    for (data,) in sql(room, "SELECT data FROM requests"):
        row = json.loads(data)
        assert {"purpose", "seat", "worktree", "nonce", "queued_at"} <= {*row} and isinstance(
            row["state"], str
        )
        assert "upgraded" in row["reason"]
    assert sql(room, "PRAGMA user_version") == [(3,)]


def test_fields_of_a_later_release_outlive_a_rewrite(room, monkeypatch):
    monkeypatch.setattr(pairing.requests, "UNSENT_SECONDS", 1e12)
    room.store.topics.all()
    paths = {
        "topics": "$.later",
        "rounds": "$.notes[0].later",
        "requests": "$.progress.later",
        "findings": "$.finding.later",
    }
    for table, path in paths.items():
        sql(room, f"UPDATE {table} SET data = json_set(data, '$.later', 1, '{path}', 1)")
    assert room.wait(room.call("queued")).verdict == "AGREE"
    pairing.findings.resolve_finding(room.call(), "f1", "applied")
    for table, path in paths.items():
        assert sql(
            room, f"SELECT DISTINCT json_extract(data, '$.later'), json_extract(data, '{path}') FROM {table}"
        ) == [(1, 1)], table


def test_a_row_of_a_later_format_is_not_called_damaged(room):
    room.store.topics.all()
    sql(room, "UPDATE topics SET data = json_remove(data, '$.subject')")
    sql(room, "PRAGMA user_version = 4")
    with pytest.raises(CrossagentError, match="Upgrade"):
        room.store.topics.all()
