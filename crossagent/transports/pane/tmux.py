"""Runs tmux directly, for each command that needs a timeout or standard input. libtmux offers neither."""

import contextlib
import re
import secrets
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crossagent.agents.terminal.keys import ENTER
from crossagent.agents.terminal.screen import Screen
from crossagent.errors import CrossagentError
from crossagent.transports.base import Unreachable

TIMEOUT_SECONDS = 5
# The pane options that we set. pane_lock.py, driving.py and launching.py explain them.
CLAIM = "@crossagent_claim"
DRIVES = "@crossagent_drives"
DRIVER = "@crossagent_driver"
STARTED = "@crossagent_started"
# The separators are random, because a path or a title may hold any fixed one.
_FIELD = f"<{secrets.token_hex(4)}>"
_RECORD = f"<{secrets.token_hex(4)}>"
_PANE = (
    "#{pane_id}",
    "#{pane_pid}",
    "#{pid}-#{start_time}",
    "#{window_id}",
    "#{session_name}:#{window_index}",
    f"#{{{CLAIM}}}",
    f"#{{{DRIVES}}}",
    f"#{{{STARTED}}}",
    f"#{{{DRIVER}}}",
)
_CAPTURE = (
    *_PANE,
    "#{pane_current_command}",
    "#{||:#{pane_input_off},#{pane_dead}}",
    "#{?pane_in_mode,,#{bracket_paste_flag}}",  # empty before tmux 3.7
    "#{pane_synchronized}",
    "#{pane_title}",
    "#{cursor_x}",
    "#{cursor_y}",
    "#{cursor_flag}",
)
_GONE = re.compile("no (server|such|current)|error connecting|can't find|(server|has) exited|-permit-")
_DENIED = re.compile("Operation not permitted|Permission denied|access not allowed")
_PANES_PER_CALL = 25  # tmux refuses a command line over 16 KB
_MAX_ARGUMENT = 120  # a longer text goes through a file, as others can read a command line


class TmuxGone(Unreachable):
    """The server or the pane is not there, or not as it was seen."""


@dataclass(frozen=True)
class Pane:
    """A pane as tmux lists it, with the values of our pane options."""

    id: str
    pid: int
    server: str
    window_id: str
    window: str
    claim: str
    drives: str
    started: str = ""
    driver: str = ""


@dataclass(frozen=True)
class Capture:
    """A pane and its screen, seen in one instant."""

    pane: Pane
    command: str
    input_off: bool
    unbracketed: bool  # the program is known to take a paste as typed keys
    synchronised: bool
    screen: Screen


