"""Records the store that one release writes for the story, as tests/store/story-format-N.sql.

Run `scripts/offline python -m tests.store.record FOLDER`, where FOLDER holds that release's source, as
`git archive` gives it. The release asks a stand-in with a scripted model, and its clock is the story's.
"""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.rig import STAND_IN, Rig, review
from tests.store.story import Story

RUN_AT = """
import runpy, sys, time
source, now = sys.argv.pop(1), float(sys.argv.pop(1))
real_time = time.time
offset = now - real_time()
time.time = lambda: real_time() + offset
sys.path.insert(0, source)
runpy.run_module("crossagent", run_name="__main__")
"""


class RecordedStory(Story):
    """The story, with its commands run by the release in the folder `source`."""

    def __init__(self, rig, source):
        super().__init__(rig.root / "project")
        self._rig = rig
        self._source = source
        self._peer = None
        self.format = max(1, len([*source.glob("crossagent/store/migrations/*.sql")]))

    def crossagent(self, *arguments, verdict=None, text="Fine.", since_format=1):
        if self.format >= since_format:
            if verdict:
                self._peer = self._peer or self._rig.start(STAND_IN, cwd=self.folder)
                self._peer.model.will(review(verdict, text))
                arguments += ("--pane", self._peer.pane)
            output = self.run(*arguments)
            assert (verdict or "Decided") in output, output
        super().crossagent(*arguments)

    def task_option(self, task):
        return super().task_option(task) if self.format > 1 else ()  # the first release had no tasks

    def run(self, *arguments):
        """Run a command of the release at a terminal, as a person would, and return its output."""
        command = [sys.executable, "-c", RUN_AT, str(self._source), str(self.now + 1), *arguments]
        ours, terminal = os.openpty()
        done = subprocess.run(
            command, cwd=self.folder, env=self._rig.env, stdin=terminal, capture_output=True, text=True
        )
        os.close(ours)
        os.close(terminal)
        return done.stdout + done.stderr


def dump(story):
    """Return the story's store as SQL, with /project in place of the scratch folder."""
    with closing(sqlite3.connect(story.root / "repo/.git/crossagent/store.sqlite3")) as connection:
        [(version,)] = connection.execute("PRAGMA user_version")
        statements = [f"PRAGMA user_version = {version};", *connection.iterdump()]
    assert version == story.format
    heading = f"-- The store of format {version} that record.py made from story.py. Never edit it."
    text = "\n".join([heading, *statements]) + "\n"
    return text.replace(str(story.root), "/project").replace(str(story.root.parent), "/scratch")


def main(source):
    with Rig() as rig:
        story = RecordedStory(rig, Path(source).resolve())
        story.play()
        Path(__file__).with_name(f"story-format-{story.format}.sql").write_text(dump(story))


if __name__ == "__main__":
    main(sys.argv[1])
