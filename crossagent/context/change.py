"""Asks git for a change: uncommitted work, staged work, or everything since a merge base."""

import os
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from crossagent.context.git import git
from crossagent.context.names import why_unreviewed
from crossagent.context.notices import one_line, too_large
from crossagent.context.patches import Patch, decode_name, split_diff
from crossagent.context.workspace import Workspace
from crossagent.errors import CrossagentError

# Unlike `git diff`, diff-index never refreshes the index and ignores the settings for display.
_DIFF = (
    *("diff-index", "--patch", "--unified=3", "--find-renames", "-l1000", "--abbrev=7", "--indent-heuristic"),
    *("--no-color", "--no-ext-diff", "--no-textconv", "--submodule=short", "--ignore-submodules=none"),
)
_HEAD_BYTES = 8000  # as much as git reads to tell binary from text
_BULKY_BYTES = 256_000


class EmptyDiff(CrossagentError):
    """The change that was asked for holds nothing."""


def collect(workspace: Workspace, diff: bool | str, limit: int) -> list[Patch]:
    worktree = workspace.worktree
    if workspace.git_dir is None:
        raise CrossagentError(f"{worktree} is not in a git repository, so it has no diff. Send refs instead.")
    if diff == "staged":
        patches = split_diff(git(worktree, *_DIFF, "--cached", _head(worktree), "--"))
        patches += _conflicts(worktree)
        nothing = "Nothing is staged, so nothing was sent. Stage the change, or ask for the uncommitted work."
    elif isinstance(diff, str):
        patches = _work_since(worktree, workspace.git_dir, _merge_base(worktree, diff), limit)
        nothing = f"Nothing has changed since {diff}, so nothing was sent. Name an earlier ref, or send refs."
    else:
        patches = _work_since(worktree, workspace.git_dir, _head(worktree), limit)
        nothing = "There is no uncommitted work, so nothing was sent. For commits, name a base such as main."
    if not patches:
        raise EmptyDiff(f"The diff is empty. {nothing}")
    _mark_unreviewed(worktree, patches)
    return sorted(patches, key=lambda patch: patch.path)


def _head(worktree: Path) -> str:
    """HEAD's id or, before the first commit, that of the empty tree."""
    found = git(worktree, "rev-parse", "--quiet", "--verify", "HEAD")
    return (found or git(worktree, "hash-object", "-t", "tree", "--stdin")).decode().strip()


def _merge_base(worktree: Path, ref: str) -> str:
    is_name = ref.isprintable() and not ref.startswith(("-", "^")) and ".." not in ref
    commit = is_name and git(worktree, "rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}").strip()
    if not commit:
        raise CrossagentError(
            f'"{one_line(ref)[:100]}" is not a branch, tag or commit here. Name one, such as main, '
            'or use "staged", or true for all uncommitted work.'
        )
    base = git(worktree, "merge-base", commit.decode(), "HEAD").decode().strip()
    if not base:
        raise CrossagentError(f"{ref} shares no history with HEAD. Name another ref, or fetch more history.")
    return base


def _conflicts(worktree: Path) -> list[Patch]:
    entries = git(worktree, "ls-files", "--unmerged", "-z").split(b"\0")[:-1]
    paths = {decode_name(entry.partition(b"\t")[2]) for entry in entries}
    return [Patch(path, path, omitted="unresolved conflict") for path in paths]


def _work_since(worktree: Path, git_dir: Path, base: str, limit: int) -> list[Patch]:
    """Untracked files join a copy of the index, so one diff shows them and sees plain `mv` as a rename."""
    untracked, named = _untracked(worktree, base, limit)
    if not untracked:
        return named + split_diff(git(worktree, *_DIFF, base, "--"))
    with tempfile.TemporaryDirectory(prefix="crossagent-") as scratch:
        index = Path(scratch, "index")
        with suppress(FileNotFoundError):
            shutil.copy2(git_dir / "index", index)  # git needs its time to tell which entries to trust
        # An entry with no stat data is read from the worktree, so any id will do and no object is written.
        entries = b"".join(
            b"%b %b\t%b\0" % (b"120000" if stat.S_ISLNK(status.st_mode) else b"100644", base.encode(), name)
            for name, status in untracked.items()
        )
        git(worktree, "update-index", "-z", "--index-info", feed=entries, index=index)
        return named + split_diff(git(worktree, *_DIFF, base, "--", index=index))


def _untracked(worktree: Path, base: str, limit: int) -> tuple[dict[bytes, os.stat_result], list[Patch]]:
    """The untracked files to diff, and those to name without having git read them."""
    top = os.fsencode(worktree) + b"/"
    files = {}
    for name in git(worktree, "ls-files", "--others", "--exclude-standard", "-z").split(b"\0")[:-1]:
        with suppress(FileNotFoundError):
            files[name] = os.lstat(top + name)
    # Near the limit, the finished request is measured instead: it names tracked files too.
    ceiling = 4 * max(limit, _BULKY_BYTES)
    is_crowded = sum(status.st_size for status in files.values()) > ceiling
    named = []
    for name, status in list(files.items()):
        path, reason = decode_name(name).rstrip("/"), None
        if stat.S_ISDIR(status.st_mode):
            reason = "nested repository"
        elif stat.S_ISREG(status.st_mode) and not os.access(top + name, os.R_OK):
            reason = "unreadable"
        elif is_crowded or status.st_size > _BULKY_BYTES:
            head = _head_of(top + name)
            reason = why_unreviewed(path, head) or ("binary" if b"\0" in head else None)
        if reason:
            version = f"{status.st_size ^ status.st_mtime_ns:07x}"[-7:]
            named.append(Patch(path, path, f"\nnew file mode\nindex 0000000..{version}", omitted=reason))
            del files[name]
    sizes = {decode_name(name): status.st_size for name, status in files.items()}
    if sum(sizes.values()) > ceiling:
        for path in _marked_generated(worktree, list(sizes)):
            del sizes[path]
        may_be_renames = git(worktree, "diff-index", "--name-only", "--diff-filter=D", base, "--")
        if sum(sizes.values()) > ceiling and not may_be_renames:
            raise too_large(sizes, limit)
    return files, named


def _mark_unreviewed(worktree: Path, patches: list[Patch]) -> None:
    marked = _marked_generated(worktree, [patch.path for patch in patches])
    for patch in patches:
        if patch.path in marked:
            patch.omitted = "generated"
        elif not patch.omitted:
            patch.omitted = why_unreviewed(patch.path, _head_of(os.fsencode(f"{worktree}/{patch.path}")))


def _marked_generated(worktree: Path, paths: list[str]) -> set[str]:
    """The files that .gitattributes marks as linguist-generated."""
    folders = {
        above for folder in {path.rpartition("/")[0] for path in paths} for above in Path(folder, "_").parents
    }
    if not any(os.access(worktree / folder / ".gitattributes", os.R_OK) for folder in folders):
        return set()
    feed = "".join(f"{path}\0" for path in paths).encode()
    fields = git(worktree, "check-attr", "-z", "--stdin", "linguist-generated", feed=feed).split(b"\0")
    return {path for path, value in zip(paths, fields[2::3], strict=True) if value in (b"set", b"true")}


def _head_of(file: bytes) -> bytes:
    with suppress(OSError):
        descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            return os.read(descriptor, _HEAD_BYTES)
        finally:
            os.close(descriptor)
    return b""
