"""Gathers everything that is attached to one request."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from crossagent.changes.change import collect
from crossagent.changes.commits import prepare_commits
from crossagent.changes.diffs import new_blob, prepare_diff, withhold
from crossagent.changes.filters import encrypted_files
from crossagent.changes.guidelines import prepare_guidelines
from crossagent.changes.limits import too_large
from crossagent.changes.patches import Patch
from crossagent.changes.prepared import PreparedAttachment
from crossagent.changes.quotes import located, prepare_ref, prepare_selection
from crossagent.changes.remainder import Remainder, narrow
from crossagent.changes.snapshots import Change, saved_versions
from crossagent.changes.sources import name_in
from crossagent.changes.workspace import Workspace
from crossagent.config import Config
from crossagent.errors import CrossagentError
from crossagent.model.attachments import Attachment, Selection
from crossagent.model.location import Location
from crossagent.model.notes import Note
from crossagent.model.snapshots import Snapshot, Version, blob_of
from crossagent.model.text import listing
from crossagent.redaction.redactor import Redactor, mask_warnings


@dataclass(frozen=True)
class Gathered:
    """A request's attachments, the warnings about them, and the exact code that they show."""

    attachments: list[Attachment]
    warnings: list[Note]
    first_quote: Location | None
    snapshot: Snapshot


def gather(
    workspace: Workspace,
    config: Config,
    *,
    cwd: Path,
    change: Change | None = None,
    remainders: Mapping[str, Remainder] | None = None,
    refs: Sequence[str] = (),
    earlier_refs: Sequence[str] = (),
    selection: Selection | None = None,
    earlier_selections: Sequence[Selection] = (),
    spent: int = 0,
) -> Gathered:
    """Read and redact the diff, refs, selection and guidelines of a request. Raise if they are too large.

    A file with one of the `remainders` is compared with its agreed content.
    `spent` is how many bytes of max_request_bytes the message has used.
    """
    limit = config.defaults.max_request_bytes
    redactor = Redactor(config.redact)
    patches = collect(change, limit) if change else []
    if change:
        withhold(patches, change, redactor)
        _withhold_by_the_rest(patches, change, redactor, limit)
        patches = narrow(patches, remainders or {})
    withheld = {patch.path for patch in patches if patch.withheld}

    # We measure before redaction too, so that a refusal does not wait for it.
    unredacted = [(patch.path, len(patch.body)) for patch in patches if not (patch.omitted or patch.withheld)]
    if selection:
        unredacted.append(("the selection", len(selection.text)))
    _check_size(unredacted, spent, limit)

    # We take the versions before we read the files, so that an edit in between makes the review stale.
    quoted = [located(workspace, cwd, ref).path for ref in (*refs, *earlier_refs)]
    for selected in filter(None, (selection, *earlier_selections)):
        if selected.path and not selected.unsaved:
            quoted.append(name_in(workspace, Path(selected.path)) or selected.path)
    saved = saved_versions(workspace.worktree, quoted)
    withheld |= encrypted_files(workspace, quoted)
    all_prepared = [prepare_selection(workspace, redactor, selection, withheld)] if selection else []
    all_prepared += [
        prepare_ref(workspace, redactor, cwd, ref, withheld, limit) for ref in dict.fromkeys(refs)
    ]
    first_quote = next(
        (prepared.location for prepared in all_prepared if prepared.location and prepared.location.path), None
    )
    for selected in earlier_selections:
        all_prepared.append(prepare_selection(workspace, redactor, selected, withheld))
        all_prepared[-1].attachment.inherited = True
    for ref in earlier_refs:
        with suppress(CrossagentError):  # its lines are gone
            all_prepared.append(prepare_ref(workspace, redactor, cwd, ref, withheld, limit))
            all_prepared[-1].attachment.inherited = True
    if change:
        all_prepared += prepare_diff(patches, change, redactor)
    attachments = [prepared.attachment for prepared in all_prepared]
    sizes = [
        (attachment.path, len((attachment.title + attachment.text).encode(errors="replace")))
        for attachment in attachments
    ]
    _check_size(sizes, spent, limit)
    snapshot = _snapshot(change, patches, all_prepared, saved)
    paths = [attachment.path for attachment in attachments]
    all_prepared += prepare_guidelines(workspace, change.scope.base if change else None, paths, redactor)
    if change and patches:
        all_prepared.append(prepare_commits(change.scope, patches, redactor))
    return Gathered(
        [prepared.attachment for prepared in all_prepared],
        _warnings(all_prepared) if all_prepared else [],
        first_quote,
        snapshot,
    )


