"""The code and the scripted replies that the editor's tests share."""

import re

from tests.rig import Say, until

APP = """\
import sqlite3


def total(prices):
    result = 0
    for price in prices:
        result += price
    return result


def migrate(db):
    db.execute("ALTER TABLE users DROP COLUMN email")
    db.commit()
"""

FIX = """\
One thing.
- [error] app.py:5-7 Use the built-in.
  ```suggestion
      result = sum(prices)
  ```"""

CARD = (
    "May we drop the email column?",
    "Drop it now.",
    "cost    Old addresses are lost.",
    ":PairReject  Peer    Keep it for a release.",
    "cost    A second migration.",
    ":PairAnswer",
)


def escalation(question="May we drop the email column?", place="app.py:12"):
    finding = f"- [error] {place} This cannot be undone.\n" if place else ""
    return Say(
        f"REVIEW:\nNot ours to choose.\n{finding}QUESTION: {question}\n"
        "DRIVER: Drop it now.\nDRIVER COST: Old addresses are lost.\n"
        "PEER: Keep it for a release.\nPEER COST: A second migration.\nVERDICT: ESCALATE"
    )


def received(actor, count=1):
    """The text of the model's `count`th request."""
    until(lambda: len(actor.model.asks) >= count, 30, actor.screen)
    return re.sub(r"(?m)^\d+\t", "", actor.model.asks[count - 1].text)  # Claude Code numbers a file's lines


def selection_in(name, text, **more):
    """Return what Lua reports when all of a buffer with this name and text is selected."""
    return {
        "line": 1,
        "end_line": text.count("\n") + 1,
        "text": text,
        "whole_lines": True,
        "unsaved": True,
        "diagnostics": [],
        "buffer": 1,
        "encoding": "",
        "key": "buffer 1",
        "name": name,
        "is_file": name.startswith("/"),
        "buffer_text": text,
        "related_names": [],
    } | more
