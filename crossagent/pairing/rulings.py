"""Works out what the verdicts, decisions and approvals so far say of each step."""

import math
from functools import cache
from typing import NamedTuple

from crossagent.model import rules
from crossagent.model.notes import Note
from crossagent.model.participants import PeerAddress
from crossagent.model.requests import Request
from crossagent.model.steps import Step
from crossagent.model.topics import Round, TrackedEscalation, TrackedFinding
from crossagent.pairing.call import Call
from crossagent.pairing.findings import as_they_stand


class Ruling(NamedTuple):
    """The last word on all the steps of a round or a voucher. `against` says why, if it does not agree."""

    at: float
    against: Note | None = None
    peers: tuple[PeerAddress, ...] = ()  # those whose verdict it is; none if it is not a peer's word
    by_human: bool = False
    branch: str = ""
    errors: tuple[str, ...] | None = None  # the only errors that the human's word overrules; None for all


_MERGED_IN = Ruling(math.inf)  # no later review takes back what a merge's other parent brings


class Rulings:
    """Reads the ruling on each round once."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._store = call.store
        self._on_round = cache(self._read_round)
        self._on_voucher = cache(self._read_voucher)
        self._errors_of = cache(self._read_errors)

    def on(self, step: Step) -> Ruling | None:
        """Return the last word on a step itself, or None if there is none."""
        if step.round:
            return self._on_round(step.round)
        return self._on_voucher(step.voucher) if step.voucher else _MERGED_IN

    def why_not(self, step: Step, steps_of_file: list[Step], content: str) -> Note | None:
        """Return why a step covers nothing, or None if it is agreed and no later word has overturned it.

        `content` is the side of the file that is being judged.
        """
        ruling = self.on(step)
        if not ruling or ruling.against:
            return ruling.against if ruling else Note("unreviewed")
        if step.seen == "quoted":
            return Note("seen_in_part")
        if step.hidden and not ruling.by_human:
            return Note("needs_approval", step.hidden)
        for other in reversed(steps_of_file):
            dissent = self._dissent_from(step, ruling, other) if other.round != step.round else None
            if dissent and not self._is_resolved(other, steps_of_file, content):
                return dissent
        return self._error_beside(step) if step.round and not ruling.by_human else None

    def is_overruled(self, error: TrackedFinding, steps_of_file: list[Step]) -> bool:
        """Return whether the human has accepted or approved a file since this error was raised."""
        rulings = filter(None, (self.on(step) for step in steps_of_file if step.seen != "quoted"))
        return any(
            ruling.by_human and ruling.at >= error.raised_at
            for ruling in rulings
            if ruling.errors is None or error.id in ruling.errors
        )

    def _dissent_from(self, step: Step, agreed: Ruling, other: Step) -> Note | None:
        """Return the later objection, if there is one, that a peer made when it saw the step's code again."""
        if other.seen in ("implied", "merging") or other.hidden or not other.round:
            return None
        is_same = (other.after == step.after and bool(step.after or other.before == step.before)) or (
            bool(step.added or step.removed) and step.changed_lines == other.changed_lines
        )
        if not is_same and not _is_shown_again(step, other):
            return None
        later = self.on(other)
        if later and later.at > agreed.at and (is_same or later.branch == agreed.branch):
            return later.against
        return None

    def _is_resolved(self, objected: Step, steps_of_file: list[Step], content: str) -> bool:
        """Return whether the peers that objected to a step have since agreed to a diff in the same topic.

        That takes the objection back, unless the file had to change for it and is now as it was before.
        """
        round_ = self._store.rounds.get(objected.round)
        dissent = self.on(objected)
        if not round_ or not dissent or not dissent.peers:
            return False
        last = self._store.rounds.of_topic(round_.topic)[-1]
        agreed = self._on_round(last.id)
        if not last.base or not agreed or agreed.against or not {*dissent.peers} <= {*agreed.peers}:
            return False
        was_changed = any(step.round == last.id and step.after != objected.after for step in steps_of_file)
        return not (was_changed and content == objected.after)

    def _error_beside(self, step: Step) -> Note | None:
        """Return why an AGREE does not count, if it came with an error that is open or is in this content."""
        for error in self._errors_of(step.round):
            if error.finding.state == "open":
                return Note("open_error", error.id)
            if error.finding.path == step.path:
                return Note("unfixed_error", error.id)
        return None

    def _read_voucher(self, id_: str) -> Ruling | None:
        voucher = self._store.vouchers.get(id_)
        if not voucher:
            return None
        errors = None if voucher.errors is None else tuple(voucher.errors)
        return Ruling(voucher.at, by_human=voucher.by == "human", branch=voucher.branch, errors=errors)

    def _read_round(self, id_: str) -> Ruling | None:
        """Return the latest of a round's verdict and the decisions on it."""
        round_ = self._store.rounds.get(id_)
        topic = self._store.topics.get(round_.topic) if round_ else None
        if not round_ or not topic or (kind := round_.kind or topic.kind) == "plan":
            return None
        escalations = self._store.escalations.of_topic(topic.id)
        found = [_decision(tracked) for tracked in escalations if tracked.about == id_]
        found.append(
            _verdict(round_, self._real_requests(id_), kind == "implementation" and not round_.aside)
        )
        counted = [ruling for ruling in found if ruling and (ruling.against or kind == "implementation")]
        latest = max(counted, key=lambda ruling: ruling.at, default=None)
        return latest._replace(branch=round_.branch) if latest else None

    def _read_errors(self, round_id: str) -> list[TrackedFinding]:
        """Return a round's errors that nobody has dismissed or withdrawn."""
        raised = [finding for request in self._real_requests(round_id) for finding in request.answer.findings]
        errors = [self._store.findings.get(finding.id) for finding in raised if finding.severity == "error"]
        return [
            error
            for error in as_they_stand(self._call, [*filter(None, errors)])
            if error.finding.state != "dismissed" and error.finding.reason != "withdrawn"
        ]

    def _real_requests(self, round_id: str) -> list[Request]:
        return [request for request in self._store.requests.of_round(round_id) if request.peer.is_real]


