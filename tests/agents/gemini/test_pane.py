"""What is particular to Gemini CLI in a pane: its screen, its settings and its attached files."""

import json
import re

import pytest

from crossagent.agents.gemini import read_only, settings
from crossagent.agents.known import AGENTS
from crossagent.agents.terminal.processes import Process, own_process
from crossagent.agents.terminal.screen import Screen
from crossagent.config import Profile
from crossagent.errors import CrossagentError
from crossagent.prompts.prompt import Prompt
from crossagent.transports.pane.tmux import CLAIM, Tmux
from tests.rig import Say, review
from tests.rig.gemini import set_up
from tests.rig.human import Human

GEMINI = AGENTS["gemini"]
EMPTY = "\n\n───\n Shift+Tab to accept edits\n▄▄▄\n >   Type your message or @path/to/file\n▀▀▀\n workspace\n"


@pytest.mark.parametrize(
    ("shown", "state"),
    [
        ("\n > ‸  Type your message or @path/to/file\n\n workspace", "idle"),
        ("▄▄▄\n * ‸  Type your message or\n   @path/to/file\n▀▀▀", "idle"),
        ("───\n > ‸  Press 'Esc' for NORMAL mode.\n───", "idle"),
        (" > ‸  Press 'Esc' for NORMAL mode.\n\n            workspace\n [INSERT]   /repo", "idle"),
        (" > ‸Type your message or @path/to/file", "draft"),
        (" >\n\n   ‸\n\n workspace", "draft"),
        (" > ‸\n   on the second row", "draft"),
        (" ! ‸  Type your shell command", "blocked"),
        (" > earlier\n│ ● 1. Keep loop detection │\n╰───╯\n‸", "blocked"),
        (" ⠧ Thinking... (esc to\n cancel, 3s)\n───\n > ‸  Type your message or @path/to/file", "busy"),
        (" (r:) ‸", "blocked"),
        (f"{EMPTY}‸", "idle"),
        ("▄▄▄\n > Type your message or @path/to/file\n▀▀▀\n✦ A past prompt.\n‸", "unknown"),
        ("▄▄▄\n > Type your message or @path/to/file\n▀▀▀\n\n‸", "draft"),
        (f"{EMPTY}╭───╮\n│ A dialog under a stale frame │\n╰───╯\n‸", "unknown"),
        (f"│ Shell (Shift+Tab to unfocus) │\n{EMPTY}‸", "blocked"),
        (f"│ 1: sleep 9 (PID: 7) (Focused) │\n{EMPTY}‸", "blocked"),
        (f"In Copy Mode. Use Page Up/Down to scroll.\n{EMPTY}‸", "blocked"),
        (f"│ ● nginx.service │\n{EMPTY}‸", "idle"),
    ],
)
def test_the_screen_alone_tells_the_state(monkeypatch, shown, state):
    monkeypatch.setattr(Process, "age", lambda _: 100)
    *above, row = shown.partition("‸")[0].split("\n")
    screen = Screen(shown.replace("‸", ""), "Gemini CLI (repo)", len(row), len(above), False)
    assert GEMINI.read_screen(own_process(), screen).state == state


@pytest.mark.parametrize(("last", "state"), [("│ Password: │\n╰───╯", "busy"), ("╰───╯\n✦ Done.", "idle")])
def test_a_working_title_with_no_status_counts_only_under_a_tool(monkeypatch, last, state):
    monkeypatch.setattr(Process, "age", lambda _: 100)
    assert GEMINI.read_screen(own_process(), Screen(f"{last}\n{EMPTY}", "✦  Working…")).state == state


