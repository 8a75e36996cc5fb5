"""Gemini CLI's looks, and a tour of its states."""

import re
import time

from tests.rig import Call, Held, Say, until
from tests.rig.gemini import set_up
from tests.rig.terminal import LIGHT
from tests.screens.studio import Look

EVIDENCE = ()
PLACEHOLDER = "Type your message or @path/to/file"
PASTE = "[crossagent 0a1b] Please review. @/tmp/crossagent-0a1b-1.md"
MISLEADING = f"""Allow once? Enter to select, Esc to cancel.

---

│ ● 1. Allow once

>   {PLACEHOLDER}

⠦ Thinking... (esc to cancel, 2s)"""
FEW_COLOURS = {"COLORTERM": ""}


def ui(vim=False, **values):
    def configure(rig):
        set_up(rig.home / ".gemini/settings.json", ui=values, general={"vimMode": vim})

    return configure


LOOKS = [
    Look("default"),
    Look("focused, light", configure=ui(theme="GitHub", loadingPhrases="all"), terminal=LIGHT, focused=True),
    Look("detached", configure=ui(escapePastedAtSymbols=True), terminal=None, size=(160, 45)),
    Look("256 colours, no footer", env=FEW_COLOURS, configure=ui(hideFooter=True, hideWindowTitle=True)),
    Look("NO_COLOR", env={"NO_COLOR": "1"}, configure=ui(showStatusInTitle=True)),
    Look("no background, fixed title", configure=ui(useBackgroundColor=False, dynamicWindowTitle=False)),
    Look(
        "alternate buffer, 256 colours, bare",
        env=FEW_COLOURS,
        configure=ui(
            useAlternateBuffer=True,
            incrementalRendering=False,
            showCompatibilityWarnings=False,
            hideFooter=True,
            hideBanner=True,
            showSpinner=False,
            dynamicWindowTitle=False,
        ),
    ),
    Look("terminal buffer", configure=ui(terminalBuffer=True, theme="Dracula", footer={"showLabels": False})),
    Look("vim, ANSI", configure=ui(vim=True, theme="ANSI", hideContextSummary=True)),
    Look(
        "input under dialogs",
        configure=ui(collapseDrawerDuringApproval=False, hideWindowTitle=True),
        size=(80, 30),
    ),
    Look("yolo, half a window", args=("--yolo",), configure=ui(loadingPhrases="witty"), size=(40, 24)),
    Look("tiny", size=(40, 10)),
    Look("screen reader", args=("--screen-reader",)),
]


def tour(studio):
    actor, model = studio.actor, studio.actor.model

    def shoot(scene, *states, draft=None):
        studio.take_seat()  # a key gives it the focus back
        studio.settle()
        studio.shoot(scene, *states, draft=draft)

    until(lambda: shows_placeholder(actor), 90, actor.screen)
    actor.await_rest()
    shoot("fresh", "idle")

    actor.type("hello")
    shoot("draft", "draft", draft="hello")
    actor.keys("Home")
    shoot("draft, at Home", "draft", draft="hello")
    actor.keys("C-k", "C-j", "C-j")
    shoot("draft of blank lines", "draft")
    actor.keys("BSpace", "BSpace")
    paste(actor, PLACEHOLDER)
    actor.keys("Home")
    shoot("draft like the placeholder", "draft", draft="Type your message")
    actor.keys("C-k")
    paste(actor, PASTE)
    shoot("our paste", "draft", draft="[crossagent 0a1b] Please review.")
    actor.keys("C-u")
    studio.settle()

    held = Held(slow := Say("Streaming words.\n\n" + MISLEADING, piece=20, pause=0.4))
    model.will(held)
    actor.enter("think")
    until(held.reached.is_set, 30, actor.screen)
    shoot("waiting", "busy")
    held.release()
    time.sleep(slow.pause)  # for the first piece, which a low pane does not show
    studio.shoot("streaming", "busy")
    until(lambda: slow.sent_at)
    actor.await_rest()
    shoot("after a misleading reply", "idle")

    if "--yolo" not in studio.look.args:
        model.will(Call("shell", {"command": "touch new.txt"}))
        actor.enter("write")
        actor.shows("suggest changes")
        shoot("permission", "blocked")
        actor.keys("Escape")
        actor.await_rest()
        shoot("after a refusal", "idle")

    actor.enter("/model")
    until(lambda: not shows_placeholder(actor) and "Esc to" in actor.screen(), 30, actor.screen)
    shoot("model menu", "blocked")
    actor.keys("Escape")
    actor.await_rest()

    actor.keys("C-r")
    actor.shows("(r:)")
    shoot("history search", "blocked", "unknown")
    if "vim" in studio.look.name:  # where Esc only changes the mode
        actor.keys("Tab", "C-u")
    else:
        actor.keys("Escape")
    actor.await_rest()

    actor.keys("!")
    shoot("shell mode", "blocked")
    actor.keys("!")
    actor.await_rest()

    actor.keys("Tab", "Tab")
    shoot("details hidden", "idle")
    model.will(held := Held(Say("Fine.")))
    actor.enter("again")
    until(held.reached.is_set, 30, actor.screen)
    shoot("details hidden, waiting", "busy")
    held.release()
    actor.await_rest()
    studio.take_seat()


def shows_placeholder(actor):
    return re.search(r"^ ?[>*] +Type your message|for NORMAL mode", actor.screen(), re.MULTILINE)


def paste(actor, text):
    """For a text that the screen may wrap, or may show already."""
    actor.rig.tmux("set-buffer", text, ";", "paste-buffer", "-dpt", actor.pane)
