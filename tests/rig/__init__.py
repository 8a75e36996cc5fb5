"""Real coding agents in a private tmux server, each answered by a scripted model on loopback.

An agent's module here offers `READY`, `configure(rig, url, mcp) -> env` and `serve(http, body, script)`.
"""

import pytest

from tests.rig.core import SERVE, Rig, until
from tests.rig.model import Held, review
from tests.rig.wire import Ask, Call, Fail, Say

AGENTS = ("claude", "codex", "gemini", "opencode", "copilot")
# For a test in a module that runs on every agent, of something that no agent alters.
ON_ONE_AGENT = pytest.mark.parametrize("agent", AGENTS[:1], indirect=True)

__all__ = ["AGENTS", "ON_ONE_AGENT", "SERVE", "Ask", "Call", "Fail", "Held", "Rig", "Say", "review", "until"]
