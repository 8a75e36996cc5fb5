"""Where Gemini CLI keeps its files, and what the user has set in them."""

import contextlib
import json
from pathlib import Path

from crossagent.panes.processes import Process


def home(process: Process) -> Path:
    return process.folder("GEMINI_CLI_HOME", "")


def project_folder(process: Process) -> Path | None:
    folder, cwd = home(process) / ".gemini", str(process.cwd)
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        projects = json.loads((folder / "projects.json").read_bytes())["projects"]
        return folder / "tmp" / str(projects.get(cwd) or projects[cwd.lower()])  # lower case on macOS
    return None
