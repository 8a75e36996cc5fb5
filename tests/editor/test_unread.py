"""A review that did not reach its driver shows in Neovim until it is opened."""

import time

import pytest

from crossagent import pairing
from tests.rig import review
from tests.rig.memory import Room

pytestmark = pytest.mark.slow


def test_last_weeks_review_is_announced_and_counted_until_it_is_opened(rig, open_editor):
    room = Room(rig.repo)
    room.peers["%1"].thinks = True
    room.discuss(by=room.call("a driver with no pane"), kind="plan")
    room.peers["%1"].answer(review("OBJECT", "The plan loses data."))
    pairing.requests.advance(room.call(), "q1")
    week_ago = time.time() - 7 * 24 * 3600
    room.store.rounds.put(
        room.store.rounds.get("r1").model_copy(update={"created_at": week_ago, "finished_at": week_ago})
    )

    nvim = open_editor("app.py")
    nvim.shows("unread review, in :PairStatus: OBJECT from", "1 unread review")
    nvim.keys(":PairStatus<CR>")
    nvim.shows("Read r1, which its driver has not")
    nvim.keys("<CR>")
    nvim.shows("The plan loses data.")
    nvim.hides("1 unread review")
