"""`findings --format`: what reviewdog and code scanning are given."""

import json
from pathlib import Path

import jsonschema
import pytest

from crossagent import pairing
from crossagent.exports.rdjsonl import rdjsonl
from crossagent.exports.sarif import sarif
from tests.rig import review
from tests.rig.memory import AfterRunning, Room
from tests.rig.repository import Repo

SCHEMAS = Path(__file__).parents[2] / ".tools/schemas/node_modules/@microsoft/jest-sarif/lib/schemas"
NAME = "src/café bar.py"
CODE = "def total(rows):\n    result = 1\n    print(rows)\n    return result + sum(rows)\n"
FIX = f"- [error] {NAME}:2 Starts from {{1}}.\n  ```suggestion\n      result = 0\n      check()\n  ```"
DELETION = f"- [note] {NAME}:3 Debug output.\n  ```suggestion\n  ```"
TWO_FILES = f"{FIX}\n  ```suggestion app.py:1\n  import checks\n  ```"


def reviewed(folder, findings, code=CODE):
    repo = Repo.create(folder)
    repo.commit({"app.py": "import os\n"})
    (repo.path / "src").mkdir()
    (repo.path / NAME).write_bytes(code.encode())
    room = Room(repo.path)
    room.peers["%1"].will(
        AfterRunning([(f"pytest {folder}/t.py", 1)], review("OBJECT" if findings else "AGREE", findings))
    )
    room.discuss(diff=True)
    return room


def diagnostics(room):
    return [*map(json.loads, rdjsonl(pairing.annotations.open_annotations(room.call())).splitlines())]


def results(room):
    log = json.loads(sarif(pairing.annotations.open_annotations(room.call())))
    jsonschema.validate(log, json.loads((SCHEMAS / "sarif-2.1.0-rtm.5.json").read_bytes()))
    return log["runs"][0]["results"]


def fingerprints(room):
    return [result["partialFingerprints"]["primaryLocationLineHash"] for result in results(room)]


def lines(first, last):
    return {"start": {"line": first}, "end": {"line": last}}


@pytest.mark.parametrize(("start", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_findings_come_with_their_fixes_at_their_present_lines(tmp_path, start, ending):
    room = reviewed(tmp_path / "repo", f"{DELETION}\n{FIX}", start + CODE.replace("\n", ending))
    (room.repo / NAME).write_bytes((start + f"# new\n{CODE}".replace("\n", ending)).encode())
    new_text = f"    result = 0{ending}    check()"

    error, note = diagnostics(room)
    assert (error["severity"], error["message"], note["severity"]) == ("ERROR", "Starts from {1}.", "INFO")
    assert error["location"] == {"path": NAME, "range": lines(3, 3)}
    assert error["suggestions"] == [{"range": lines(3, 3), "text": new_text}]
    assert note["suggestions"] == [{"range": lines(4, 4), "text": ""}]

    error, note = results(room)
    assert (error["level"], error["message"]["text"]) == ("error", "Starts from {{1}}.")
    assert error["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "src/caf%C3%A9%20bar.py"
    assert error["fixes"][0]["artifactChanges"][0]["replacements"] == [
        {"deletedRegion": {"startLine": 3, "endLine": 3}, "insertedContent": {"text": new_text}}
    ]
    assert note["fixes"][0]["artifactChanges"][0]["replacements"] == [
        {"deletedRegion": {"startLine": 4, "startColumn": 1, "endLine": 5, "endColumn": 1}}
    ]


def test_a_fix_for_lines_that_have_changed_is_not_offered(tmp_path):
    room = reviewed(tmp_path / "repo", FIX)
    (room.repo / NAME).write_text(CODE.replace("result = 1", "result = 1  # on purpose"))
    assert "suggestions" not in diagnostics(room)[0] and "fixes" not in results(room)[0]


def test_a_fix_in_two_files_is_whole_or_only_text(tmp_path):
    room = reviewed(tmp_path / "repo", TWO_FILES)
    [diagnostic] = diagnostics(room)
    assert "suggestions" not in diagnostic and "import checks" in diagnostic["message"]
    assert len(results(room)[0]["fixes"][0]["artifactChanges"]) == 2


def test_a_finding_with_no_lines_still_has_a_place(tmp_path):
    room = reviewed(tmp_path / "repo", "- [warning] There are no tests.\n- [note] app.py Unused.")
    assert [diagnostic["location"]["path"] for diagnostic in diagnostics(room)] == [NAME, "app.py"]
    assert all(result["locations"][0]["physicalLocation"]["region"]["startLine"] for result in results(room))


def test_a_proof_is_published_without_local_paths(tmp_path):
    room = reviewed(tmp_path / "repo", f"- [error] {NAME}:2 Wrong.\n  proof: `pytest {tmp_path}/repo/t.py`")
    assert diagnostics(room)[0]["message"].endswith("ran it:\n```sh\npytest t.py\n```")


def test_a_fingerprint_outlasts_new_words_moved_lines_and_a_dismissal(tmp_path):
    room = reviewed(tmp_path / "one", f"{FIX}\n- [warning] {NAME}:2 A poor name.\n{DELETION}")
    before = fingerprints(room)
    assert len({*before}) == 3 and [entry["original_output"] for entry in diagnostics(room)] == before
    pairing.findings.resolve_finding(room.call(), "f1", "dismissed")
    assert fingerprints(room) == before[1:]
    again = reviewed(tmp_path / "two", f"- [warning] {NAME}:4 It prints.", f"# new\n{CODE}")
    assert fingerprints(again) == before[2:]


@pytest.mark.slow
def test_the_command_prints_either_format_with_no_store(rig):
    assert rig.run("crossagent", "findings", "--format", "rdjsonl").stdout == ""
    assert (
        json.loads(rig.run("crossagent", "findings", "--format", "sarif").stdout)["runs"][0]["results"] == []
    )
    assert rig.run("crossagent", "findings", "--format", "sarif", "--json", check=False).returncode == 2


def test_what_was_said_of_a_plan_has_a_place_as_code_scanning_needs_one(tmp_path):
    room = reviewed(tmp_path / "repo", "")
    room.peers["%1"].will(review("ADJUST", "- [warning] The plan has no tests."))
    plan = room.discuss("Cache the totals.", kind="plan")
    pairing.comments.add_to_plan(room.call(), "neovim", plan.topic, "No globals.")
    assert [diagnostic["location"]["path"] for diagnostic in diagnostics(room)] == [NAME, NAME]


@pytest.mark.parametrize("diff", ["main", "main..HEAD", "main...origin/work"])
def test_a_detached_checkout_has_the_findings_of_its_review(tmp_path, diff):
    repo = Repo.create(tmp_path / "repo")
    repo.commit({"app.py": "import os\n"})
    repo.git("switch", "-q", "--detach")
    repo.commit({NAME: CODE})
    repo.git("update-ref", "refs/remotes/origin/work", "HEAD")
    room = Room(repo.path)
    room.peers["%1"].will(review("OBJECT", FIX))
    room.discuss(diff=diff)
    assert [diagnostic["location"]["range"] for diagnostic in diagnostics(room)] == [lines(2, 2)]
