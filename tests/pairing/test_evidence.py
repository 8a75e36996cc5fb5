"""What a peer is asked to run, and when its proof makes a finding `reproduced`."""

import secrets
import subprocess

import pytest

from crossagent import pairing
from crossagent.cli.output import say_review
from crossagent.model.sandbox import Sandbox
from crossagent.server.paging import fitted
from crossagent.server.sizes import MAX_RESULT_BYTES, size_of
from tests.rig import Say, review
from tests.rig.memory import AfterRunning

PROOF = "python -c 'import app; assert app.add(1, 2) == 3'"


def error_with(proof=PROOF, message="It subtracts.", tag="error"):
    fenced = "\n".join(f"  {line}" for line in ["```proof", *proof.split("\n"), "```"])
    return f"- [{tag}] app.py:2 {message}\n{fenced}"


@pytest.fixture
def peer(peer, repo, tmp_path):
    """The peer has a contained shell, and the worktree has a faulty change."""
    peer.sandbox = Sandbox(worktree=repo.path, tmp=tmp_path / "tmp", copies=tmp_path / "copies")
    (repo.path / "app.py").write_text("def add(a, b):\n    return a - b\n")
    return peer


def test_a_peer_with_a_shell_is_asked_for_proofs_and_can_get_the_base(room, peer, tmp_path):
    room.discuss(diff=True)
    request = peer.asks[0].text
    assert "Run the tests" in request and "A finding with no proof is still wanted" in request
    assert "Write nothing outside $TMPDIR" in request
    [command] = [line for line in request.split("\n") if line.startswith("mkdir -p")]
    subprocess.run(f"TMPDIR='{tmp_path}'; {command}", shell=True, check=True, cwd="/")
    assert [file.read_text() for file in tmp_path.glob("base-*/app.py")] == [
        "def add(a, b):\n    return a + b\n"
    ]


def test_a_peer_with_no_shell_is_asked_for_none(room, peer):
    peer.sandbox = None
    room.discuss(diff=True)
    assert "proof" not in peer.asks[0].text and "$TMPDIR" not in peer.asks[0].text


def test_a_peer_with_allowed_commands_is_told_only_of_those(room, peer):
    peer.allowed_commands = ["pytest"]
    room.discuss(diff=True)
    assert "\n- pytest\n" in peer.asks[0].text and "```proof" in peer.asks[0].text
    assert "archive" not in peer.asks[0].text


@pytest.mark.parametrize("asked", [{"diff": True}, {"kind": "plan"}])
def test_a_peer_is_not_sent_to_a_history_that_it_cannot_read(room, peer, asked):
    peer.sandbox.hides_history = True
    room.discuss(**asked)
    assert "archive" not in peer.asks[0].text and "history is closed" in peer.asks[0].text


def test_a_plan_asks_for_no_test_run(room, peer):
    room.discuss(kind="plan")
    assert "sandbox" in peer.asks[0].text and "Run the tests" not in peer.asks[0].text


@pytest.mark.parametrize(
    ("ran", "is_reproduced"),
    [
        ([(PROOF, 1)], True),
        ([(f"  {PROOF}  2>&1\n", 1)], True),
        ([(f"cd TOP && {PROOF}", 1)], True),
        ([(f"cd . && {PROOF}", 1)], True),
        ([(PROOF, 0), (PROOF, 1)], True),
        ([], False),
        ([(PROOF, 0)], False),
        ([(PROOF, None)], False),
        ([(PROOF, 127)], False),
        ([(PROOF, 1), (PROOF, 0)], False),
        ([("false", 1)], False),
        ([(f"{PROOF}; false", 1)], False),
        ([(f"false && {PROOF}", 1)], False),
        ([(f"cd $TMPDIR/base && {PROOF}", 1)], False),
    ],
)
def test_only_a_failing_run_of_that_command_reproduces_a_finding(room, peer, ran, is_reproduced):
    ran = [(command.replace("TOP", str(room.repo)), status) for command, status in ran]
    peer.will(AfterRunning(ran, review("OBJECT", error_with(message="Reproduced: I ran it, and it failed."))))
    result = room.discuss(diff=True)
    [finding] = result.findings
    assert (finding.proof, finding.reproduced) == (PROOF, is_reproduced)
    assert [(run.command, run.exit) for run in result.ran] == ran
    assert ("regression test" in result.next) == is_reproduced


@pytest.mark.parametrize(
    "written",
    [
        f"  ```proof\n  {PROOF}\n  ```",
        f"```proof\n{PROOF}\n```",
        f"\n```sh proof\r\n$ {PROOF}\r\n```",
        f"  **Proof:**\n  ```bash\n  {PROOF}\n  ```",
        f"  proof: `{PROOF}`",
        f"  - Proof (exit 1): ``{PROOF}``.",
    ],
)
def test_a_proof_is_read_as_models_write_it(room, peer, written):
    text = f"- [error] app.py:2 It subtracts.\n{written}\n- [note] app.py:1 No docstring."
    peer.will(AfterRunning([(PROOF, 1)], review("OBJECT", text)))
    first, second = room.discuss(diff=True).findings
    assert (first.message, first.proof, first.reproduced) == ("It subtracts.", PROOF, True)
    assert second.proof is None


