"""Tells a peer where the reviewed files are, when those on disk are others."""

from dataclasses import dataclass

from crossagent.model.snapshots import Target

_HOW_TO_READ: dict[Target, str] = {
    "commit": "`git show {commit}:PATH` prints a reviewed file",
    "index": "`git show :PATH` prints a staged file",
    "hook": "`git show {commit}:PATH` prints a file as it was before the change",
}
_RUN_BY_CD = "- Start each command with a `cd` to it."
_RUN_BY_PATHS = (
    "- You may not `cd`. Give a command the copy as its working folder or in its arguments, or else it "
    "tests the wrong code."
)


@dataclass(frozen=True)
class OffDisk:
    """A reviewed tree that differs from the worktree's files."""

    worktree: str
    target: Target
    commit: str
    copy: str | None = None  # its top, if the peer gets one
    is_being_written: bool = False
    has_fixed_commands: bool = False  # the peer may run only listed commands, and so no `cd`


def top_of(worktree: str, off_disk: OffDisk | None) -> str:
    """Return the folder that a request's paths are relative to."""
    return off_disk.copy if off_disk and off_disk.copy else worktree


def files_section(off_disk: OffDisk | None) -> str:
    """Return the section that says where to read and run, or "" if the disk has the reviewed files."""
    if not off_disk:
        return ""
    how_to_read = _HOW_TO_READ[off_disk.target].format(commit=off_disk.commit[:12])
    without_copy = (
        f"go by the code that you are sent, and do not take the files in {off_disk.worktree} or their tests "
        f"as evidence. If you may run git there, {how_to_read}."
    )
    rows = ["## The reviewed files", f"The files in {off_disk.worktree} are not the ones under review."]
    if not off_disk.copy:
        return "\n".join([*rows, f"There is no copy of those, so {without_copy}"])
    rows += [
        f"Read, search and run in this copy of those, and write nothing in it: {off_disk.copy}",
        _RUN_BY_PATHS if off_disk.has_fixed_commands else _RUN_BY_CD,
        "- It is for this request only: any earlier copy is gone.",
        "- It has no `.git`, withheld or huge files, or links that lead outside. A submodule that is not at "
        "hand is empty.",
        "- Installed dependencies are the worktree's: `node_modules` is linked in, and a virtual environment "
        "is run by its full path. An editable install or a linked package would import the worktree's code, "
        "so put the copy's source first, as with PYTHONPATH.",
    ]
    if off_disk.is_being_written:
        rows.append("- It appears whole within seconds. If it is not there yet, look again a few times.")
    return "\n".join([*rows, f"- If you cannot read it, say so, {without_copy}"])
