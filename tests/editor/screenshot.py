"""The README's picture: Claude Code drives, Codex reviews out of sight, and Neovim asks the human."""

import shlex
import sys

from tests.editor.driver import CHECKOUT, executable
from tests.editor.picture import photograph
from tests.rig import SERVE, Call, Rig, Say, until

CODE = '''\
"""Moves contact details out of the users table."""


def upgrade(db):
    db.execute("CREATE TABLE contacts (user, email)")
    for user in db.execute("SELECT * FROM users"):
        save_contact(db, user.id, user.email.lower())
    db.execute("ALTER TABLE users DROP COLUMN email")
    db.commit()


def save_contact(db, user, email):
    db.execute(INSERT_CONTACT, (user, email))
'''

REVIEW = """\
REVIEW:
- [error] migrate.py:8 No way back.
- [warning] migrate.py:7 email may be NULL.
QUESTION: Dropping users.email cannot be undone. Do it in this release?
DRIVER: Drop it now; contacts has every address.
DRIVER COST: A rollback loses the addresses added since.
PEER: Write to both for one release, then drop it.
PEER COST: A second migration next week.
VERDICT: ESCALATE"""

INIT = """\
vim.o.termguicolors, vim.o.number, vim.o.numberwidth, vim.o.swapfile = true, true, 3, false
vim.o.background = "dark"
vim.o.statusline = " %f%=%{v:lua.require'crossagent'.status()} "
"""


def main(target):
    with Rig(width=150, height=25) as rig:
        rig.repo = rig.repo.rename(rig.home / "shop")
        rig.tmux("set-option", "-g", "focus-events", "on")
        (rig.repo / "migrate.py").write_text(CODE)
        (rig.root / "init.lua").write_text(f"vim.opt.rtp:prepend([[{CHECKOUT}]])\n{INIT}")
        peer = rig.start("codex")
        peer.model.will(Say(REVIEW))
        editor = rig.shell(shlex.join([executable("0.12"), "-u", str(rig.root / "init.lua"), "migrate.py"]))
        rig.prepare("claude", SERVE)
        side = rig.tmux("split-window", "-hdP", "-F", "#{pane_id}", "-l", "54", "-t", editor, "claude")
        driver = rig.adopt("claude", side.strip())
        ask = {"message": "Ready to commit?", "refs": ["migrate.py:8"]}
        closing = "Codex says that this one is yours to decide. I will wait for your answer."
        driver.model.will(Call("discuss", ask), Say(closing))
        driver.enter("Have Codex review the migration")
        driver.shows("wait for your")
        until(lambda: ":PairAccept" in rig.screen(editor), 30, lambda: rig.screen(editor))
        photograph(rig, editor).quantize(96).save(target, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1])
