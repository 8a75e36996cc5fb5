"""The `crossagent` command."""

import gc
import sys


def main() -> None:
    if sys.argv[1:] == ["serve"]:  # an agent is waiting, so skip loading the command line
        gc.disable()  # importing makes many objects and no garbage
        from crossagent.server.tools import serve

        gc.freeze()
        gc.enable()
        serve()
    else:
        from crossagent.cli import run

        run()


if __name__ == "__main__":
    main()
