"""A change from the driver's first edit to its commit, with the human as the third reviewer.

Claude Code drives and Codex reviews. Both are real, and their models are scripted.
`scripts/offline python -m tests.editor.third_reviewer FOLDER [COLUMNS LINES]` paints a sheet of the steps,
dark and light.
"""

import secrets
import sys
from pathlib import Path

from tests.editor.driver import Editor
from tests.editor.picture import portrait, sheet
from tests.editor.scene import received
from tests.rig import SERVE, Call, Held, Rig, Say, review
from tests.rig.headless import AgentAsker, configure

BEFORE = '''\
"""Prices a shopping cart."""

SHIPPING = 490


def subtotal(items):
    return sum(item.price * item.count for item in items)


def shipping(items):
    return SHIPPING if items else 0


def total(items):
    return subtotal(items) + shipping(items)
'''
FIRST_TRY = '''\
"""Prices a shopping cart."""

import os

SHIPPING = 490


def discounted(cents, percent):
    return cents * percent // 100


def subtotal(items):
    return sum(item.price * item.count for item in items)


def shipping(items):
    return SHIPPING if items else 0


def total(items):
    p = int(os.environ["DISCOUNT"])
    return discounted(subtotal(items), p) + shipping(items)
'''
SUGGESTED = 'percent = int(os.getenv("DISCOUNT", "0"))'
FIXED = (
    FIRST_TRY.replace("cents * percent //", "cents * (100 - percent) //")
    .replace('p = int(os.environ["DISCOUNT"])', SUGGESTED)
    .replace(", p)", ", percent)")
    .replace("import os\n", "import os  # DISCOUNT is set in .env\n")
)
PROOF = "python3 -B -c 'import cart; assert cart.discounted(1000, 10) == 900'"
OBJECTION = f"""\
The discount is applied before shipping, as it should be, but its arithmetic is wrong.
- [error] cart.py:9 This returns the discount, not the price. With 10% off, 1000 cents become 100.
  ```proof
  {PROOF}
  ```"""
CONFIRMATION = """\
The proof passes now.
- f1 fixed
- f2 met: the import names .env
- f3 met: it defaults to 0"""
ANSWERS = [
    {"id": "f1", "state": "applied", "reason": "It subtracts now."},
    {"id": "f2", "state": "applied", "reason": "Added a note."},
    {"id": "f3", "state": "applied", "reason": "Took your line."},
]


class Scene:
    """A repository with the gate installed, on a branch of its own, with a driver and a headless peer."""

    def __init__(self, rig):
        self.rig = rig
        self.key = secrets.token_hex(12)
        (rig.repo / "cart.py").write_text(BEFORE)
        rig.run("sh", "-c", "git add . && git commit -qm cart && git switch -qc discount")
        assert rig.crossagent("hook", "install").returncode == 0
        self.peer = AgentAsker(rig, "codex")
        configure(rig)  # so that it goes by the agent's own name
        self.driver = rig.start("claude", SERVE, ("--allowedTools", "Bash", "Read", "Write"))
        self.driver.await_tools()

    def writing(self, name, content):
        return Call("Write", {"file_path": str(self.rig.repo / name), "content": content})

    def commit(self):
        """Try to commit all, and return git's exit status and output. A refusal leaves nothing staged."""
        done = self.rig.run("sh", "-c", "git add -A && git commit -m Discount 2>&1", check=False)
        self.rig.run("git", "reset", "-q")
        return done.returncode, done.stdout


def steps(nvim, scene):
    """Yield the name of each step while it is on the screen."""
    yield from first_review(nvim, scene)
    yield from walk_and_comment(nvim)
    yield from hand_over(nvim, scene)
    yield from approve_and_commit(nvim, scene)


def asking(message, **more):
    return Call("discuss", {"message": message, "diff": True, "peer": "codex", **more})


