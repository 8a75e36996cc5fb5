"""Kingfisher's rules for vendors' credentials. Only its scanner is used: its validator would go online."""

import re
import threading
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from crossagent.context.spans import Span

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# Some hidden rules find half of a credential. These find only the public name that goes with one.
_PUBLIC_NAME = re.compile(r"-(?:client-id|tenant-id|name|username|url|host|domain|repository)(?:-1)?$")
_KEY_MATERIAL = re.compile(rb"[A-Za-z0-9+/]{40}")
_loading = threading.Lock()


@cache
def _load() -> "Scanner | None":
    try:
        from kingfisher_sdk import Scanner

        return Scanner()  # with no policy it obeys no `kingfisher:ignore` comment
    except (ImportError, OSError, RuntimeError, ValueError):
        return None


def _scanner() -> "Scanner | None":
    with _loading:
        return _load()


def warm_up() -> bool:
    """Loads the rules, without holding the GIL, and says whether Kingfisher is available.

    The first load on a machine compiles them, which takes seconds, into the user's cache folder.
    """
    return _scanner() is not None


def find_credentials(data: bytes) -> Iterator[Span]:
    from crossagent.context.detection.values import is_label

    scanner = _scanner()
    # With NULs the scanner may take the text for UTF-16, and then counts offsets in a converted copy.
    for found in scanner.scan(data.replace(b"\0", b" ")) if scanner else ():
        kind = re.sub(r"[^a-z0-9]+", "-", found.rule_id.lower().split(".", 1)[-1].removeprefix("secrets/"))
        start, end = found.location["start_offset"], found.location["end_offset"]
        if kind == "private-key" and not _KEY_MATERIAL.search(data, start, end):
            continue  # the rule takes anything between two markers, such as the code that parses them
        if (found.visible or not _PUBLIC_NAME.search(kind)) and not is_label(data[start:end]):
            yield Span(start, end, kind[:40])
