"""What is shown of the model-written reviews, on a transport in memory."""

import re

import pytest

from crossagent import pairing
from crossagent.editor import review_page
from crossagent.editor.locator import Locator
from crossagent.editor.markup import plain_start
from crossagent.model.notes import Note
from crossagent.waiting import Wait
from tests.reviews import NAMES, lay_out
from tests.rig import Say
from tests.rig.memory import Room
from tests.rig.repository import Repo


@pytest.fixture
def room(tmp_path):
    return Room(Repo.create(tmp_path / "repo").path)


def page_of(room):
    call = room.call()
    round_ = review_page.find_round(call, None, None)
    rows = review_page.page(call, Locator(call, {}, {}), round_, [])["rows"]
    return "\n".join("".join(piece[0] for piece in row["line"]) for row in rows)


def letters(text):
    return re.sub(r"[\W_]+", "", text)


@pytest.mark.parametrize("name", NAMES)
def test_all_of_a_review_is_shown_once_and_its_record_fits_a_screen(room, name):
    recorded = lay_out(name, room.repo)
    room.peers["%1"].will(Say(recorded.reply))
    review, page = room.discuss(recorded.message, diff=True), page_of(room)
    introduction = recorded.reply.removeprefix("REVIEW:").partition("\n- [")[0]
    for text in (introduction, *(finding.message for finding in review.findings)):
        assert letters(page).count(letters(text)) == 1, text
    assert not re.search(r"VERDICT|```|^• \[", page, re.MULTILINE)
    record = pairing.export.branch_record(room.call())
    assert len(record.partition("<details>")[0].splitlines()) <= 24


def test_a_waiting_caller_hears_the_activity_that_the_page_shows(room):
    peer, heard = room.peers["%1"], []
    peer.thinks = True
    room.discuss()
    peer.turns[peer.claim[1]].activity += [Note("reads", "app.py"), Note("runs", "pytest -q")]
    pairing.wait.wait_reply(room.call(), None, Wait(0, report=heard.append))
    assert heard == ["scripted %1: runs pytest -q"]
    assert page_of(room).endswith("· reads app.py\n▸ runs pytest -q")


def test_only_a_mark_that_says_more_than_its_state_is_kept():
    said = plain_start("**Better** now.\n- f1 fixed\n- f2, f3: withdrawn.\n- f4 standing: `x` is unset")
    assert said.split() == ["Better", "now.", "•", "f4", "standing:", "x", "is", "unset"]
