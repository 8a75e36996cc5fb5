"""What a driver gets of a review that is larger than a tool's result, and how it gets the rest."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossagent import pairing
from crossagent.cli.output import say_review
from crossagent.errors import CrossagentError
from crossagent.model.finding_text import first_sentence, prose_of
from crossagent.model.records import Escalation, Finding, PeerReview, Review
from crossagent.model.text import page
from crossagent.server.finding_pages import findings_page
from crossagent.server.paging import fitted
from crossagent.server.sizes import size_of
from tests.reviews import NAMES, lay_out
from tests.rig import Say, review
from tests.rig.memory import Room
from tests.rig.repository import Repo

SEVERITIES = ["error", "warning", "note"]
LONG_PATH = "services/billing/src/main/java/com/example/billing/invoices/adjustments/ProrationCalculator.java"
ENGLISH = (
    "The total {} is read before the lock is taken, so two callers can both pass.",
    " Here is why." * 70,
)
CHINESE = ("第{}处在加锁之前读取了总额，因此两个调用方可能同时通过检查。", "原因如下所述。" * 45)

texts = st.builds(
    lambda piece, times: piece * times, st.text('a漢"\n\x1b😀', max_size=6), st.integers(0, 6000)
)


@pytest.fixture
def repo(tmp_path):
    repo = Repo.create(tmp_path / "repo")
    repo.commit(dict.fromkeys(["app.py", LONG_PATH], "".join(f"line {number}\n" for number in range(300))))
    return repo


@pytest.fixture
def room(repo):
    return Room(repo.path, peers=2)


def items(count, path="app.py", words=ENGLISH, first_line=1):
    """Return a list of long findings, of which a note comes first."""
    sentence, reasons = words
    return "\n".join(
        f"- [{SEVERITIES[-1 - index % 3]}] {path}:{line} {sentence.format(line)}{reasons}"
        for index, line in enumerate(range(first_line, first_line + count))
    )


def reviewed(room, text, verdict="ADJUST", **arguments):
    room.peers["%1"].will(review(verdict, text))
    return room.discuss(pane="%1", **arguments)


def result_of(whole):
    """Return a review as the driver gets it, having checked its size and its order."""
    result = fitted(whole)
    assert size_of(result) < 10_000
    Review.model_validate(result)
    severities = [finding["severity"] for finding in result["findings"]]
    assert severities == sorted(severities, key=SEVERITIES.index)
    return result


def all_pages(room, review_id=None, offset=0):
    entries = []
    while offset is not None:
        result = fitted(findings_page(room.call(), review_id, offset))
        assert size_of(result) < 10_000
        entries += result["findings"]
        offset = result["next_offset"]
    return entries


def assert_lists_every_finding(result, whole):
    listed = {finding["id"]: finding for finding in result["findings"]}
    assert listed.keys() == {finding.id for finding in whole.findings}
    for finding in whole.findings:
        entry = listed[finding.id]
        assert (entry["path"], entry["line"]) == (finding.path, finding.line)
        assert entry["message"].startswith(first_sentence(finding.message))


@given(texts)
@settings(max_examples=40)
def test_pages_join_to_the_text(text):
    pieces = []
    offset = 0
    while offset is not None:
        piece, offset = page(text, offset)
        pieces.append(piece)
    assert "".join(pieces) == text


@given(texts, texts, st.integers(0, 200), st.integers(0, 5), st.booleans())
@settings(max_examples=60)
def test_a_review_always_fits_and_says_what_it_left_out(text, other, findings, panel, escalates):
    sides = dict.fromkeys(("question", "driver", "driver_cost", "peer", "peer_cost", "note", "next"), other)
    part = PeerReview(status="answered", pane="%1", harness="x", rationale=text, reason=other)
    whole = Review(
        status="answered",
        id="r1",
        rationale="" if panel else text,
        reviews=[part.model_copy() for _ in range(panel)] or None,
        findings=[Finding(path="a", line=1, end_line=1, message=other[:300])] * findings,
        escalation=Escalation(
            status="open",
            id="e1",
            raised_by="peer",
            topic="t",
            worktree="/",
            covers=[other[:100]] * findings,
            **sides,
        )
        if escalates
        else None,
        warnings=[other[:500]] * findings,
        changed=[other[:100]] * findings,
        next=other,
    )
    result = Review.model_validate(result_of(whole))
    for part in result.reviews or [result]:
        assert text.startswith(part.rationale)
        assert part.rationale == text or result.next_offset is not None
    assert len(result.findings) >= min(findings, 21)
    if unlisted := findings - len(result.findings):
        assert f"{unlisted} more of the {findings} findings remain" in result.warnings[-1]


def test_a_review_that_fits_comes_whole_with_the_most_severe_finding_first(room):
    whole = reviewed(room, items(3))
    assert result_of(whole) == whole.model_copy(update={"findings": whole.findings[::-1]}).model_dump()


@pytest.mark.parametrize("words", [ENGLISH, CHINESE], ids=["english", "chinese"])
@pytest.mark.parametrize("path", ["app.py", LONG_PATH], ids=["short", "long"])
@pytest.mark.parametrize("escalates", [False, True])
def test_each_of_21_long_findings_is_listed_once_and_can_be_had_in_full(room, words, path, escalates):
    text = f"The design is wrong.\n\n{items(21, path, words)}\n\nI did not run the tests."
    if escalates:
        for label in ("QUESTION", "DRIVER", "DRIVER COST", "PEER", "PEER COST"):
            text += f"\n{label}: {'It matters. ' * 200}"
    whole = reviewed(room, text, "ESCALATE" if escalates else "OBJECT")
    result = result_of(whole)
    assert_lists_every_finding(result, whole)
    assert [str(result).count(words[0].format(line)) for line in range(1, 22)] == [1] * 21
    assert (result["rationale"], bool(result["escalation"])) == ("The design is wrong.", escalates)
    assert result["warnings"][0].endswith("also said: I did not run the tests.")

    review_id, offset = re.search(r"findings with id (\w+) and offset (\d+)", result["warnings"][-1]).groups()
    in_full = result["findings"][: int(offset)] + all_pages(room, review_id, int(offset))
    assert {entry["id"]: entry["message"] for entry in in_full} == {
        finding.id: finding.message for finding in whole.findings
    }
    text = result["rationale"]
    offset = result["next_offset"]
    while offset is not None:
        more = pairing.history.history(room.call(), id_=review_id, offset=offset)
        text += more.rationale
        offset = more.next_offset
    assert text == whole.rationale


def test_cut_findings_keep_every_field_while_there_is_room_and_the_most_severe_stay_whole(room):
    whole = reviewed(room, items(21))
    entries = result_of(whole)["findings"]
    assert all(entry.keys() == Finding.model_fields.keys() for entry in entries)
    assert entries[0] == whole.findings[2].model_dump()
    assert entries[-1]["message"] == ENGLISH[0].format(19) + " …"


def test_a_panel_lists_the_findings_of_every_peer(room):
    room.peers["%1"].will(review("ADJUST", f"First view.\n{items(15)}"))
    room.peers["%2"].will(review("OBJECT", f"Second view.\n{items(15, first_line=10)}"))
    whole = room.discuss(panel=["%1", "%2"])
    result = result_of(whole)
    assert_lists_every_finding(result, whole)
    assert [part["rationale"] for part in result["reviews"]] == ["First view.", "Second view."]


def test_fifty_findings_are_listed_and_the_rest_are_counted(room):
    whole = reviewed(room, items(50))
    assert_lists_every_finding(result_of(whole), whole)
    result = result_of(reviewed(room, items(120, first_line=100)))
    listed = len(result["findings"])
    assert 50 <= listed < 120
    assert f"{120 - listed} more of the 120 findings remain" in result["warnings"][-1]
    assert len(all_pages(room, result["id"])) == 120


def test_the_tool_gives_the_open_findings_the_most_severe_first(room):
    whole = reviewed(room, items(21))
    pairing.findings.resolve_finding(room.call(), whole.findings[0].id, "dismissed")
    entries = all_pages(room)
    assert [entry["severity"] for entry in entries] == ["error"] * 7 + ["warning"] * 7 + ["note"] * 6
    assert {entry["message"] for entry in entries} == {finding.message for finding in whole.findings[1:]}
    assert findings_page(room.call(), None, 99).findings == []
    with pytest.raises(CrossagentError, match="negative"):
        findings_page(room.call(), None, -1)


def test_a_finding_that_is_larger_than_a_page_comes_in_pieces(room):
    fix = "\n".join(f'  say("漢字", {number})' for number in range(900))
    text = f"- [error] app.py:1 Large. {'理由。' * 5000}\n  ```suggestion\n{fix}\n  ```\n- app.py:2 Small."
    whole = reviewed(room, text)
    assert [entry["message"] for entry in result_of(whole)["findings"]] == ["Large. …", "Small."]
    *pieces, small = all_pages(room)
    assert "".join(piece["message"] for piece in pieces) == whole.findings[0].message
    assert "".join(piece["suggestion"] or "" for piece in pieces) == whole.findings[0].suggestion
    assert [piece["continues"] for piece in pieces] == [True] * (len(pieces) - 1) + [False]
    assert small["message"] == "Small."


def test_the_findings_on_commits_that_are_not_checked_out_can_be_had_in_full(repo, room):
    base = repo.git("rev-parse", "HEAD").strip()
    repo.git("switch", "-qc", "theirs")
    repo.commit({"theirs.py": "".join(f"their {number}\n" for number in range(30))})
    repo.git("switch", "-q", "-")
    whole = reviewed(room, items(21, "theirs.py"), diff=f"{base}..theirs")
    assert f"findings with id {whole.id}" in result_of(whole)["warnings"][-1]
    assert {entry["message"] for entry in all_pages(room, whole.id)} == {
        finding.message for finding in whole.findings
    }


@pytest.mark.parametrize("name", NAMES)
def test_a_model_written_review_reaches_the_driver_and_the_terminal_whole(tmp_path, capsys, name):
    repo = Repo.create(tmp_path / "repo")
    recorded = lay_out(name, repo.path)
    room = Room(repo.path)
    room.peers["%1"].will(Say(recorded.reply))
    whole = room.discuss(recorded.message, diff=True)
    result = result_of(whole)
    assert (
        sorted(result["findings"], key=lambda entry: int(entry["id"][1:])) == whole.model_dump()["findings"]
    )
    opening = whole.rationale.partition("\n- [")[0].strip()
    assert result["rationale"].startswith(opening)
    assert prose_of(whole.rationale, whole.findings) == (opening, "")

    say_review(whole)
    printed = capsys.readouterr().out
    assert re.findall(r"^(f\d+)  ", printed, re.MULTILINE) == [entry["id"] for entry in result["findings"]]
    assert opening in printed
    for finding in whole.findings:
        assert printed.count(finding.message) == 1
        assert all(line in printed for line in (finding.suggestion or "").split("\n"))


def test_what_is_no_finding_stays_in_the_prose(room):
    text = (
        "In short, the lock is missing.\n\n"
        "1. **[error] app.py:1 The lock is missing.**\n   Take it first.\n"
        "2. [note] `app.py:2`: Rename it.\n\n"
        "Whatever you do, rename it."
    )
    whole = reviewed(room, text)
    assert prose_of(text, whole.findings) == ("In short, the lock is missing.", "Whatever you do, rename it.")


@pytest.mark.parametrize(
    ("sentence", "rest"),
    [
        ("It calls os.path.join on v1.2 twice.", " Call it once."),
        ("It fails on a list, e.g. an empty one.", " Check it."),
        ("`a ? b : c. d` is\nnever run!", " Remove it."),
        ("**Never closed.**", " Close it."),
        ("没有加锁。", "请先加锁。"),
        ("Use this", "\n```\nx = 1. \n```"),
        ("No full stop", ""),
    ],
)
def test_where_a_first_sentence_ends(sentence, rest):
    assert first_sentence(sentence + rest) == sentence
