"""Two real agents and the human take a change from its first edit to its commit."""

import pytest

from tests.editor.driver import Editor
from tests.editor.third_reviewer import Scene, steps
from tests.rig import Rig

pytestmark = pytest.mark.agents


def test_the_human_comments_hands_over_and_approves_and_the_commit_passes():
    with Rig() as rig:
        scene = Scene(rig)
        with Editor(rig, files=["cart.py"], size=(80, 24)) as nvim:
            assert [*steps(nvim, scene)][-1] == "committed"