def test_a_script_keeps_its_indentation_beside_a_fix(room, peer):
    script = "python - <<'EOF'\nimport app\nif app.add(1, 2) != 3:\n    raise SystemExit('app.py:1')\nEOF"
    fix = "  ```suggestion\n      return a + b\n  ```"
    peer.will(AfterRunning([(script, 1)], review("OBJECT", f"{error_with(script)}\n{fix}")))
    [finding] = room.discuss(diff=True).findings
    assert (finding.proof, finding.reproduced, finding.suggestion) == (script, True, "    return a + b")


def test_what_was_run_before_a_second_asking_still_counts(room, peer):
    peer.will(AfterRunning([(PROOF, 1)], Say("It is wrong.")), review("OBJECT", error_with()))
    result = room.discuss(diff=True)
    assert len(peer.asks) == 2 and result.findings[0].reproduced and len(result.ran) == 1


def test_commands_and_proofs_are_masked(room, peer):
    token = "ghp_" + secrets.token_hex(18)
    proof = f"GITHUB_TOKEN={token} pytest"
    peer.will(AfterRunning([(proof, 1)], review("OBJECT", error_with(proof))))
    result = room.discuss(diff=True)
    assert result.findings[0].reproduced
    assert all(token.encode() not in file.read_bytes() for file in room.store.folder.glob("store*"))


@pytest.fixture
def reproduced(room, peer):
    peer.will(AfterRunning([(PROOF, 1)], review("OBJECT", error_with())))
    return room.discuss(diff=True)


def test_the_next_round_asks_to_run_the_proof_again(room, peer, reproduced):
    peer.clear()
    peer.will(AfterRunning([(PROOF, 0)], review("AGREE", "- f1 fixed")))
    result = room.discuss("Fixed.", diff=True)
    assert f"before you call it fixed.\nf1:\n```proof\n{PROOF}\n```" in peer.asks[1].text
    assert result.warnings == []


def test_a_fix_whose_proof_still_failed_gets_a_warning(room, peer, reproduced):
    peer.will(AfterRunning([(PROOF, 1)], review("AGREE", "- f1 fixed")))
    assert "proof still failed" in room.discuss("Fixed.", diff=True).warnings[0]


@pytest.mark.parametrize(("ran", "is_reproduced"), [([], True), ([(PROOF, 1)], True), ([(PROOF, 0)], False)])
def test_a_standing_finding_follows_the_last_run_of_its_proof(room, peer, reproduced, ran, is_reproduced):
    peer.will(AfterRunning(ran, review("OBJECT", "- f1 standing: as before")))
    assert room.discuss("Fixed.", diff=True).findings[0].reproduced == is_reproduced


def test_a_later_round_can_give_a_finding_its_proof(room, peer):
    again = f"- f1 standing: see\n  ```proof\n  {PROOF}\n  ```"
    peer.will(
        review("OBJECT", "- [error] app.py:2 Wrong."), AfterRunning([(PROOF, 1)], review("OBJECT", again))
    )
    room.discuss(diff=True)
    [finding] = room.discuss("It is right.", diff=True).findings
    assert (finding.id, finding.line, finding.proof, finding.reproduced) == ("f1", 2, PROOF, True)


def test_the_reproduced_lead_their_severity_and_are_marked(room, peer, capsys):
    text = "\n".join(
        [error_with(message="Slow.", tag="warning"), "- [error] app.py:1 Unproved.", error_with()]
    )
    peer.will(AfterRunning([("pytest", 0), (PROOF, 1)], review("OBJECT", text)))
    result = room.discuss(diff=True)
    assert [finding["id"] for finding in fitted(result)["findings"]] == ["f3", "f2", "f1"]
    say_review(result)
    printed = capsys.readouterr().out
    assert "f3  error  app.py:2  reproduced" in printed and "ran 2 commands, 1 failed" in printed
    assert printed.count(PROOF) == 2
    record = pairing.export.branch_record(room.call())
    assert record.index("It subtracts. (error, reproduced)") < record.index("Unproved. (error)")


def test_a_review_says_that_its_peer_ran_nothing(room, peer, capsys):
    result = room.discuss(diff=True)
    say_review(result)
    assert result.ran == [] and "ran nothing" in capsys.readouterr().out
    assert "ran nothing" in pairing.export.branch_record(room.call())


def test_many_commands_do_not_crowd_the_findings_out_of_a_result(room, peer):
    ran = [(PROOF, 1), *((f"sed -n 1,{line}p app.py {'x' * 200}", 0) for line in range(300))]
    text = "\n".join(error_with(message=f"Fault {number}. {'Why. ' * 150}") for number in range(20))
    peer.will(AfterRunning(ran, review("OBJECT", text)))
    result = fitted(room.discuss(diff=True))
    assert size_of(result) <= MAX_RESULT_BYTES
    assert [finding["reproduced"] for finding in result["findings"]] == [True] * 20
    assert (
        result["ran"][0] == {"command": PROOF, "exit": 1} and "more, left out" in result["ran"][-1]["command"]
    )