@dataclass(frozen=True)
class Tmux:
    """The tmux server at one socket."""

    socket: str

    def run(self, *args: str, stdin: str = "", files: Sequence[int] = ()) -> str:
        """Run a tmux command and return its output. `files` are descriptors that tmux inherits."""
        try:
            with _readable(stdin) as source:
                done = subprocess.run(
                    ["tmux", "-u", "-S", self.socket, *args],
                    stdin=source,
                    pass_fds=files,
                    capture_output=True,
                    timeout=TIMEOUT_SECONDS,
                    check=False,
                )
        except FileNotFoundError as error:
            raise Unreachable("tmux is not on PATH. Install tmux 3.3 or later.") from error
        except subprocess.TimeoutExpired as error:
            raise CrossagentError(
                f"tmux at {self.socket} did not answer in {TIMEOUT_SECONDS} s. Resume or restart it."
            ) from error
        if done.returncode:
            said = " ".join(done.stderr.decode(errors="replace").split())
            if _DENIED.search(said):
                raise Unreachable(
                    f"Access to tmux's socket is denied ({said}), as in an agent's sandbox. "
                    "Use crossagent's MCP tools, which run outside it, or a shell of your own."
                )
            kind = TmuxGone if _GONE.search(said) else CrossagentError
            raise kind(f"tmux said: {said}. Check that it runs and that the pane is open.")
        return done.stdout.decode(errors="replace")

    def panes(self) -> list[Pane]:
        rows = self.run("list-panes", "-a", "-F", _RECORD + _FIELD.join(_PANE)).split(_RECORD)[1:]
        panes = [_parse_pane(row.removesuffix("\n").split(_FIELD)) for row in rows]
        return list({pane.id: pane for pane in panes}.values())  # a linked window is listed once a session

    def look(self, pane: str) -> Capture | None:
        """Capture a pane, or return None if it has closed."""
        captures = self._look([pane])
        return captures[0] if captures else None

    def look_at_all(self, panes: Sequence[str]) -> dict[str, Capture]:
        """Capture several panes, in as few tmux calls as possible. One that has closed is left out."""
        captures: list[Capture] = []
        for start in range(0, len(panes), _PANES_PER_CALL):
            some = panes[start : start + _PANES_PER_CALL]
            captures += self._look(some) or filter(None, map(self.look, some))
        return {capture.pane.id: capture for capture in captures}

    def _look(self, panes: Sequence[str]) -> list[Capture]:
        """Capture these panes in one tmux call. If one of them has closed, return none."""
        facts = _RECORD + _FIELD.join(_CAPTURE) + _FIELD
        commands: list[Sequence[str]] = []
        for pane in panes:
            commands += [("display-message", "-pt", pane, facts), ("capture-pane", "-ept", pane)]
        try:
            return [
                _parse_capture(row.split(_FIELD))
                for row in self.run(*_in_a_row(*commands)).split(_RECORD)[1:]
            ]
        except TmuxGone:
            return []

    def scrollback(self, pane: str, lines: int) -> str:
        return self.run("capture-pane", "-pJt", pane, "-S", str(-lines))

    def paste(self, capture: Capture, claim: str, texts: Sequence[str], after_each: str = "") -> bool:
        """Paste each text in brackets, and press the key `after_each`.

        Return False if the pane had changed.
        """
        return self._paste(capture, claim, texts, "-dpr", after_each)

    def press(self, capture: Capture, claim: str, keys: str) -> bool:
        """Type these bytes into this pane alone. Return False if the pane had changed since the capture."""
        if keys == ENTER:  # a pasted newline arrives as Enter, and never reaches synchronised panes
            return self._paste(capture, claim, ["\n"], "-d")
        return self._if_unchanged(capture, claim, _alone(capture, [_keys(capture, keys)]))

    def _paste(
        self, capture: Capture, claim: str, texts: Sequence[str], flags: str, after_each: str = ""
    ) -> bool:
        """Paste each text with these flags of `paste-buffer`. Return False if the pane had changed."""
        buffers = {f"crossagent-{secrets.token_hex(4)}": text for text in texts}
        pastes: list[Sequence[str]] = [
            ("paste-buffer", flags, "-b", name, "-t", capture.pane.id) for name in buffers
        ]
        if after_each:
            pastes = _alone(
                capture, [step for paste in pastes for step in (paste, _keys(capture, after_each))]
            )
        return self._if_unchanged(capture, claim, pastes, buffers)

    def _if_unchanged(
        self,
        capture: Capture,
        claim: str,
        keys: Sequence[Sequence[str]],
        buffers: dict[str, str] | None = None,
    ) -> bool:
        """Send keys and replace the pane's claim in one step, only if the pane is still as it was seen.

        tmux runs a command list with nothing in between, so of two senders with one capture, one succeeds.
        The keys are not in a branch of the `if-shell`, because tmux never frees a branch that it has run.
        """
        pane = capture.pane
        permit = f"crossagent-permit-{secrets.token_hex(4)}"  # a buffer that is deleted if the pane changed
        texts = [(permit, "yes"), *(buffers or {}).items()]
        now = f"#{{pid}}-#{{start_time}} #{{pane_pid}} #{{{CLAIM}}} #{{pane_current_command}}"
        then = _in_format(f"{pane.server} {pane.pid} {pane.claim} {capture.command}")
        cursor = f"{capture.screen.cursor_x}x{capture.screen.cursor_y}"  # a dialog that opens moves it
        has_changed = f"#{{!=:{now} #{{cursor_x}}x#{{cursor_y}},{then} {cursor}}}"
        commands = _in_a_row(
            (
                "if-shell",
                "-Ft",
                pane.id,
                has_changed,
                " ; ".join(f"delete-buffer -b {name}" for name, _ in texts),
            ),
            ("delete-buffer", "-b", permit),  # if it is gone, this fails, which ends the list
            ("set-option", "-pt", pane.id, CLAIM, claim or "none"),
            ("copy-mode", "-qt", pane.id),  # in copy mode a paste loses its brackets
            *keys,
        )
        with contextlib.suppress(TmuxGone), contextlib.ExitStack() as stack:
            # Only the last text can come on standard input, and only a short one as an argument.
            others = texts[: -1 if buffers else None]
            files = {
                name: stack.enter_context(_readable(text))
                for name, text in others
                if len(text) > _MAX_ARGUMENT
            }
            fill: list[Sequence[str]] = [
                ("load-buffer", "-b", name, f"/dev/fd/{fd}") for name, fd in files.items()
            ]
            fill += [("set-buffer", "-b", name, "--", text) for name, text in others if name not in files]
            fill += [("load-buffer", "-b", texts[-1][0], "-")] if buffers else []
            self.run(
                *_in_a_row(*fill), *commands, stdin=texts[-1][1] if buffers else "", files=[*files.values()]
            )
            return True
        return False

    def show_message(self, text: str) -> None:
        """Show a line on each terminal that is attached."""
        literal = text.replace("#", "##").replace("%", "%%") + " "
        for client in self.run("list-clients", "-F", "#{client_name}").split():
            self.run("display-message", "-c", client, "-d", "15000", "--", literal)

    def show(self, pane: str) -> None:
        """Select a pane and its window, and switch the attached terminal to them."""
        self.run(*_in_a_row(("select-window", "-t", pane), ("select-pane", "-t", pane)))
        if self.run("list-clients").strip():
            self.run("switch-client", "-t", pane)


