"""Everything that is attached to one request."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crossagent.config import Config
from crossagent.context.change import collect
from crossagent.context.diffs import diff_parts, withhold
from crossagent.context.notices import listing, too_large
from crossagent.context.parts import Part
from crossagent.context.quotes import ref_part, selection_part
from crossagent.context.redaction import Redactor, mask_warnings
from crossagent.context.workspace import Workspace
from crossagent.protocol.attachments import Attachment, Selection
from crossagent.protocol.location import Location
from crossagent.protocol.notes import Note


@dataclass(frozen=True)
class Gathered:
    attachments: list[Attachment]
    warnings: list[Note]
    first_quote: Location | None


def gather(
    workspace: Workspace,
    config: Config,
    *,
    cwd: Path,
    diff: bool | str = False,
    refs: Sequence[str] = (),
    selection: Selection | None = None,
    spent: int = 0,
) -> Gathered:
    """`spent` is how many bytes of max_request_bytes the message has used."""
    limit = config.defaults.max_request_bytes
    redactor = Redactor(config.redact)
    patches = collect(workspace, diff, limit) if diff else []
    withhold(patches, redactor)
    withheld = {patch.path for patch in patches if patch.withheld}

    # Measured before redaction too, so that a refusal does not wait for it.
    unredacted = [(patch.path, len(patch.body)) for patch in patches if not (patch.omitted or patch.withheld)]
    if selection:
        unredacted.append(("the selection", len(selection.text)))
    _check_size(unredacted, spent, limit)

    parts = [selection_part(workspace, redactor, selection, withheld)] if selection else []
    parts += [ref_part(workspace, redactor, cwd, ref, withheld, limit) for ref in dict.fromkeys(refs)]
    parts += diff_parts(patches, redactor)
    attachments = [part.attachment for part in parts]
    sizes = [(each.path, len((each.title + each.text).encode(errors="replace"))) for each in attachments]
    _check_size(sizes, spent, limit)
    quoted = next((part.location for part in parts if part.location and part.location.path), None)
    return Gathered(attachments, _warnings(parts) if parts else [], quoted)


def _check_size(parts: list[tuple[str, int]], spent: int, limit: int) -> None:
    sizes = Counter({"the message": spent} if spent else {})
    for path, size in parts:
        sizes[path or "the selection"] += size
    if sizes.total() > limit:
        raise too_large(sizes, limit)


def _warnings(parts: list[Part]) -> list[Note]:
    remarks: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for part in parts:
        if part.remark:
            remarks[part.remark][part.attachment.path] = None
    masked = list(dict.fromkeys(place for part in parts for place in part.masked))
    short = [Note("partly_shown", f"{listing(list(paths))}: {remark}") for remark, paths in remarks.items()]
    return mask_warnings(masked) + short