def _withhold_by_the_rest(patches: list[Patch], change: Change, redactor: Redactor, limit: int) -> None:
    """Mark the patches that take their lines from a withheld file which is left out as already agreed."""
    if not change.whole or not patches:
        return
    left_out = {version.path for version in change.whole.versions.values() if version.before} - {
        *change.paths
    }
    if secret := {*filter(redactor.withholds, left_out)}:
        wider = change.whole.only({*change.paths, *secret})
        wider_patches = collect(wider, limit)
        withhold(wider_patches, wider, redactor)
        withheld = {patch.path for patch in wider_patches if patch.withheld}
        for patch in patches:
            patch.withheld = patch.withheld or patch.path in withheld


def _snapshot(
    change: Change | None, patches: list[Patch], all_prepared: list[PreparedAttachment], saved: dict[str, str]
) -> Snapshot:
    """Record the version of each file that the peer is shown, for the gate to compare with."""
    # A quote cannot show whether a masked value has changed, so only a diff covers a file with masks.
    versions = [
        Version(path, "", saved[path], "file" if prepared.is_whole_file and not prepared.masked else "lines")
        for prepared in all_prepared
        if prepared.attachment.kind != "diff" and (path := prepared.attachment.path) in saved
    ]
    if not change:
        return Snapshot(tuple(versions))
    unseen = {
        prepared.attachment.path: prepared.unseen
        for prepared in all_prepared
        if prepared.attachment.kind == "diff"
    }
    hidden = {prepared.attachment.path: prepared.hidden for prepared in all_prepared if prepared.hidden}
    sent_blobs = {patch.old_path: None for patch in patches} | {
        patch.path: new_blob(patch) for patch in patches
    }
    before = {version.path: version.before for version in change.versions.values()}
    sources = {patch.path: patch.old_path for patch in patches if patch.old_path != patch.path}
    for version in change.versions.values():
        if source := sources.get(version.path):
            version = version._replace(source=source, before=before[source])
        blob = blob_of(version.after)
        is_as_sent = version.path in sent_blobs and (
            not blob or blob.startswith(sent_blobs[version.path] or "")
        )
        after = version.after if is_as_sent else "saved while it was read"
        versions.append(
            version._replace(after=after, unseen=unseen.get(version.path), hidden=hidden.get(version.path))
        )
    return Snapshot(tuple(versions), change.scope.base, change.scope.target, change.scope.head)


def _check_size(sized: list[tuple[str, int]], spent: int, limit: int) -> None:
    """Raise if these paths and sizes, with the message, are over the limit."""
    sizes = Counter({"the message": spent} if spent else {})
    for path, size in sized:
        sizes[path or "the selection"] += size
    if sizes.total() > limit:
        raise too_large(sizes, limit)


def _warnings(all_prepared: list[PreparedAttachment]) -> list[Note]:
    """Return the warnings about what was masked, what was not shown in full, and what needs the human."""
    remarks: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for prepared in all_prepared:
        if prepared.remark:
            remarks[prepared.remark][prepared.attachment.path] = None
    masked = list(dict.fromkeys(place for prepared in all_prepared for place in prepared.masked))
    gaps = [Note("partly_shown", f"{listing(list(paths))}: {remark}") for remark, paths in remarks.items()]
    if hidden := [
        f"{prepared.attachment.path} ({prepared.hidden})" for prepared in all_prepared if prepared.hidden
    ]:
        gaps.append(Note("hidden_from_peer", listing(hidden)))
    return mask_warnings(masked) + gaps
