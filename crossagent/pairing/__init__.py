"""The core. The three fronts call what is named here, and hold no rule themselves."""

from crossagent.pairing.attending import attend
from crossagent.pairing.briefing import brief
from crossagent.pairing.caller import Caller, as_client, as_human, as_prober, as_shell_user, current_folder
from crossagent.pairing.deciding import decide, decisions, escalate, escalations, wait_decision, withdraw
from crossagent.pairing.discussing import (
    STUCK_SECONDS,
    Ask,
    Preview,
    cancel,
    discuss,
    follow_up,
    preview,
    wait_reply,
)
from crossagent.pairing.findings import Answer, may_have_findings, open_findings, resolve_finding
from crossagent.pairing.peers import (
    NoPeer,
    SeveralPeers,
    choose,
    installed_agents,
    list_peers,
    ping,
    read,
    show,
    start,
)
from crossagent.pairing.recalling import forget, history, latest_topic, log_markdown, topics
from crossagent.pairing.reviews import Progress, outstanding, review
from crossagent.pairing.waiting import Wait

__all__ = [
    "STUCK_SECONDS",
    "Answer",
    "Ask",
    "Caller",
    "NoPeer",
    "Preview",
    "Progress",
    "SeveralPeers",
    "Wait",
    "as_client",
    "as_human",
    "as_prober",
    "as_shell_user",
    "attend",
    "brief",
    "cancel",
    "choose",
    "current_folder",
    "decide",
    "decisions",
    "discuss",
    "escalate",
    "escalations",
    "follow_up",
    "forget",
    "history",
    "installed_agents",
    "latest_topic",
    "list_peers",
    "log_markdown",
    "may_have_findings",
    "open_findings",
    "outstanding",
    "ping",
    "preview",
    "read",
    "resolve_finding",
    "review",
    "show",
    "start",
    "topics",
    "wait_decision",
    "wait_reply",
    "withdraw",
]
