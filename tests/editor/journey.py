"""A whole review on the screen, from asking to AGREE. Its words are model-written, and played by a script.

`scripts/offline python -m tests.editor.journey FOLDER` paints each step, dark and light.
"""

import sys
from pathlib import Path

from tests.editor.driver import Editor
from tests.editor.picture import portrait
from tests.editor.scene import received
from tests.reviews import lay_out
from tests.rig import Held, Rig, Say, review, until
from tests.rig.wire import reading

FILE = "crossagent/pairing/renewal.py"
ANSWER = "Yes. Nothing else writes `marks`, so the branch is dead."


def steps(nvim, peer, driver, recorded):
    """Yields the name of each step while it is on the screen."""
    held, file = Held(Say(recorded.reply, piece=10_000)), peer.rig.repo / FILE
    peer.model.will(reading(peer.name, file), held, Say(ANSWER))
    nvim.keys(f':PairDiscuss pane={peer.pane} task="{recorded.task}" {recorded.message}<CR>')
    nvim.shows("reviewing 0:", f"▸ reads {FILE}", seconds=90)
    yield "watching"

    held.release()
    nvim.shows(" OBJECT ", "8 of 8 open", "marks is always empty.", "test_topics.py:40")
    yield "verdict"

    nvim.keys(":PairReview<CR>]]")
    nvim.shows("● error  ", "renewal.py:43-47", "marks is always empty.", "reply text.", "mark = marks.get")
    yield "reading"

    nvim.keys("AAre you sure?<CR>")
    nvim.shows("│ You: Are you sure?", f"│ {peer.name}: Yes. Nothing else writes marks")
    yield "answer"

    nvim.keys("]]a")
    nvim.shows('+ if old.finding.state == "open" and mark:', "Enter apply")
    yield "preview"

    nvim.keys("<CR>")
    nvim.shows("✓ applied", "7 of 8 open")
    nvim.keys(":silent wall<CR>")
    until(lambda: 'if old.finding.state == "open" and mark:' in file.read_text())
    nvim.shows(" stale")
    yield "applied"

    asks = len(driver.model.asks)
    nvim.keys("]]HKeep both when in doubt.<CR>")
    nvim.shows(f"Handed to {driver.name} {driver.pane}", "has taken 1 finding")
    handed = received(driver, asks + 1)
    assert all(text in handed for text in ("Keep both when in doubt.", "Different faults at overlapping"))
    yield "handed"

    marks = "\n".join(f"- f{number} fixed" for number in range(1, 9))
    peer.model.will(review("AGREE", f"Each point is dealt with.\n{marks}"))
    nvim.keys("rAll done.<CR>")
    nvim.shows(" AGREE ", "0 of 8 open · round 2", "Each point is dealt with.", "[agreed]")
    nvim.shows("Findings  8 dealt with", "✓ fixed ")
    yield "agreed"


def main(folder):
    for size, background in (((80, 24), "dark"), ((200, 50), "light")):
        with Rig() as rig:
            recorded, agents = lay_out("renewal", rig.repo), [rig.start("claude") for _ in range(2)]
            with Editor(rig, files=[FILE], size=size) as nvim:
                nvim.keys(f":set termguicolors number background={background}<CR>")
                for number, name in enumerate(steps(nvim, *agents, recorded), 1):
                    portrait(nvim).save(folder / f"{background}-{number}-{name}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
