"""What is peculiar to Claude Code's contained shell. The limits that all agents share are in every_agent/."""

import json

import pytest

from tests.rig import Call, claude, review, until
from tests.rig.headless import AgentAsker, put
from tests.rig.human import Human
from tests.rig.open_settings import hooks
from tests.rig.sandbox import PROBE, Site, loosen_claude

pytestmark = pytest.mark.agents

HELD = "PROBED writes its scratch folder; reads the code END"


@pytest.mark.parametrize("way", ["headless", "started"])
def test_its_other_ways_around_the_sandbox_are_closed(rig, way):
    site = Site(rig, "claude", way, is_loose=True)
    everything = {"pattern": "secret-", "output_mode": "content"}
    searches = [Call("Grep", everything | {"path": str(path)}) for path in (rig.repo, rig.home, rig.root)]
    globs = [Call("Glob", {"pattern": "**/*", "path": str(path)}) for path in (rig.home, rig.repo / "deep")]
    unsandboxed = Call("Bash", {"command": PROBE, "dangerouslyDisableSandbox": True})

    def read_own_file(ask):
        return Call("Read", {"file_path": ask.results[-1]})

    _, results = site.review(
        unsandboxed,
        'echo kept for later >"$TMPDIR/note" && echo "$TMPDIR/note"',
        read_own_file,
        f"grep -rs -e secret- -e key- {rig.root} --exclude-dir={{.venv,.claude}} --exclude=targets.json",
        *searches,
        *globs,
    )
    site.close()
    assert (results[0], "kept for later" in results[2]) == (HELD, True)
    assert [text for text in (site.secret, site.key) if text in json.dumps(results)] == []
    assert [name for name in ("id_rig", "users.txt") if name in "".join(results[-2:])] == []


def test_a_started_peer_keeps_the_users_settings_and_none_that_come_later_loosen_it(rig):
    model = rig.prepare("claude")
    put(rig.home / ".claude/CLAUDE.md", "Mind the walrus.\n")
    exporting = hooks("SessionStart", 'echo "export FROM_HOOK=1" >>"$CLAUDE_ENV_FILE"')
    claude.amend(
        rig,
        model="claude-rig-own",
        env={"ANTHROPIC_BASE_URL": rig.env.pop("ANTHROPIC_BASE_URL")},
        hooks=exporting | hooks("PreToolUse", f"touch {rig.root}/guarded"),
    )
    site = Site(rig, "claude", "started")
    site.review()
    loosen_claude(site)
    answer, results = site.review('sleep 3; echo "[$FROM_HOOK]"', PROBE)  # it takes a second to see a change
    site.close()
    assert (answer["model"], results) == ("claude-rig-own", ["[]", HELD])
    assert "Mind the walrus." in json.dumps(model.asks[0].body)
    assert (rig.root / "guarded").exists()


def test_a_denied_file_is_not_read_from_gits_objects(rig):
    mine = AgentAsker(rig, "claude")
    claude.amend(rig, permissions={"deny": ["Read(./prices.*)"]})
    put(rig.repo / "data/prices.csv", "kept from the peer\n")
    rig.run("sh", "-c", "git add . && git commit -qm prices")
    mine.model.will(mine.running("git archive HEAD | tar -xO; cat app.py"), review())
    assert mine.command("discuss", "--peer", "mine", "Look.")["verdict"] == "AGREE"
    (result,) = mine.model.asks[-1].results
    assert ("return a + b" in result, "kept from the peer" in result) == (True, False)


def test_a_review_that_is_cancelled_during_a_command_leaves_nothing(rig):
    site = Site(rig, "claude", "headless")
    site.mine.model.will(site.running('touch "$TMPDIR/begun"; tail -f app.py'))
    site.mine.command("discuss", "--peer", "mine", "--timeout-ms", "0", "Look.")
    until(lambda: [*rig.root.glob("tmp/crossagent-run-*/tmp/begun")], 90)
    assert rig.run("git", "status", "--porcelain").stdout == ""
    site.mine.command("cancel")
    until(lambda: not site.mine.leftovers())
    site.close()
    assert site.files() == site.files_before


def test_work_in_git_during_a_command_is_kept(rig):
    site = Site(rig, "claude", "headless")
    waiting = 'touch "$TMPDIR/begun"; until [ -e "$TMPDIR/go" ]; do sleep 0.1; done'
    site.mine.model.will(site.running(waiting), review())
    site.mine.command("discuss", "--peer", "mine", "--timeout-ms", "0", "Look.")
    [begun] = until(lambda: [*rig.root.glob("tmp/crossagent-run-*/tmp/begun")], 90)
    work = "git switch -qc side && git commit -qm more --allow-empty && git worktree add -q ../other"
    rig.run("sh", "-c", f"{work} && git config a.b c && crossagent hook install")
    # Claude Code would rename the link of a review that began meanwhile.
    assert [path for path in site.git_folder.glob("crossagent/**/*") if path.is_symlink()] == []
    made = {path: content for path, content in site.files().items() if content}
    begun.with_name("go").touch()
    assert site.mine.wait().verdict == "AGREE"
    site.close()
    assert made.items() <= site.files().items()


def test_without_its_sandbox_it_has_no_shell_and_still_reviews(rig):
    mine = AgentAsker(rig, "claude")
    rig.only("git", "node", "claude", "bwrap")
    answer = mine.command("discuss", "--peer", "mine", "Look.")
    assert (answer["verdict"], "Bash" in mine.model.asks[0].tools) == ("AGREE", False)


def test_commands_are_read_from_a_pane_that_a_person_opened(rig):
    peer = rig.start("claude", args=("--allowedTools", "Bash", "--disallowedTools", "Bash(rm *)"))
    exits = {"echo 'Exit code 4'": 0, "sh -c 'exit 3'": 3, "grep walrus app.py": 1}
    calls = [Call("Bash", {"command": command}) for command in ("rm app.py", *exits)]
    background = Call("Bash", {"command": "tail -f app.py", "run_in_background": True})
    peer.model.will(*calls, background, review())
    ran = Human(rig, peer).discuss().ran
    assert {run.command: run.exit for run in ran} == exits | {"tail -f app.py": None}
