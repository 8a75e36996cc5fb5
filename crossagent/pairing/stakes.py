"""Works out which files an accept would let be committed, and what an escalation's card says of them."""

from crossagent.model.notes import Note
from crossagent.model.records import Escalation
from crossagent.model.text import listing
from crossagent.model.topics import TrackedEscalation
from crossagent.store import Store


def files_at_stake(store: Store, round_id: str | None) -> list[str]:
    """Return the files that the human would let be committed by accepting the driver's side of a round."""
    round_ = store.rounds.get(round_id)
    topic = store.topics.get(round_.topic) if round_ else None
    if not round_ or not topic or (round_.kind or topic.kind) != "implementation":
        return []
    return store.steps.files_of_round(round_.id)


def with_covers(store: Store, tracked: TrackedEscalation) -> Escalation:
    """Return a copy of a stored escalation that has its `covers`, which earlier releases did not store."""
    covers = tracked.escalation.covers or files_at_stake(store, tracked.about)
    return tracked.escalation.model_copy(update={"covers": covers})


def effect_of_accept(escalation: Escalation, max_files: int | None = None) -> Note:
    """Return the sentence in which every card says what an accept does to the gate.

    The driver can word the question of any card that the peer did not raise. Such a question may be about
    something else than the code, so the sentence also says that the peer is overruled.
    """
    if not escalation.covers:
        return Note("covers_no_code")
    files = Note("text", listing(escalation.covers, max_items=max_files))
    if len(escalation.covers) > 1:
        files = Note("counted_files", len(escalation.covers), files)
    return Note("covers_code" if escalation.raised_by == "peer" else "overrules_peer", cause=files)


def is_unconfirmed_accept(escalation: Escalation) -> bool:
    """Return whether code was accepted, but not by the human's own hand, so that it is not covered."""
    is_relayed_accept = escalation.decision == "accept" and escalation.decided_via == "relayed"
    return is_relayed_accept and bool(escalation.covers)
