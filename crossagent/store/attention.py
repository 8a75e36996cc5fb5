"""Keeps the file `attention` beside the store, by which Neovim decides whether to start Python.

The file is absent if there is nothing to show, and empty if every Neovim has something to show. If there are
only open findings, it has the names of their branches, as JSON for lua/crossagent/host/attention.lua.
"""

import json
import time
from contextlib import suppress
from pathlib import Path

from crossagent.store.database import Database
from crossagent.store.tables import FRESH_SECONDS

_CONCERNS_EVERYONE = """
    SELECT EXISTS (SELECT 1 FROM escalations WHERE open) OR EXISTS (SELECT 1 FROM requests WHERE unfinished)
    OR EXISTS (
        SELECT 1 FROM rounds
        WHERE NOT read AND (created_at > ? OR json_extract(data, '$.owed_to') IS NOT NULL))"""
_BRANCHES_WITH_FINDINGS = """
    SELECT DISTINCT coalesce(name, '') FROM branches WHERE EXISTS (
        SELECT 1 FROM branch_topics WHERE branch = branches.id
        AND EXISTS (SELECT 1 FROM findings WHERE open AND topic = branch_topics.topic))"""
# Until a worktree's reflog has been read past a `git switch -c`, the findings have their old branch's name.
_REFLOGS_READ_AT = "SELECT id, json_extract(data, '$.at') FROM reflog_positions"


def update_attention_file(database: Database, file: Path) -> None:
    """Write or remove the file, as the store's content requires. The caller holds a transaction."""
    content = _content(database)
    if content is None:
        file.unlink(missing_ok=True)
        return
    with suppress(OSError):
        if file.read_bytes() == content:
            return
    file.touch()
    with suppress(OSError):  # on a full disk it is left empty or cut short, which wakes every Neovim
        file.write_bytes(content)


def _content(database: Database) -> bytes | None:
    if database.query(_CONCERNS_EVERYONE, time.time() - FRESH_SECONDS)[0][0]:
        return b""
    branches = [name for (name,) in database.query(_BRANCHES_WITH_FINDINGS)]
    if not branches:
        return None
    return json.dumps(
        {"branches": branches, "reflogs_read_at": dict(database.query(_REFLOGS_READ_AT))}
    ).encode()
