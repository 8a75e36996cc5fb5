"""A driver in memory whose turns write to a real repository, and end in the turn-end hook."""

import contextlib
import os
import time
from unittest import mock

from crossagent import pairing
from crossagent.model.hook_events import FinishedTurn, TimeSpan

GIT_DATES = ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE")


def tick():
    """Return the time once it has moved on by more than a file's stamp can lag."""
    time.sleep(0.015)
    return time.time()


class TurnTaker:
    """An agent in the pane %9. Its turn begins with `prompt` or a reminder, and `end` runs the hook."""

    def __init__(self, room, repo):
        self.room = room
        self.repo = repo
        self.own = room.add("%9")
        self.prompt()

    @property
    def call(self):
        return self.room.call("driver", self.own)

    def prompt(self, is_continuation=False):
        self._began_at = tick()
        self._is_continuation = is_continuation
        self._edited = []
        self._spans = []

    def edit(self, name, text):
        """Write a file with an edit tool."""
        self.repo.write(name, text)
        self._edited.append((self.repo.path / name).absolute())

    @contextlib.contextmanager
    def shell(self):
        """Count the `with` block as one shell command."""
        start = tick()
        yield
        self._spans.append(TimeSpan(start, time.time()))
        tick()

    def git(self, *commands):
        """Run git in one shell command, at the real time."""
        with self.shell(), mock.patch.dict(os.environ):
            for variable in GIT_DATES:
                os.environ.pop(variable, None)
            for command in commands:
                self.repo.git(*command.split(), check=False)

    def discuss(self, **arguments):
        return self.room.discuss(by=self.call, **{"diff": True} | arguments)

    def turn(self, **facts):
        known = {"conversation": self.own.conversation, "is_continuation": self._is_continuation}
        return FinishedTurn(
            began_at=self._began_at,
            edited=tuple(self._edited),
            writing_spans=tuple(self._spans),
            **known | facts,
        )

    def end(self, **facts):
        """End the turn, begin the next, and return the reminder if there was one."""
        text = pairing.reminders.at_turn_end(self.call, self.turn(**facts))
        self.prompt(is_continuation=bool(text))
        return text
