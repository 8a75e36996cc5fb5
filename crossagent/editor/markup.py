"""Turns a peer's markdown into highlighted rows, which Neovim wraps to its window."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NotRequired, TypedDict

from crossagent.model.text import printable
from crossagent.replies.follow_ups import only_closes_findings

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

Piece = list[str]  # a text, and optionally its highlight group


class StyledRow(TypedDict):
    """One line of a window, before it is wrapped."""

    line: list[Piece]
    finding: NotRequired[str]  # the id of the finding that it belongs to
    brief: NotRequired[
        list[Piece]
    ]  # on a finding's first row: the one line that stands for it when it is closed


_INLINE_STYLES = {"strong": "Strong", "em": "Emphasis", "code_inline": "Code"}
_DIFF_STYLES = {"+": "Added", "-": "Removed", "@": "Muted"}
_START_LENGTH = 1000
_FIX_OR_PROOF = re.compile("```(?:suggestion|proof)")


def piece(text: object, style: str = "") -> Piece:
    """Return printable text of one line, in the highlight group `Crossagent{style}`."""
    words = printable(str(text)).replace("\n", " ")
    return [words, f"Crossagent{style}"] if style else [words]


def row(*pieces: Piece) -> StyledRow:
    """Return a row of the pieces that are not empty."""
    return {"line": [[text, *style] for text, *style in pieces if text]}


def indented(rows: Iterable[StyledRow], first: Piece, rest: Piece | None = None) -> list[StyledRow]:
    """Put `first` before the first row, and `rest`, or as many spaces, before the others."""
    later = rest or piece(" " * len(first[0]))
    return [row(later if index else first, *styled["line"]) for index, styled in enumerate(rows)]


def spaced(blocks: Iterable[list[StyledRow]]) -> list[StyledRow]:
    """Join the blocks that are not empty, with an empty row between them."""
    rows: list[StyledRow] = []
    for block in blocks:
        if rows and block:
            rows.append(row())
        rows += block
    return rows


def rows_of(markdown: str, style: str = "", without: Iterable[str] | None = None) -> list[StyledRow]:
    """Render markdown as rows.

    `without` has the messages of findings that are shown elsewhere, whose blocks are left out.
    So is a mere "f1 fixed", which shows as that finding's state.
    """
    from markdown_it.tree import SyntaxTreeNode

    text = printable(markdown)
    source = text.split("\n")
    blocks = SyntaxTreeNode(_parser().parse(text)).children
    if without is not None:
        blocks = _without_findings(blocks, source, list(without))
    return _RowWriter(source, style).blocks(blocks)


def plain_start(markdown: str) -> str:
    """Return how a text begins, on one line and with no markup."""
    rows = rows_of(markdown[:_START_LENGTH], without=())
    return " ".join("".join(text for text, *_ in styled["line"]) for styled in rows)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable("table")


def _without_findings(
    blocks: list["SyntaxTreeNode"], source: list[str], messages: list[str]
) -> list["SyntaxTreeNode"]:
    """Drop the paragraphs and list items that are findings, with their fixes and any emptied heading."""
    is_finding = _finding_matcher(messages, source)
    kept: list[SyntaxTreeNode] = []
    follows_finding = False
    for block in blocks:
        items = block.children if block.type.endswith("_list") else [block]
        others = [item for item in items if not is_finding(item)]
        is_its_fix = (
            follows_finding and block.type == "fence" and block.info.startswith(("suggestion", "proof"))
        )
        if others and not is_its_fix:
            if len(others) < len(items):
                block.children = others
            kept.append(block)
        elif not follows_finding and kept and _is_title(kept[-1]):
            kept.pop()
        follows_finding = not others or is_its_fix
    return kept


def _finding_matcher(messages: list[str], source: list[str]) -> Callable[["SyntaxTreeNode"], bool]:
    """Return a test of whether a block says nothing but a finding's location and part of its message."""
    all_messages = "\n".join(_letters(message) for message in messages)
    openings = {_letters(message)[:40] for message in messages} - {""}

    def is_finding(block: "SyntaxTreeNode") -> bool:
        if not block.map or block.type == "table":
            return False
        text = _FIX_OR_PROOF.split("\n".join(source[slice(*block.map)]))[0]
        if only_closes_findings(text):
            return True
        letters = _letters(text)
        message_starts = [letters.find(opening, 0, 160) for opening in openings if opening in letters[:160]]
        if message_starts:
            return any(letters[start:] in all_messages for start in message_starts)
        return len(letters) > 40 and letters in all_messages

    return is_finding


def _letters(text: str) -> str:
    """Return only the letters and digits, so that texts compare equal whatever their markup."""
    return re.sub(r"[\W_]+", "", text)


def _is_title(block: "SyntaxTreeNode") -> bool:
    text = block.children[0].content if block.type == "paragraph" else ""
    return block.type == "heading" or (len(text) < 40 and text.endswith((":", "**")))


class _RowWriter:
    """Renders a parsed markdown tree."""

    def __init__(self, source: list[str], style: str) -> None:
        self._source = source
        self._style = style

    def blocks(self, nodes: list["SyntaxTreeNode"]) -> list[StyledRow]:
        return spaced(map(self._block, nodes))

    def _block(self, node: "SyntaxTreeNode") -> list[StyledRow]:
        match node.type:
            case "paragraph" | "heading":
                return self._lines(node.children[0], "Title" if node.type == "heading" else self._style)
            case "bullet_list" | "ordered_list":
                return [styled for item in node.children for styled in self._list_item(item)]
            case "blockquote":
                return indented(self.blocks(node.children), piece("│ ", "Muted"), piece("│ ", "Muted"))
            case "fence" | "code_block":
                styles = _DIFF_STYLES if node.info.strip() == "diff" else {}
                lines = node.content.removesuffix("\n").split("\n")
                return [row(piece(f"  {line}", styles.get(line[:1], "Code"))) for line in lines]
            case _:  # a table or a horizontal line reads well as it is
                start, end = node.map or (0, 0)
                return [row(piece(line, self._style)) for line in self._source[start:end]]

    def _list_item(self, item: "SyntaxTreeNode") -> list[StyledRow]:
        rows = [styled for child in item.children for styled in self._block(child)]
        return indented(rows, piece(f"{item.info}. " if item.info else "• ", "Muted"))

    def _lines(self, inline: "SyntaxTreeNode", style: str) -> list[StyledRow]:
        rows = [row()]
        for piece_or_break in self._pieces(inline, style):
            if piece_or_break:
                rows[-1]["line"].append(piece_or_break)
            else:
                rows.append(row())
        return rows

    def _pieces(self, node: "SyntaxTreeNode", style: str) -> Iterator[Piece | None]:
        """Yield a paragraph's pieces, and None at each line break. Models wrap no text, so each is meant."""
        for child in node.children:
            if child.type.endswith("break"):
                yield None
            elif child.type == "strong" and child.markup == "__":  # far more often a Python name
                yield from (piece("__", style), *self._pieces(child, style), piece("__", style))
            elif child.children:
                yield from self._pieces(child, _INLINE_STYLES.get(child.type, style))
                url = str(child.attrs.get("href", ""))
                if url.startswith("http") and child.markup == "":
                    yield piece(f" ({url})", "Muted")
            elif child.content:
                yield piece(child.content, _INLINE_STYLES.get(child.type, style))
