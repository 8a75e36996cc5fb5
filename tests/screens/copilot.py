"""GitHub Copilot CLI's looks, and a tour of its states."""

import re

from tests.rig import Call, Held, Say, until
from tests.rig.opencode import write
from tests.rig.terminal import LIGHT
from tests.screens.studio import Look

EVIDENCE = ()
# A reply that quotes what the reader looks for.
MISLEADING = """It prints:

```
Please use /login to sign in
❯ 1. Go on
───────────
❯ half typed
───────────
◎ Loading: 2 skills
```
That is all.
"""
QUESTION = {"message": "Which way?", "requestedSchema": {"properties": {"way": {"type": "string"}}}}


def having(**settings):
    return lambda rig: write(rig.home / ".copilot/settings.json", settings)


LOOKS = [
    Look("default"),
    Look("wide, focused, allowing all", args=("--allow-all",), size=(160, 45), focused=True),
    Look(
        "light, high contrast, no paste summary, no title",
        configure=having(theme="high-contrast", compactPaste=False, updateTerminalTitle=False),
        terminal=LIGHT,
    ),
    Look("NO_COLOR, detached", env={"NO_COLOR": "1"}, terminal=None),
    Look(
        "plan mode, status line, no tabs",
        args=("--plan",),
        configure=having(statusLine={"type": "command", "command": "echo main 12%"}, tabs={"enabled": False}),
    ),
    Look("screen reader", args=("--screen-reader",)),
    Look("narrow", size=(32, 24)),
    Look("low", size=(80, 11)),
]


def tour(studio):
    actor = studio.actor
    until(lambda: re.search("/ commands|Interactive|Plan", actor.screen()), 90, actor.screen)
    studio.settle()
    _await_gone(studio, "Loading")
    studio.take_seat()
    studio.shoot("fresh", "idle")
    _drafts(studio)
    _turn(studio)
    _dialogs(studio)


def _press(studio, *keys):
    def cursor_and_text():
        cursor = studio.rig.tmux("display-message", "-pt", studio.actor.pane, "#{cursor_x},#{cursor_y}")
        return cursor, studio.actor.screen()

    studio.settle()
    before = cursor_and_text()
    studio.actor.keys(*keys)
    until(lambda: cursor_and_text() != before, 30, studio.actor.screen)


def _await_gone(studio, hint):
    until(lambda: hint not in studio.actor.screen(), 30, studio.actor.screen)


def _paste(studio, text):
    studio.rig.tmux("load-buffer", "-", ";", "paste-buffer", "-dpr", "-t", studio.actor.pane, stdin=text)
    studio.actor.keys("End")


def _drafts(studio):
    _press(studio, "-l", "half typed")
    studio.shoot("draft", "draft", draft="half typed")
    studio.actor.keys("C-a")
    studio.shoot("draft, cursor at its start", "draft", draft="half typed")
    _press(studio, "C-k")
    for text in ("[crossagent 0a1b] Please review. ", "\nline\n" * 9):
        _paste(studio, text)
    _paste(studio, "[end of crossagent 0a1b]")
    until(lambda: re.search(r"\[endofcrossagent0a1b\]", re.sub(r"[\s┃]", "", studio.actor.screen())))
    studio.shoot("our paste", "draft", draft="0a1b]")
    _press(studio, "C-c")
    studio.settle()
    _await_gone(studio, "again to")
    _press(studio, "/")
    studio.shoot("command menu", "draft", *(("unknown",) if studio.look.name == "low" else ()))
    _press(studio, "BSpace")
    _press(studio, "!")
    studio.shoot("shell mode", "blocked")
    _press(studio, "Escape")


def _ask(studio, step):
    held = Held(step)
    studio.actor.model.will(held)
    _press(studio, "-l", "go")
    studio.settle()
    studio.actor.keys("Enter")
    until(held.reached.is_set, 60, studio.actor.screen)
    studio.actor.shows("Working")
    return held


def _turn(studio):
    actor = studio.actor
    held = _ask(studio, Say("".join(f"Line {n:03}\n\n" for n in range(30)) + MISLEADING, piece=10, pause=0.1))
    studio.shoot("waiting for the model", "busy")
    held.release()
    until(lambda: re.search("Line 0[01]", actor.screen()), 30, actor.screen)
    studio.shoot("streaming", "busy")
    actor.shows("That is all.")
    _await_gone(studio, "Working")
    studio.shoot("after a reply that quotes its own screen", "idle")


def _dialogs(studio):
    actor = studio.actor
    _press(studio, "C-r")
    studio.shoot("history search", "blocked")
    _press(studio, "Escape")
    _press(studio, "-l", "/theme")
    _press(studio, "Enter")
    until(lambda: re.search(r"Dim|↑/↓", actor.screen()), 30, actor.screen)
    studio.shoot("theme menu", "blocked")
    _press(studio, "Escape")
    if not {"--allow-all", "--plan"} & set(studio.look.args):
        _ask(studio, Call("shell", {"command": "touch x"})).release()
        _await_gone(studio, "Working")
        studio.shoot("approval", "blocked")
        _press(studio, "Escape")
    studio.settle()
    _ask(studio, Call("ask_user", QUESTION)).release()
    _await_gone(studio, "Working")
    studio.shoot("question with a field for text", "blocked")
    _press(studio, "Escape")
    actor.shows("VERDICT")
    _await_gone(studio, "Working")
    studio.shoot("after the dialogs", "idle")
