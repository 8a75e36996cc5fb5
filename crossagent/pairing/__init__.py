"""The core: one module for each thing that a user does or sees. It knows no tmux, process or SQL."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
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
else:

    def __getattr__(name: str) -> ModuleType:
        """A command loads only the part that it uses."""
        if name not in __all__:
            raise AttributeError(name)
        return importlib.import_module(f"{__name__}.{name}")
