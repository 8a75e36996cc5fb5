"""The first program of a new pane. It reads what `launching.py` left in a folder, and executes that."""

import json
import os
import signal
import sys
from pathlib import Path

# These describe the terminal that a program runs in, so they are the new pane's.
PANE_VARIABLES = ("TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "PWD")


def main(folder: Path) -> None:
    """Replace this process with the program that the folder describes."""
    description = folder / "launch.json"
    launch = json.loads(description.read_bytes())
    (folder / "pid").write_text(str(os.getpid()))
    description.unlink()
    kept = {name: value for name, value in os.environ.items() if launch["fills_in"] or name in PANE_VARIABLES}
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvpe(launch["argv"][0], launch["argv"], kept | launch["env"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
