"""A real driver that has never asked for a review is handed a comment, and a real peer settles it."""

import pytest

from crossagent import pairing
from crossagent.model.location import Location
from tests.rig import SERVE, Call, Say, review, until
from tests.rig.core import COMMAND
from tests.rig.human import Human

pytestmark = pytest.mark.agents


def test_the_driver_can_only_answer_and_the_peer_settles_it(rig):
    driver = rig.start("claude", SERVE, ("--allowedTools", "Bash"))
    peer = rig.start("codex")
    human = Human(rig)
    (rig.repo / "app.py").write_text("x = 1\n")
    pairing.comments.add(human.caller, "cli", Location("app.py", 1, 1), "Why @app.py's one?")
    answers = [{"id": "f1", "state": "dismissed", "reason": "The spec says one."}]
    answer = Call("discuss", {"message": "Answered.", "diff": True, "answers": answers})
    dismiss = f"{COMMAND} dismiss f1 2>&1; {COMMAND} comment f1 Nothing. 2>&1; true"
    driver.model.will(
        Call("shell", {"command": dismiss}), answer, Call("check", {}), answer, Say("All done.")
    )
    peer.model.will(review("AGREE"), review("AGREE", "- f1 met: the spec does say so"))

    human.finish(pairing.remarks.hand(human.caller, ["f1"], pane=driver.pane))
    until(lambda: "All done." in driver.screen(), 120, driver.screen)

    assert "Why @app.py's one?" in driver.model.asks[0].text
    refused, left_open, gate, settled = map(str, driver.model.asks[-1].results)
    assert refused.count("can make, edit, close or reopen a comment") == 2
    assert "Do not go on yet" in left_open and "comment f1 is still open" in gate and "Go on" in settled
    assert "not changed. The spec says one." in peer.model.asks[0].text
    assert pairing.check.check(human.caller).passed
