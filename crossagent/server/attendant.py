"""Works between calls: delivers queued requests, and takes decisions and unread reviews to the driver."""

import logging
import threading
import time
from contextlib import suppress
from pathlib import Path

from crossagent import calling, environment, pairing
from crossagent.errors import CrossagentError
from crossagent.pairing.call import Call
from crossagent.store import Store

_ATTEND_SECONDS = 0.2
_WATCH_SECONDS = 2
_RETRY_SECONDS = 10


class Attendant:
    """A background thread that advances unfinished requests, and runs only while there are any."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._call: Call | None = None
        self._variables = environment.own()

    @property
    def call(self) -> Call | None:
        """The latest call, for as long as there is work left from it."""
        return self._call

    def wake(self, call: Call) -> None:
        """Start the thread if it is not running, and have it act for this call's caller."""
        with self._lock:
            if self._call is None:
                threading.Thread(target=self._attend, daemon=True).start()
            self._call = call
            self._variables = environment.current()

    def _attend(self) -> None:
        """Advance the requests until none is left and no new call has come."""
        while True:
            time.sleep(_ATTEND_SECONDS)
            call = self._call
            assert call
            environment.use(self._variables)
            try:
                has_work = pairing.requests.attend(call)
            except Exception as error:  # a locked store or a hung tmux may pass
                logging.getLogger(__name__).warning(
                    "%s", error, exc_info=not isinstance(error, CrossagentError)
                )
                time.sleep(_RETRY_SECONDS)
                continue
            with self._lock:
                if not has_work and self._call is call:
                    self._call = None
                    return


def attend_to_commands(store: Store) -> None:
    """Keep passing on the reviews that drivers ask for in their shells, as no call wakes us for those."""
    while True:
        time.sleep(_WATCH_SECONDS)
        with suppress(CrossagentError, OSError):
            for worktree in pairing.unread.unattended_worktrees(store):
                pairing.requests.attend(calling.as_human(Path(worktree)))


attendant = Attendant()
