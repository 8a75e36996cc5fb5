"""Asks the gate about each hunk of a change: whether it would pass if `git add -p` took it alone."""

from collections import defaultdict
from collections.abc import Container, Sequence
from typing import Literal, NamedTuple, get_args

from crossagent.changes.carrying import Replacement, replacements
from crossagent.changes.change import renames_in
from crossagent.changes.encoding import decode
from crossagent.changes.file_diffs import FileDiff, Hunk, new_ranges, split_change, whole_hunk
from crossagent.changes.matching import SourceText
from crossagent.changes.snapshots import Change
from crossagent.model.branches import Branch
from crossagent.model.notes import Note
from crossagent.model.snapshots import Version
from crossagent.model.steps import ChangedLines, FileContent, Step
from crossagent.model.topics import TrackedFinding
from crossagent.pairing.blocking_comments import COMMENT_REASONS, BlockingComments
from crossagent.pairing.blocking_errors import BlockingErrors
from crossagent.pairing.call import Call
from crossagent.pairing.cover import Cover, FileCover

Coverer = Literal["human", "peer", "merge", "hook"]  # of several, the first is named


class MarkedHunk(NamedTuple):
    """A hunk, and what the gate says of it."""

    hunk: Hunk
    why: Note | None  # None: it is covered
    by: Coverer | None = None
    unseen: str | None = None  # why the peer that agreed was only told the file's name
    open_lines: Sequence[range] = ()  # of the new side, where only a part of it is covered
    findings: Sequence[TrackedFinding] = ()  # those to which it is the nearest hunk
    errors: Sequence[str] = ()  # the ids of those that hold up its file


class MarkedFile(NamedTuple):
    """A changed file with its marked hunks, and the marker of the change that it is part of."""

    diff: FileDiff
    hunks: list[MarkedHunk]
    marker: "HunkMarker"

    @property
    def path(self) -> str:
        return self.diff.version.path

    @property
    def is_covered(self) -> bool:
        return not any(marked.why for marked in self.hunks)


