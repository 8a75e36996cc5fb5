"""Whether a change, as it stands, is what a peer agreed to or the human accepted. No model is asked."""

import shlex
from functools import cache
from typing import NamedTuple

from crossagent.context.scope import Scope, is_ancestor, resolve_scope
from crossagent.context.snapshots import survey
from crossagent.pairing import drivers
from crossagent.pairing.call import Call
from crossagent.pairing.escalations import news
from crossagent.protocol import rules
from crossagent.protocol.notes import Note
from crossagent.protocol.records import Check, CheckedFile
from crossagent.protocol.snapshots import Version
from crossagent.protocol.state import Round
from crossagent.store import Store


class _Ruling(NamedTuple):
    """What a round came to, for all of its files."""

    round: Round
    against: Note | None = None


def check(call: Call, diff: bool | str = True) -> Check:
    scope = resolve_scope(call.workspace, diff, call.caller.git_index)
    cover, result, reasons = _Cover(call.store, scope), Check(passed=True), []
    for version in sorted(survey(scope).versions.values()):
        agreed = cover.of(version.path, version.before, version.after)
        if isinstance(agreed, Note):
            reasons.append(agreed)
            result.uncovered.append(CheckedFile(path=version.path, reason=call.say(agreed)))
        else:
            result.covered.append(version.path)
            result.unseen += [CheckedFile(path=version.path, reason=agreed.unseen)] if agreed.unseen else []
    drivers.adopt(call)
    result.passed, result.warnings = not reasons, news(call)
    result.next = call.say(_advice(reasons, diff, scope) if reasons or result.covered else Note("no_change"))
    return result


class _Cover:
    def __init__(self, store: Store, scope: Scope) -> None:
        self._store = store
        self._ruling = cache(lambda round_id: _ruling(store, round_id))
        self._is_wider = cache(lambda base: is_ancestor(scope.worktree, base, scope.base))

    def of(self, path: str, before: str, after: str, passed: frozenset[str] = frozenset()) -> Version | Note:
        """How the peer was shown the content that it agreed to, or why there is no such agreement."""
        found = [(self._ruling(round_id), shown) for round_id, shown in self._store.rounds_with(path, after)]
        ruled = [(ruling, shown) for ruling, shown in found if ruling]
        why = Note("unreviewed")
        for ruling, shown in sorted(ruled, key=lambda each: each[0].round.created_at, reverse=True):
            if ruling.against:
                return ruling.against
            if shown.shown_as == "file" or (shown.shown_as == "diff" and shown.before == before):
                return shown
            if shown.shown_as == "diff" and self._reaches_back(ruling.round, shown, before, passed | {after}):
                return shown
            why = Note("seen_in_part")
        return why

    def _reaches_back(self, round_: Round, shown: Version, before: str, passed: frozenset[str]) -> bool:
        """A review from another base will do if that base is older, or if the rest was agreed too."""
        if shown.after and self._is_wider(round_.base):
            return True
        if shown.before in passed:
            return False
        return isinstance(self.of(shown.path, before, shown.before, passed), Version)


def _ruling(store: Store, round_id: str) -> _Ruling | None:
    round_ = store.rounds.get(round_id)
    topic = store.topics.get(round_.topic) if round_ else None
    if not round_ or not topic:
        return None
    is_on_code = (round_.kind or topic.kind) == "implementation"
    for tracked in reversed(store.escalations.of_topic(topic.id)):
        escalation = tracked.escalation
        if tracked.about != round_.id or escalation.withdrawn:
            continue
        if escalation.status == "open":
            return _Ruling(round_, Note("escalated", tracked.id))
        if escalation.decision == "reject":
            return _Ruling(round_, Note("rejected", tracked.id))
        if escalation.decision == "accept":
            return _Ruling(round_) if is_on_code else None
    requests = [each for each in store.requests.of_round(round_.id) if not each.peer.is_practice]
    verdict = rules.joint_verdict(requests)
    if any(each.answer.verdict == "OBJECT" for each in requests):
        return _Ruling(round_, Note("objected", round_.id))
    if verdict != "AGREE" or not is_on_code:
        return None
    errors = [each.id for request in requests for each in request.answer.findings if each.severity == "error"]
    still_open = [
        each for each in filter(None, map(store.findings.get, errors)) if each.finding.state == "open"
    ]
    return _Ruling(round_, Note("open_error", still_open[0].id) if still_open else None)


def _advice(reasons: list[Note], diff: bool | str, scope: Scope) -> Note:
    if not reasons:
        return Note("may_commit")
    if escalated := next((each for each in reasons if each.kind == "escalated"), None):
        return Note("decide_first", escalated.detail)
    if all(each.kind == "open_error" for each in reasons):
        return Note("deal_with", reasons[0].detail)
    if scope.target == "hook" or not isinstance(diff, str):  # git drops a hook's index when the commit fails
        option = "--diff"
    else:
        option = "--staged" if diff == "staged" else f"--base {shlex.quote(diff)}"
    return Note("get_review", f'crossagent discuss {option} "Please review this."')
