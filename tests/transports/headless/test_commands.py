"""A peer from a `command` line alone, played by a stand-in that speaks ACP."""

import sys

import pytest

from crossagent.errors import CrossagentError
from crossagent.transports.headless import runs
from crossagent.transports.headless.tree import RUN_VARIABLE
from tests.rig import until
from tests.rig.headless import Asker, StandInAsker, put

pytestmark = pytest.mark.slow


def test_it_may_run_only_its_checks_and_what_changed_is_named(rig):
    mine = StandInAsker(rig, "asks", "writes", allow=["make test"])
    rig.env["GIT_PREFIX"] = "sub/"
    unrestricted, changed = mine.discuss().warnings
    assert [event["option"] for event in mine.events("answered")] == [
        "allow_once",
        "reject_once",
        "reject_once",
    ]
    assert "cannot keep this peer from writing" in unrestricted
    assert "app.py, new é.txt" in changed
    assert "GIT_PREFIX" not in mine.events("started")[0]["variables"]


def test_one_that_cannot_resume_gets_a_recap(rig):
    mine = StandInAsker(rig, "doubts", "forgets")
    first, second = mine.discuss(), mine.discuss("And now?")
    assert (second.verdict, second.round) == ("ADJUST", 2)
    assert [first.rationale in event["prompt"] for event in mine.events("asked")] == [False, True]


def test_a_spent_quota_uses_no_round_and_retry_asks_again(rig):
    mine = StandInAsker(rig, "spent")
    assert "is out of quota" in mine.discuss().reason
    mine.let_go()
    again = mine.retry()
    assert (again.verdict, again.round) == ("AGREE", 1)


@pytest.mark.parametrize(
    ("habits", "table", "reason"),
    [
        (["crashes"], {}, "exited before it answered: Out of memory. (status 1)"),
        (
            ["stops=max_tokens"],
            {},
            "stopped before it had finished (max_tokens: its model reached the token limit)",
        ),
        (["floods=bytes"], {}, "not the Agent Client Protocol (binary data)"),
        (["floods=errors"], {}, "would not stop writing (on standard error: Retrying."),
        ([], {"model": "huge"}, "does not offer huge"),
    ],
)
def test_a_failure_has_its_cause(rig, habits, table, reason):
    mine = StandInAsker(rig, *habits, **table)
    assert reason in mine.discuss().reason
    assert mine.leftovers() == []


def test_a_program_that_only_prints_is_ended(rig):
    mine = Asker(rig, {"command": ["yes", "Continue?"]})
    assert "not the Agent Client Protocol (endless lines such as Continue?)" in mine.discuss().reason
    assert mine.leftovers() == []


@pytest.mark.rare
def test_silence_at_start_up_is_explained_and_then_ended(rig, monkeypatch):
    monkeypatch.setattr(runs, "START_SECONDS", 8)
    mine = Asker(rig, {"command": ["sh", "-c", "echo Waiting for the keyring >&2; sleep 600"]})
    mine.discuss(seconds=0)
    waiting = mine.wait_until(lambda review: "is not ready yet" in (review.reason or ""))
    assert waiting.status == "pending"
    assert "had not started after 8 s (Waiting for the keyring)" in mine.wait().reason
    assert mine.leftovers() == []


@pytest.mark.long
def test_silence_in_mid_turn_is_explained_and_waited_out(rig):
    mine = StandInAsker(rig, "waits")
    mine.discuss(seconds=0)
    mine.wait_until(lambda review: "has sent nothing for over 15 s" in (review.reason or ""))
    mine.let_go()
    assert mine.wait().verdict == "AGREE"


def test_a_program_that_cannot_be_run(rig):
    with pytest.raises(CrossagentError, match="no-such-agent is not on PATH"):
        Asker(rig, {"command": ["no-such-agent"]}).discuss()
    put(rig.root / "agent", "#!/no/such/interpreter\n")
    (rig.root / "agent").chmod(0o755)
    assert "could not start" in Asker(rig, {"command": [str(rig.root / "agent")]}).discuss().reason


def test_a_headless_peer_cannot_ask_another(rig):
    rig.env[RUN_VARIABLE] = "a run"
    with pytest.raises(CrossagentError, match="cannot ask another"):
        StandInAsker(rig).discuss()


def test_a_panel_mixes_a_pane_and_a_headless_peer(rig):
    mine, pane = StandInAsker(rig, "doubts"), rig.shell(f"{sys.executable} -m crossagent.practice")
    until(lambda: "Practice peer" in rig.screen(pane))
    first = mine.discuss(peer=None, panel=[pane, "mine"])
    second = mine.discuss("And now?", peer=None)
    for joint in (first, second):
        told = [(peer_review.transport, peer_review.verdict) for peer_review in joint.reviews]
        assert (joint.verdict, told) == ("ADJUST", [("pane", "AGREE"), ("headless", "ADJUST")])
    assert second.round == 2
    assert "replayed" not in second.reviews[1].rationale
