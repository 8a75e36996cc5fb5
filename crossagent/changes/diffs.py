"""Turns the patches of a change into one redacted attachment for each file."""

import re
from itertools import groupby

from crossagent.changes.blobs import blob_head, read_blobs
from crossagent.changes.encoding import decode, encoding_remark
from crossagent.changes.hunks import HunkLine, apply_hunks, hunk_lines
from crossagent.changes.limits import BULKY_BYTES
from crossagent.changes.masked_changes import lines_changed_inside_masks
from crossagent.changes.omissions import DELETED, NEEDS_NO_REVIEW
from crossagent.changes.patches import Patch
from crossagent.changes.prepared import WITHHELD, PreparedAttachment
from crossagent.changes.snapshots import Change
from crossagent.changes.submodules import is_dirty_submodule, submodule_move
from crossagent.model.attachments import Attachment
from crossagent.model.snapshots import blob_of
from crossagent.model.text import listing, one_line
from crossagent.redaction.redactor import Redactor, SpansByLine, has_secret_structure, secrets_by_structure

_NEW_BLOB = re.compile(r"\nindex \w+\.\.(\w{7})")
_INSIDE_MASKS = "a change inside masks"
_SUBMODULE_COMMIT = "a submodule's new commit"


def withhold(patches: list[Patch], change: Change, redactor: Redactor) -> None:
    """Mark the patches of files that hold credentials, under their old or their new name."""
    old_blobs = _old_blobs(change)
    moved = []
    for patch in patches:
        if redactor.withholds(patch.path) or redactor.withholds(patch.old_path):
            patch.withheld = True
            if patch.omitted == DELETED:  # git has left its lines out
                content = blob_head(change.scope.worktree, old_blobs[patch.path], BULKY_BYTES)
                patch.body = (b"\n" + content).replace(b"\n", b"\n-")
            if removed := _lines_with_sign(patch, b"-") - _lines_with_sign(patch, b"+"):
                moved.append(removed)
    if not moved:
        return
    # Git sees no rename when the file replaces another, grows a lot, or its old name is used again.
    for patch in patches:
        added = _lines_with_sign(patch, b"+")
        if any(2 * len(removed & added) > len(removed) for removed in moved):
            patch.withheld = True


def _old_blobs(change: Change) -> dict[str, str]:
    return {version.path: blob_of(version.before) for version in change.versions.values()}


def _lines_with_sign(patch: Patch, sign: bytes) -> set[bytes]:
    """Return the added or the removed lines that are long enough to be recognised elsewhere."""
    return {row[1:].strip() for row in patch.body.split(b"\n") if row.startswith(sign) and len(row) > 8}


def prepare_diff(patches: list[Patch], change: Change, redactor: Redactor) -> list[PreparedAttachment]:
    """Return one attachment for each file, with its patch masked or with only its name."""
    old_blobs = _old_blobs(change)
    sent = {patch.old_path for patch in patches if patch.body and not (patch.omitted or patch.withheld)}
    contents = read_blobs(change.scope.worktree, {old_blobs.get(path, "") for path in sent} - {""})
    old_contents = {path: contents.get(old_blobs.get(path, ""), b"") for path in sent}
    old_contents |= {patch.old_path: patch.old_content for patch in patches if patch.old_content is not None}
    versions = {version.path: version for version in change.versions.values()}
    all_prepared = []
    # A file that became a link, or the reverse, has two patches.
    for path, grouped in groupby(patches, key=lambda patch: patch.path):
        its_patches = list(grouped)
        prepared = _prepare_file(its_patches, old_contents, redactor)
        old_path = its_patches[-1].old_path
        if prepared.unseen and path in versions and old_path in versions:
            _account_for_sides(prepared, versions[old_path].before, versions[path].after)
        all_prepared.append(prepared)
    return all_prepared


def _account_for_sides(prepared: PreparedAttachment, before: str, after: str) -> None:
    """Add a new mode to the title of a file that is only named, and hide it only if it has new content."""
    old_mode, _, old_id = before.partition(" ")
    new_mode, _, new_id = after.partition(" ")
    if blob_of(before) and blob_of(after) and old_mode != new_mode:
        prepared.attachment.title += f"; its mode is now {new_mode}"
    if not after or (old_id and old_id == new_id):
        prepared.hidden = None


