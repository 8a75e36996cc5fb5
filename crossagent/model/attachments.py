"""Code that travels with a request."""

from typing import Literal

from crossagent.model.records import Record

UNNAMED = "[unnamed buffer]"  # stands for the path of a buffer with no file
MASK = "[REDACTED"  # how every mask begins
WITHHELD_LINE = "[REDACTED:withheld-file]"
PARTLY_SEEN = "The peer saw only part of these lines."


class Excerpt(Record):
    """A finding's lines and a few around them, redacted, as the peer saw them."""

    first_line: int
    lines: list[str]  # without line endings
    is_common: bool = (
        False  # the cited lines stood elsewhere in their file too, so only their neighbours tell
    )
    doubt: str | None = None  # why these may not be the lines that a suggestion is for


class CitedLines(Excerpt):
    """An excerpt as the peer saw it, and the range in it that a finding or an escalation is about."""

    line: int
    end_line: int

    @property
    def above(self) -> list[str]:
        return self.lines[: self.line - self.first_line]

    @property
    def cited(self) -> list[str]:
        return self.lines[self.line - self.first_line : self.end_line - self.first_line + 1]

    @property
    def below(self) -> list[str]:
        return self.lines[self.end_line - self.first_line + 1 :]

    @property
    def is_masked(self) -> bool:
        return any(MASK in line for line in self.cited)

    @property
    def is_withheld(self) -> bool:
        return WITHHELD_LINE in self.lines


class Quote(Record):
    """What a later round needs to find the lines of a ref or a selection again. It is not sent."""

    context: Excerpt
    line: int
    end_line: int
    part: str | None = None  # the masked text, if only a part of the lines was selected
    buffer: str | None = None  # the editor's key for a buffer whose text no saved file can stand for


class Selection(Record):
    """Text from an editor's buffer, which may differ from the file."""

    path: str | None  # absolute; None for a buffer with no name
    line: int
    end_line: int
    text: str  # exactly what is selected
    whole_lines: bool = True
    unsaved: bool = False
    diagnostics: list[str] = []
    withheld_files: list[str] = []  # those whose lines the editor has masked in `text`
    context: Excerpt | None = None  # the whole lines and a few around them, redacted
    buffer: str | None = None  # as in `Quote`


class Attachment(Record):
    """One redacted piece of a request: a file's patch, lines with their numbers, or what goes with them."""

    # "rules" is a file of guidelines, and "agreed" names a changed file that the peer need not see again.
    kind: Literal["diff", "ref", "selection", "commits", "rules", "agreed"]
    path: str  # relative to the worktree; "" for a buffer with no name
    title: str  # one line that tells the peer what this is
    text: str  # "" when the file is only named
    withheld: bool = False
    partial: bool = False  # parts of lines, without their numbers
    inherited: bool = False  # named in an earlier round, and shown as it is now
    is_remainder: bool = False  # a diff from what is already agreed, and not from the base
    has_other_base: bool = False  # a diff from HEAD or a parent that is merged in, beside the change's own
    rewritten: bool = False  # guidelines that the change alters, so a peer that loads them has the wrong ones
    quote: Quote | None = None

    @property
    def is_code(self) -> bool:
        return self.kind in ("diff", "ref", "selection")

    @property
    def is_guideline(self) -> bool:
        return self.kind == "rules"
