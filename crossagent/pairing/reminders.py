"""Tells a driver, through its agent's hooks, that it pairs and what it has left unreviewed."""

from crossagent.model.hook_events import FinishedTurn
from crossagent.pairing.call import Call


def at_turn_end(call: Call, turn: FinishedTurn) -> str | None:
    """Return what the driver must still do before it ends this turn, or None to let it end."""
    return None


def at_conversation_start(call: Call, conversation: str) -> str | None:
    """Return the text that tells a new conversation that it pairs and with whom, or None if it does not."""
    return None
