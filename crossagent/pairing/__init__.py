"""The core: one module for each thing that a user does or sees. It knows no tmux, process or SQL."""

from crossagent.pairing import brief, discuss, escalations, findings, history, peers, requests, reviews

__all__ = ["brief", "discuss", "escalations", "findings", "history", "peers", "requests", "reviews"]
