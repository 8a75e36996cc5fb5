import json
import shlex

import pytest

from crossagent import locations
from crossagent.agents.known import AGENTS
from crossagent.install import hook_state, setup
from crossagent.install.journal import journal_path
from tests.rig import until
from tests.rig.core import COMMAND


def snapshot(home):
    return {
        str(path.relative_to(home)): path.readlink()
        if path.is_symlink()
        else path.is_dir() or (path.read_bytes(), path.stat().st_mode)
        for path in home.rglob("*")
    }


def set_up(approve=True):
    return list(setup.set_up(lambda: approve, dry_run=False))


def results(steps):
    return {step.result for step in steps}


def config_files():
    return {setting.path for agent in AGENTS.values() for setting in agent.settings(["x"])}


@pytest.fixture
def commented(rig):
    """Every agent has a config of the user's own, with a comment in it."""
    for name in AGENTS:
        rig.prepare(name, {"other": ["/bin/other", "--flag"]})
    for path in filter(lambda path: path.exists(), config_files()):
        toml = path.suffix == ".toml"
        text = path.read_text() if toml else json.dumps(json.loads(path.read_text()), indent=4)
        path.write_text(f"{'#' if toml else '//'} my café comment\n{text}", newline="\r\n")
    return rig


@pytest.mark.slow
@pytest.mark.parametrize("home", ["rig", "commented"])
def test_twice_changes_nothing_and_undo_restores_every_byte(request, home):
    rig = request.getfixturevalue(home)
    before = snapshot(rig.home)
    assert "would change" in rig.crossagent("setup", "--dry-run", "--approve", "--hooks").stdout
    assert snapshot(rig.home) == before

    first = rig.crossagent("setup", "--approve", "--hooks")
    assert first.returncode == 0, first.stdout
    assert f'{{ dir = "{locations.plugin_folder()}"' in first.stdout
    for agent in AGENTS.values():
        assert setup.missing_settings(agent) == []
        assert setup.skill_path(agent).read_bytes() == locations.SKILL.read_bytes()
    assert (locations.plugin_link() / "plugin/crossagent.lua").exists()

    after = snapshot(rig.home)
    assert results(set_up()) == results(setup.set_up_hooks(True, bool, dry_run=False)) == {"unchanged"}
    assert results(setup.undo(dry_run=True)) == {"changed"}
    assert snapshot(rig.home) == after
    assert rig.crossagent("setup", "--undo").returncode == 0
    assert snapshot(rig.home) == before


def test_approval_needs_consent_and_can_come_later(commented):
    before = snapshot(commented.home)
    set_up(approve=False)
    missing = [setting for agent in AGENTS.values() for setting in setup.missing_settings(agent)]
    assert missing and all(setting.approves for setting in missing)
    set_up()
    assert not any(map(setup.missing_settings, AGENTS.values()))
    list(setup.undo(dry_run=False))
    assert snapshot(commented.home) == before


@pytest.mark.slow
def test_approval_and_hooks_are_asked_for_once_on_a_terminal_and_not_assumed_without(rig):
    rig.crossagent("setup")
    assert setup.missing_settings(AGENTS["claude"])
    pane = rig.shell(shlex.join([COMMAND, "setup"]))
    until(lambda: "[y/N]" in rig.screen(pane))
    rig.tmux("send-keys", "-t", pane, "y", "Enter")
    until(lambda: "as trusted? [y/N]" in rig.screen(pane))
    assert not any(hook_state.is_installed(agent.hooks) for agent in AGENTS.values())
    rig.tmux("send-keys", "-t", pane, "y", "Enter")
    until(lambda: "packpath" in rig.screen(pane))
    assert all(hook_state.is_installed(agent.hooks) for agent in AGENTS.values())
    assert not any(map(setup.missing_settings, AGENTS.values()))


def test_a_moved_installation_takes_over_and_still_undoes(commented, monkeypatch):
    before = snapshot(commented.home)
    set_up()
    monkeypatch.setattr(locations, "serve_command", lambda: ["/elsewhere/crossagent", "serve"])
    monkeypatch.setattr(locations, "plugin_folder", lambda: commented.repo)
    monkeypatch.setattr(locations, "SKILL", commented.repo / "app.py")
    assert results(set_up()) <= {"changed", "unchanged"}
    assert not any(COMMAND in path.read_text() for path in config_files())
    assert locations.plugin_link().resolve() == commented.repo
    assert "def add" in setup.skill_path(AGENTS["codex"]).read_text()
    list(setup.undo(dry_run=False))
    assert snapshot(commented.home) == before


def test_someone_elses_skill_and_plugin_stay(rig):
    theirs = [setup.skill_path(AGENTS["claude"]), locations.plugin_link() / "README"]
    for path in theirs:
        path.parent.mkdir(parents=True)
        path.write_text("theirs")
    assert [step.result for step in set_up()].count("skipped") == 2
    edited = setup.skill_path(AGENTS["codex"])
    edited.write_text("theirs")
    list(setup.undo(dry_run=False))
    assert [path.read_text() for path in (*theirs, edited)] == ["theirs"] * 3


@pytest.mark.slow
def test_a_broken_file_is_named_and_the_others_are_done(commented):
    broken = commented.home / ".codex/config.toml"
    broken.write_text("model = \n")
    done = commented.crossagent("setup")
    assert (done.returncode, broken.read_text()) == (1, "model = \n")
    assert f"{broken} cannot be read" in done.stdout
    assert "crossagent" in (commented.home / ".claude.json").read_text()


def test_an_undo_that_failed_on_one_file_can_be_finished_later(commented):
    before, path = snapshot(commented.home), commented.home / ".codex/config.toml"
    set_up()
    good = path.read_bytes()
    path.write_bytes(good + b"[")
    assert "failed" in results(setup.undo(dry_run=False))
    path.write_bytes(good)
    assert results(setup.undo(dry_run=False)) == {"changed"}
    assert snapshot(commented.home) == before


def test_the_record_holds_no_copy_of_the_users_config(commented):
    set_up()
    assert "/bin/other" not in journal_path().read_text()


@pytest.mark.slow
def test_an_agent_that_is_not_installed_is_left_out(rig, only):
    only("codex")
    assert rig.crossagent("setup").returncode == 0
    assert (rig.home / ".codex/config.toml").exists()
    assert not list(rig.home.glob(".claude*"))
