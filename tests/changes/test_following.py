"""A range of lines is followed through edits. In each text, the lines of the range start with `>`."""

import pytest

from crossagent.changes.following import follow
from crossagent.changes.matching import SourceText
from crossagent.model.attachments import CitedLines

TOP = "import os\nLIMIT = 3\n\n\n"
TOTAL = """\
>def total(prices):
>    result = 0
>    for price in prices:
>        result += price
>    return result
"""
TWIN = "\n\n" + TOTAL.replace(">", "").replace("total", "twin")
REST = "\n\ndef save(db):\n    db.commit()\n    db.close()\n    log('saved')\n"
GO = "package a\n\n>func a() {\n>\tone()\n>}\n\nfunc b() {\n\ttwo()\n}\n"


def marked(text):
    """Return the text's lines without their marks, and the first and last marked line."""
    rows = text.removesuffix("\n").split("\n")
    numbers = [number for number, row in enumerate(rows, 1) if row.startswith(">")]
    return [row.removeprefix(">") for row in rows], (numbers[0], numbers[-1]) if numbers else None


EDITS = {
    "nothing": (TOP + TOTAL + REST, TOP + TOTAL + REST),
    "lines above": (TOP + TOTAL + REST, "# new\n" * 900 + TOP + TOTAL + REST),
    "a function right above": (TOP + TOTAL + REST, TOP + "def new():\n    pass\n\n\n" + TOTAL + REST),
    "a function right below": (TOP + TOTAL + REST, TOP + TOTAL + "\n\ndef new():\n    pass\n" + REST),
    "grown inside": (
        TOP + TOTAL + REST,
        TOP + TOTAL.replace("= 0\n", "= 0\n" + "".join(f">    step({n})\n" for n in range(400))) + REST,
    ),
    "grown at its end": (TOP + TOTAL + REST, TOP + TOTAL + ">\n>    more()\n" + REST),
    "grown at the file's end": (TOP + TOTAL, TOP + TOTAL.replace("return result", "a()\n>    return b")),
    "shrunk": (TOP + TOTAL + REST, TOP + ">def total(prices):\n>    return sum(prices)\n" + REST),
    "shrunk above its twin": (
        TOP + TOTAL + TWIN + REST,
        TOP + ">def total(prices):\n>    return sum(prices)\n" + TWIN + REST,
    ),
    "a new signature": (TOP + TOTAL + REST, TOP + TOTAL.replace("(prices)", "(\n>    prices,\n>)") + REST),
    "rewritten": (TOP + TOTAL + REST, TOP + ">total = sum\n" + REST),
    "indented anew": (TOP + TOTAL + REST, TOP + TOTAL.replace("    ", "\t") + REST),
    "moved": (TOP + TOTAL + REST, TOP + REST.lstrip() + "\n\n" + TOTAL),
    "braces": (GO, GO.replace(">}", ">\tif x {\n>\t\tthree()\n>\t}\n>}")),
    "one line changed": ("a\nb\n>c = 1\nd\ne\nf\n", "0\na\nb\n>c = 2\nd\ne\nf\n"),
    "the whole text": (">a\n>b\n", ">c\n>d\n>e\n"),
    "blank ends": ("a\n>\n>b\n>\nc\n", "0\na\n>\n>b\n>\nc\n"),
    "a masked line": ("a\n>key = [REDACTED:key]\nb\n", "0\na\n>key = 1\nb\n"),
    "deleted": (TOP + TOTAL + REST, TOP + REST),
    "deleted above its twin": (TOP + TOTAL + TWIN + REST, TOP + TWIN + REST),
    "deleted at the file's end": (TOP + TOTAL, TOP),
    "deleted with its context": (TOP + TOTAL + REST, TOP + "class Other:\n    a = 1\n    b = 2\n"),
    "another file": (TOP + TOTAL + REST, "something = 'else'\n" * 20),
    "emptied": (">a\n>b\n", "\n"),
}


@pytest.mark.parametrize(("before", "after"), EDITS.values(), ids=EDITS)
def test_a_range_is_followed_or_found_to_be_gone(before, after):
    old, (line, end_line) = marked(before)
    first = max(1, line - 3)
    seen = CitedLines(first_line=first, lines=old[first - 1 : end_line + 3], line=line, end_line=end_line)
    new, expected = marked(after)
    assert follow(seen, SourceText("\n".join(new))) == expected
