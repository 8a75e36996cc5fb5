"""Finds the lines that a topic's last round quoted, by a ref or a selection, as they are now."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from crossagent.changes import sources
from crossagent.changes.encoding import decode
from crossagent.changes.following import LineRange, follow
from crossagent.changes.matching import SourceText
from crossagent.errors import CrossagentError
from crossagent.model.attachments import UNNAMED, Attachment, CitedLines, Quote, Selection
from crossagent.model.location import Location
from crossagent.model.notes import Note
from crossagent.model.text import one_line
from crossagent.model.topics import Round
from crossagent.pairing.asking import Ask
from crossagent.pairing.call import Call


@dataclass
class EarlierQuotes:
    """What a new round quotes without being asked to, because the last one did."""

    refs: list[str] = field(default_factory=list)  # with the numbers that their lines have now
    selections: list[Selection] = field(default_factory=list)
    missing: list[Attachment] = field(default_factory=list)  # these tell the peer what could not be found
    warnings: list[Note] = field(default_factory=list)


def earlier_quotes(call: Call, ask: Ask, last: Round | None, named_files: Collection[str]) -> EarlierQuotes:
    """Follow the last round's refs and selections to where their lines are now.

    `named_files` are those in the new round's own diff and refs, which replace an earlier ref.
    """
    found = EarlierQuotes()
    if not last:
        return found
    quoted = [attachment for attachment in call.store.attachments(last.id) if attachment.quote]
    for attachment in quoted:
        if attachment.kind == "selection" and not _is_selected_again(call, ask, attachment):
            _follow_selection(call, ask, attachment, found)
        elif attachment.kind == "ref" and attachment.path not in named_files:
            _follow_ref(call, attachment, found)
    # The other refs are to whole files, or are of a release that stored nothing to follow their lines by.
    followed = {str(_location(attachment)) for attachment in quoted}
    for ref in last.refs:
        path = Location.parse(ref).path
        if ref in followed or path in named_files:
            continue
        if (call.workspace.worktree / path).exists():
            found.refs.append(ref)
        else:
            _report_gone(Attachment(kind="ref", path=path, title=ref, text=""), found)
    return found


def _follow_ref(call: Call, earlier: Attachment, found: EarlierQuotes) -> None:
    assert earlier.quote
    if lines := _follow(earlier.quote, _saved_lines(call.workspace.worktree / earlier.path) or []):
        found.refs.append(str(Location(earlier.path, *lines)))
    else:
        _report_gone(earlier, found)


def _follow_selection(call: Call, ask: Ask, earlier: Attachment, found: EarlierQuotes) -> None:
    """Select the lines again: in the editor's buffer if the call has that, and else in the saved file."""
    quote = earlier.quote
    assert quote
    file = call.workspace.worktree / earlier.path
    buffer_text = ask.buffers.get(quote.buffer or str(file))
    # The human may select lines outside the worktree, but that gives no agent the right to read them.
    may_read_file = not quote.buffer and (call.caller.human or sources.name_in(call.workspace, file))
    if buffer_text is not None:
        lines: list[str] | None = buffer_text.split("\n")
    else:
        lines = _saved_lines(file) if may_read_file else None
    if lines is None:
        _report_unreadable(earlier, found)
        return
    if not (now := _follow(quote, lines)):
        _report_gone(earlier, found)
        return
    context = sources.masked_excerpt(lines, now.line, now.end_line, call.redactor)
    is_unchanged = _cited(quote).cited == _cited(Quote(context=context, **now._asdict())).cited
    part = quote.part if is_unchanged else None
    selection = Selection(
        path=str(file) if earlier.path else None,
        line=now.line,
        end_line=now.end_line,
        text=part or "\n".join(lines[now.line - 1 : now.end_line]),
        whole_lines=not part,
        unsaved=buffer_text is not None,
        context=context,
        buffer=quote.buffer,
    )
    found.selections.append(selection)


def _is_selected_again(call: Call, ask: Ask, earlier: Attachment) -> bool:
    """Return whether the call has a selection of its own from the same file or buffer."""
    assert earlier.quote
    if any(kept.quote == earlier.quote for kept in ask.kept):
        return True
    if not ask.selection:
        return False
    if not ask.selection.path:
        return ask.selection.buffer == earlier.quote.buffer and not earlier.path
    return earlier.path in (sources.name_in(call.workspace, Path(ask.selection.path)), ask.selection.path)


def _follow(quote: Quote, lines: list[str]) -> LineRange | None:
    return follow(_cited(quote), SourceText("\n".join(lines))) if lines else None


def _cited(quote: Quote) -> CitedLines:
    context = quote.context
    return CitedLines(
        first_line=context.first_line, lines=context.lines, line=quote.line, end_line=quote.end_line
    )


def _saved_lines(file: Path) -> list[str] | None:
    """Return the lines of a file, which are none if it is missing, or None if it cannot be read as text."""
    with suppress(CrossagentError, OSError):
        lines = sources.read_lines(file) if file.is_file() else []
        if lines is not None:
            return [decode(line).removesuffix("\r") for line in lines]
    return None


def _location(attachment: Attachment) -> Location:
    """Return the lines that an attachment quoted, by the numbers that they had then."""
    if not attachment.quote:
        return Location.parse(attachment.title)
    return Location(attachment.path or UNNAMED, attachment.quote.line, attachment.quote.end_line)


def _report_gone(earlier: Attachment, found: EarlierQuotes) -> None:
    """Tell the peer and the driver that these lines are gone. Later rounds look for them again."""
    location = one_line(str(_location(earlier)))
    title = f"{location} of an earlier round: these lines are gone"
    found.missing.append(earlier.model_copy(update={"title": title, "text": "", "inherited": True}))
    found.warnings.append(Note("quote_gone", location))


def _report_unreadable(earlier: Attachment, found: EarlierQuotes) -> None:
    """Keep the old text of lines that this call cannot read, and tell the peer and the driver so."""
    location = one_line(str(_location(earlier)))
    title = f"{location} as it was in an earlier round: its present text could not be read"
    found.missing.append(earlier.model_copy(update={"title": title, "inherited": True}))
    found.warnings.append(Note("quote_unreadable", location))
