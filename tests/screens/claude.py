"""Claude Code's looks, and the tour of its states."""

import json

from tests.rig import Call, Held, Say, until
from tests.rig.claude import READY, SUGGESTION, amend, bind
from tests.rig.terminal import LIGHT
from tests.screens.studio import Look

SESSION = ".claude/sessions/{pid}.json"
EVIDENCE = (SESSION, ".claude/settings.json")

EDITOR = {"EDITOR": "nvim --clean"}
SUGGESTS = {"CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "true"}
PLAIN = {"NO_COLOR": "1", **SUGGESTS}
NO_FOOTER_HINT = {"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1"}
STATUS_LINE = {"type": "command", "command": r"printf '\033[32m❯ main\033[0m\n──── $ 12%%'"}
MISLEADING = (
    "It prints:\n\n```\n────────\n❯\xa0\n────────\n❯ 1. Yes\n$\n```\n\n"
    "esc to interrupt, Esc to cancel. ? for shortcuts"
)
PASTE = f"[crossagent 0123456789ab] Do as this says: {'some/folder/' * 14} [end of crossagent 0123456789ab]"


def having(**settings):
    return lambda rig: amend(rig, **settings)


def rebound(rig):
    amend(rig, theme="dark-daltonized", showTurnDuration=False, spinnerTipsEnabled=False)
    bind(rig, {"enter": "chat:newline", "meta+enter": "chat:submit"})


LOOKS = [
    Look("default", EDITOR),
    Look("wide, focused, suggestions", SUGGESTS, size=(160, 45), focused=True),
    Look("light, status line", configure=having(theme="light", statusLine=STATUS_LINE), terminal=LIGHT),
    Look("inline, named", EDITOR, ("--name", "my work"), configure=having(tui="default")),
    Look("inline, low", size=(80, 11), configure=having(tui="default", theme="light-ansi"), focused=True),
    Look("no colour", PLAIN, focused=True),
    Look("no colour, no hint", PLAIN | NO_FOOTER_HINT, configure=having(statusLine=STATUS_LINE)),
    Look("no colour, vim", PLAIN, configure=having(editorMode="vim")),
    Look("vim, ansi, detached", configure=having(editorMode="vim", theme="dark-ansi"), terminal=None),
    Look("low", size=(80, 11), configure=having(statusLine=STATUS_LINE)),
    Look("narrow", args=("--permission-mode", "acceptEdits"), size=(39, 24)),
    Look("tiny", size=(40, 10), focused=True),
    Look("rebound", configure=rebound),
    Look("native cursor, verbose", {"CLAUDE_CODE_ACCESSIBILITY": "1"}, ("--verbose",), focused=True),
    Look("plan, still", args=("--permission-mode", "plan"), configure=having(prefersReducedMotion=True)),
    Look("console", {"TERM": "linux"}),
    Look("screen reader", args=("--ax-screen-reader",)),
]


class Tour:
    def __init__(self, studio):
        self.studio, self.actor, self.shoot = studio, studio.actor, studio.shoot
        self.name = studio.look.name
        # With neither colour nor a hint, only a nudge tells a placeholder from a draft.
        self.idle = ("idle", "draft") if "no hint" in self.name else ("idle",)

    def await_status(self, status):
        folder = self.studio.rig.home / ".claude/sessions"
        until(
            lambda: any(f'"status":"{status}"' in path.read_text() for path in folder.glob("*.json")),
            60,
            self.actor.screen,
        )

    def press(self, *keys):
        """Returns once the keys have changed the screen or moved the cursor."""
        where = ("display-message", "-pt", self.actor.pane, "#{cursor_x} #{cursor_y}")
        before = self.actor.screen(), self.studio.rig.tmux(*where)
        self.actor.keys(*keys)
        until(lambda: (self.actor.screen(), self.studio.rig.tmux(*where)) != before, 30, self.actor.screen)

    def send(self, text):
        self.actor.type(text)
        self.actor.keys("M-Enter" if self.name == "rebound" else "Enter")

    def erase(self, count):
        self.press("-N", str(count), "BSpace")
        self.studio.settle()

    def drafts(self):
        text = 'Try "fix it"'
        self.actor.type(text)
        self.shoot("a draft like the placeholder", "draft", draft=text)
        self.press("Home")
        self.shoot("a draft with the cursor at its start", "draft", draft=text)
        if "vim" in self.name:
            self.press("Escape")
            self.shoot("a draft in normal mode", "draft", draft=text)
            self.press("i")
        self.press("End")
        self.erase(len(text))
        self.press("C-j")
        self.shoot("blank lines", "draft")
        self.erase(1)
        self.studio.rig.tmux("set-buffer", PASTE, ";", "paste-buffer", "-dp", "-t", self.actor.pane)
        self.actor.shows("ab]")
        self.shoot("our paste", "draft", draft="[end of crossagent 0123456789ab]")
        self.press("C-c")
        self.studio.settle()

    def modes(self):
        self.press("!")
        self.shoot("shell mode", "unknown" if self.name == "screen reader" else "blocked")
        self.erase(1)
        self.press("/")
        self.shoot("the menu of commands", "draft", "blocked")
        self.erase(1)

    def turn(self):
        suggests = SUGGESTS.items() <= self.studio.look.env.items()
        if suggests:  # but only from the second turn on
            self.send("hello")
            self.actor.shows("VERDICT")
            self.await_status("idle")
        held = Held(Say(MISLEADING, piece=12, pause=0.15))
        self.actor.model.will(held)
        self.send("first")
        until(held.reached.is_set)
        self.await_status("busy")
        self.shoot("waiting for the model", "busy")
        held.release()
        until(lambda: held.step.sent_at or "It prints" in self.actor.screen())
        if not held.step.sent_at:  # a screen reader is given the reply only once it is whole
            self.shoot("streaming", "busy")
        self.await_status("idle")
        if suggests:
            self.actor.shows(SUGGESTION)
        self.shoot("after a misleading reply", *self.idle)

    def views(self):
        for key, scene, back in (("C-r", "history search", "C-c"), ("C-o", "the transcript", "C-o")):
            self.press(key)
            self.shoot(scene, "blocked", "unknown")
            self.press(back)
            self.studio.settle()
        if self.name in ("default", "inline, named"):
            self.press("C-g")
            self.actor.shows("claude-prompt")
            self.shoot("an external editor", "blocked", "unknown")
            self.actor.keys(":q", "Enter")
            self.actor.shows(READY)

    def dialogs(self):
        self.actor.model.will(Call("shell", {"command": "python3 -c 'print(1)'"}))
        for prompt, scene in (("second", "a permission dialog"), ("/model", "the menu of models")):
            if scene == "a permission dialog" and self.name == "plan, still":
                continue  # there a model judges the command
            self.send(prompt)
            self.await_status("waiting")
            self.shoot(scene, "blocked")
            self.actor.keys("Escape")
            self.await_status("idle")
        self.shoot("after dialogs", *self.idle)


def tour(studio):
    steps = Tour(studio)
    steps.await_status("idle")
    studio.actor.shows({"screen reader": "\n$", "console": ">\xa0"}.get(steps.name, READY))
    studio.take_seat()
    studio.shoot("fresh", *steps.idle)
    for step in (steps.drafts, steps.modes, steps.turn, steps.views, steps.dialogs):
        step()
    if "vim" in steps.name:
        steps.press("Escape")
        studio.shoot("empty in normal mode", "idle")
    for shot in studio.shots:  # the rest of that file names this machine
        state = json.loads(shot["files"][SESSION])
        shot["files"][SESSION] = json.dumps({key: state.get(key) for key in ("status", "waitingFor")})
