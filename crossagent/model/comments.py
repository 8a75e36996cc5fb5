"""The rules of the human's comments: what counts as an answer, and when a peer has settled one."""

from crossagent.model.topics import Response, TrackedFinding

MET = "met"  # the reason of a comment that a peer has settled


def is_answered(tracked: TrackedFinding) -> bool:
    """Return whether a driver has answered a comment since it was written, edited or reopened."""
    return any(response.by == "driver" for response in tracked.responses)


def is_declined(tracked: TrackedFinding) -> bool:
    """Return whether a driver's latest answer to a comment is that it has changed nothing."""
    answers = [response for response in tracked.responses if response.by == "driver"]
    return bool(answers) and not answers[-1].is_done


def is_met_in(tracked: TrackedFinding, round_id: str) -> bool:
    """Return whether a peer of this round has called a comment met, and no other has said otherwise."""
    words = [response.is_done for response in tracked.responses if response.round == round_id]
    return bool(words) and all(words)


def outcome_of(response: Response) -> str:
    """Return in a word or two what a response says."""
    if response.by == "peer":
        return MET if response.is_done else "not met"
    return "done" if response.is_done else "not changed"


def response_text(response: Response) -> str:
    """Return a response as one text: who gave it, its outcome and its words."""
    said = f"{response.name} ({response.by}): {outcome_of(response)}"
    return f"{said}. {response.text}" if response.text else said
