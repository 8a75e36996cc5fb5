"""Masks secrets and personal data. A mask stays within its line, so line numbers stay true."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from crossagent.config import Redact
from crossagent.model.notes import Note
from crossagent.model.text import listing
from crossagent.redaction import scanner
from crossagent.redaction.file_names import holds_credentials, is_allowed, is_listed, may_be_withheld
from crossagent.redaction.spans import Span

_MASK = re.compile(rb"\[REDACTED:[a-z0-9-]{1,40}\]")
_MASK_AND_KIND = re.compile(r"\[REDACTED:([a-z0-9-]{1,40})\]")
_LINE_CONTENT = re.compile(rb"\S(?:[^\n]*\S)?")
# Each finder of FINDERS_BY_STRUCTURE needs one of these words, or else `kind: Secret`.
_STRUCTURE_WORDS = (
    b"kubernetes_secret",
    b"kubernetes_manifest",
    b"secretGenerator",
    b"--from-literal",
    b"curl",
)

SpansByLine = Mapping[int, Sequence[Span]]  # lines count from 1, and offsets from the start of the line


@dataclass(frozen=True)
class Redacted:
    """A masked text, and the warnings that say what was masked."""

    text: str
    warnings: list[Note]


class Hit(NamedTuple):
    """The line of a mask, and the kind of secret that it hides."""

    line: int
    kind: str


class Redactor:
    """Masks text and withholds files, under the user's `[redact]` settings."""

    def __init__(self, settings: Redact) -> None:
        self._settings = settings

    def redact(self, text: str, where: str) -> Redacted:
        """Mask a text. `where` names it in the warnings, as in "the message"."""
        masked, hits = self.mask(text)
        return Redacted(masked, mask_warnings([f"{kind} in {where}, line {line}" for line, kind in hits]))

    def withholds(self, path: str) -> bool:
        """Return whether a file, named relative to the worktree, is never sent."""
        is_secret = holds_credentials(path) or is_listed(path, self._settings.paths)
        return is_secret and not is_allowed(path, self._settings.allow_paths)

    def withheld_among(self, paths: Sequence[str]) -> set[str]:
        """Return those of many files that are never sent."""
        return set(filter(self.withholds, may_be_withheld(paths, self._settings.paths)))

    def mask(self, text: str, known: SpansByLine | None = None) -> tuple[str, list[Hit]]:
        """Return the masked text, and the line and kind of each mask.

        `known` adds the secrets that `secrets_by_structure` found in the file that the text is taken from.
        """
        data = text.encode(errors="surrogatepass")
        hits: list[Hit] = []
        if known:
            data, hits = _replace(data, self._not_allowed(data, _in_text(data, known)))
        # A mask changes its neighbours' context. Going on until nothing is found makes the result stable.
        while True:
            data, found = _replace(data, self._find(data))
            if not found:
                return (data.decode(errors="surrogatepass") if hits else text), sorted(set(hits))
            hits += found

    def _find(self, data: bytes) -> Iterator[Span]:
        from crossagent.redaction.detectors import FINDERS  # importing it compiles the patterns

        for find in (*FINDERS, self._find_custom):
            yield from self._not_allowed(data, find(data))

    def _not_allowed(self, data: bytes, spans: Iterable[Span]) -> Iterator[Span]:
        """Widen each span to whole characters, and yield it unless `allow_patterns` lets it through."""
        for start, end, kind in spans:
            while start < len(data) and _is_mid_character(data[start]):
                start -= 1
            while end < len(data) and _is_mid_character(data[end]):
                end += 1
            value = data[start:end].decode(errors="surrogatepass")
            if not any(allowed.search(value) for allowed in self._settings.allow_patterns):
                yield Span(start, end, kind)

    def _find_custom(self, data: bytes) -> Iterator[Span]:
        """Yield the matches of the user's own `patterns`."""
        for pattern in self._settings.patterns:
            text = data.decode(errors="surrogatepass")
            characters = end = 0
            for match in pattern.finditer(text):
                start = end + len(text[characters : match.start()].encode(errors="surrogatepass"))
                end = start + len(match[0].encode(errors="surrogatepass"))
                characters = match.end()
                yield Span(start, end, "custom")


def has_secret_structure(data: bytes) -> bool:
    """Return whether a file may hold secrets that only its structure shows, as a Kubernetes Secret does."""
    from crossagent.redaction.detectors.kubernetes import declares_secret

    return declares_secret(data) or any(word in data for word in _STRUCTURE_WORDS)


def secrets_by_structure(file_text: str) -> SpansByLine:
    """Find the secrets in a whole file that a few of its lines would not show to be secrets."""
    from crossagent.redaction.detectors import FINDERS_BY_STRUCTURE

    data = file_text.encode(errors="surrogatepass")
    found: dict[int, list[Span]] = {}
    line = 1
    position = 0
    for start, end, kind in sorted(span for find in FINDERS_BY_STRUCTURE for span in find(data)):
        line += data.count(b"\n", position, start)
        position = start
        line_start = data.rfind(b"\n", 0, start) + 1
        found.setdefault(line, []).append(Span(start - line_start, end - line_start, kind))
    return found


def _in_text(data: bytes, spans: SpansByLine) -> Iterator[Span]:
    """Turn offsets within lines into offsets within the text."""
    offset = 0
    for number, line in enumerate(data.split(b"\n"), 1):
        for start, end, kind in spans.get(number, ()):
            if start < len(line):
                yield Span(offset + start, offset + min(end, len(line)), kind)
        offset += len(line) + 1


def split_at_masks(text: str) -> tuple[list[str], list[str]]:
    """Return the pieces of a masked text that stand around its masks, and the kind of each mask."""
    pieces = _MASK_AND_KIND.split(text)
    return pieces[::2], pieces[1::2]


def mask_warnings(places: Sequence[str]) -> list[Note]:
    """Return the warnings that list the masks, and that say if Kingfisher is missing."""
    warnings = [Note("masked", listing(places, "; "))] if places else []
    return warnings if scanner.warm_up() else [*warnings, Note("no_kingfisher")]


def _is_mid_character(byte: int) -> bool:
    return byte & 0xC0 == 0x80


def _replace(data: bytes, spans: Iterable[Span]) -> tuple[bytes, list[Hit]]:
    """Put a mask on each line of each span, and return the new text with its hits."""
    pieces: list[bytes] = []
    hits: list[Hit] = []
    position = 0
    line = 1
    for start, end, kind in _outside_masks(data, _merge(spans)):
        masked, count = _LINE_CONTENT.subn(f"[REDACTED:{kind}]".encode(), data[start:end])
        line += data.count(b"\n", position, start)
        if count:
            hits.append(Hit(line, kind))
        line += masked.count(b"\n")
        pieces += (data[position:start], masked)
        position = end
    return b"".join([*pieces, data[position:]]), hits


def _merge(spans: Iterable[Span]) -> list[Span]:
    """Sort the spans, and join those that overlap."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return merged


def _outside_masks(data: bytes, spans: list[Span]) -> Iterator[Span]:
    """Yield the stretches of the spans that are not masks already."""
    masks = _MASK.finditer(data)
    mask = next(masks, None) if spans else None
    for start, end, kind in spans:
        while mask and mask.start() < end:
            if start < mask.start():
                yield Span(start, mask.start(), kind)
            start = max(start, mask.end())
            if mask.end() > end:
                break
            mask = next(masks, None)
        if start < end:
            yield Span(start, end, kind)
