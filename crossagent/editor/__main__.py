"""The host process: `python -I -m crossagent.editor RPLUGIN_FILE`, started by lua/crossagent/host.lua."""

import contextlib
import sys

import pynvim

# pynvim would hold back a failed import and report it with every message, as a traceback.
import crossagent.editor.plugin  # noqa: F401

if __name__ == "__main__":
    # start_host() would also load this file as a plugin.
    with contextlib.suppress(EOFError):
        pynvim.Host(pynvim.Nvim.from_session(pynvim.stdio_session())).start(sys.argv[1:])