def _prepare_file(
    patches: list[Patch], old_contents: dict[str, bytes], redactor: Redactor
) -> PreparedAttachment:
    """Return the attachment for one file's patches, and note what it keeps from the peer."""
    last = patches[-1]
    title = f"{one_line(last.path)} ({_status(last) if len(patches) == 1 else 'type changed'})"
    attachment = Attachment(kind="diff", path=last.path, title=title, text="")
    # The version lets a later round see whether a file that is only named has changed again.
    version = f", version {blob}" if (blob := new_blob(last)) else ""
    if any(patch.withheld for patch in patches):
        attachment.title += f": {WITHHELD}{version}"
        attachment.withheld = True
        return PreparedAttachment(
            attachment, remark=WITHHELD, unseen="withheld", hidden=last.hidden or "withheld"
        )
    if last.omitted == DELETED:
        attachment.title += f": its {last.size:,} bytes are not shown"
        return PreparedAttachment(attachment, unseen=DELETED)
    if reason := next((patch.omitted for patch in patches if patch.omitted), None):
        remark = f"not included: {reason}"
        attachment.title += f": {remark}, {last.size:,} bytes{version}" if version else f": {remark}"
        hidden = last.hidden if reason in NEEDS_NO_REVIEW else reason
        return PreparedAttachment(attachment, remark=remark, unseen=reason, hidden=hidden)
    prepared = PreparedAttachment(
        attachment, hidden=_SUBMODULE_COMMIT if submodule_move(last) else last.hidden
    )
    if last.old_content is not None:
        attachment.title += "; only what differs from the agreed text"
        attachment.is_remainder = True
    changed_lines = []
    for patch in patches:
        body, masked = _mask_hunks(patch, old_contents.get(patch.old_path, b""), redactor)
        attachment.text += f"{patch.header}{body}\n"
        prepared.masked += masked
        prepared.remark = prepared.remark or encoding_remark(patch.body)
        if body != (plain := decode(patch.body)):
            changed_lines += lines_changed_inside_masks(plain, body)
    if is_dirty_submodule(last):
        prepared.remark = "a submodule whose own uncommitted work is not included"
    if prepared.remark:
        attachment.title += f": {prepared.remark}"
    if changed_lines:
        prepared.hidden = _INSIDE_MASKS
        attachment.title += (
            f"; the masked text differs from the old at line {listing([*map(str, changed_lines)])}"
        )
    return prepared


def new_blob(patch: Patch) -> str | None:
    """Return the start of the id of the content that the patch leads to."""
    found = _NEW_BLOB.search(patch.header)
    return found[1] if found and found[1] != "0000000" else None


def _status(patch: Patch) -> str:
    if patch.old_path != patch.path:
        return f"renamed from {one_line(patch.old_path)}"
    if "\nnew file mode" in patch.header:
        return "new"
    return "deleted" if "\ndeleted file mode" in patch.header else "modified"


def _mask_hunks(patch: Patch, old_content: bytes, redactor: Redactor) -> tuple[str, list[str]]:
    """Return the masked hunks, and the kind and line of each mask."""
    body = decode(patch.body)
    known = None
    if has_secret_structure(old_content) or has_secret_structure(patch.body):
        known = _secrets_by_row(decode(old_content), list(hunk_lines(body)))
    # The detectors see the lines as they are in the file, so they cannot swallow a sign.
    unsigned = body.replace("\n+", "\n ").replace("\n-", "\n ").replace("\n ", "\n")
    masked, hits = redactor.mask(unsigned, known)
    if not hits:
        return body, []
    rows = [
        row if row.startswith(("@", "\\")) else row[:1] + text
        for row, text in zip(body.split("\n"), masked.split("\n"), strict=True)
    ]
    line_numbers = {
        line.row: f"{line.old} (removed)" if line.sign == "-" else str(line.new) for line in hunk_lines(body)
    }
    places = [f"{kind} in {patch.path}:{line_numbers[row]}" for row, kind in hits if row in line_numbers]
    return "\n".join(rows), places


def _secrets_by_row(old_text: str, lines: list[HunkLine]) -> SpansByLine:
    """Return the secrets that the whole old and new files show, by the row of the patch that holds each."""
    in_old = secrets_by_structure(old_text)
    in_new = secrets_by_structure(apply_hunks(old_text, lines))
    return {
        line.row: [
            *(in_old.get(line.old, ()) if line.sign != "+" else ()),
            *(in_new.get(line.new, ()) if line.sign != "-" else ()),
        ]
        for line in lines
    }
