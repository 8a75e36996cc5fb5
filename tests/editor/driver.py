"""A headless Neovim in a tmux pane, with a UI attached: tests type keys into it and read its screen."""

import contextlib
import itertools
import queue
import socket
import threading
from pathlib import Path

import msgpack
import psutil

from tests.rig import until

CHECKOUT = Path(__file__).resolve().parents[2]
VERSIONS = ("0.10", "0.12")
BLANK = (" ", 0)
_numbers = itertools.count()

# No provider and no manifest of remote plugins. The status line shows what `status()` says.
SETTINGS = """lua
vim.g.loaded_python3_provider, vim.g.loaded_remote_plugins = 0, 1
vim.o.swapfile, vim.o.shadafile, vim.o.shortmess = false, "NONE", vim.o.shortmess .. "I"
_G.pair_status = function()
return package.loaded["crossagent.host"] and require("crossagent").status() or "" end
vim.o.statusline = "%t [%{v:lua.pair_status()}]"
""".replace("\n", " ")


def executable(version):
    return str(CHECKOUT / f".tools/nvim-{version}/bin/nvim")


class Editor:
    """`plugin` goes on the runtime path. With None, Neovim has only the packages of the rig's home."""

    def __init__(
        self, rig, plugin=CHECKOUT, version="0.12", files=(), size=(100, 30), cwd=None, open_review=True
    ):
        commands = [
            SETTINGS,
            *([] if open_review else ["lua vim.g.crossagent = { open_review = false }"]),
            *([f"lua vim.opt.rtp:prepend([[{plugin}]])"] if plugin else []),
        ]
        address = rig.root / f"nvim-{next(_numbers)}"
        argv = [executable(version), "--headless", "--listen", str(address)]
        argv += [part for command in commands for part in ("--cmd", command)]
        where = [part for name, value in rig.env.items() for part in ("-e", f"{name}={value}")]
        where += ["-c", str(cwd or rig.repo), "-dP", "-F", "#{pane_id} #{pane_pid}"]
        self.pane, pid = rig.tmux("new-window", *where, *argv, *files).split()
        self.process = psutil.Process(int(pid))
        self._socket = socket.socket(socket.AF_UNIX)
        until(lambda: self._socket.connect_ex(str(address)) == 0)
        self._ids, self._responses = itertools.count(), queue.Queue()
        self._grid, self._screen, self._styles = [], "", {0: {}}
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.request("nvim_ui_attach", *size, {"ext_linegrid": True})

    def request(self, method, *args):
        self._socket.sendall(msgpack.packb([0, next(self._ids), method, args]))
        try:
            error, result = self._responses.get(timeout=60)
        except queue.Empty:
            raise TimeoutError(f"Neovim waits for a key:\n{self.screen()}") from None
        assert not error, error
        return result

    def lua(self, code, *args):
        return self.request("nvim_exec_lua", code, args)

    def keys(self, keys):
        self.request("nvim_input", keys)

    def screen(self):
        return self._screen

    def cells(self):
        """Each row's cells, as their text and the attributes of their highlight."""
        self.request("nvim_command", "redraw")
        self.lua("return 0")  # its answer follows what was drawn
        return [[(text, self._styles[0] | self._styles[style]) for text, style in row] for row in self._grid]

    def shows(self, *texts, seconds=30):
        until(lambda: all(text in self.screen() for text in texts), seconds, self.screen)

    def hides(self, text):
        until(lambda: text not in self.screen(), 30, self.screen)

    def row(self, text):
        """The number of the first screen row with this text."""
        self.shows(text)
        return next(number for number, row in enumerate(self.screen().split("\n")) if text in row)

    def lines(self):
        return self.request("nvim_buf_get_lines", 0, 0, -1, True)

    def host(self):
        """The host's process, if one runs."""
        for child in self.process.children():
            with contextlib.suppress(psutil.Error):
                if "crossagent.editor" in child.cmdline():
                    return child

    def _receive(self):
        with contextlib.suppress(ConnectionError):
            return self._socket.recv(65536)

    def _read(self):
        unpacker = msgpack.Unpacker(unicode_errors="replace")
        while data := self._receive():
            unpacker.feed(data)
            for message in unpacker:
                if message[0] == 1:
                    self._responses.put(message[2:])
                elif message[1] == "redraw":
                    for name, *calls in message[2]:
                        for call in calls:
                            self._draw(name, *call)

    def _draw(self, event, *args):
        if event == "grid_resize":
            self._grid = [[BLANK] * args[1] for _ in range(args[2])]
        elif event == "grid_clear":
            self._grid = [[BLANK] * len(row) for row in self._grid]
        elif event == "grid_line":
            _, row, column, cells, *_ = args
            drawn, style = [], 0
            for text, *rest in cells:
                style = rest[0] if rest else style
                drawn += [(text, style)] * (rest[1] if rest[1:] else 1)
            self._grid[row][column : column + len(drawn)] = drawn
        elif event == "hl_attr_define":
            self._styles[args[0]] = args[1]
        elif event == "default_colors_set":
            self._styles[0] = {"foreground": args[0], "background": args[1]}
        elif event == "grid_scroll":
            _, top, bottom, left, right, by, _ = args
            old = [row[left:right] for row in self._grid]
            for row in range(max(top, top - by), min(bottom, bottom - by)):
                self._grid[row][left:right] = old[row + by]
        elif event == "flush":
            self._screen = "\n".join("".join(text for text, _ in row).rstrip() for row in self._grid)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(psutil.Error):
            for process in (*self.process.children(), self.process):
                process.kill()
        self._reader.join(10)
        self._socket.close()
