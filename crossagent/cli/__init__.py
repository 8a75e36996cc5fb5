"""The command-line front."""

import io
import os
import signal
import sys

from crossagent.cli import reports
from crossagent.cli.calls import diff_of
from crossagent.cli.output import say
from crossagent.errors import CrossagentError

ERROR_STATUS = 2


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a review may hold what the locale cannot
    try:
        _run(sys.argv[1:])
    except CrossagentError as error:
        say(f"crossagent: {error}", err=True)
        sys.exit(ERROR_STATUS)
    except KeyboardInterrupt:
        sys.exit(130)


def _run(words: list[str]) -> None:
    """Hooks and scripts run `check` and `findings` often, so their usual forms do not wait for typer."""
    match words:
        case ["check", *flags] if {*flags} <= {"--staged", "--json"}:
            _be_a_plain_filter()
            sys.exit(reports.check(diff_of(True, "--staged" in flags, None), "--json" in flags))
        case ["findings", *flags] if {*flags} <= {"--json"}:
            _be_a_plain_filter()
            reports.findings("--json" in flags)
        case _:
            from crossagent.cli.app import app

            app(words, prog_name="crossagent")


def _be_a_plain_filter() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `| head` ends it with no traceback
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # else pydantic reads every installed package's metadata
