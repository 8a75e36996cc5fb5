"""`setup` adds our hooks beside the user's own and takes them out again, and `doctor` reports on them."""

import json
import sys
from pathlib import Path

import pytest

from crossagent import hook_markers
from crossagent.agents.hooks import PROGRAM
from crossagent.agents.known import AGENTS
from crossagent.install import doctor, hook_state, setup
from tests.rig import codex, gemini

THEIRS = {"type": "command", "command": "notify-send done"}
SHARED_FILES = {
    ".claude/settings.json": "Stop",
    ".codex/hooks.json": "Stop",
    ".gemini/settings.json": "AfterAgent",
}


def install(answer=True):
    def asks():
        raise AssertionError("There is nothing to ask.")

    return {step.result for step in setup.set_up_hooks(answer, asks, dry_run=False)}


def undo():
    assert "failed" not in {step.result for step in setup.undo(dry_run=False)}


def contents(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def diagnosis(name):
    found = doctor._run("hooks", lambda: doctor._hooks(AGENTS[name]))
    return f"{found.status}: {found.detail}"


@pytest.fixture
def home(rig):
    """Return a home in which the user has a turn-end hook of their own."""
    for name, event in SHARED_FILES.items():
        (rig.home / name).parent.mkdir()
        (rig.home / name).write_text(json.dumps({"hooks": {event: [{"hooks": [THEIRS]}]}}, indent="\t"))
    return rig.home


def test_a_moved_installation_replaces_its_hooks_unasked_and_undo_restores_every_byte(home, monkeypatch):
    before = contents(home)
    install()
    old_python = sys.executable
    monkeypatch.setattr(sys, "executable", "/my café/bin/python")
    assert all("not have those of this installation" in diagnosis(name) for name in AGENTS)
    assert "changed" in install(answer=None)
    for name, event in SHARED_FILES.items():
        theirs, ours = json.loads((home / name).read_text())["hooks"][event]
        assert theirs == {"hooks": [THEIRS]}
        assert ours["hooks"][0]["command"].startswith("'/my café/bin/python' ")
    assert [path.name for path, text in contents(home).items() if old_python.encode() in text] == [
        "setup.json"
    ]
    assert install() == {"unchanged"}
    undo()
    assert contents(home) == before


def test_nothing_is_installed_without_a_yes(home):
    before = contents(home)
    assert install(answer=False) == set()
    assert list(setup.set_up_hooks(None, lambda: False, dry_run=False)) == []
    assert contents(home) == before


def test_undo_finds_a_hook_that_the_user_has_moved_and_edited(home):
    install()
    path = home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    theirs, ours = settings["hooks"]["Stop"]
    settings["hooks"]["Stop"] = [{"hooks": [ours["hooks"][0] | {"timeout": 99}, THEIRS]}, theirs]
    path.write_text(json.dumps(settings))
    assert install() == {"unchanged"}
    undo()
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [theirs, theirs]}}


def test_codex_is_told_to_trust_only_our_hooks_as_we_wrote_them(home):
    install()
    config = home / ".codex/config.toml"
    assert (":stop:1:0" in config.read_text(), ":stop:0:0" in config.read_text()) == (True, False)
    config.unlink()
    path = home / ".codex/hooks.json"
    path.write_text(path.read_text().replace('"timeout": 30', '"timeout": 99'))
    install()
    assert not config.exists()


HOOKS_IN_TOML = [
    '[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "true"\n\n'
    "# mine\n[tui]\nanimations = false\n",
    '[hooks]\nStop = [{ hooks = [{ type = "command", command = "true" }] }]  # mine\n',
    '[[hooks.PreToolUse]]\nhooks = [{ type = "command", command = "true" }]\n\n[tui]\nanimations = false\n\n'
    "[hooks.state.other]\nenabled = false\n",
]


@pytest.mark.parametrize("text", HOOKS_IN_TOML)
def test_codex_gets_ours_in_the_file_that_has_the_users_hooks(home, monkeypatch, text):
    (home / ".codex/hooks.json").unlink()
    config = home / ".codex/config.toml"
    config.write_text(text)
    assert (install(), install()) == ({"changed"}, {"unchanged"})
    monkeypatch.setattr(sys, "executable", "/a new/bin/python")
    assert install(answer=None) <= {"changed", "unchanged"}
    assert config.read_text().count("/a new/bin/python") == 2
    assert not (home / ".codex/hooks.json").exists()
    undo()
    assert config.read_text() == text


@pytest.mark.agents
def test_codex_trusts_the_hooks_in_its_config(home):
    (home / ".codex/hooks.json").unlink()
    for text in HOOKS_IN_TOML:
        (home / ".codex/config.toml").write_text(text)
        install()
        assert diagnosis("codex") == "ok: installed and trusted"


def test_the_users_own_files_for_opencode_stay(home):
    theirs = [home / ".config/opencode/plugins/crossagent.js", home / ".config/opencode/.npmrc"]
    theirs[0].parent.mkdir(parents=True)
    for path in theirs:
        path.write_text("theirs")
    assert "skipped" in install()
    assert not hook_state.is_installed(AGENTS["opencode"].hooks)
    undo()
    assert [path.read_text() for path in theirs] == ["theirs", "theirs"]


