"""Codex CLI's looks, and a tour of its states."""

import re

from tests.rig import Call, Held, Say, until
from tests.rig.codex import PLACEHOLDER, add_settings
from tests.rig.terminal import LIGHT
from tests.screens.studio import Look

EVIDENCE = ()
NONCE = "0123456789ab"
MISLEADING = f"""Working (3s • esc to interrupt)

› 1. Yes, proceed
› {PLACEHOLDER}
────────────────────
Press enter to confirm or esc to cancel
? for shortcuts · esc to interrupt"""
EDITOR = "sh -c 'until [ -e ~/saved ]; do sleep 0.1; done' editor"  # silent, like one in its own window


def tui(settings, top=""):
    return lambda rig: add_settings(rig, f"[tui]\n{settings}", top)


def styled_window(rig):
    rig.tmux("set-option", "-g", "window-style", "bg=#1e1e2e,fg=#dddddd")


def look(name, env=None, **more):
    return Look(name, {"EDITOR": EDITOR, **(env or {})}, **more)


NO_TITLE = "terminal_title = []\n"
LOOKS = [
    look("default"),
    look("detached", terminal=None),
    look("no title", configure=tui(NO_TITLE)),
    look("light, focused, wide", terminal=LIGHT, focused=True, size=(160, 45), configure=tui(NO_TITLE)),
    look("window-style, no daemon", terminal=None, configure=styled_window, args=("--no-daemon",)),
    look("NO_COLOR", {"NO_COLOR": "1"}, configure=tui(NO_TITLE)),
    look("ultra", args=("-m", "gpt-6.3-astra"), configure=tui("", 'model_reasoning_effort = "ultra"')),
    look("inline", args=("--no-alt-screen",), configure=tui(NO_TITLE)),
    look("vim, no animations", configure=tui("vim_mode_default = true\nanimations = false")),
    look(
        "no status line, another interrupt key",
        configure=tui(f'{NO_TITLE}status_line = []\nkeymap.chat.interrupt_turn = "f12"'),
    ),
    look(
        "own title and status line, narrow",
        size=(120, 30),
        configure=tui(
            'terminal_title = ["project", "session-id", "spinner"]\nstatus_line = ["git-branch"]\n'
            'max_conversation_width = 60\ntheme = "dracula"'
        ),
    ),
    look(
        "raw output, 16 colours",
        {"COLORTERM": "", "TERM": "screen"},
        configure=tui(f"{NO_TITLE}raw_output_mode = true\nfullscreen_transcript = false"),
    ),
    look("40x24", size=(40, 24), configure=tui(NO_TITLE)),
    look("80x11, detached", size=(80, 11), terminal=None, configure=tui(NO_TITLE)),
    look("40x10", size=(40, 10)),
]


def tour(studio):
    actor = studio.actor
    until(lambda: PLACEHOLDER in actor.screen() and "⚠" in actor.screen(), 90, actor.screen)
    studio.take_seat()
    studio.shoot("fresh", "idle")
    _drafts(studio)
    _turn(studio)
    _dialogs(studio)


def _paste(studio, text):
    studio.rig.tmux("set-buffer", "--", text, ";", "paste-buffer", "-dpr", "-t", studio.actor.pane)
    _await_gone(studio, PLACEHOLDER, last_rows=5)
    studio.settle()


def _await_gone(studio, text, last_rows):
    screen = studio.actor.screen
    until(lambda: text not in "\n".join(screen().rstrip().splitlines()[-last_rows:]), 30, screen)


def _leave(studio, key):
    studio.actor.keys(key)
    studio.actor.shows(PLACEHOLDER)
    studio.settle()


def _drafts(studio):
    actor = studio.actor
    _paste(studio, "half typed")
    actor.keys("Home")
    studio.shoot("draft, cursor at its start", "draft", draft="half typed")
    _leave(studio, "C-c")
    _paste(studio, "\n" * 60)
    studio.shoot("blank lines that scroll", "draft")
    actor.keys(*["Up"] * 55)
    studio.shoot("blank lines, cursor on the first row", "draft")
    _leave(studio, "C-c")
    studio.rig.tmux("set-buffer", PLACEHOLDER, ";", "paste-buffer", "-dpr", "-t", actor.pane)
    actor.keys("Home")
    studio.shoot("draft that equals the placeholder", "draft", draft=PLACEHOLDER)
    _leave(studio, "C-c")
    ending = f"[end of crossagent {NONCE}]"
    _paste(studio, f"[crossagent {NONCE}] Please review.\n" + "› a line\n\n" * 30 + ending)
    studio.shoot("our paste", "draft", draft=ending)
    _leave(studio, "C-c")
    actor.keys("!")
    _await_gone(studio, PLACEHOLDER, last_rows=5)
    studio.shoot("shell mode", "blocked")
    _leave(studio, "BSpace")


def _turn(studio):
    actor = studio.actor
    lines = "".join(f"Line {n:03}\n\n" for n in range(30))
    held = Held(Say(lines, piece=10, pause=0.1))
    actor.model.will(held, Say(MISLEADING))
    actor.enter("own work")
    until(held.reached.is_set, 30, actor.screen)
    actor.shows("Working")
    studio.shoot("waiting for the model", "busy")
    held.release()
    until(lambda: re.search("Line 0[01]", actor.screen()), 30, actor.screen)
    studio.shoot("streaming", "busy")
    actor.shows("Line 029")
    studio.settle()
    actor.enter("quote")
    until(lambda: len(actor.model.asks) == 2, 30, actor.screen)
    actor.shows("Worked for")
    studio.shoot("after a reply that quotes its own screen", "idle")


def _dialogs(studio):
    actor = studio.actor
    actor.keys("C-r")
    actor.shows("reverse-i-search")
    studio.shoot("history search", "blocked")
    actor.keys("own")
    studio.shoot("history search with a match", "blocked")
    _leave(studio, "C-c")
    actor.keys("C-g")
    actor.shows("Save and close")
    studio.shoot("external editor", "blocked")
    (studio.rig.home / "saved").touch()
    _await_gone(studio, "Save and close", last_rows=5)
    studio.settle()
    actor.enter("/model")
    until(lambda: re.search(r"› \d\. (?!Yes, proceed)", actor.screen()), 30, actor.screen)
    studio.shoot("model menu", "blocked")
    _leave(studio, "Escape")
    if studio.look.size[0] > 150:
        actor.enter("/diff")
        actor.shows("No changes")
        studio.shoot("sidebar with the focus", "blocked")
        actor.keys("C-x", "Left")
        studio.shoot("sidebar without the focus", "idle")
    escalated = {"command": "touch x", "sandbox_permissions": "require_escalated", "justification": "May I?"}
    actor.model.will(Call("shell", escalated))
    actor.enter("write")
    actor.shows("(y)")
    studio.shoot("approval", "blocked")
    _leave(studio, "Escape")
