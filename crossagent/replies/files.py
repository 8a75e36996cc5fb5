"""Finds the names of real files in a text: those that were sent to the peer, and those of the repository."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from crossagent.changes.excerpts import relative_path
from crossagent.changes.git import git
from crossagent.changes.patches import decode_name
from crossagent.changes.reviewed_files import ReviewedFiles
from crossagent.changes.workspace import Workspace, locate
from crossagent.errors import CrossagentError
from crossagent.model.attachments import UNNAMED
from crossagent.replies.spelling import plain_spelling

_LONGEST_PATH = 400
# Only ASCII goes on with a name: Chinese and Japanese put no space between a name and the next word.
_NAME_END = re.compile(r"(?<=[^\s/])(?![A-Za-z0-9/]|[._-]{1,3}[A-Za-z0-9])")
_IN_NAME = re.compile(r"[A-Za-z0-9/.]|(?<=[A-Za-z0-9])[_-]")
_LINE_NUMBER = re.compile(r"[`*]{0,3}(?::L?|#L)\d")
_URL_PREFIX = re.compile(r"file://|\w+://file(?=/)|https://[^/]+/[^/]+/[^/]+/blob/[^/]+/")
_ABSOLUTE_START = re.compile(r"(?<![^\s`*\"'(\[<])/")


class FileMention(NamedTuple):
    """The name of a real file, and where it stands in a text."""

    path: str  # "" if the name fits several files
    start: int
    end: int


class _Tails(NamedTuple):
    """The paths that end in one file name, each whole and without its first folders."""

    paths: dict[str, str]  # from a way to write it to the path, or to "" if it fits several
    lengths: list[int]  # of those ways, the longest first


class KnownFiles:
    """The files that a peer can mean. Git is asked for them once, and only when a name is looked for."""

    def __init__(
        self, workspace: Workspace, sent: Collection[str], reviewed: ReviewedFiles | None = None
    ) -> None:
        """`reviewed` has the files of a review of a commit or an index. Any other review is of the disk."""
        self._reviewed = reviewed
        self._workspace = workspace
        self._sent = {path or UNNAMED for path in sent}
        self._tails: dict[str, _Tails] = {}
        self._root = plain_spelling(f"{workspace.worktree}/").text

    @property
    def only_sent(self) -> str:
        """The path of the file that was sent, or "" unless there was exactly one."""
        return next(iter(self._sent)) if len(self._sent) == 1 else ""

    def mentions(self, text: str) -> list[FileMention]:
        """Return the files that a text in plain spelling names, in order."""
        found: list[FileMention] = []
        for boundary in _NAME_END.finditer(text):
            mention = self._mention_ending_at(text, boundary.start())
            if not mention:
                continue
            while found and found[-1].end > mention.start:  # as `a.py` in `a.py copy.py`
                found.pop()
            found.append(mention)
        return found

    def _mention_ending_at(self, text: str, end: int) -> FileMention | None:
        """Return the longest name of a file that ends here."""
        before = text[max(end - _LONGEST_PATH, 0) : end].rpartition("\n")[2]
        is_named = False
        for length in self._name_lengths.get(before[-1], ()):
            name = before[-length:]
            if name not in self._paths_by_name:
                continue
            tails = self._tails_of(name)
            tail = next(before[-size:] for size in tails.lengths if before[-size:] in tails.paths)
            start = len(before[: -len(tail)].removesuffix("./"))
            if start == 0 or not _IN_NAME.match(before, start - 1):
                return FileMention(tails.paths[tail], end - len(before) + start, end)
            is_named = is_named or before[: -len(tail)].endswith("/")
        if not is_named and not _LINE_NUMBER.match(text, end):
            return None
        # It has more in front than a listed path has, as an absolute path does, or git does not list it.
        for written in self._possible_paths(before):
            if path := self._resolve(written):
                return FileMention(path, end - len(written), end)
        return None

    def _possible_paths(self, before: str) -> Iterator[str]:
        """Yield the endings of a text that could be a whole path, the likeliest first."""
        if self._root in before:
            yield before[before.rindex(self._root) :]
        for character in (r"[^\s`*\"'<(\[]", r"[^\s`*\"'<]", r"[!-~]"):
            word = re.match(f"{character}*", before[::-1])
            if word and word[0]:
                yield word[0][::-1]
        for slash in [*_ABSOLUTE_START.finditer(before)][-1:]:
            yield before[slash.start() :]

    def _resolve(self, written: str) -> str | None:
        """Return the path in the worktree that a whole written path stands for, if there is such a file."""
        if "\0" in written:
            return None
        if prefix := _URL_PREFIX.match(written):
            written = written[prefix.end() :]
        written = written.removeprefix(self._root).removeprefix(".../")
        path = unicodedata.normalize("NFC", written)
        if self._reviewed and path in self._reviewed.paths:  # the disk must not decide what `a/` means
            return path
        path = relative_path(self._workspace, path)
        if path.startswith("/"):
            path = self._in_another_worktree(path)
        if path.startswith(("/", "../")):
            return None
        plain = plain_spelling(path).text
        listed = self._tails_of(plain.rpartition("/")[2]).paths.get(plain)
        if listed and plain_spelling(listed).text == plain:
            return listed
        if self._reviewed:
            return listed
        is_file = os.path.isfile(self._workspace.worktree / path)  # noqa: PTH113 - pathlib raises on a long name
        return path if is_file else listed

    def _in_another_worktree(self, path: str) -> str:
        """Make a path relative if it is in another worktree of this repository, where the peer may work."""
        theirs = locate(Path(path).parent)
        is_same_repository = theirs.common_dir and theirs.common_dir == self._workspace.common_dir
        return relative_path(theirs, path) if is_same_repository else path

    def _tails_of(self, name: str) -> _Tails:
        """Return the ways to write the paths that end in this file name.

        A whole path beats a shortened one, and a file that was sent beats the others.
        """
        if name not in self._tails:
            paths = self._paths_by_name.get(name, [])
            tails = _shortened(paths) | _shortened([path for path in paths if path in self._sent])
            tails |= {plain_spelling(path).text: path for path in paths}
            self._tails[name] = _Tails(tails, sorted({*map(len, tails)}, reverse=True))
        return self._tails[name]

    @cached_property
    def _paths_by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._sent.union(self._reviewed.paths if self._reviewed else self._paths_on_disk()):
            paths[plain_spelling(path).text.rstrip("/").rpartition("/")[2]].append(path)
        return paths

    def _paths_on_disk(self) -> list[str]:
        """Return the paths of the worktree's files, less those that git ignores."""
        if self._workspace.git_dir:
            with suppress(CrossagentError):  # the review is worth more than the locations outside the change
                options = ("-z", "--cached", "--others", "--exclude-standard")
                listed = git(self._workspace.worktree, "ls-files", *options).split(b"\0")
                return [decode_name(name) for name in listed if name]
        return []

    @cached_property
    def _name_lengths(self) -> dict[str, list[int]]:
        """The lengths of the file names that end in each character, the longest first."""
        lengths = defaultdict(set)
        for name in filter(None, self._paths_by_name):
            lengths[name[-1]].add(len(name))
        return {character: sorted(found, reverse=True) for character, found in lengths.items()}


def _shortened(paths: Collection[str]) -> dict[str, str]:
    """Map `b/c.py` and `c.py` to `a/b/c.py`. A shortening that fits several paths maps to ""."""
    tails: dict[str, str] = {}
    for path in paths:
        parts = plain_spelling(path).text.rstrip("/").split("/")
        for first in range(len(parts)):
            tail = "/".join(parts[first:])
            tails[tail] = "" if tail in tails else path
    return tails
