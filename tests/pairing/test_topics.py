"""Rounds, deltas, findings and decisions, as a real peer's model receives them."""

import pytest

from crossagent import pairing
from crossagent.errors import CrossagentError
from tests.rig import Say, review, until

pytestmark = pytest.mark.agents

ESCALATION = Say(
    "REVIEW:\n- [error] app.py:2 Can't be undone.\nQUESTION: Drop the column?\nDRIVER: Drop it.\n"
    "DRIVER COST: Old data.\nPEER: Keep it.\nPEER COST: Clutter.\nVERDICT: ESCALATE"
)


def write_change(rig, fixed=()):
    lines = [f"value_{n} = {'fixed' if n in fixed else 'compute'}({n}, 'text')\n" for n in range(2000)]
    (rig.repo / "big.py").write_text("".join(lines))


def states(human):
    return {each.finding.message: each.finding.state for each in human.caller.store.findings.where("TRUE")}


@pytest.fixture(scope="module", params=["claude", "codex"])
def agent(request):
    return request.param


def test_round_two_sends_only_the_delta_with_the_answer_to_each_finding(human, peer):
    write_change(human.rig)
    raised = "\n".join(f"- big.py:{n} Point {n}." for n in (1, 2, 3, 4))
    peer.model.will(review("ADJUST", raised), review("ADJUST", "- big.py:4-5 Still point 4."), review())
    one, two, _, four = human.discuss("First.", diff=True).findings
    write_change(human.rig, fixed=range(1000, 1005))
    objects = human.rig.run("git", "count-objects").stdout
    answers = [
        pairing.Answer(id=one.id, state="applied"),
        pairing.Answer(id=two.id, state="dismissed", reason="By design."),
    ]
    again = human.discuss("Fixed.", diff=True, answers=answers)
    first, second = (ask.text for ask in peer.model.asks)
    assert len(second) < 0.05 * len(first)
    assert "+value_1004 = fixed(" in second and "value_900" not in second
    for said in ("1. (applied by the driver)", "2. (dismissed by the driver: By design.)", "3. (still open)"):
        assert said in second
    assert list(states(human).values()) == ["applied", "dismissed", "settled", "open"]
    assert [(each.id, each.line) for each in again.findings] == [(four.id, 4)]
    assert human.discuss("No change.", diff=True).round == 3
    assert "has not changed" in peer.model.asks[2].text and "By design" not in peer.model.asks[2].text
    assert human.rig.run("git", "count-objects").stdout == objects
    record = human.rig.crossagent("log", again.topic, "--markdown").stdout
    for part in (
        "### Round 1: ADJUST",
        "### Round 3: AGREE",
        "**dismissed**: By design.",
        "**applied**",
        "**settled**",
    ):
        assert part in record


def test_a_restarted_peer_gets_a_recap_and_the_whole_change(human, peer):
    write_change(human.rig)
    peer.model.will(review("OBJECT", "Too big."))
    human.discuss("First.", diff=True)
    peer.kill()
    human.peer = human.rig.start(peer.name)
    assert human.discuss("It has to be.").round == 2
    for part in ("## Your role", "said OBJECT: Too big.", "value_1999"):
        assert part in peer.model.asks[1].text


def test_a_compacted_peer_gets_the_brief_and_all_that_was_said_and_quoted(human, peer):
    plan = "\n".join(f"Step {n} of the plan." for n in range(150))
    peer.model.will(review("ADJUST"))
    human.discuss(plan, refs=["app.py"])
    assert human.listed().briefed
    human.sees("idle")
    peer.enter("/compact")
    until(lambda: not human.listed().briefed, explain=peer.screen)
    human.discuss("Step 3 is gone.")
    for part in ("## Your role", "Step 149 of the plan.", "return a + b"):
        assert part in peer.model.asks[-1].text


def test_a_delta_that_reached_another_conversation_is_sent_again_whole(human, peer, monkeypatch):
    write_change(human.rig)
    peer.model.will(review("ADJUST"), review("AGREE", "Saw too little."), review("OBJECT"))
    human.discuss("First.", diff=True)
    monkeypatch.setattr(type(human.caller.agents[peer.name]), "continues", lambda *_: True)
    human.sees("idle")
    peer.enter("/clear")
    until(lambda: "VERDICT" not in peer.screen())
    answer = human.discuss("Second.", diff=True)
    assert (answer.verdict, answer.round, "value_1999" in peer.model.asks[2].text) == ("OBJECT", 2, True)


def test_a_decision_is_carried_on_its_files_or_branch_until_withdrawn(human, peer):
    def carried(**ask):
        human.discuss("Next.", **ask)
        return 'On "Drop the column?"' in peer.model.asks[-1].text

    peer.model.will(ESCALATION)
    raised = human.discuss(refs=["app.py"]).escalation
    assert (raised.question, raised.ref, raised.peer_cost) == ("Drop the column?", "app.py:2", "Clutter.")
    assert (human.discuss("Anyway.", kind="plan").sent, len(peer.model.asks)) == (False, 1)
    pairing.decide(human.caller, raised.id, "reject", "We need it.", "cli")
    human.rig.run("git", "checkout", "-qB", "other")
    assert carried()  # the peer that raised it hears it once, whatever the request is about
    assert "the peer's position goes ahead: Keep it. In their words: We need it." in peer.model.asks[-1].text
    assert (carried(), carried(refs=["app.py"])) == (False, True)
    human.rig.run("git", "checkout", "-q", "main")
    assert carried()
    assert "Drop the column?" in human.rig.crossagent("decisions").stdout
    assert human.rig.crossagent("withdraw", raised.id).returncode == 0
    assert (carried(refs=["app.py"]), pairing.decisions(human.caller)) == (False, [])


def test_no_secret_reaches_the_peer_or_the_store(human, peer):
    secret = "".join(["AKIA", "Q7ZX", "3MPL", "K2VN", "5RTB"])
    (human.rig.repo / "app.py").write_text(f"key = '{secret}'\n")
    (human.rig.repo / ".env").write_text("ANYTHING=hunter2hunter2\n")
    peer.model.will(review("OBJECT", f"I opened it and saw {secret}"))
    answer = human.discuss(f"Is {secret} right?", diff=True)
    stored = b"".join(path.read_bytes() for path in human.caller.store.folder.iterdir()).decode(
        errors="replace"
    )
    stored += str(human.caller.store.attachments(answer.id))
    for place in (str(peer.model.asks[0].body), stored, answer.model_dump_json()):
        assert secret not in place and "hunter2" not in place
    assert all(where in " ".join(answer.warnings) for where in ("the message", "app.py", ".env", "the reply"))


def test_an_empty_diff_sends_nothing(human, peer):
    with pytest.raises(CrossagentError, match=r"(?i)empty|no .*change"):
        human.discuss(diff=True)
    assert (peer.model.asks, pairing.topics(human.caller)) == ([], [])
