"""The core: one module for each thing that a user does or sees. It knows no tmux, process or SQL."""

from crossagent.pairing import (
    brief,
    check,
    discuss,
    escalations,
    findings,
    history,
    peers,
    remarks,
    requests,
    reviews,
    stats,
)

__all__ = [
    "brief",
    "check",
    "discuss",
    "escalations",
    "findings",
    "history",
    "peers",
    "remarks",
    "requests",
    "reviews",
    "stats",
]
