"""Lays out the list of :PairChanges. lua/crossagent/changes/init.lua has the types of what it returns."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from crossagent.changes.file_diffs import PLAIN_MODES
from crossagent.editor.finding_rows import response_line
from crossagent.editor.hunk_words import description_of, mark_of, reason_of, span_of
from crossagent.editor.locator import author_of, summary_of
from crossagent.editor.markup import Piece, piece, row
from crossagent.editor.messages import count
from crossagent.model.text import one_line
from crossagent.model.topics import TrackedFinding
from crossagent.pairing.call import Call
from crossagent.pairing.hunk_marks import MarkedFile, MarkedHunk
from crossagent.pairing.walk import BranchChange, Walk

_MARK_WIDTH = 18
_SPAN_WIDTH = 8
_UNDER_HUNK = " " * 7


class News(NamedTuple):
    """The hunks that the human knew of when a visit began, and the files that had others."""

    known: set[str]
    paths: set[str]  # these come first, and files do not change places during a visit

    @classmethod
    def of(cls, files: Sequence[MarkedFile], known: set[str]) -> "News":
        changed = {file.path for file in files for marked in file.hunks if marked.hunk.key not in known}
        return cls(known, changed)


def names_page(call: Call, found: BranchChange) -> dict[str, Any]:
    """Return the list as far as it is known before the gate is asked."""
    rows = [row(piece("   "), piece(one_line(path), "Place")) for path in found.change.paths]
    return {"worktree": call.worktree, "title": _title(found, len(rows), [piece("…", "Muted")]), "rows": rows}


def page(call: Call, found: BranchChange, walk: Walk, news: News) -> dict[str, Any]:
    """Return the list with its marks, and the files and hunks that its rows stand for."""
    changed = [file for file in walk.files if file.path in news.paths]
    others = [file for file in walk.files if file.path not in news.paths]
    rows: list[Any] = []
    files = []
    for heading, section in (("Changed since you last looked", changed), ("Everything else", others)):
        if changed and section:
            rows.append(row(piece(f" {heading}", "Title")))
        for file in section:
            files.append(_file_fields(call, found, file, news))
            rows += [styled | {"file": len(files)} for styled in _file_rows(call, found, walk, file, news)]
    for path in sorted(walk.wrongly_staged.keys() - {file.path for file in walk.files}):
        rows += [row(piece(" ! ", "Blocked"), piece(one_line(path), "Place")), _staging_row(call, walk, path)]
    return {
        "worktree": call.worktree,
        "title": _title(found, len(files), _summary(walk)),
        "rows": rows or [row(piece(" Nothing has changed.", "Muted"))],
        "files": files,
    }


def _base_name(found: BranchChange) -> str:
    return one_line(found.base or "HEAD").removeprefix("refs/heads/").removeprefix("refs/remotes/")


def _title(found: BranchChange, files: int, summary: list[Piece]) -> list[Piece]:
    subject = f"Changes since {_base_name(found)}" if found.base else "Uncommitted changes"
    return [piece(f" {subject}", "Title"), piece(f" · {count(files, 'file')} · "), *summary]


def _summary(walk: Walk) -> list[Piece]:
    hunks = [marked for file in walk.files for marked in file.hunks]
    if left := sum(bool(marked.why) for marked in hunks):
        return [
            piece(f"{left} of {count(len(hunks), 'hunk')} {'needs' if left == 1 else 'need'} you", "Blocked")
        ]
    if walk.commented:
        return [piece(f"your comments hold {count(len(walk.commented), 'file')}", "Blocked")]
    if walk.wrongly_staged:
        return [piece(f"{count(len(walk.wrongly_staged), 'file')} to stage", "Blocked")]
    return [piece("nothing needs you", "Idle")]


def _old_name(found: BranchChange, file: MarkedFile) -> str:
    """Return the name of the commit that a file is compared with."""
    scope = file.marker.change.scope
    if scope.base == found.change.scope.base:
        return _base_name(found)
    return "HEAD" if scope.base == scope.head else scope.base[:7]


def _file_fields(call: Call, found: BranchChange, file: MarkedFile, news: News) -> dict[str, Any]:
    version = file.diff.version
    is_plain = version.after.startswith(PLAIN_MODES)
    has_text = is_plain and (file.diff.has_lines or file.marker.reader.is_text_on_disk(file.diff.name))
    errors = [error for marked in file.hunks for error in marked.errors]
    return {
        "shown": {
            "path": version.path,
            "before": version.before,
            "after": version.after,
            "source": version.source,
            "errors": errors,
        },
        "file": str(file.diff.file_in(call.workspace.worktree)) if has_text else None,
        "old_name": f"{_old_name(found, file)}:{one_line(version.source or version.path)}",
        "new_name": one_line(version.path),
        "hunks": [_hunk_fields(marked, news) for marked in file.hunks],
    }


def _hunk_fields(marked: MarkedHunk, news: News) -> dict[str, Any]:
    hunk = marked.hunk
    return {
        "key": hunk.key,
        "old": [hunk.old.start + 1, hunk.old.stop],
        "new": [hunk.new.start + 1, hunk.new.stop],
        "open": [[lines.start + 1, lines.stop] for lines in marked.open_lines],
        "group": mark_of(marked)[1],
        "needs_you": bool(marked.why),
        "is_new": hunk.key not in news.known,
    }


def _file_rows(call: Call, found: BranchChange, walk: Walk, file: MarkedFile, news: News) -> Iterator[Any]:
    is_wrongly_staged = file.path in walk.wrongly_staged
    if is_wrongly_staged or file.path in walk.commented:
        sign = piece(" ! ", "Blocked")
    else:
        sign = piece(" ✓ ", "Idle") if file.is_covered else piece(" ○ ", "Blocked")
    heading = [sign, piece(one_line(file.path), "Place")]
    if (old_name := _old_name(found, file)) != _base_name(found):
        heading.append(piece(f"  compared with {old_name}, from which the gate refuses it"))
    if held := walk.commented.get(file.path):
        heading.append(piece(f"  {call.say(held)}"))
    yield row(*heading)
    if is_wrongly_staged:
        yield _staging_row(call, walk, file.path)
    for number, marked in enumerate(file.hunks, 1):
        for styled in _hunk_rows(call, file, marked, marked.hunk.key not in news.known):
            yield styled | {"hunk": number}


def _staging_row(call: Call, walk: Walk, path: str) -> Any:
    return row(piece(f"     Run git add: {call.say(walk.wrongly_staged[path])}", "Blocked"))


def _hunk_rows(call: Call, file: MarkedFile, marked: MarkedHunk, is_new: bool) -> Iterator[Any]:
    label, group = mark_of(marked)
    span = span_of(marked)
    yield row(
        piece(" NEW " if is_new else " " * 5, "Key"),
        [f"{label:{_MARK_WIDTH}}", group],
        piece(f"{span:{_SPAN_WIDTH - 1}} " if span else ""),
        *description_of(call, file, marked),
    )
    if reason := reason_of(call, marked):
        yield row(piece(_UNDER_HUNK + reason))
    for tracked in marked.findings:
        yield row(piece(_UNDER_HUNK), *_finding_line(file, tracked)) | {"finding": tracked.id}
        for response in tracked.responses[-1:]:
            yield row(piece(f"{_UNDER_HUNK}  "), *response_line(response)) | {"finding": tracked.id}


def _finding_line(file: MarkedFile, tracked: TrackedFinding) -> list[Piece]:
    finding = tracked.finding
    elsewhere = f"{one_line(finding.path)}: " if finding.path and finding.path != file.path else ""
    return [
        piece(f"● {'comment' if tracked.comment else finding.severity} ", finding.severity.title()),
        piece(elsewhere + summary_of(tracked)),
        piece(f" · {finding.id} · {author_of(tracked)}", "Muted"),
    ]
