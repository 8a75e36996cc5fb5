"""Gathers the branch's open findings for a pull request, each at the lines where its code is now."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from crossagent.changes import ancestry
from crossagent.changes.matching import SourceText
from crossagent.changes.worktrees import list_worktrees
from crossagent.exports.annotations import Annotation, Replacement
from crossagent.exports.local_paths import without_local_paths
from crossagent.model.attachments import MASK, UNNAMED, CitedLines, Excerpt
from crossagent.model.branches import Branch
from crossagent.model.finding_text import rank
from crossagent.model.location import Location
from crossagent.model.records import Edit
from crossagent.model.text import digest, printable
from crossagent.model.topics import TrackedFinding
from crossagent.pairing.branches import current_branch
from crossagent.pairing.call import Call
from crossagent.pairing.findings import open_findings
from crossagent.prompts.listing import fenced

# reviewdog reads no line of over 64 KB, and drops the rest of its input with it.
_MAX_MESSAGE = 4000
_MAX_FIX = 4000


def open_annotations(call: Call) -> list[Annotation]:
    """Return the open findings that a real reviewer raised, the most severe first."""
    branch = _branch_on_disk(call)
    findings = [tracked for tracked in open_findings(call, branch) if tracked.is_real]
    findings.sort(key=lambda tracked: rank(tracked.finding))
    stored = [*call.store.findings.of_work(branch), *call.store.findings.comments_on(branch.id)]
    fingerprints = _fingerprints([*stored, *findings])
    worktrees = [str(listed.path) for listed in list_worktrees(call.workspace)]
    files = _Files(call.workspace.worktree)
    annotations = []
    for tracked in findings:
        own_location = files.location_of(tracked)
        message = without_local_paths(_message(tracked, is_placed=bool(own_location)), worktrees, [])
        annotation = Annotation(
            location=own_location or _first_reviewed_file(call, branch, tracked),
            severity=tracked.finding.severity,
            message=printable(message),
            fingerprint=fingerprints[tracked.id],
            reproduced=tracked.finding.reproduced,
            fix=files.fix_of(tracked),
        )
        annotations.append(annotation)
    return annotations


def _branch_on_disk(call: Call) -> Branch:
    """Return the checked-out branch. A detached HEAD, as in CI, stands for a branch just reviewed there."""
    branch = current_branch(call)
    latest = None if branch.name else call.store.rounds.latest_in(call.worktree)
    if latest and latest.target == "commit" and latest.head == ancestry.head_commit(call.workspace):
        return call.store.branches.get(latest.branch) or branch
    return branch


class _Files:
    """Follows findings and their fixes to their present lines, and reads each file once."""

    def __init__(self, worktree: Path) -> None:
        self._worktree = worktree
        self._text = cache(self._read)

    def location_of(self, tracked: TrackedFinding) -> Location | None:
        """Return where a finding is now, or None if that is in no file of the worktree."""
        finding = tracked.finding
        if finding.path in ("", UNNAMED) or finding.path.startswith(("/", "../")):
            return None
        text = self._text(finding.path)
        if not text or not tracked.excerpt or not finding.line:
            return finding.location
        found = text.find(_cited(tracked.excerpt, finding.line, finding.end_line))
        return Location(finding.path, found.line, max(found.line, found.end_line))

    def fix_of(self, tracked: TrackedFinding) -> list[Replacement]:
        """Return a finding's fix, or nothing if any line that it replaces has changed since its review."""
        finding = tracked.finding
        parts = [*zip(finding.edits, tracked.edit_excerpts, strict=False)]
        if finding.suggestion is not None:
            own = Edit(
                path=finding.path, line=finding.line, end_line=finding.end_line, text=finding.suggestion
            )
            parts = [(own, tracked.excerpt)]
        replacements = [self._replacement(edit, excerpt) for edit, excerpt in parts]
        is_too_long = sum(len(edit.text) for edit, _ in parts) > _MAX_FIX
        return [] if is_too_long or None in replacements else [*filter(None, replacements)]

    def _replacement(self, edit: Edit, excerpt: Excerpt | None) -> Replacement | None:
        text = None if edit.path.startswith(("/", "../")) else self._text(edit.path)
        if not text or not excerpt or excerpt.doubt or MASK in edit.text:
            return None
        seen = _cited(excerpt, edit.line, edit.end_line)
        found = text.find(seen)
        if text.lines[found.line - 1 : found.end_line] != seen.cited:
            return None
        lines = [line.removesuffix("\r") for line in edit.text.split("\n")] if edit.text else []
        ending = "\r\n" if text.raw_lines[0].endswith("\r") else "\n"
        return Replacement(
            edit.path, found.line, found.end_line, lines, ending, found.end_line < len(text.lines)
        )

    def _read(self, path: str) -> SourceText | None:
        with suppress(OSError):
            if (file := self._worktree / path).is_file():
                return SourceText(file.read_bytes().decode("utf-8-sig", "replace"))
        return None


def _cited(excerpt: Excerpt, line: int, end_line: int) -> CitedLines:
    return CitedLines(first_line=excerpt.first_line, lines=excerpt.lines, line=line, end_line=end_line)


def _message(tracked: TrackedFinding, is_placed: bool) -> str:
    finding = tracked.finding
    blocks = [finding.message if is_placed else f"On the change as a whole: {finding.message}"]
    if finding.proof and finding.reproduced:
        blocks.append(f"Reproduced. This failed when the reviewer ran it:\n{fenced(finding.proof, 'sh')}")
    message = "\n\n".join(blocks).strip() or "See these lines."
    return message if len(message) <= _MAX_MESSAGE else f"{blocks[0][:_MAX_MESSAGE]} …"


def _first_reviewed_file(call: Call, branch: Branch, tracked: TrackedFinding) -> Location | None:
    """Return a place for a finding that has none, as a forge shows no finding without one.

    A plan's review has no files, so the branch's other reviews come after the finding's own.
    """
    store = call.store
    for round_ in filter(None, (store.rounds.get(tracked.review), *store.rounds.of_work(branch))):
        versions = store.snapshot(round_).versions
        paths = [version.path for version in versions if version.after and not version.path.startswith("/")]
        if paths:
            return Location(min(paths))
    return None


def _fingerprints(findings: Sequence[TrackedFinding]) -> dict[str, str]:
    """Return each finding's fingerprint by its id: a digest of its file and code, and a running number.

    Neither its line numbers nor its words count, as both differ in the next review of the same fault. Closed
    findings are numbered too, so that closing one changes no other's fingerprint.
    """
    counts: Counter[str] = Counter()
    fingerprints = {}
    by_id = {tracked.id: tracked for tracked in findings}
    for tracked in sorted(by_id.values(), key=lambda tracked: (len(tracked.id), tracked.id)):
        finding = tracked.finding
        code = _cited(tracked.excerpt, finding.line, finding.end_line).cited if tracked.excerpt else []
        key = digest(ascii((finding.path, "".join("".join(code).split()) or finding.message)))
        counts[key] += 1
        fingerprints[tracked.id] = f"{key}:{counts[key]}"
    return fingerprints
