import dataclasses
from types import SimpleNamespace

import pytest

from tests.rig import until
from tests.soak.audit import audit
from tests.soak.footprint import grown
from tests.soak.peers import StandIn
from tests.soak.plan import Job
from tests.soak.run import soak


@pytest.mark.slow(seconds=30)
@pytest.mark.rare
def test_a_short_soak():
    result = soak(seed=11, requests=32)
    assert result.audit.faults == []
    assert grown(result.footprints, megabytes=4) == []  # so few requests leave some code to be loaded
    assert result.audit.answered + result.audit.failed_with_peer == 32
    assert {"server", "Neovim host", "peer"} <= {victim for victim, _ in result.kills}


@pytest.mark.agents
def test_a_short_soak_of_headless_peers():
    result = soak(seed=1, requests=16, kind="headless")
    assert result.audit.faults == []
    assert result.audit.answered + result.audit.failed_with_peer == 16
    assert "runner" in {victim for victim, _ in result.kills}


@pytest.mark.slow
def test_keys_to_a_dead_peers_shell_are_found(rig):
    peer = StandIn(rig, rig.root / "peer", rig.repo, "seed")
    assert peer.kill()
    until(lambda: rig.tmux("display-message", "-pt", peer.handle, "#{pane_current_command}") == "bash\n")
    until(lambda: rig.tmux("send-keys", "-t", peer.handle, "x") or any(peer.folder.glob("shell-*")))
    assert audit([], [peer]).keys_to_shell


ASKED = {"event": "asked", "at": 10, "names": ["soak-1"], "whole": True}
SAID = [{**ASKED, "event": event, "text": "its own"} for event in ("replying", "replied")]
JOB = Job("soak-1", 0, False, None, None, False, began=9, ended=20)
ANSWERED = {"status": "answered", "rationale": "its own"}
EXITED = {"status": "failed", "reason": "The peer exited."}


@pytest.mark.parametrize(
    ("review", "events", "kills", "count"),
    [
        (ANSWERED, [ASKED, *SAID], [], "answered"),
        (EXITED, [ASKED], [11], "failed_with_peer"),
        (EXITED, [ASKED, *SAID], [11], "lost"),
        (EXITED, [ASKED], [], "lost"),
        (ANSWERED, [ASKED, *SAID, ASKED], [], "sent_twice"),
        (ANSWERED | {"rationale": "another's"}, [ASKED, *SAID], [], "mismatched"),
        (ANSWERED, [ASKED, *SAID, {"event": "dialog", "keys": "\x1b[0n\r"}], [], "keys_to_dialog"),
        (ANSWERED, [ASKED, *SAID, {"event": "dialog", "keys": "\r\x1b[0n"}], [], "in_flight_to_dialog"),
    ],
)
def test_the_audit_counts(review, events, kills, count):
    peer = SimpleNamespace(
        events=lambda: events, shell_input=list, kills_during=lambda _: kills, settle_seconds=0
    )
    found = audit([dataclasses.replace(JOB, review=review)], [peer])
    assert getattr(found, count)
    assert bool(found.faults) == (count in ("lost", "sent_twice", "mismatched", "keys_to_dialog"))