def first_review(nvim, scene):
    scene.peer.model.will(scene.peer.running(PROOF), review("OBJECT", OBJECTION))
    *_, result = scene.driver.drive(
        Call("Read", {"file_path": str(scene.rig.repo / "cart.py")}),
        scene.writing("cart.py", FIRST_TRY),
        scene.writing(".env", f"DISCOUNT=10\nSHOP_KEY={scene.key}\n"),
        asking("I added a discount.", task="Take DISCOUNT percent off the goods."),
    )
    assert "AssertionError" in scene.peer.model.asks[-1].results[-1]
    assert [finding["reproduced"] for finding in result["findings"]] == [True]
    status, said = scene.commit()
    assert status != 0 and "cart.py" in said and ".env" in said

    nvim.keys(":PairReview<CR>")
    nvim.shows(" OBJECT ", "● error reproduced", "It failed when the peer ran:", "def discounted")
    yield "reviewed"
    nvim.keys("q")


def walk_and_comment(nvim):
    nvim.keys(":PairChanges<CR>")
    nvim.shows("Changes since main", "○ needs approval", "✗ objected", "DISCOUNT=10")
    yield "changes"

    nvim.keys("n")
    nvim.shows("main:cart.py")
    nvim.keys("<CR>3G:PairComment Say where DISCOUNT is set.<CR>")
    nvim.shows("f2 is saved", "● comment Say where DISCOUNT is set.")
    yield "commented"

    nvim.keys("/environ<CR>:nohlsearch | PairComment<CR>")
    nvim.shows("Comment cart.py:21")
    nvim.keys(f"This crashes with no discount.<Esc>gsC{SUGGESTED}<Esc>")
    nvim.shows("```suggestion", SUGGESTED)
    yield "suggesting"

    nvim.keys(":w<CR>")
    nvim.shows("f3 is saved", "● comment This crashes with no discount.")
    nvim.hides("```suggestion")
    yield "suggested"


def hand_over(nvim, scene):
    driver, peer = scene.driver, scene.peer
    confirmation = Held(review("AGREE", CONFIRMATION))
    driver.model.reset()
    driver.model.will(
        scene.writing("cart.py", FIXED), asking("All fixed.", answers=ANSWERS), Say("Over to you.")
    )
    peer.model.reset()
    peer.model.will(peer.running(PROOF), confirmation)
    nvim.keys("<C-w>tH<CR>")
    handed = received(driver)
    for part in ("### f1 [error", "### f2 [the human's comment]", "### f3 [the human's comment]", SUGGESTED):
        assert part in handed
    nvim.shows("done. Took your line.", "has taken 3 findings", "os.getenv", seconds=90)
    yield "answered"

    confirmation.release()
    driver.shows("Over to you.", 90)
    assert "Took your line." in peer.model.asks[0].text
    assert "AssertionError" not in peer.model.asks[-1].results[-1]
    assert not any(scene.key in ask.text for ask in peer.model.asks)
    nvim.shows("1 of 4 hunks needs you", "✓ agreed", "H 21")
    yield "confirmed"


def approve_and_commit(nvim, scene):
    status, said = scene.commit()
    assert status != 0 and ".env" in said and "cart.py" not in said
    nvim.keys("n")
    nvim.shows("DISCOUNT=10")
    nvim.keys("a")
    nvim.shows("nothing needs you", "✓ approved")
    yield "approved"

    status, said = scene.commit()
    assert status == 0, said
    assert scene.rig.run("git", "show", "HEAD:cart.py").stdout == FIXED
    nvim.keys("q:PairReview<CR>")
    nvim.shows(" AGREE ", "The proof passes now.")
    yield "committed"


def main(folder, columns=80, lines=24):
    pictures = {"dark": [], "light": []}
    with Rig() as rig:
        scene = Scene(rig)
        with Editor(rig, files=["cart.py"], size=(int(columns), int(lines))) as nvim:
            nvim.keys(":set termguicolors number<CR>")
            for _ in steps(nvim, scene):
                for background, painted in pictures.items():
                    nvim.lua("vim.o.background = ...", background)
                    painted.append(portrait(nvim))
    for background, painted in pictures.items():
        sheet(painted).save(Path(folder) / f"{columns}x{lines}-{background}.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
