"""Between calls, delivers what is queued and takes decisions to the driver. With none, no thread runs."""

import contextlib
import logging
import threading
import time

from crossagent import pairing
from crossagent.errors import CrossagentError
from crossagent.pairing import Caller

_ATTEND_SECONDS, _RETRY_SECONDS = 0.2, 10


class Attendant:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._caller: Caller | None = None

    def wake(self, caller: Caller) -> None:
        with self._lock:
            if self._caller is None:
                threading.Thread(target=self._attend, daemon=True).start()
            self._caller = caller

    def _attend(self) -> None:
        while True:
            time.sleep(_ATTEND_SECONDS)
            caller = self._caller
            assert caller
            try:
                has_work = pairing.attend(caller)
            except Exception as error:  # a locked store or a hung tmux may pass
                logging.getLogger(__name__).warning(
                    "%s", error, exc_info=not isinstance(error, CrossagentError)
                )
                time.sleep(_RETRY_SECONDS)
                continue
            with self._lock:
                if not has_work and self._caller is caller:
                    self._caller = None
                    return


attendant = Attendant()


def resume() -> None:
    """Take over what an earlier server left, such as a decision that its driver has yet to get."""
    with contextlib.suppress(CrossagentError):
        attendant.wake(pairing.as_human(pairing.current_folder()))
