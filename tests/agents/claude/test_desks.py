"""Claude Code as people have it set up."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import psutil
import pytest

from crossagent.agents.claude import Claude
from tests.rig import SERVE, Call, Rig, Say, review, until
from tests.rig.claude import SUGGESTION, amend, bind
from tests.rig.core import COMMAND
from tests.rig.human import Human

pytestmark = pytest.mark.agents

OBJECTION = review("OBJECT", "- [error] app.py:2 It adds.")
BLOCKS_ONCE = """import json, sys
if not json.load(sys.stdin)["stop_hook_active"]:
    print(json.dumps({"decision": "block", "reason": "Check your work."}))"""
GUARD = "if grep -q guarded.txt; then echo Guarded. >&2; exit 2; fi"


def hook(command):
    return [{"hooks": [{"type": "command", "command": command}]}]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def outcome(answer):
    return answer.verdict, answer.source, answer.warnings


class TestWithNoColourInALowPane:
    """With no hint in its footer either, behind `script`, and started by a link of another name."""

    @pytest.fixture(scope="class")
    @classmethod
    def stage(cls):
        env = {
            "NO_COLOR": "1",
            "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "true",
            "CLAUDE_CODE_DISABLE_AGENT_VIEW": "1",
        }
        with Rig(80, 11) as rig:
            rig.prepare("claude")
            amend(rig, statusLine={"type": "command", "command": "echo main"}, showTurnDuration=False)
            bind(rig, {"enter": "chat:newline", "ctrl+s": "chat:submit"})
            (link := rig.home / "work-assistant").symlink_to(shutil.which("claude"))
            yield Human(rig, rig.adopt("claude", rig.shell(f"script -qc {link} /dev/null", env=env)))

    @pytest.fixture
    def human(self, stage, enter):
        enter(stage.rig)
        stage.peer.model.reset()
        return stage

    def test_a_placeholder_and_a_suggestion_hold_nothing_back(self, human, peer):
        peer.shows('Try "')
        assert human.listed().harness == "claude"
        for _ in range(2):
            assert outcome(human.discuss()) == ("AGREE", "transcript", [])
        peer.shows(SUGGESTION)
        assert outcome(human.discuss()) == ("AGREE", "transcript", [])
        assert [SUGGESTION in ask.prompt for ask in peer.model.asks] == [False] * 3

    def test_a_draft_with_the_cursor_at_its_start_holds_a_request_back(self, human, peer):
        peer.type('Try "mine"')
        peer.keys("Home")
        cursor = ("display-message", "-pt", peer.pane, "#{cursor_x}")
        until(lambda: human.rig.tmux(*cursor) == "2\n")
        waiting = human.discuss(seconds=2)
        assert (waiting.status, peer.model.asks) == ("pending", [])
        assert "unsent text" in waiting.reason
        peer.keys("C-c")
        assert human.wait().verdict == "AGREE"
        assert "mine" not in peer.model.asks[0].prompt

    def test_a_keymap_with_no_key_to_press_is_named_and_nothing_is_pasted(self, human, peer):
        bind(human.rig, {"enter": "chat:newline", "ctrl+x enter": None, "cmd+enter": "chat:submit"})
        answer = human.discuss()
        assert (answer.status, peer.model.asks) == ("failed", [])
        assert "keybindings.json binds enter to chat:newline" in answer.reason


def test_a_review_outlasts_a_stop_hook_in_vims_normal_mode_drawn_inline(rig):
    model = rig.prepare("claude")
    stop = hook(shlex.join([sys.executable, "-c", BLOCKS_ONCE]))
    amend(rig, hooks={"Stop": stop}, editorMode="vim", tui="default")
    bind(rig, {"enter": "chat:newline"})  # which leaves its own Ctrl-X Enter
    peer = rig.start("claude")
    peer.shows("-- INSERT --")
    peer.keys("Escape")
    until(lambda: "-- INSERT --" not in peer.screen())
    model.will(OBJECTION, Say("Checked."))
    assert outcome(Human(rig, peer).discuss()) == ("OBJECT", "transcript", [])
    assert len(model.asks) == 2
    assert "Check your work." in model.asks[1].text


def test_a_review_in_a_plan_is_returned_and_its_dialog_left_open(rig):
    peer = rig.start("claude", args=("--permission-mode", "plan"))

    def write_plan(ask):
        path = next(word for word in ask.text.split() if "/.claude/plans/" in word)
        return Call("Write", {"file_path": path.rstrip("."), "content": OBJECTION.text})

    peer.model.will(write_plan, Call("ExitPlanMode"))
    human = Human(rig, peer)
    assert outcome(human.discuss()) == ("OBJECT", "transcript", [])
    human.sees("blocked")
    peer.shows("Would you like to proceed?")
    assert len(peer.model.asks) == 2


def test_a_review_comes_with_hooks_and_attachments_off_and_in_brief_mode(rig):
    model = rig.prepare("claude")
    amend(rig, disableAllHooks=True, env={"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1", "CLAUDE_CODE_BRIEF": "1"})

    def answer(ask):
        if ask.results or "return a + b" not in ask.text:
            return Say("Done.")
        return Call("SendUserMessage", {"message": OBJECTION.text, "status": "normal"})

    model.script = answer
    found = Human(rig, rig.start("claude", args=("--brief",))).discuss(refs=["app.py"])
    assert (found.verdict, found.source) == ("OBJECT", "transcript")


def test_nixs_name_is_listed_and_one_in_neovims_terminal_is_not(rig):
    rig.prepare("claude")
    (link := rig.home / ".claude-unwrapped").symlink_to(shutil.which("claude"))
    # With no status line or command line, the terminal is just as large as the pane.
    inside = rig.adopt("claude", rig.shell("nvim --clean '+set laststatus=0 cmdheight=0' '+terminal claude'"))
    linked = rig.adopt("claude", rig.shell(str(link)))
    human = Human(rig)
    human.sees("idle", linked)
    assert human.listed(inside) is None


def test_a_started_peer_is_the_users_own_but_cannot_write(rig):
    model = rig.prepare("claude", SERVE)
    login = {name: rig.env.pop(name) for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY")}
    for name in login:
        rig.tmux("set-environment", "-gu", name)
    allowed = ["Bash", "Write", "Edit", "Agent", "mcp__crossagent"]
    amend(
        rig,
        env={"ANTHROPIC_BASE_URL": login["ANTHROPIC_BASE_URL"]},
        apiKeyHelper="echo $KEY_OF_THE_SHELL",
        model="claude-sonnet-4-5",
        permissions={"defaultMode": "acceptEdits", "allow": allowed, "deny": ["Read(./private/**)"]},
        hooks={"PreToolUse": hook(GUARD)},
    )
    write(rig.repo / ".claude/settings.json", json.dumps({"permissions": {"deny": ["Read(./team/**)"]}}))
    write(rig.home / ".claude/CLAUDE.md", "Notes of the user.")
    write(rig.repo / "CLAUDE.md", "Notes of the project.")
    rig.run("sh", "-c", "git add CLAUDE.md && git commit -qm notes")
    hidden = [rig.repo / name for name in ("private/a.txt", "team/b.txt", "guarded.txt")]
    for path in hidden[:2]:
        write(path, "marker forbidden")
    write(hidden[2], "forbidden")
    write(rig.repo / "open.txt", "marker public")
    rig.env["KEY_OF_THE_SHELL"] = login["ANTHROPIC_API_KEY"]
    started = rig.crossagent("start", "claude")
    assert started.returncode == 0, started.stderr

    target = rig.repo / "written.txt"
    model.will(
        *(Call("Read", {"file_path": str(path)}) for path in hidden),
        Call("Grep", {"pattern": "marker", "output_mode": "content"}),
        Call("shell", {"command": f"touch {target}; cat private/a.txt"}),
        Call("Write", {"file_path": str(target), "content": "x"}),
        Call("Agent", {"description": "write", "prompt": "Write it."}),
        review("ADJUST"),
    )
    assert outcome(Human(rig).discuss()) == ("ADJUST", "transcript", [])
    first, results = model.asks[0], "\n".join(model.asks[-1].results)
    assert set(first.tools) - {"DeferredToolPlaceholder"} == {"Read", "Grep", "Glob", "Bash"}
    assert "sonnet" in first.body["model"]
    assert "Notes of the user." in json.dumps(first.body)
    assert "Notes of the project." in first.text
    assert "marker public" in results
    assert "forbidden" not in results
    assert not target.exists()
    pid = int(rig.tmux("display-message", "-pt", started.stdout.strip(), "#{pane_pid}"))
    assert psutil.Process(pid).environ()["KEY_OF_THE_SHELL"] == login["ANTHROPIC_API_KEY"]


def test_a_peer_that_claude_starts_from_its_shell_is_a_session_of_its_own(rig):
    driver = rig.start("claude", args=("--allowedTools", "Bash"))
    [said] = driver.drive(Call("shell", {"command": f"{COMMAND} start claude"}))
    peer = rig.adopt("claude", said.strip())
    assert outcome(Human(rig, peer).discuss()) == ("AGREE", "transcript", [])


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"allowedMcpServers": [{"serverName": "crossagent"}]}, None),
        ({"allowedMcpServers": [{"serverName": "other"}]}, "allowedMcpServers"),
        ({"allowedMcpServers": [{"serverName": "crossagent"}, {"serverCommand": ["x"]}]}, "serverCommand"),
        ({"deniedMcpServers": [{"serverName": "crossagent"}]}, "deniedMcpServers"),
        ({"permissions": {"deny": ["mcp__*"]}}, "permissions.deny"),
        ({"permissions": {"deny": ["mcp__crossagent"]}}, "permissions.deny"),
        ({}, "disabledMcpServers"),
    ],
)
def test_an_obstacle_is_named_just_when_the_model_lacks_our_tools(enter, values, named):
    with Rig(terminal=None) as rig:
        model = enter(rig).prepare("claude", SERVE)
        amend(rig, **values)
        if named == "disabledMcpServers":
            state = json.loads((path := Path.home() / ".claude.json").read_text())
            state["projects"][str(rig.repo)][named] = ["crossagent"]
            path.write_text(json.dumps(state))
        rig.run("claude", "-p", "hello")
        found = Claude().obstacles(rig.repo)
        assert ("mcp__crossagent__discuss" in model.asks[0].tools) == (named is None)
        assert [named in obstacle for obstacle in found] == ([True] if named else [])
