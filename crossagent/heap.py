"""Keeps the memory of a process that stays up level."""

import contextlib

_M_ARENA_MAX = -8


def use_one_heap() -> None:
    """Call it before any thread starts.

    glibc gives threads heaps of their own, and each grows to fit the largest request that it ever served.
    Python runs one thread at a time, so it gains nothing by them.
    """
    with contextlib.suppress(ImportError, AttributeError):  # a Python built without ctypes; not glibc
        import ctypes

        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
