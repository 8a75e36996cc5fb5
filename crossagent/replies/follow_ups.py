"""Reads what a peer says of an earlier finding: `f1 fixed`, `f2 standing: why` or `f3 withdrawn`."""

import re
from typing import NamedTuple

from crossagent.model.findings import FollowUpState
from crossagent.model.text import shortened
from crossagent.replies.tags import without_decoration

_STATE_NAMES: dict[FollowUpState, str] = {
    "standing": r"(?:still )?(?:standing|stands|open)|(?:not|not yet|partly|partially) (?:fixed|met)|unmet",
    "fixed": "fixed|resolved|met",
    "withdrawn": "withdrawn",
}
_ID = r"(?<![A-Za-z0-9])f\d{1,9}+(?![A-Za-z(]|[._/-][A-Za-z0-9])"  # not `f1()`, `f1_score` or `f1.py`
_IDS = re.compile(
    rf"[`\[(#]{{0,3}}{_ID}(?:[*`\]]{{0,3}}(?:,? and |, ?| ?[/&、] ?)[*`\[]{{0,3}}{_ID})*+[`\])]{{0,3}}",
    re.IGNORECASE,
)
_STATE = re.compile(
    r"[*_]{0,3}(?: \([^()\n]{1,160}\)| `?[^\s:]{1,160}:\d[\d-]*+`?)?"  # a title or a location
    r"[\W_]{0,12}?(?:(?:is|are) )?[*_`]{0,3}"
    "(?:" + "|".join(f"(?P<{state}>{names})" for state, names in _STATE_NAMES.items()) + r")(?![A-Za-z0-9-])",
    re.IGNORECASE,
)
# A state closes a finding only if its clause ends there. In "fixed, but…" or "fixed for GET" it goes on.
_CLAUSE_END = re.compile(
    r"(?: \w{1,2} `?[^\s:]{1,160}:\d[\d-]*+)?"  # where, as in "fixed in app.py:2"
    r"[*_`\]\s✅✓✔\ufe0f]*+(?:$|[:：;；。!！(（–—-]|\.(?!\.)|, f\d++ (?:fixed|met|withdrawn|standing))"
)
_SIGNS = re.compile(r"(?:[*_`\]]++(?=\W|$))?[\s:：,.。;|–—-]*+(?:[*_]++\s)?")


class FollowUp(NamedTuple):
    """An item that opens with the ids of findings."""

    ids: list[str]
    state: FollowUpState
    rest: str  # what follows the ids and the state


def read_follow_up(text: str) -> FollowUp | None:
    """Read the text of an item that opens with ids. The caller checks that the request listed them."""
    is_unticked = text.startswith("[ ]")
    text = without_decoration(text)
    named = _IDS.match(text)
    if not named:
        return None
    ids = re.findall(r"f\d+", named[0].lower())
    found = _STATE.match(text, named.end())
    if not found:
        return FollowUp(ids, "unclear", _SIGNS.sub("", text[named.end() :], count=1))
    state = next(state for state in _STATE_NAMES if found[state])
    if state != "standing" and (is_unticked or not _CLAUSE_END.match(text, found.end())):
        state = "unclear"
    return FollowUp(ids, state, _SIGNS.sub("", text[found.end() :], count=1))


def ids_called_standing(text: str) -> set[str]:
    """Return the ids that a text calls standing anywhere, such as in a table or in the middle of a line."""
    ids = set()
    for named in _IDS.finditer(text):
        found = _STATE.match(text, named.end())
        if found and found["standing"]:
            ids.update(re.findall(r"f\d+", named[0].lower()))
    return ids


def words_after_id(text: str, id_: str) -> str:
    """Return what the last item of a review that opens with this id says, besides the finding's state."""
    items = re.split(r"^[ \t]*(?:[-*+•]|\d{1,3}[.)]) +|\n(?=\S|\n)", text, flags=re.MULTILINE)
    follow_ups = filter(None, (read_follow_up(shortened(item, 2000)) for item in reversed(items)))
    return next((follow_up.rest for follow_up in follow_ups if id_ in follow_up.ids), "")


def only_closes_findings(item: str) -> bool:
    """Return whether a list item says no more than that findings are fixed or withdrawn."""
    follow_up = read_follow_up(item.lstrip("-*+• \t"))
    return follow_up is not None and follow_up.state in ("fixed", "withdrawn") and not follow_up.rest
