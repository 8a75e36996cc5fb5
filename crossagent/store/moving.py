"""Rewrites the records of a worktree whose folder has been moved."""

from pathlib import Path

from crossagent.model.participants import human_key
from crossagent.store.database import Database

_OF_CHECKOUT = "SELECT worktree FROM topics WHERE json_extract(data, '$.checkout') IS ?1 AND worktree"
# We ask for two ranges, because the index would not serve `!=`.
_ELSEWHERE = f"{_OF_CHECKOUT} < ?2 UNION {_OF_CHECKOUT} > ?2"
_PATHS = {
    **dict.fromkeys(("branches", "topics", "rounds", "requests", "findings"), "$.worktree"),
    "escalations": "$.escalation.worktree",
}
_DRIVERS = {"topics": "$.driver.key", "rounds": "$.driver", "escalations": "$.driver.key"}


def follow_move(database: Database, checkout: str, worktree: str) -> None:
    """Replace each earlier path of this checkout with `worktree`, in every record."""
    earlier = [path for (path,) in database.query(_ELSEWHERE, checkout, worktree)]
    if checkout == "." and not database.query("SELECT 1 FROM topics WHERE worktree = ? LIMIT 1", worktree):
        # Format 1 named no checkout. The main one is new to this store, so it takes over those that are gone.
        unnamed = database.query(_ELSEWHERE, None, worktree)
        earlier += [path for (path,) in unnamed if not Path(path).exists()]
    for old in earlier:
        with database.transaction():
            _replace(database, _PATHS, old, worktree)
            _replace(database, _DRIVERS, human_key(old), human_key(worktree))


def _replace(database: Database, fields: dict[str, str], old: str, new: str) -> None:
    """Change `old` to `new` in one JSON field of each table. `fields` maps a table to that field."""
    for table, field in fields.items():
        rewrite = f"UPDATE {table} SET data = json_set(data, ?1, ?3) WHERE json_extract(data, ?1) = ?2"
        database.query(rewrite, field, old, new)