def _is_shown_again(step: Step, other: Step) -> bool:
    """Return whether another step holds all of this one's lines, or some of them from the same start."""
    lines = step.changed_lines
    other_lines = other.changed_lines
    if lines is None or other_lines is None:
        return False
    shared = lines.shared_with(other_lines)
    return shared > 0 and (shared == lines.total or other.before == step.before)


def _verdict(round_: Round, requests: list[Request], is_on_the_code: bool) -> Ruling | None:
    """Return what the peers' verdicts mean for a round's code. To a question, only OBJECT counts."""
    at = (round_.finished_at or round_.created_at) if round_.finished else math.inf
    peers = tuple(request.peer for request in requests)
    verdicts = {request.answer.verdict for request in requests}
    if "OBJECT" in verdicts:
        return Ruling(at, Note("objected", round_.id), peers)
    if is_on_the_code and "ADJUST" in verdicts:
        return Ruling(at, Note("asked_for_changes", round_.id), peers)
    if is_on_the_code and rules.joint_verdict(requests) == "AGREE":
        return Ruling(at, peers=peers)
    return None


def _decision(tracked: TrackedEscalation) -> Ruling | None:
    """Return what an escalation means for its round's code. An open one overrides every other ruling."""
    escalation = tracked.escalation
    if escalation.withdrawn or escalation.decision == "answer":
        return None
    if escalation.decision == "accept" and escalation.decided_via != "relayed":
        return Ruling(tracked.decided_at, by_human=True)
    if tracked.practice:
        return None
    if escalation.decision == "accept":
        return Ruling(tracked.decided_at, Note("relayed_accept", tracked.id))
    if escalation.decision == "reject":
        return Ruling(tracked.decided_at, Note("rejected", tracked.id))
    return Ruling(math.inf, Note("escalated", tracked.id))
