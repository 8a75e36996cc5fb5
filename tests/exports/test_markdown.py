import pytest
from markdown_it import MarkdownIt

from crossagent.exports.markdown import conversation, first_sentence, topic_record
from crossagent.model.records import Escalation, Finding, PeerReview, Review, TopicSummary

TOPIC = TopicSummary(
    topic="t1", kind="plan", status="agreed", subject="Refunds", driver="claude %1", rounds=3, worktree="/"
)
LONG = "The sum is wrong. " + "It goes on at length. " * 40


def finding(number, **fields):
    return Finding(**{"id": f"f{number}", "path": "a.py", "line": 1, "end_line": 1, "message": LONG} | fields)


def answered(verdict, text="Fine.", **fields):
    return Review(status="answered", verdict=verdict, rationale=text, harness="codex", pane="%2", **fields)


def test_the_outcome_fits_one_screen_and_the_rest_is_folded():
    raised = [finding(n, state="settled") for n in range(30)]
    raised += [
        finding(30, severity="error", state="dismissed", reason="By design."),
        finding(31, path="", line=0, end_line=0, message="No tests."),
    ]
    panel = [
        PeerReview(status="answered", verdict="AGREE", pane="%2", harness="codex"),
        PeerReview(status="answered", verdict="AGREE", pane="", harness="claude", peer="careful"),
    ]
    sides = {"driver": "Now.", "driver_cost": "Risk.", "peer": "Later.", "peer_cost": "Time."}
    place = {"id": "e1", "topic": "t1", "worktree": "/", "raised_by": "peer", "decided_via": "cli"}
    decided = Escalation(status="decided", question="When?", decision="reject", **sides, **place)
    rounds = [
        ("Look.", answered("ADJUST", "Line.\n" * 300, findings=raised, round=1)),
        ("Again.", answered("AGREE", reviews=panel, round=2)),
    ]
    record = topic_record(TOPIC, rounds, [decided])
    in_sight = record.partition("<details>")[0].splitlines()
    assert len(in_sight) <= 24
    assert "**ADJUST** (codex) → **AGREE** (codex AGREE; careful AGREE)" in in_sight
    assert "**The human decided:** When? → Later." in in_sight
    assert [line for line in in_sight if line.startswith("- ")][:2] == [
        "- [ ] No tests. (warning) — **open**",
        "- [x] `a.py:1` The sum is wrong. (error) — **dismissed**: By design.",
    ]
    assert (record.count("- ["), record.count("> Line.")) == (32, 300)
    assert "<details>" not in conversation(TOPIC, rounds, [decided])


@pytest.mark.parametrize(
    "text",
    ["</details>", "a List<T> <!-- open", "```html\n</details>", "`</details>` and </details>", "\\`<b>`"],
)
def test_a_tag_in_a_review_stays_text(text):
    rounds = [(text, answered("ADJUST", text, findings=[finding(1, message=text)]))]
    page = MarkdownIt().render(topic_record(TOPIC, rounds, []))
    assert page.count("</details>") == 1
    assert not any(markup in page for markup in ("<!--", "<T>", "<b>", "&amp;lt;"))


@pytest.mark.parametrize(
    ("message", "sentence"),
    [
        ("It fails, e.g. on `a. b` in a.py. More.", "It fails, e.g. on `a. b` in a.py."),
        ("**Race.** Two calls.", "Race."),
        ("One line\nwrapped\n\nMore", "One line wrapped"),
        ("会失败。更多。", "会失败。"),
        ("Call `one two three four five six seven eight`.", "Call `one two three four five six`…"),
    ],
)
def test_a_first_sentence(message, sentence):
    assert first_sentence(message, 38) == sentence
