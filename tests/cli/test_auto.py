"""`crossagent auto` belongs to the clone, is set only by a person, and says who the peer will be."""

import pytest

from crossagent import hook_markers, pairing
from crossagent.agents.known import AGENTS
from crossagent.config import Config
from crossagent.errors import CrossagentError
from crossagent.install import setup
from tests.cli.test_approve import at_terminal
from tests.rig.memory import Room
from tests.rig.repository import Repo


@pytest.fixture
def repo(tmp_path):
    repo = Repo.create(tmp_path / "my répo")
    repo.commit({"app.py": "one\n"})
    return repo


@pytest.mark.slow
def test_a_person_sets_it_for_all_worktrees_of_one_clone(repo, tmp_path):
    assert "Only a person" in repo.command("auto", "on").stderr
    in_agent = f"{AGENTS['claude'].command_marker}=1 crossagent auto on"
    assert "Only a person" in at_terminal(repo, in_agent).stderr
    assert not (repo.path / ".git/crossagent").exists()
    assert "Auto is on" in at_terminal(repo, "crossagent auto on").stdout
    assert hook_markers.may_speak_at_start(str(repo.path / ".git/crossagent"))
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    repo.git("clone", "-q", ".", str(tmp_path / "clone"))
    assert "· auto on" in Repo(tmp_path / "linked").command("status").stdout
    assert Repo(tmp_path / "clone").command("auto", "--json").json["auto"] is False
    assert "Auto is off" in at_terminal(repo, "crossagent auto off").stdout
    assert not hook_markers.may_speak_at_turn_end(str(repo.path / ".git/crossagent"))


def test_an_agent_cannot_turn_it_off_and_it_needs_a_repository(repo, tmp_path):
    with pytest.raises(CrossagentError, match="Only the user"):
        pairing.auto.set_auto(Room(repo.path).call("agent"), "cli", False)
    with pytest.raises(CrossagentError, match="not in a git repository"):
        pairing.auto.set_auto(Room(tmp_path).call(), "cli", True)


@pytest.mark.parametrize(
    ("panes", "default", "said"),
    [
        ([], None, "open one with `crossagent start`"),
        ([""], None, "Only scripted %1 is open, and it cannot review its own work. Nothing is reviewed"),
        ([""], "codex", "the peer is codex, your default"),
        ([], "missing", "your default one cannot be asked. There is no missing."),
        (["", "gemini"], "codex", "The peer is gemini %2."),
        (["", ""], None, "scripted %1 and scripted %2 are open"),
        (["", "", ""], None, "will ask you which"),
    ],
)
def test_it_says_who_the_peer_will_be(repo, panes, default, said):
    room = Room(repo.path, peers=0)
    room.config = Config(defaults={"peer": default})
    room.add("codex")
    for number, started_as in enumerate(panes, 1):
        room.add(f"%{number}", name=started_as)
    pairing.auto.set_auto(room.call(), "cli", True)
    assert said in pairing.auto.auto_state(room.call(), ["Claude Code"], []).next


@pytest.mark.slow
def test_it_names_the_agents_that_lack_hooks(rig):
    Room(rig.repo).store.markers.set_auto(True)
    said = rig.crossagent("auto").stdout
    assert "does nothing yet" in said
    assert all(agent.title in said for agent in AGENTS.values())
    list(setup.set_up_hooks(True, bool, dry_run=False))
    (rig.home / ".codex/hooks.json").unlink()
    said = rig.crossagent("auto").stdout
    assert ("new conversation in Claude Code, " in said, "out of date in Codex CLI: run" in said) == (
        True,
        True,
    )