class HunkMarker:
    """Marks the hunks of one change on disk. `findings` are the open ones of its branch."""

    def __init__(
        self, call: Call, change: Change, branch: Branch, findings: Sequence[TrackedFinding]
    ) -> None:
        self._call = call
        self._branch = branch
        self._cover = Cover(call, change, branch)
        self._covers = self._cover.by_steps()
        self.change = change
        self.reader = self._cover.reader
        self._errors = BlockingErrors(call, branch, self.reader)
        self._findings = defaultdict(list)
        for tracked in findings:
            self._findings[tracked.finding.path].append(tracked)

    def files(self) -> list[MarkedFile]:
        """Return the changed files, sorted by path. A rename is one file."""
        return self._marked_files(self.change)

    def refused_files(self, leaving_out: Container[str]) -> list[MarkedFile]:
        """Return only the files that the gate refuses for their own lines or errors."""
        refused = {
            name
            for path, cover in self._cover.for_commit().items()
            if cover.why and cover.why.kind not in COMMENT_REASONS and path not in leaving_out
            for name in (path, cover.source)
        }
        return self._marked_files(self.change.only(refused))

    def held_by_comments(self) -> dict[str, Note]:
        """Return the files that the human's comments hold, whatever the marks of their hunks are."""
        comments = BlockingComments(self._call, self._branch, self.change)
        return {
            version.path: why
            for version in self.change.versions.values()
            if (why := comments.why(version, self._agreed_on(version.path)))
        }

    def _agreed_on(self, path: str) -> set[str]:
        """Return the ids of the branches on which a file's change was agreed."""
        rulings = map(self._cover.steps.rulings.on, self._covers[path].steps)
        return {ruling.branch for ruling in rulings if ruling}

    def _marked_files(self, change: Change) -> list[MarkedFile]:
        diffs = split_change(change, self.reader, self._renames(change), self._call.redactor.withholds)
        return [MarkedFile(diff, self._with_findings(diff, self._marks(diff)), self) for diff in diffs]

    def _renames(self, change: Change) -> dict[str, str]:
        """Return the old path of each renamed file: as it was agreed, or else as git sees it."""
        deleted = {version.path for version in change.versions.values() if not version.after}
        lineages = self._cover.lineages
        agreed = {path: old for path in change.paths if (old := lineages[path].source) and old in deleted}
        return renames_in(change.only(set(change.paths) - {*agreed, *agreed.values()})) | agreed

    def _marks(self, diff: FileDiff) -> list[MarkedHunk]:
        cover = self._cover_of_file(diff)
        if not cover.why:
            return [self._covered(diff, hunk, cover) for hunk in diff.hunks]
        agreed = replacements(diff.old.lines, cover.partly.lines) if cover.partly and diff.has_lines else []
        marks = []
        for hunk in diff.hunks:
            part = self._cover_of_hunk(diff, hunk, cover, agreed)
            marks.append(
                self._open(diff, hunk, cover, agreed) if part.why else self._covered(diff, hunk, part)
            )
        if any(marked.why for marked in marks):
            return marks
        return [MarkedHunk(whole_hunk(diff), cover.why)]  # each hunk passes alone, but their sum does not

    def _cover_of_file(self, diff: FileDiff) -> FileCover:
        """Return a file's cover, which for a renamed one needs that of its old name's deletion."""
        cover = self._covers[diff.version.path]
        deletion = self._covers[diff.version.source] if diff.version.source else cover
        return deletion if deletion.why and not cover.why else cover

    def _cover_of_hunk(
        self, diff: FileDiff, hunk: Hunk, of_file: FileCover, agreed: list[Replacement]
    ) -> FileCover:
        """Return the cover of one hunk of a file that is not covered as a whole."""
        version = diff.version
        lineage = self._cover.lineages[version.path]
        if hunk.kind == "rename":
            return FileCover(None) if lineage.source == version.source else of_file
        if hunk.kind == "whole" or len(diff.hunks) == 1:
            return of_file
        if hunk.kind == "lines" and diff.replacement(hunk) in agreed:
            return of_file._replace(why=None)
        if not lineage.steps and not of_file.steps:
            return of_file
        return self._cover.of_part(self._alone(diff, hunk))

    def _alone(self, diff: FileDiff, hunk: Hunk) -> Version:
        """Return the change that is only this hunk."""
        if hunk.kind == "whole":
            return diff.version
        return diff.version._replace(after=self.reader.side_for(diff.with_only(hunk)))

    def _covered(self, diff: FileDiff, hunk: Hunk, cover: FileCover) -> MarkedHunk:
        """Return the mark of a covered hunk. It is the human's only if it would not pass without them."""
        steps = self._cover.lineages[diff.version.path].steps
        agreed = [*filter(self._cover.steps.is_agreed, steps)]
        used: Sequence[Step] = cover.steps or agreed
        if any(self._coverer_of(step) == "human" for step in agreed):
            used = self._steps_of_others(diff, hunk, agreed)
            if not used:
                return MarkedHunk(hunk, None, "human")
        by = min(map(self._coverer_of, used), key=get_args(Coverer).index, default=None)
        return MarkedHunk(hunk, None, by or "peer", cover.unseen)

    def _coverer_of(self, step: Step) -> Coverer:
        ruling = self._cover.steps.rulings.on(step)
        if ruling and ruling.by_human:
            return "human"
        if step.round:
            return "peer"
        return "hook" if step.voucher else "merge"

    def _steps_of_others(self, diff: FileDiff, hunk: Hunk, agreed: list[Step]) -> Sequence[Step]:
        """Return the steps that cover a hunk with no word of the human's, if any do."""

        def is_by_others(step: Step) -> bool:  # an implied step may rest on what the human approved
            return step.seen != "implied" and self._coverer_of(step) != "human"

        others = [*filter(is_by_others, agreed)]
        if hunk.kind == "rename" or not others:
            return [step for step in others if step.source]
        cover = self._cover.of_part(self._alone(diff, hunk), is_by_others)
        return () if cover.why else cover.steps

    def _open(self, diff: FileDiff, hunk: Hunk, of_file: FileCover, agreed: list[Replacement]) -> MarkedHunk:
        """Return the mark of a hunk that is not covered, with the last word on its lines."""
        open_lines = []
        has_agreed_part = any(edit.start <= hunk.old.stop and hunk.old.start <= edit.end for edit in agreed)
        if of_file.partly and has_agreed_part and hunk.kind in ("lines", "whole"):
            rest = new_ranges(replacements(of_file.partly.lines, diff.new.lines))
            open_lines = [run for run in rest if run.start <= hunk.new.stop and hunk.new.start <= run.stop]
        if hunk.kind == "whole" and of_file.why and of_file.why.kind != "seen_in_part":
            return MarkedHunk(hunk, of_file.why, open_lines=open_lines)
        why = self._last_word_against(diff, hunk) or Note("seen_in_part" if open_lines else "unreviewed")
        return MarkedHunk(hunk, why, open_lines=open_lines)

    def _last_word_against(self, diff: FileDiff, hunk: Hunk) -> Note | None:
        """Return why the latest review that was shown this hunk does not cover it."""
        steps = self._cover.steps
        edit = diff.replacement(hunk)
        lines = ChangedLines.between(
            FileContent(lines=diff.old.lines[edit.start : edit.end]), FileContent(lines=edit.lines)
        )
        for step in reversed(self._cover.lineages[diff.version.path].steps):
            ruling = steps.rulings.on(step)
            if not ruling or step.seen == "quoted" or ruling.branch != self._branch.id:
                continue
            is_same_change = (step.before, step.after) == (diff.version.before, diff.version.after)
            shown = step.changed_lines
            has_its_lines = shown is not None and 0 < lines.total == lines.shared_with(shown)
            if (is_same_change or has_its_lines) and (why := steps.why_not(step)):
                return why
        return None

    def _with_findings(self, diff: FileDiff, marks: list[MarkedHunk]) -> list[MarkedHunk]:
        """Give each finding to its nearest hunk. An error that holds up the file takes that hunk's cover."""
        errors, overruled = self._errors_of(diff)
        own = [*self._findings[diff.version.path], *self._findings[diff.version.source or diff.version.path]]
        findings = {tracked.id: tracked for tracked in (*errors, *own)}
        holding = {error.id for error in errors} - overruled
        for tracked in findings.values():
            lines = self._lines_of(diff, tracked)
            _, at = min((marked.hunk.distance_to(lines), at) for at, marked in enumerate(marks))
            marked = marks[at]._replace(findings=[*marks[at].findings, tracked])
            if tracked.id in holding:
                why = marked.why or Note("open_error", tracked.id)
                marked = marked._replace(why=why, by=None, errors=[*marked.errors, tracked.id])
            elif tracked.id in overruled and not marked.why:
                marked = marked._replace(by="human")
            marks[at] = marked
        return marks

    def _errors_of(self, diff: FileDiff) -> tuple[list[TrackedFinding], set[str]]:
        """Return the open errors that bear on a file, and the ids of those that the human has overruled."""
        rulings = self._cover.steps.rulings
        errors = {}
        holding = set()
        version = diff.version
        for part in (version, *([version._replace(path=version.source, after="")] if version.source else ())):
            for error in self._errors.on(part, self._agreed_on(part.path)):
                errors[error.id] = error
                if not rulings.is_overruled(error, self._cover.steps.of(part.path)):
                    holding.add(error.id)
        return [*errors.values()], errors.keys() - holding

    def _lines_of(self, diff: FileDiff, tracked: TrackedFinding) -> range:
        """Return where a finding's lines are now, counted from 0. With none here, it is at the top."""
        finding = tracked.finding
        if finding.path != diff.version.path or not finding.line or not diff.has_lines:
            return range(1)
        if not tracked.cited:
            return range(finding.line - 1, finding.end_line)
        text = decode(b"".join(self.reader.text(diff.version.after) or ())).removeprefix("\ufeff")
        found = SourceText(text).find(tracked.cited)
        return range(found.line - 1, found.end_line)