@pytest.mark.parametrize("projects", [{}, {"projects": {"/": "not [a] pattern"}}])
def test_without_a_folder_to_attach_from_no_word_of_the_paste_is_a_mention(tmp_path, monkeypatch, projects):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    monkeypatch.chdir("/")
    (tmp_path / ".gemini").mkdir()
    (tmp_path / ".gemini/projects.json").write_text(json.dumps(projects))
    paste = GEMINI.pack(own_process(), Prompt("0a1b", "Look.", "@app.py"))
    assert ("\n\\@app.py" in paste.text, paste.files) == (True, {})


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """Writes the files of the user, the project and the system. A string is a file's text."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(settings, "SYSTEM", tmp_path / "etc")

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                (tmp_path / name).write_text(content.replace("HOME", str(tmp_path)))
            else:
                set_up(tmp_path / name, **content)
        return tmp_path / "repo"

    return write


def keymap(*pairs):
    entries = [{"command": command, "key": key} for command, key in pairs]
    return {".gemini/keybindings.json": json.dumps(entries)}


@pytest.mark.parametrize(
    ("files", "sent"),
    [
        ({}, "\r"),
        ({".gemini/keybindings.json": "[{"}, "\r"),
        (keymap(("input.submit", "ctrl+q")), "\r"),
        (keymap(("-input.submit", "Enter"), ("input.submit", "f2")), "\x1bOQ"),
        (keymap(("input.newline", "enter"), ("input.submit", "ctrl+q"), ("input.submit", None)), "\r"),
        (
            keymap(
                ("input.newline", "enter"), ("-input.newline", "opt+enter"), ("input.submit", "alt+enter")
            ),
            "\x1b\r",
        ),
    ],
)
def test_the_submit_key(desk, files, sent):
    desk(files)
    assert GEMINI.submit_key(own_process()) == sent


@pytest.mark.parametrize("key", ["enter", "meta+enter", "ctrl+enter", "ctrl+m", "ctrl+s", "x"])
def test_a_submit_key_that_cannot_be_pressed_is_named(desk, key):
    desk(keymap(("input.newline", "enter"), ("input.submit", key)))
    with pytest.raises(CrossagentError, match=r"keybindings\.json .*input\.newline: enter"):
        GEMINI.submit_key(own_process())


USER, PROJECT, SYSTEM = ".gemini/settings.json", "repo/.gemini/settings.json", "etc/settings.json"
POLICY, TRUST = ".gemini/policies/mine.toml", ".gemini/trustedFolders.json"
TRUSTED_SERVER = {USER: {"mcpServers": {"crossagent": {"trust": True}}}}


def rule(tool, decision="deny", priority=100, more=""):
    return f'[[rule]]\ntoolName = "{tool}"\ndecision = "{decision}"\npriority = {priority}\n{more}\n'


@pytest.mark.parametrize(
    "files",
    [
        *({level: {"mcp": {"allowed": ["other"]}}} for level in (USER, PROJECT, SYSTEM)),
        {USER: {"mcp": {"allowed": ["crossagent"]}}, "etc/system-defaults.json": {"mcp": {"allowed": ["a"]}}},
        {PROJECT: '// Ours\n{"mcp": {"excluded": ["crossagent"]}}'},
        {".gemini/mcp-server-enablement.json": {"crossagent": {"enabled": False}}},
        *(
            {SYSTEM: {"tools": {"exclude": [name]}}}
            for name in ("mcp_*", "mcp_crossagent_discuss", "discuss")
        ),
        {USER: {"mcpServers": {"crossagent": {"excludeTools": ["wait_reply"]}}}},
        {USER: {"mcpServers": {"crossagent": {"includeTools": ["ping"]}}}},
        TRUSTED_SERVER | {PROJECT: {"tools": {"core": ["read_file"]}}},
        {POLICY: rule("mcp_*")},
        {POLICY: rule("discuss", more='mcpName = "crossagent"')},
        TRUSTED_SERVER | {"etc/policies/company.toml": rule("*", priority=1)},
        {PROJECT: {"policyPaths": ["${UNSET:-team}"]}, "repo/team/rules.toml": rule("mcp_crossagent_*")},
        {TRUST: '{"HOME": "TRUST_FOLDER", "HOME/repo": "DO_NOT_TRUST"}'},
    ],
)
def test_an_obstacle_is_named_with_its_file(desk, files):
    (obstacle,) = GEMINI.obstacles(desk(files))
    assert [*files][-1] in obstacle


@pytest.mark.parametrize(
    "files",
    [
        {},
        {USER: {"mcp": {"allowed": ["crossagent"], "excluded": ["a"]}, "tools": {"exclude": ["write_file"]}}},
        {USER: {"mcp": 7, "tools": {"core": ["mcp_crossagent_*"]}}, PROJECT: "{", POLICY: "rule = 7"},
        TRUSTED_SERVER | {POLICY: rule("*")},
        {POLICY: rule("*") + rule("mcp_crossagent_*", "allow", 101)},
        {POLICY: rule("*", more='modes = ["plan"]') + rule("*", more='argsPattern = "secret"')},
        {POLICY: rule("*", more='mcpName = "other"')},
        {TRUST: '{"HOME": "DO_NOT_TRUST", "HOME/repo/sub": "TRUST_PARENT"}'},
        {TRUST: '{"HOME": "DO_NOT_TRUST"}', USER: {"security": {"folderTrust": {"enabled": False}}}},
    ],
)
def test_ordinary_settings_are_no_obstacle(desk, files):
    assert GEMINI.obstacles(desk(files)) == []


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"etc/policies/company.toml": rule("run_shell_command", "allow")}, "company.toml permits"),
        ({USER: {"adminPolicyPaths": ["a,b"]}}, "comma"),
        ({PROJECT: {"tools": {"discoveryCommand": "list-tools"}}}, "discoveryCommand"),
        ({USER: {"tools": {"sandbox": "docker"}}}, "container"),
    ],
)
def test_start_refuses_where_its_policy_would_not_hold(desk, files, cause, tmp_path):
    with pytest.raises(CrossagentError, match=cause):
        GEMINI.read_only(desk(files), tmp_path, Profile())


def test_start_refuses_a_check_that_gemini_would_take_apart(desk, tmp_path):
    with pytest.raises(CrossagentError, match="List the parts"):
        read_only.launch(tmp_path, tmp_path, Profile(allow=("ruff check . && mypy",)))


def test_start_refuses_without_its_policy(tmp_path, monkeypatch):
    monkeypatch.setattr(read_only, "POLICY", tmp_path / "gone.toml")
    with pytest.raises(CrossagentError, match="missing"):
        GEMINI.read_only(tmp_path, tmp_path, Profile())


def test_start_takes_no_policy_from_an_untrusted_project(desk, tmp_path):
    repo = desk({TRUST: '{"HOME": "DO_NOT_TRUST"}', PROJECT: {"adminPolicyPaths": ["theirs"]}})
    assert "theirs" not in " ".join(GEMINI.read_only(repo, tmp_path, Profile()).argv)


@pytest.fixture(scope="module")
def agent():
    return "gemini"


@pytest.mark.agents
def test_enter_is_not_pressed_again_while_the_first_is_unread(human, peer, monkeypatch):
    """Gemini CLI sends the prompt once for each Enter that it finds waiting."""
    app = human.rig.process_with("--max-old-space-size")
    presses, submit = [], Tmux.press

    def stall_and_submit(*arguments):
        app.suspend()
        presses.append(submit(*arguments))
        return presses[-1]

    monkeypatch.setattr(Tmux, "press", stall_and_submit)
    human.discuss(seconds=0)
    human.wait_until(lambda _: any(presses))
    assert (human.wait(1.5).status, presses.count(True)) == ("pending", 1)
    monkeypatch.setattr(Tmux, "press", submit)
    app.resume()
    assert (human.wait().verdict, len(peer.model.asks)) == ("AGREE", 1)


@pytest.mark.agents
def test_an_enter_that_made_a_new_line_is_pressed_again(human, peer, monkeypatch):
    submit = Tmux.press

    def new_line_once(tmux, seen, claim, keys):
        monkeypatch.setattr(Tmux, "press", submit)
        tmux.run("set-option", "-pt", peer.pane, CLAIM, claim)
        peer.keys("C-j")
        return True

    monkeypatch.setattr(Tmux, "press", new_line_once)
    assert (human.discuss().verdict, len(peer.model.asks)) == ("AGREE", 1)


@pytest.mark.agents
def test_the_real_one_in_a_narrow_pane_a_subfolder_and_an_awkward_home(rig):
    rig.prepare("gemini")
    home, folder = rig.root / "Zoë's home (2), new", rig.repo / "sub folder"
    home.mkdir()
    folder.mkdir()
    (rig.home / ".gemini").rename(home / ".gemini")
    peer = rig.start("gemini", cwd=folder, env={"GEMINI_CLI_HOME": str(home), "COLORTERM": "truecolor"})
    rig.tmux("resize-window", "-t", peer.pane, "-x", "36", "-y", "24")
    human = Human(rig, peer)

    # Each is near or just past a limit of an attached file: 2,000 UTF-16 units a line, and 2,000 lines.
    for code in ("é " * 995 + "\n", "😀" * 1000 + "\t@app\n", "".join(f"{n}\n" for n in range(21_000))):
        (rig.repo / "app.py").write_bytes(code.encode())
        assert human.discuss(diff=True, whole=True).warnings == []
        got = peer.model.asks[-1].text
        assert ("lines are folded" in got) == ("😀" in code)
        got = got.replace("↩\n", "")
        added = re.findall(r"^ *\d+ \+(.*)", got, re.MULTILINE)
        assert added == code.split("\n")[:-1]

    peer.enter("/vim")
    peer.shows("NORMAL mode")
    peer.keys("Escape")
    peer.shows("INSERT mode")
    peer.model.will(Say("No block."), review("OBJECT"))
    assert human.discuss("In normal mode.").verdict == "OBJECT"

    peer.enter("/settings")
    human.sees("blocked")
