"""The `crossagent` command."""

import sys


def main() -> None:
    if sys.argv[1:] == ["serve"]:  # an agent is waiting, so skip loading the command line
        from crossagent.server.tools import serve

        serve()
    else:
        from crossagent.cli import run

        run()


if __name__ == "__main__":
    main()
