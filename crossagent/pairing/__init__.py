"""The core: one module for each thing that a user does or sees. It knows no tmux, process or SQL."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = [
    "annotations",
    "approval",
    "asking",
    "auto",
    "branches",
    "brief",
    "cancel",
    "check",
    "choosing",
    "comments",
    "discuss",
    "escalations",
    "export",
    "findings",
    "handovers",
    "history",
    "hook_changes",
    "peers",
    "push",
    "remarks",
    "reminders",
    "requests",
    "responses",
    "retry",
    "reviews",
    "stakes",
    "stats",
    "status",
    "unread",
    "vouching",
    "wait",
]

if TYPE_CHECKING:
    from crossagent.pairing import (
        annotations,
        approval,
        asking,
        auto,
        branches,
        brief,
        cancel,
        check,
        choosing,
        comments,
        discuss,
        escalations,
        export,
        findings,
        handovers,
        history,
        hook_changes,
        peers,
        push,
        remarks,
        reminders,
        requests,
        responses,
        retry,
        reviews,
        stakes,
        stats,
        status,
        unread,
        vouching,
        wait,
    )
else:

    def __getattr__(name: str) -> ModuleType:
        """Import a submodule on first use, so that a command loads only the part that it needs."""
        if name not in __all__:
            raise AttributeError(name)
        return importlib.import_module(f"{__name__}.{name}")
