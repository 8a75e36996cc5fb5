"""What the server does as it starts and as it ends."""

import contextlib
import signal
import threading
from collections.abc import Iterator

from crossagent import calling, pairing
from crossagent.errors import CrossagentError
from crossagent.server.attendant import attend_to_commands, attendant
from crossagent.server.calls import has_just_answered

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextlib.contextmanager
def attending() -> Iterator[None]:
    """Take over what an earlier server left, such as a decision to deliver, and say what this one leaves."""
    with contextlib.suppress(CrossagentError):
        call = calling.as_human(calling.current_folder())
        attendant.wake(call)
        threading.Thread(target=attend_to_commands, args=[call.store], daemon=True).start()
    for number in _ENDING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _leave_on_signal)
    try:
        yield
    finally:
        _leave()


def _leave_on_signal(number: int, _frame: object) -> None:
    try:
        _leave()
    finally:
        signal.raise_signal(number)


def _leave() -> None:
    """Tell the human of the reviews that this server's driver will now not get."""
    for number in _ENDING_SIGNALS:  # an agent sends one after another, and at last one that kills
        signal.signal(number, signal.SIG_IGN)
    try:
        call = attendant.call
        if call and not call.caller.human and not has_just_answered():
            from crossagent.transports.pane.announcing import await_alerts  # too slow to load at the start

            with contextlib.suppress(CrossagentError):
                pairing.unread.announce_leaving(call)
            await_alerts()
    finally:
        for number in _ENDING_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
