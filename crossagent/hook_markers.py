"""The two empty files beside a store, without which an agent's hook has nothing to say.

A hook looks for them before it loads anything else, so this module imports only what Python starts with.
"""

import os

AUTO = "auto"  # the human has run `crossagent auto on`
DISCUSSED = "discussed"  # an agent has called `discuss`
PEER_VARIABLE = "CROSSAGENT_PEER"  # a peer that we start in a pane has it, and its hooks keep quiet


def may_speak_at_start(store_folder: str) -> bool:
    """Return whether a conversation that starts in this store's repository may be told to pair."""
    return os.path.exists(os.path.join(store_folder, AUTO))


def may_speak_at_turn_end(store_folder: str) -> bool:
    """Return whether any agent in this store's repository may be pairing."""
    return may_speak_at_start(store_folder) or os.path.exists(os.path.join(store_folder, DISCUSSED))