def test_opencode_gets_no_npm_setting_without_the_plugin_and_undo_removes_both(home):
    folder = home / ".config/opencode"
    (folder / "plugins").mkdir(parents=True)
    (folder / "plugins/crossagent.js").write_text("theirs")
    install()
    assert not (folder / ".npmrc").exists()
    (folder / "plugins/crossagent.js").unlink()
    install()
    assert (install(), (folder / ".npmrc").exists()) == ({"unchanged"}, True)
    undo()
    assert contents(folder) == {}


def test_a_broken_hooks_file_leaves_codexs_trust_in_the_users_own_hook_alone(home):
    hooks = home / ".codex/hooks.json"
    hooks.write_text(hooks.read_text()[:-1])
    config = home / ".codex/config.toml"
    trusting = f'[hooks.state."{hooks}:stop:0:0"]\ntrusted_hash = "sha256:theirs"\n'
    config.write_text(trusting)
    assert "failed" in install()
    assert config.read_text() == trusting


@pytest.mark.parametrize("style", ["CRLF and a BOM", "comments", "no last newline", "empty"])
def test_linked_dotfiles_in_any_style_survive_two_setups_an_upgrade_and_an_undo(home, monkeypatch, style):
    dotfiles = home / "my dotfiles"
    dotfiles.mkdir()
    (home / ".codex/config.toml").write_text('model = "o"\n\n[hooks.state."a:stop:0:0"]\nenabled = false\n')
    for number, name in enumerate([*SHARED_FILES, ".codex/config.toml"]):
        link = home / name
        text = link.read_text()
        comment = "# mine\n" if link.suffix == ".toml" else "// mine\n"
        styled = {
            "CRLF and a BOM": "\ufeff" + text.replace("\n", "\r\n"),
            "comments": comment + text.replace("\n", f"\n{comment}"),
            "no last newline": text.strip(),
            "empty": "",
        }
        (dotfiles / str(number)).write_bytes(styled[style].encode())
        link.unlink()
        link.symlink_to(dotfiles / str(number))
    before = contents(home)
    assert (install(), install()) == ({"changed"}, {"unchanged"})
    monkeypatch.setattr(sys, "executable", "/a new/bin/python")
    assert "failed" not in install(answer=None)
    assert hook_state.without_hooks(AGENTS.values()) == []
    undo()
    assert contents(home) == before
    assert all((home / name).is_symlink() for name in SHARED_FILES)


def test_an_agent_is_without_hooks_until_it_has_those_of_this_installation(home, monkeypatch):
    agents = list(AGENTS.values())
    assert hook_state.without_hooks(agents) == agents
    install()
    (home / ".gemini/settings.json").write_text("{")
    assert hook_state.without_hooks(agents) == [AGENTS["gemini"]]
    monkeypatch.setattr(sys, "executable", "/a new/bin/python")
    assert hook_state.without_hooks(agents) == agents


def test_doctor_wants_hooks_only_under_auto(home):
    assert diagnosis("claude").startswith("ok: not installed")
    Path(".git/crossagent").mkdir()
    Path(".git/crossagent", hook_markers.AUTO).touch()
    assert diagnosis("claude").startswith("warning: They are not installed, and `auto on` needs them")


@pytest.mark.parametrize(
    ("name", "file", "setting", "words"),
    [
        ("claude", ".claude/settings.json", {"disableAllHooks": True}, "disableAllHooks in"),
        ("copilot", ".copilot/settings.json", {"disableAllHooks": True}, "disableAllHooks in"),
        ("gemini", ".gemini/settings.json", {"hooksConfig": {"enabled": False}}, "hooksConfig.enabled"),
        (
            "gemini",
            ".gemini/settings.json",
            {"hooksConfig": {"disabled": ["crossagent"]}},
            "out of that list",
        ),
    ],
)
def test_doctor_names_the_setting_that_turns_hooks_off(home, name, file, setting, words):
    install()
    assert diagnosis(name) == "ok: installed and trusted"
    gemini.set_up(home / file, **setting)
    assert diagnosis(name).startswith("warning")
    assert words in diagnosis(name)


@pytest.mark.agents
def test_doctor_asks_codex_whether_it_trusts_the_hooks(rig, monkeypatch):
    (rig.root / "real").mkdir()
    (rig.root / "link").symlink_to("real")
    monkeypatch.setenv("CODEX_HOME", str(rig.root / "link"))
    monkeypatch.setattr(sys, "executable", "/my café/bin/python")
    install()
    assert diagnosis("codex") == "ok: installed and trusted"
    config = rig.root / "real/config.toml"
    trusting = config.read_text()
    for text, words in (
        ("", "does not trust them"),
        (f"{trusting}enabled = false\n", "turned off"),
        (f"features.hooks = false\n{trusting}", "does not load"),
    ):
        config.write_text(text)
        assert words in diagnosis("codex")


@pytest.mark.agents
def test_a_started_codex_does_not_ask_about_our_untrusted_hooks(rig):
    (rig.root / "dotfiles").mkdir()
    (rig.home / ".codex").symlink_to(rig.root / "dotfiles")
    codex.add_settings(rig)
    config = rig.home / ".codex/config.toml"
    untrusting = config.read_text()
    install()
    assert diagnosis("codex") == "ok: installed and trusted"
    config.write_text(untrusting)
    assert PROGRAM in (rig.home / ".codex/hooks.json").read_text()
    assert rig.crossagent("start", "codex").returncode == 0
    assert rig.crossagent("discuss", "--timeout-ms", "60000", "Fine?").stdout.startswith("AGREE")
