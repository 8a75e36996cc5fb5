"""Reads Gemini CLI's screen.

Its cursor is in the input only while the pane has the focus, and past prompts are drawn like the input. So
the input is known by its place: it is the last prompt on the screen, and only the footer follows it.
"""

import contextlib
import os
import re
import termios
import time
from dataclasses import replace
from itertools import takewhile

from crossagent.agents import base
from crossagent.agents.base import Reading
from crossagent.agents.gemini.settings import project_folder
from crossagent.panes.processes import Process
from crossagent.panes.screen import Screen

_MARGIN = 3  # " > " on the input's first row, and spaces on the others
_ROWS_BELOW_STATUS = 4  # at most: a rule, the mode, a blank row and a summary of the context
_PROMPT = re.compile(r" [>*!]( |$)")
_PLACEHOLDER = re.compile(r"Type your message or @path/to/file|Press '\w+' for \w+ mode\.")
# The model's text is indented, so it matches none of these three.
_DIALOG = re.compile(r"^│ +● +\d+\. |^│.*([Ee]sc to|Enter to)", re.MULTILINE)
_KEYS_GO_ELSEWHERE = re.compile(r"^│.*(\(Focused\)|to unfocus\))|^In Copy Mode\.", re.MULTILINE)
_SPEECH = re.compile(r"^(✦| >) ", re.MULTILINE)
_AT_WORK = re.compile(r"[⠁-⣿] |\(esc to cancel|Executing Hook|Shell awaiting input")
_IN_EDITOR = Reading("blocked", "it waits for an external editor, which a person must close")
_NOT_IN_INPUT = Reading("blocked", "its input does not have the keys, which a person must give back")


def read_screen(process: Process, screen: Screen) -> Reading:
    if screen.title.startswith("✋"):
        return base.DIALOG
    title_says_busy = screen.title.startswith(("✦", "⏲"))
    box = _input_box(screen.rows)
    if not box:
        if _DIALOG.search(_since_last_speech(screen.rows)):
            return base.DIALOG
        if title_says_busy:
            return base.BUSY
        return base.starting_or_unknown(process, "no input box above the footer")

    has_cursor = screen.cursor_y in box and screen.cursor_x >= _MARGIN
    above = screen.rows[: max(box.start - 1, 0)]
    if not has_cursor and _KEYS_GO_ELSEWHERE.search(screen.text):
        return _NOT_IN_INPUT
    if not has_cursor and _DIALOG.search(_since_last_speech(above)):
        return base.DIALOG  # with `ui.collapseDrawerDuringApproval` off, the input stays below it
    # A change of width can leave the title at "Working", so it counts only where the status is out of sight.
    status, may_be_cut = _status(above)
    if _AT_WORK.search(status) or (title_says_busy and may_be_cut):
        return base.BUSY
    if screen.rows[box.start].startswith(" !"):
        return base.SHELL_MODE
    if not _shows_placeholder(screen, box, has_cursor):
        return replace(base.DRAFT, draft=_text_in(screen, box))
    if not _takes_pastes(process, screen):
        return base.STARTING
    return _IN_EDITOR if _has_let_go_of_terminal(process) else base.IDLE


def _input_box(rows: list[str]) -> range | None:
    """The rows of the input's text. Its edges are half blocks, rules or blank rows, by the look."""
    top = next((n for n in reversed(range(len(rows))) if _PROMPT.match(rows[n])), None)
    if top is None:
        return None
    stop = next((n for n in range(top + 1, len(rows)) if rows[n][:_MARGIN].strip()), len(rows))
    has_edge = stop < len(rows) and rows[stop].startswith(("▀", "─"))
    footer = rows[stop + has_edge :]
    if any(row[:1].strip() for row in footer):  # a reply, a dialog or the status follows a past prompt
        return None
    if has_edge:
        return range(top, stop)
    blank_rows = 1 if footer else 2  # its lower edge, and the row that it leaves free below itself
    last_text = max(n for n in range(top, stop) if rows[n])
    return range(top, max(stop - blank_rows, last_text + 1))


def _text_in(screen: Screen, box: range) -> str:
    return "\n".join(row[_MARGIN:] for row in screen.rows[box.start : box.stop])


def _shows_placeholder(screen: Screen, box: range, has_cursor: bool) -> bool:
    """It begins with two spaces, which are trimmed from a past prompt. A typed `@path` has its own colour."""
    text = _text_in(screen, box)
    if has_cursor and (screen.cursor_x, screen.cursor_y) != (_MARGIN, box.start):
        return False
    is_typed = re.search(r"or \x1b\[[\d;]*m@path", screen.styled.split("\n")[box.start])
    return text.startswith("  ") and not is_typed and bool(_PLACEHOLDER.fullmatch(" ".join(text.split())))


def _status(above: list[str]) -> tuple[str, bool]:
    """The text between the conversation and the input, and whether the pane may be too low for all of it."""
    # Blank rows may stand below the status's rule, and always one above the status.
    rule = next((n for n in reversed(range(len(above))) if above[n].startswith("─")), len(above))
    if _SPEECH.search("\n".join(above[rule:])):
        rule = len(above)
    over_rule = [*takewhile(bool, reversed(above[:rule]))]
    words = " ".join([*reversed(over_rule), *above[rule:]]).split()
    return " ".join(words), len(over_rule) == rule or len(above) <= _ROWS_BELOW_STATUS


def _since_last_speech(rows: list[str]) -> str:
    return _SPEECH.split("\n".join(rows))[-1]


def _has_let_go_of_terminal(process: Process) -> bool:
    """An editor in a window of its own leaves the screen as it was, and the terminal reading whole lines."""
    with contextlib.suppress(OSError, termios.error):
        terminal = os.open(process.terminal() or "", os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            _, _, _, local_modes, *_ = termios.tcgetattr(terminal)
            return bool(local_modes & termios.ICANON)
        finally:
            os.close(terminal)
    return False


def _takes_pastes(process: Process, screen: Screen) -> bool:
    """The input is drawn before it takes a paste. The banner comes after, but may be off or scrolled away."""
    if process.age() > base.START_SECONDS or re.search(r"Gemini\s+CLI\s+v|Tips for getting", screen.text):
        return True
    folder = project_folder(process)
    with contextlib.suppress(OSError):
        prompts = folder and (folder / "logs.json").stat()
        return bool(
            prompts and prompts.st_size > len("[]") and prompts.st_mtime > time.time() - process.age()
        )
    return False