@contextlib.contextmanager
def _readable(text: str) -> Iterator[int]:
    """Yield a descriptor from which tmux can read the text.

    It is a file, because tmux would paste half the text if we were killed while writing to a pipe.
    """
    with contextlib.ExitStack() as stack:
        source = subprocess.DEVNULL
        if text:
            try:
                source = stack.enter_context(tempfile.TemporaryFile()).fileno()
                with open(source, "wb", closefd=False) as file:
                    file.write(text.encode())
                    file.seek(0)
            except OSError as error:
                raise CrossagentError(f"Cannot write a temporary file: {error}. Free some space.") from error
        yield source


def _keys(capture: Capture, keys: str) -> Sequence[str]:
    """Return the command that types these bytes. A paste would not do: tmux 3.7 escapes controls in one."""
    return ("send-keys", "-Ht", capture.pane.id, *keys.encode().hex(" ").split())


def _alone(capture: Capture, commands: list[Sequence[str]]) -> list[Sequence[str]]:
    """Wrap commands so that their keys do not reach the panes that are synchronised with this one."""
    if not capture.synchronised:
        return commands
    leave = ("set-option", "-pt", capture.pane.id, "synchronize-panes", "off")
    return [leave, *commands, ("set-option", "-put", capture.pane.id, "synchronize-panes")]


def _in_a_row(*commands: Sequence[str]) -> list[str]:
    """Join commands into one list. Each semicolon ends a word, as tmux 3.3 leaks one that stands alone."""
    return [word for *words, last in commands for word in (*words, f"{last};")]


def _in_format(text: str) -> str:
    """Escape text for use inside a tmux format."""
    return re.sub(r"[#,}]", r"#\g<0>", text)


def _parse_pane(fields: list[str]) -> Pane:
    return Pane(fields[0], int(fields[1]), *fields[2 : len(_PANE)])


def _parse_capture(fields: list[str]) -> Capture:
    command, input_off, brackets, synchronised, title, x, y, visible, styled = fields[len(_PANE) :]
    screen = Screen(styled[1:-1], title, int(x), int(y), visible == "1")
    return Capture(
        _parse_pane(fields), command, input_off == "1", brackets == "0", synchronised == "1", screen
    )
